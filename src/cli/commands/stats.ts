import { type Command, InvalidArgumentError } from 'commander';
import { formatDuration, parseDuration } from '../../core/duration.js';
import { rebuildIndex } from '../../storage/runs/rebuild.js';
import type { Figures, Stats, StatsFilter } from '../../storage/storage.js';
import { examples } from '../options.js';
import { withSession } from '../session.js';
import { localTime } from '../show/request.js';
import { dollars } from '../show/result.js';
import { withStorage } from '../storage.js';
import { note, print, printJson, table } from '../terminal.js';

const MAX_ROWS = 12;

export function define(command: Command): void {
  examples(command, 'errand stats --since 24h', 'errand stats --agent assistant --json')
    .option('--since <when>', 'only runs that started in this time (24h, 7d) or after this date (2030-01-31)', since)
    .option('--agent <name>', "only this agent's runs")
    .option('--user <name>', "only this user's runs")
    .option('--rebuild', "first index again every run in Temporal's history")
    .option('--json', 'print all figures as one JSON object')
    .action(({ json, rebuild, ...filter }: StatsFilter & { json?: boolean; rebuild?: boolean }) =>
      withSession(command, async (session) => {
        const stats = await withStorage(session, async ({ index }) => {
          if (rebuild) {
            const count = await rebuildIndex(index, await session.client(), (done, total) => {
              if (done % 500 === 0) note(`${done} of ${total}`);
            });
            note(`Runs indexed from history: ${count}.`);
          }
          return index.stats(filter);
        });
        if (json) printJson(stats);
        else if (stats.runs > 0) print(describe(stats));
        else if (rebuild) note('No runs.');
        else note(`No runs. If some are missing: ${session.hint('stats', '--rebuild')}`);
      }),
    );
}

function since(text: string): Date {
  const ms = parseDuration(text);
  // A date with no time would be read as UTC, and people mean their own midnight.
  const [, day, time] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/.exec(text) ?? [];
  const date = new Date(ms ? Math.max(0, Date.now() - ms) : day ? `${day}T${time ?? '00:00'}` : Number.NaN);
  if (Number.isNaN(date.getTime()))
    throw new InvalidArgumentError('Expected a duration such as 24h, or a date such as 2030-01-31.');
  return date;
}

const count = (value: number): string => value.toLocaleString('en-US');
/** Rounded down, so that 100% means all. */
const rate = ({ completionRate }: Figures): string =>
  completionRate === null ? '' : `${Math.floor(completionRate * 1000 + 1e-9) / 10}%`;

function cost({ costUsd, unpriced }: Figures): string {
  if (unpriced > 0 && costUsd === 0) return 'unknown';
  return `${unpriced > 0 ? 'over ' : ''}${dollars(costUsd)}`;
}

function describe(stats: Stats): string {
  const { runs, completed, verified, failed, cancelled, open, durationMs } = stats;
  const overview = {
    Runs: `${count(runs)}: ${count(completed)} completed (${count(verified)} verified), ${count(failed)} failed, ${count(cancelled)} cancelled, ${count(open)} open`,
    Completed: rate(stats) && `${rate(stats)} of those that ended`,
    Duration: Object.entries(durationMs ?? {})
      .map(([name, ms]) => `${name} ${formatDuration(ms)}`)
      .join(', '),
    Steps: `${count(stats.steps)}, with ${count(stats.toolCalls)} tool calls and ${count(stats.retries)} retries`,
    Tokens: `${count(stats.inputTokens)} in, ${count(stats.outputTokens)} out`,
    Cost: cost(stats) + (stats.unpriced > 0 ? ` (runs with no known price: ${count(stats.unpriced)})` : ''),
  };
  const groupHeading = ['RUNS', 'FAILED', 'COMPLETED', 'P50', 'P95', 'RETRIES', 'TOKENS', 'COST'];
  const group = (figures: Figures): (string | number)[] => [
    figures.runs,
    figures.failed,
    rate(figures),
    ...(['p50', 'p95'] as const).map((name) => (figures.durationMs ? formatDuration(figures.durationMs[name]) : '')),
    figures.retries,
    figures.inputTokens + figures.outputTokens,
    cost(figures),
  ];
  return [
    Object.entries(overview)
      .filter(([, text]) => text)
      .map(([name, text]) => name.padEnd(11) + text)
      .join('\n'),
    section(['AGENT', ...groupHeading], stats.agents, (row) => [row.agent, ...group(row)]),
    section(['FAILED FOR', 'RUNS'], stats.reasons, (row) => [row.reason, row.runs]),
    section(['TOOL', 'CALLS', 'FAILED', 'RETRIES', 'MEAN'], stats.tools, (row) => {
      return [row.tool, row.calls, row.failures, row.retries, formatDuration(row.meanMs)];
    }),
    section(['RETRIED', 'CAUSE', 'TIMES'], stats.faults, (row) => [`${row.of} ${row.name}`, row.kind, row.count]),
    section(['HOUR', ...groupHeading], stats.hours.toReversed(), (row) => [localTime(row.hour), ...group(row)]),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function section<Row>(heading: string[], rows: Row[], cells: (row: Row) => (string | number)[]): string {
  if (rows.length === 0) return '';
  const shown = rows
    .slice(0, MAX_ROWS)
    .map((row) => cells(row).map((cell) => (typeof cell === 'number' ? count(cell) : cell)));
  const more = rows.length > MAX_ROWS ? `\nand ${count(rows.length - MAX_ROWS)} more, in --json` : '';
  return table([heading, ...shown]) + more;
}
