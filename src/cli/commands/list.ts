import { type Command, Option } from 'commander';
import { type ListFilter, RUN_STATES } from '../../core/client.js';
import { formatDuration } from '../../core/duration.js';
import { examples, wholeNumber } from '../options.js';
import { withSession } from '../session.js';
import { localTime } from '../show/request.js';
import { note, print, printJson, table } from '../terminal.js';

export function define(command: Command): void {
  examples(command, 'errand list --state waiting')
    .option('--agent <name>', "only this agent's runs")
    .addOption(new Option('--state <state>', 'only runs in this state').choices(RUN_STATES))
    .option('--limit <n>', 'at most this many', wholeNumber(1), 50)
    .option('--json', 'print a JSON array')
    .action(({ json, ...filter }: ListFilter & { json?: boolean }) =>
      withSession(command, async (session) => {
        const runs = await (await session.client()).list(filter);
        const rows = runs.map(({ id, agent, state, startedAt, closedAt }) => {
          const took = closedAt ? formatDuration(Date.parse(closedAt) - Date.parse(startedAt)) : '';
          return [id, agent, state, localTime(startedAt), took];
        });
        if (json) printJson(runs);
        else if (runs.length === 0) note('No runs.');
        else print(table([['ID', 'AGENT', 'STATE', 'STARTED', 'TOOK'], ...rows]));
        if (runs.length === filter.limit) note(`These are the newest ${runs.length}; --limit shows more.`);
      }),
    );
}
