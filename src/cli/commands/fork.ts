import type { Command } from 'commander';
import { detach, type FollowOptions, follow, prepare } from '../follow.js';
import { examples, wholeNumber, workerOption } from '../options.js';
import { withSession } from '../session.js';

export function define(command: Command): void {
  examples(command, 'errand fork anomalies-1a2b --step 3 --say "Use the median this time"')
    .description('Start a new run from a step of another. The original is left alone, and approvals are asked afresh.')
    .argument('<id>', 'the original run')
    .requiredOption('--step <n>', 'the last step to keep', wholeNumber(0))
    .option('--say <text>', 'what the model should hear first')
    .option('--id <id>', "the new run's id")
    .option('--detach', "print the new run's id, and leave it to a background worker")
    .addOption(workerOption())
    .option('--json', 'print the result as JSON')
    .action((original: string, options: FollowOptions & { step: number; say?: string; id?: string }) =>
      withSession(command, async (session) => {
        await session.turnToRun(original);
        await prepare(session, undefined, options);
        const { id } = await (await session.client()).fork(original, {
          step: options.step,
          say: options.say,
          id: options.id,
        });
        return options.detach ? detach(session, id, options) : (await follow(session, id, options)).code;
      }),
    );
}
