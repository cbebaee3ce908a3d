import type { Command } from 'commander';
import type { JsonObject } from '../../core/json.js';
import { readAhead } from '../../tools/tables/ahead.js';
import { EXIT } from '../exit.js';
import { examples, jsonObject } from '../options.js';
import { withSession } from '../session.js';
import { note, print, printJson, safe } from '../terminal.js';

export function define(command: Command): void {
  examples(command, `errand tool count_keywords '{"paths": ["data"], "keywords": ["refund"]}'`)
    .description('Call one tool, with no model or server. Nobody is asked to approve it: an effect really happens.')
    .argument('<name>', 'the tool')
    .argument('[json]', 'its arguments', jsonObject, {})
    .option('--agent <name>', "use this agent's tools and permissions; by default it may read the project folder")
    .option('--user <name>', 'whom the call is for')
    .option('--json', 'print {ok, result} or {ok, error}')
    .action((name: string, args: JsonObject, { json, ...scope }: { agent?: string; user?: string; json?: boolean }) =>
      withSession(command, async (session) => {
        if (scope.agent === undefined) await readAhead(session.root, name, args);
        const outcome = await (await session.project()).callTool(name, args, scope);
        if (json) printJson(outcome);
        else if (!outcome.ok) note(safe(`error: ${outcome.error}`));
        else print(safe(typeof outcome.result === 'string' ? outcome.result : JSON.stringify(outcome.result, null, 2)));
        return outcome.ok ? EXIT.done : EXIT.failed;
      }),
    );
}
