import type { Command } from 'commander';
import { ConfigError } from '../../core/errors.js';
import { decide } from '../decide.js';
import { byOption, examples } from '../options.js';
import { withSession } from '../session.js';

export function define(command: Command): void {
  examples(command, 'errand answer lookup-1a2b "The order from March"', 'errand answer lookup-1a2b k3x9 "It was paid"')
    .description('Answer a question or a hand-off, or say what became of a call whose outcome is unknown.')
    .usage('[options] <id> [request] <text>')
    .argument('<id>', 'the run')
    .argument('[request]', "the request's id, needed when several are open")
    .argument('[text]', 'the answer, in quotes')
    .addOption(byOption())
    .option('--json', 'print whether the answer was accepted')
    .action(
      (
        id: string,
        first: string | undefined,
        second: string | undefined,
        { by, json }: { by: string; json?: boolean },
      ) =>
        withSession(command, async (session) => {
          const [request, text] = second === undefined ? [undefined, first] : [first, second];
          if (!text?.trim()) throw new ConfigError('The answer is missing: errand answer ID [REQUEST] "TEXT".');
          return decide(session, id, request, { action: 'answer', by, text }, json);
        }),
    );
}
