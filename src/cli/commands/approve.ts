import type { Command } from 'commander';
import type { JsonObject } from '../../core/json.js';
import { decide } from '../decide.js';
import { byOption, examples, jsonObject } from '../options.js';
import { withSession } from '../session.js';

export function define(command: Command): void {
  examples(command, 'errand approve support-1a2b', `errand approve support-1a2b k3x9 --arguments '{"amount": 20}'`)
    .description('Let a call go ahead. For a call whose outcome is unknown, this runs it again.')
    .argument('<id>', 'the run')
    .argument('[request]', "the request's id, needed when several are open")
    .option('--arguments <json>', "arguments to use in place of all the model's; they are validated again", jsonObject)
    .option('--reason <text>', 'why, for the trace')
    .addOption(byOption())
    .option('--json', 'print whether the decision was accepted')
    .action((id: string, request: string | undefined, { json, ...rest }: Options) =>
      withSession(command, (session) => decide(session, id, request, { action: 'approve', ...rest }, json)),
    );
}

interface Options {
  by: string;
  arguments?: JsonObject;
  reason?: string;
  json?: boolean;
}
