import type { Command } from 'commander';
import { requireOpen } from '../decide.js';
import { examples } from '../options.js';
import { withSession } from '../session.js';
import { note } from '../terminal.js';

export function define(command: Command): void {
  examples(command, 'errand pause anomalies-1a2b')
    .argument('<id>', 'the run')
    .action((id: string) =>
      withSession(command, async (session) => {
        requireOpen(id, await session.turnTo(id));
        await (await session.client()).pause(id);
        note(`The run pauses before its next step. To go on: ${session.hint('resume', id)}`);
      }),
    );
}
