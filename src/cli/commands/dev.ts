import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { messageOf } from '../../core/text.js';
import { isListening } from '../../temporal/embedded/ports.js';
import { examples, listenOptions, logOption } from '../options.js';
import { type Session, withSession } from '../session.js';
import { note, safe, table } from '../terminal.js';

interface Options {
  port?: number;
  host?: string;
  log: 'warn';
}

const WATCH_MS = 500;

async function dev(session: Session, { log, host, port: asked }: Options): Promise<void> {
  const signal = session.interruption.signal;
  const [{ connection, embedded }, client, { createMetrics }, { DEFAULT_PORT, startServer }, { filesVersion }] =
    await Promise.all([
      session.server(),
      session.client(),
      import('../../server/metrics.js'),
      import('../../server/server.js'),
      import('../version.js'),
    ]);
  const metrics = createMetrics();
  let port = asked ?? ((await isListening(DEFAULT_PORT)) ? 0 : DEFAULT_PORT);
  const start = async (): ReturnType<typeof startServer> => {
    const project = await session.project();
    project.requireModels();
    await session.work({ log, observers: [metrics.observe] });
    const started = await startServer({ project, client, metrics, host, port, temporalUi: embedded?.uiUrl });
    port = Number(new URL(started.url).port || 80);
    return started;
  };

  let version = await filesVersion(session.root);
  let server = await start();
  const rows = [
    ['Ready.', 'Ctrl-C ends this.'],
    ['Console and HTTP API', server.loginUrl],
    ['Temporal', `${connection.address}, task queue ${session.taskQueue}`],
  ];
  note(
    table(embedded ? [...rows, ["Temporal's UI", embedded.uiUrl], ["Temporal's HTTP API", embedded.httpUrl]] : rows),
  );

  while (await sleep(WATCH_MS, true, { signal }).catch(() => false)) {
    const now = await filesVersion(session.root);
    if (now === version) continue;
    version = now;
    const reloaded = await session
      .reload(() => Promise.all([server.close(), session.rest()]))
      .then(
        () => true,
        (error) => note(safe(`The project changed but does not load, so the old one goes on.\n${messageOf(error)}`)),
      );
    if (!reloaded) continue;
    server = await start();
    note('The project changed, and was loaded again.');
  }
  await server.close();
}

export function define(command: Command): void {
  examples(listenOptions(command), 'errand dev')
    .description(
      "Run the server, a worker, the HTTP API and the console together. It reloads when the project's files change.",
    )
    .addOption(logOption('warn'))
    .action((options: Options) => withSession(command, (session) => dev(session, options)));
}
