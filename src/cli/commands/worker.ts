import type { Command } from 'commander';
import { examples, logOption, portNumber } from '../options.js';
import { withSession } from '../session.js';
import { inline, note } from '../terminal.js';

export function define(command: Command): void {
  examples(command, 'TEMPORAL_ADDRESS=temporal:7233 errand worker --health-port 8701')
    .description('Run a worker alone. On SIGTERM or Ctrl-C it stops polling and lets its calls in flight finish.')
    .option('--health-port <port>', 'serve health checks and metrics here', portNumber)
    .option('--host <address>', 'the address for --health-port (default: 127.0.0.1)')
    .addOption(logOption('info'))
    .action((options: { healthPort?: number; host?: string; log: 'info' }) =>
      withSession(command, async (session) => {
        const stopped = session.interruption.wait();
        const [project, { connection }] = await Promise.all([session.project(), session.server()]);
        project.requireModels();
        const { healthPort: port, host, log } = options;
        const metrics = port === undefined ? undefined : (await import('../../server/metrics.js')).createMetrics();
        await session.work({ log, observers: metrics && [metrics.observe] });
        if (metrics && port !== undefined) {
          const { startHealthServer } = await import('../../server/health.js');
          const { url } = await startHealthServer({ project, client: await session.client(), metrics, port, host });
          note(`Health and metrics: ${url}`);
        }
        const agents = [...project.agents.keys()].join(', ');
        note(inline(`Worker ready on ${connection.address}, task queue ${session.taskQueue}, with agents: ${agents}`));
        await stopped;
      }),
    );
}
