import type { Command } from 'commander';
import { followBatch } from '../batch/follow.js';
import { detach, eventsSoFar, type FollowOptions, follow, prepare, printResult } from '../follow.js';
import { examples, workerOption } from '../options.js';
import { withSession } from '../session.js';
import { note } from '../terminal.js';

export function define(command: Command): void {
  examples(command, 'errand resume anomalies-1a2b')
    .description(
      'Pick a run up after a Ctrl-C or a crash, and follow it to its end. A paused run is let go on, and followed only with --follow. For a run that has ended, print its result.',
    )
    .argument('<id>', 'the run')
    .option('--follow', 'follow a run that was paused, too')
    .option('--detach', 'leave the run to a background worker')
    .addOption(workerOption())
    .option('--json', 'print the result as JSON')
    .action((id: string, options: FollowOptions & { follow?: boolean }) =>
      withSession(command, async (session) => {
        const client = await session.client();
        const { open, isBatch } = await session.turnTo(id);
        if (isBatch) {
          if (open) await Promise.all([client.resume(id), prepare(session, undefined, options)]);
          return open && options.detach ? detach(session, id, options) : followBatch(session, id, options);
        }
        if (!open) return printResult(session, await client.result(id), options);
        const past = await eventsSoFar(session, id);
        const paused = past.findLast((event) => event.type === 'state')?.state === 'paused';
        if (paused && !(options.follow || options.detach || options.worker || options.json)) {
          await session.keep({ run: id });
          await client.resume(id);
          note(`Resumed. To follow it: ${session.hint('resume', id)}`);
          return undefined;
        }
        await client.resume(id);
        await prepare(session, past.find((event) => event.type === 'started')?.agent, options);
        return options.detach ? detach(session, id, options) : (await follow(session, id, options, past)).code;
      }),
    );
}
