import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { ConfigError } from '../../core/errors.js';
import { examples } from '../options.js';
import { withSession } from '../session.js';
import { counted } from '../show/result.js';
import { inline, note, paint, print, printJson } from '../terminal.js';

export function define(command: Command): void {
  examples(command, 'errand export support-1a2b', 'errand export support-1a2b --output audit/refund.zip')
    .description("Pack a run's history, its sub-agents, stored results and output files into one file, with hashes.")
    .argument('<id>', 'the run')
    .option('-o, --output <file>', 'where to write it (default: ID.zip)')
    .option('--force', 'replace the file if it exists')
    .option('--json', "print the file's path as JSON")
    .action((id: string, options: { output?: string; force?: boolean; json?: boolean }) =>
      withSession(command, async (session) => {
        const file = session.path(options.output ?? `${id.replace(/[^\p{L}\p{N}_-]+/gu, '_')}.zip`);
        if (existsSync(file) && !options.force)
          throw new ConfigError(`${file} exists. Name another with --output, or add --force.`);
        const [client, { withStorage }, { exportRun }] = await Promise.all([
          session.client(),
          import('../storage.js'),
          import('../../temporal/export.js'),
        ]);
        await session.turnToRun(id);
        const { missing } = await withStorage(session, (storage) => exportRun(client, storage, id, file));
        if (options.json) printJson({ id, file, missing });
        else print(inline(session.display(file)));
        if (missing.length > 0) {
          const lack = `The export lacks ${counted(missing.length, 'stored result')}, which this project's store does not have`;
          note(paint('yellow', `${lack}. For all of it, export with the storage settings of the workers.`));
        }
        note(`To read it, with no server: ${session.hint('trace', session.display(file))}`);
      }),
    );
}
