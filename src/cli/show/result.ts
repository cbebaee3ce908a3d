import type { CheckResult, Effect, RunResult } from '../../core/run.js';
import { oneLine } from '../../core/text.js';
import type { Usage } from '../../core/usage.js';
import { inline, paint, quoted } from '../terminal.js';

/** Effects that were done are counted past this many. The others are always named. */
const MAX_DONE_SHOWN = 10;

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd < 1 ? 4 : 2)}`;
}

export function showUsage({ steps, toolCalls, inputTokens, outputTokens, costUsd }: Usage): string {
  const tokens = `${inputTokens.toLocaleString('en')} tokens in and ${outputTokens.toLocaleString('en')} out`;
  const cost = costUsd === null ? 'price unknown' : dollars(costUsd);
  return [counted(steps, 'step'), counted(toolCalls, 'tool call'), tokens, cost].join(', ');
}

export function showCheck({ name, passed, by, message }: CheckResult): string {
  const line = `  ${passed ? paint('green', '✓') : paint('red', '✗')} check: ${inline(name)}${by === 'model' ? ' (judged by a model)' : ''}`;
  return passed || !message ? line : `${line}\n${quoted(message)}`;
}

function showEffect({ tool, arguments: args, outcome, by, note }: Effect): string {
  const words = {
    done: paint('green', 'done'),
    failed: paint('red', 'FAILED'),
    rejected: paint('yellow', 'REJECTED, not done'),
    unknown: paint('red', 'UNKNOWN, may have happened'),
  };
  const who = by ? ` (${outcome === 'rejected' ? 'by' : 'decided by'} ${inline(by)})` : '';
  return `  ${words[outcome]}: ${inline(`${tool} ${oneLine(JSON.stringify(args), 120)}`)}${who}${note ? `\n${quoted(note)}` : ''}`;
}

function headline({ status, reason, verified, effects }: RunResult): string {
  if (status === 'cancelled') return paint('yellow', 'Cancelled.');
  if (status === 'failed') return paint('red', `Failed: ${reason}.`);
  const undone = effects.filter(({ outcome }) => outcome !== 'done').length;
  const words = verified ? 'Completed and checked.' : 'Completed, but unchecked: no code examined the result.';
  if (undone > 0) return paint('yellow', `${words} ${counted(undone, 'effect')} rejected, failed or unknown.`);
  return paint(verified ? 'green' : 'yellow', words);
}

/** How a run ended, without its answer. */
export function showOutcome(result: RunResult, display: (path: string) => string = (path) => path): string {
  const done = result.effects.filter(({ outcome }) => outcome === 'done');
  const hidden = new Set(done.slice(0, -MAX_DONE_SHOWN));
  const earlier = hidden.size + (result.effectsOmitted ?? 0);
  const masked = Object.entries(result.masked ?? {}).map(([kind, count]) => `${count} ${kind}`);
  return [
    headline(result),
    ...(result.message ? [quoted(result.message)] : []),
    paint('dim', `  ${showUsage(result.usage)}`),
    ...(earlier > 0 ? [`  ${counted(earlier, 'earlier effect')}: see the trace`] : []),
    ...result.effects.filter((effect) => !hidden.has(effect)).map(showEffect),
    ...(masked.length > 0 ? [`  masked in the answer: ${inline(masked.join(', '))}`] : []),
    ...result.files.map((file) => `  file: ${inline(display(file))}`),
  ].join('\n');
}
