import type { Command } from 'commander';
import { prepare } from '../follow.js';
import { examples, workerOption } from '../options.js';
import { withSession } from '../session.js';

export function define(command: Command): void {
  examples(command, 'errand -C /path/to/project mcp')
    .option('--user <name>', 'whom the runs are for')
    .addOption(workerOption())
    .action((options: { user?: string; worker?: boolean }) =>
      withSession(command, async (session) => {
        const [project, client, { serveMcp }] = await Promise.all([
          session.project(),
          session.client(),
          import('../../server/mcp.js'),
          prepare(session, undefined, options),
        ]);
        await Promise.race([serveMcp({ project, client, user: options.user }), session.interruption.wait()]);
      }),
    );
}
