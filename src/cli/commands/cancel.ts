import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { BatchResult } from '../../core/batch.js';
import type { RunResult } from '../../core/run.js';
import { messageOf } from '../../core/text.js';
import { requireOpen } from '../decide.js';
import { examples } from '../options.js';
import { withSession } from '../session.js';
import { showProgress } from '../show/batch.js';
import { showOutcome } from '../show/result.js';
import { note, printJson, safe } from '../terminal.js';

const WAIT_MS = 15_000;

export function define(command: Command): void {
  examples(command, 'errand cancel anomalies-1a2b')
    .description('End a run. Calls in flight are stopped, and what it did so far is kept.')
    .argument('<id>', 'the run')
    .option('--json', 'print the result so far')
    .action((id: string, { json }: { json?: boolean }) =>
      withSession(command, async (session) => {
        const found = await session.turnTo(id);
        requireOpen(id, found);
        const client = await session.client();
        // First, so that a worker brought up for this takes no further step.
        await client.cancel(id);
        const ended = (): Promise<RunResult | BatchResult> => (found.isBatch ? client.batches : client).result(id);
        const ending = session.keep({ run: id }).then(
          () => Promise.race([ended(), sleep(WAIT_MS)]),
          (error) => note(safe(`No worker could start: ${messageOf(error)}`)),
        );
        const result = await ending;
        if (json) printJson(result ?? { status: 'cancelling' });
        if (result && 'total' in result) note(`Batch ${result.status}: ${showProgress(result)}`);
        else if (result) note(showOutcome(result, (path) => session.display(path)));
        else note('The cancellation is recorded. The run ends when a worker has taken it and its calls have stopped.');
      }),
    );
}
