import type { Command } from 'commander';
import { decide } from '../decide.js';
import { byOption, examples } from '../options.js';
import { withSession } from '../session.js';

export function define(command: Command): void {
  examples(command, 'errand reject support-1a2b --reason "Already refunded"')
    .description('Refuse a call; the run goes on without it. For a call whose outcome is unknown, this leaves it so.')
    .argument('<id>', 'the run')
    .argument('[request]', "the request's id, needed when several are open")
    .option('--reason <text>', 'why; the model is told')
    .addOption(byOption())
    .option('--json', 'print whether the decision was accepted')
    .action(
      (id: string, request: string | undefined, { json, ...rest }: { by: string; reason?: string; json?: boolean }) =>
        withSession(command, (session) => decide(session, id, request, { action: 'reject', ...rest }, json)),
    );
}
