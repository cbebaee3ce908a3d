import type { Command } from 'commander';
import { ConfigError } from '../../core/errors.js';
import { requireOpen } from '../decide.js';
import { byOption, examples } from '../options.js';
import { withSession } from '../session.js';
import { note } from '../terminal.js';

export function define(command: Command): void {
  examples(command, 'errand say anomalies-1a2b "Skip the 2024 files"')
    .argument('<id>', 'the run')
    .argument('<text...>', 'what the model should hear')
    .addOption(byOption())
    .action((id: string, words: string[], { by }: { by: string }) =>
      withSession(command, async (session) => {
        const text = words.join(' ');
        if (!text.trim()) throw new ConfigError('There is nothing to say: the text is empty.');
        requireOpen(id, await session.turnToRun(id));
        await session.keep({ run: id });
        await (await session.client()).say(id, text, by);
        note('Sent. The model hears it at its next step.');
      }),
    );
}
