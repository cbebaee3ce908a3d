import type { Command } from 'commander';
import { examples, listenOptions } from '../options.js';
import { withSession } from '../session.js';
import { note } from '../terminal.js';

export function define(command: Command): void {
  examples(listenOptions(command), 'errand serve --port 8700').action((listen: { port?: number; host?: string }) =>
    withSession(command, async (session) => {
      const stopped = session.interruption.wait();
      const [project, client, { embedded }, { startServer }] = await Promise.all([
        session.project(),
        session.client(),
        session.server(),
        import('../../server/server.js'),
      ]);
      const server = await startServer({ project, client, temporalUi: embedded?.uiUrl, ...listen });
      note(`Console and HTTP API: ${server.loginUrl}`);
      if (await session.isUnattended()) note(`No worker is up, so runs will wait for one: ${session.hint('worker')}`);
      await stopped;
      await server.close();
    }),
  );
}
