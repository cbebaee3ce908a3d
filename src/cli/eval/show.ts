import { diffLines } from 'diff';
import { formatDuration } from '../../core/duration.js';
import {
  type CaseReport,
  type Change,
  type Comparison,
  percent,
  type SuiteReport,
  summarise,
} from '../../core/eval-report.js';
import { oneLine } from '../../core/text.js';
import { dollars } from '../show/result.js';
import { inline, paint, quoted, table } from '../terminal.js';

const MAX_DIFF_LINES = 20;

const count = (value: number): string => value.toLocaleString('en-US');
const points = (score: number): string => String(Number(score.toFixed(2)));
const cost = (usd: number | null): string => (usd === null ? 'unknown' : dollars(usd));

function row(one: CaseReport): string[] {
  const { runs, passed, latencyMs, inputTokens, outputTokens, costUsd } = summarise([one]);
  const share = (of: 'chain' | 'answer'): string => points(one.runs.reduce((sum, run) => sum + run[of], 0) / runs);
  const verdict = `${passed === runs ? 'pass' : 'FAIL'}${runs > 1 ? ` ${passed}/${runs}` : ''}`;
  const figures = [formatDuration(latencyMs.p50), count(inputTokens + outputTokens), cost(costUsd)];
  return [verdict, share('chain'), share('answer'), points(one.score), ...figures, one.name];
}

function showChange({ agent, part, before, after }: Change): string {
  const title = inline(`${agent}, ${part}`);
  if (!before || !after) return `${title}: ${before ? 'removed' : 'added'}`;
  const lines = diffLines(`${before}\n`, `${after}\n`).flatMap(({ added, removed, value }) =>
    added || removed
      ? value
          .trimEnd()
          .split('\n')
          .map((line) => `${added ? '+' : '-'} ${oneLine(line, 400)}`)
      : [],
  );
  const more = lines.length > MAX_DIFF_LINES ? `\nand ${lines.length - MAX_DIFF_LINES} more lines, in --json` : '';
  return `${title}: changed\n${quoted(lines.slice(0, MAX_DIFF_LINES).join('\n') + more)}`;
}

function showComparison({ changed, worse, better, added }: Comparison): string {
  const moved = (word: string, cases: Comparison['worse']): string[] =>
    cases.map(
      ({ name, before, after }) =>
        `${word}: ${inline(name)} (passed ${percent(before.passRate)} → ${percent(after.passRate)}, score ${points(before.score)} → ${points(after.score)})`,
    );
  return [
    paint('bold', 'Since the baseline'),
    ...(changed.length > 0 ? changed.map(showChange) : ['Instructions and tool descriptions are the same.']),
    ...moved(paint('red', 'Worse'), worse),
    ...moved(paint('green', 'Better'), better),
    ...(worse.length + better.length === 0 ? ['No case got worse.'] : []),
    ...(added.length > 0 ? [`New: ${inline(added.join(', '))}`] : []),
  ].join('\n');
}

/** `traceHint` gives the command that shows a run. */
export function showSuite(report: SuiteReport, traceHint: (runId: string) => string): string {
  const { suite, cases, summary, baseline, skipped, failures } = report;
  const { runs, passed, accuracy, score, wrongAsDone, consistency, latencyMs } = summary;
  const failed = cases.flatMap(({ name, runs: own }) => {
    const run = own.find((one) => !one.passed);
    if (!run) return [];
    const lines = [...run.problems, ...(run.text ? [`Answer: ${oneLine(run.text, 300)}`] : [])];
    return `${paint('red', inline(name))}: ${traceHint(run.runId)}\n${quoted(lines.join('\n'))}`;
  });
  const totals = Object.entries({
    Accuracy: `${percent(accuracy)} (${passed} of ${runs}); wrong and called done: ${wrongAsDone}`,
    Score: `${points(score)} of 2`,
    Consistency: consistency === null ? '' : percent(consistency),
    Latency: Object.entries(latencyMs)
      .map(([name, ms]) => `${name} ${formatDuration(ms)}`)
      .join(', '),
    Tokens: `${count(summary.inputTokens)} in, ${count(summary.outputTokens)} out`,
    Cost: cost(summary.costUsd),
  }).flatMap(([name, text]) => (text ? name.padEnd(13) + text : []));
  const heading = ['RESULT', 'CHAIN', 'ANSWER', 'SCORE', 'TIME', 'TOKENS', 'COST', 'CASE'];
  return [
    paint('bold', inline(suite)),
    ...(runs > 0 ? [table([heading, ...cases.map(row)]), ...failed, totals.join('\n')] : []),
    skipped.length > 0 && `Skipped, with no recording: ${inline(skipped.join(', '))}`,
    runs > 0 && baseline && showComparison(baseline),
    failures.length > 0 && paint('red', failures.join('\n')),
  ]
    .filter(Boolean)
    .join('\n\n');
}
