import { formatDuration } from '../../core/duration.js';
import { clip, oneLine } from '../../core/text.js';
import type { RunEvent } from '../../core/trace.js';
import { inline, paint, quoted } from '../terminal.js';
import { showRequest } from './request.js';
import { counted, showCheck, showOutcome } from './result.js';

/** `brief` is live progress. `trace` adds the task, tokens and citations, and `full` cuts nothing short. */
export type Detail = 'brief' | 'trace' | 'full';

type Of<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;

function short(text: string, detail: Detail): string {
  return inline(detail === 'full' ? text : oneLine(text, detail === 'brief' ? 100 : 200));
}

export function stepHeading(step: number): string {
  return paint('bold', `Step ${step}`);
}

export function showCalls({ calls }: Of<'model'>, detail: Detail): string[] {
  return calls.map((call) => `  → ${inline(call.name)} ${paint('dim', short(JSON.stringify(call.arguments), detail))}`);
}

function showModel(event: Of<'model'>, detail: Detail): string[] {
  const { model, ms, usage, outcome, text } = event;
  const facts = `${model}, ${formatDuration(ms)}, ${usage.inputTokens} tokens in and ${usage.outputTokens} out`;
  return [
    `${stepHeading(event.step)}${detail === 'brief' ? '' : paint('dim', `  ${inline(facts)}`)}`,
    ...(outcome === 'reply'
      ? []
      : [paint('yellow', `  ! ${outcome === 'refusal' ? 'the model refused' : 'unusable reply'}`)]),
    ...(text.trim() ? [quoted(detail === 'trace' ? clip(text, 2000) : text)] : []),
    ...showCalls(event, detail),
  ];
}

function showTool({ tool, ok, text, ms, stored }: Of<'tool'>, detail: Detail): string[] {
  const size = stored ? `, ${counted(stored.bytes, 'byte')} as ${stored.handle}` : '';
  const head = `  ${ok ? paint('green', '✓') : paint('red', '✗')} ${inline(tool)} ${paint('dim', `(${formatDuration(ms)}${size})`)}`;
  if (detail === 'full' || !ok) return [head, quoted(detail === 'full' ? text : clip(text, 500))];
  return [`${head} ${paint('dim', short(text, detail))}`];
}

function showDecision(
  { id, action, by, identity, tool, arguments: args, edited, text }: Of<'decision'>,
  detail: Detail,
): string[] {
  const verb = {
    approve: 'approved',
    reject: 'rejected',
    answer: 'answered',
    expired: 'expired',
    withdrawn: 'withdrawn',
  };
  const who = by ? ` by ${by}${identity && detail !== 'brief' ? ` (${identity})` : ''}` : '';
  const line = `  • ${tool ?? 'request'} (${id}) ${verb[action]}${who}${edited ? ', with edited arguments' : ''}`;
  const exact = args && (edited || detail !== 'brief') ? [quoted(JSON.stringify(args))] : [];
  return [inline(line), ...exact, ...(text ? [quoted(text)] : [])];
}

/** The lines for one event; none when it tells a reader nothing new. */
export function showEvent(event: RunEvent, detail: Detail): string[] {
  const brief = detail === 'brief';
  switch (event.type) {
    case 'started': {
      const line = inline(`Run ${event.runId}: agent ${event.agent}${event.user ? `, for ${event.user}` : ''}`);
      return brief ? [] : [paint('bold', line), quoted(detail === 'full' ? event.task : clip(event.task, 2000))];
    }
    case 'model':
      return showModel(event, detail);
    case 'tool':
      return showTool(event, detail);
    case 'fault':
      return [
        paint('yellow', inline(`  ! ${event.of} ${event.name}, attempt ${event.attempt}: ${clip(event.message, 400)}`)),
      ];
    case 'request':
      return [showRequest(event.request)];
    case 'decision':
      return showDecision(event, detail);
    case 'said':
      return [inline(`  • ${event.by ?? 'a person'} said:`), quoted(event.text)];
    case 'state':
      if (event.state === 'running') return brief ? [] : [paint('dim', '  • running')];
      return [paint('dim', inline(`  • ${event.state}${event.detail ? `: ${event.detail}` : ''}`))];
    case 'plan':
      return ['  • plan', ...event.plan.map(({ text, done }) => `    [${done ? 'x' : ' '}] ${inline(text)}`)];
    case 'child':
      return [inline(`  • agent ${event.agent} starts, as run ${event.childId}`)];
    case 'summary':
      return [
        `  • ${event.replaced} older entries were summarised`,
        ...(detail === 'full' ? [quoted(event.text)] : []),
      ];
    case 'checks': {
      const sources = event.citations.map(
        ({ claim, where, step, source }) =>
          `    ${short(claim, detail)} ${paint('dim', inline(`in ${where}, from ${source} at step ${step}`))}`,
      );
      const cited =
        detail === 'full'
          ? sources
          : sources.length > 0
            ? [`    ${counted(sources.length, 'claim')} traced to a source`]
            : [];
      return [...event.checks.map(showCheck), ...cited];
    }
    case 'answer':
      return brief ? [] : ['  • answered:', quoted(event.text)];
    case 'ended':
      return [showOutcome(event.result)];
  }
}

/** Sets a sub-agent's lines in by its depth. */
export function indented(lines: string[], depth: number): string {
  return lines.join('\n').replace(/^/gm, '      '.repeat(depth));
}
