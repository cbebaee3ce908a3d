import type { Command } from 'commander';
import { stopEmbedded } from '../../temporal/embedded/lease.js';
import { examples } from '../options.js';
import { realFolder } from '../place.js';
import { counted } from '../show/result.js';
import { note } from '../terminal.js';

export function define(command: Command): void {
  examples(command, 'errand stop')
    .description(
      "End the project's background worker, after its calls in flight, and its embedded server. No run is lost.",
    )
    .action(async () => {
      const slow = setTimeout(note, 1500, 'Letting calls in flight finish.');
      // No session, so that a broken .env cannot keep things running.
      const left = await stopEmbedded(realFolder(command.optsWithGlobals().directory));
      clearTimeout(slow);
      if (!left) note('Nothing was running.');
      else if (left.commands === 0) note('Stopped. Runs that are open go on when you resume or answer them.');
      else
        note(
          `No background worker is left. The server ends with the ${counted(left.commands, 'command')} still using it.`,
        );
    });
}
