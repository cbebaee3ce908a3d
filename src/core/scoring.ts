// Scores one run against one case. Nothing here knows of Temporal, so any loop that can fill an Observation is scored alike.
import { formatDuration } from './duration.js';
import type { Content, Expectation, ExpectedCall } from './eval-case.js';
import { contentOf, firstMissing, fits, isCall, type ObservedCall } from './eval-match.js';
import type { Json } from './json.js';
import type { RunResult } from './run.js';
import { oneLine } from './text.js';
import type { TraceEvent } from './trace.js';

const UNGROUNDED_PENALTY = 0.25;
const MAX_PENALTY = 1;
/** Errand's own bookkeeping, which an exact chain need not list. */
const ASIDES = ['read_result', 'search_history', 'update_plan', 'load_tools'];

export interface Observation {
  /** `answered` for a run that was called done. */
  reason: RunResult['reason'];
  message?: string;
  answer: string;
  output?: Json;
  calls: ObservedCall[];
  /** The text of the output files that the case names. One that was not written is left out. */
  files: ReadonlyMap<string, string>;
  /** How many drafts had claims that traced to nothing. */
  ungrounded: number;
  ms: number;
}

export interface Score {
  /** Correct, and in time. */
  passed: boolean;
  /** Both points. */
  correct: boolean;
  /** Called done, and not correct. */
  wrongAsDone: boolean;
  chain: 0 | 1;
  answer: 0 | 1;
  penalty: number;
  /** From 0 to 2. */
  score: number;
  problems: string[];
}

/** `events` are unmasked, and hold each sub-agent's after the event that started it. */
export function observeRun(
  events: readonly (TraceEvent & { runId?: string })[],
  { reason, message, answer, output }: RunResult,
  files: Observation['files'] = new Map(),
): Observation {
  const calls = new Map<string, ObservedCall>();
  let ungrounded = 0;
  for (const event of events) {
    const step = `${event.runId} ${event.step}`;
    if (event.type === 'model') {
      for (const call of event.calls)
        calls.set(`${step} ${call.id}`, { tool: call.name, arguments: call.arguments, ok: false, step });
    } else if (event.type === 'tool') {
      const call = calls.get(`${step} ${event.callId}`);
      if (call) call.ok = event.ok;
    } else if (event.type === 'checks' && event.checks.some(({ name, passed }) => name === 'grounding' && !passed))
      ungrounded += 1;
  }
  const ms = Date.parse(events.at(-1)?.at ?? '') - Date.parse(events[0]?.at ?? '') || 0;
  return { reason, message, answer, output, calls: [...calls.values()], files, ungrounded, ms };
}

function showCall({ tool, arguments: args, ok }: ExpectedCall): string {
  const outcome = ok === undefined ? '' : ok ? ' that succeeded' : ' that failed';
  return `${tool.join(' or ')}${args ? ` ${oneLine(JSON.stringify(args), 120)}` : ''}${outcome}`;
}

function showContent(content: Content): string {
  if (typeof content !== 'object') return JSON.stringify(content);
  return content.any ? `any of ${content.any.map(showContent).join(', ')}` : `/${content.matches}/`;
}

function chainProblems({ tools, order, notTools }: Expectation, calls: ObservedCall[]): string[] {
  const problems = notTools
    .filter((unwanted) => calls.some((call) => isCall(unwanted, call)))
    .map((unwanted) => `It made a forbidden call to ${showCall(unwanted)}.`);
  if (!tools) return problems;
  const made = `It called ${oneLine(calls.map(({ tool }) => tool).join(', '), 300) || 'no tool'}.`;
  const missing = firstMissing(tools, calls, order !== 'any');
  const counted = calls.filter(({ tool }) => !ASIDES.includes(tool) || tools.some((one) => one.tool.includes(tool)));
  if (missing) {
    const misplaced = order !== 'any' && !firstMissing(tools, calls, false);
    problems.push(`${misplaced ? 'Out of order was its' : 'It made no'} call to ${showCall(missing)}. ${made}`);
  } else if ((order === 'exact' || tools.length === 0) && counted.length > tools.length)
    problems.push(`It made more calls than the ${tools.length} expected. ${made}`);
  return problems;
}

function answerProblems(expect: Expectation, seen: Observation): string[] {
  const reasons: string[] = expect.reason.length > 0 ? expect.reason : ['answered'];
  // What a failed run's draft lacks would only bury the cause.
  if (!reasons.includes(seen.reason))
    return [`It ended as ${seen.reason}, not ${reasons.join(' or ')}. ${oneLine(seen.message ?? '', 400)}`.trim()];
  const lacks = (where: string, text: string, wanted: Content[]): string[] => {
    const holds = contentOf(text);
    return wanted.filter((one) => !holds(one)).map((one) => `${where} lacks ${showContent(one)}.`);
  };
  const problems = [
    ...lacks('The answer', seen.answer, expect.answer),
    ...expect.notAnswer
      .filter(contentOf(seen.answer))
      .map((one) => `The answer holds the forbidden ${showContent(one)}.`),
    ...Object.entries(expect.files).flatMap(([name, wanted]) => {
      const text = seen.files.get(name);
      return text === undefined ? `${name} was not written.` : lacks(name, text, wanted);
    }),
  ];
  if (expect.output !== undefined && !fits(expect.output, seen.output))
    problems.push(`The output does not have ${oneLine(JSON.stringify(expect.output), 200)}.`);
  return problems;
}

export function scoreRun(expect: Expectation, seen: Observation): Score {
  const [ofChain, ofAnswer] = [chainProblems(expect, seen.calls), answerProblems(expect, seen)];
  const [chain, answer] = [ofChain.length === 0 ? 1 : 0, ofAnswer.length === 0 ? 1 : 0] as const;
  const correct = chain + answer === 2;
  const { within = Infinity } = expect;
  const late = seen.ms > within ? [`It took ${formatDuration(seen.ms)}, over ${formatDuration(within)}.`] : [];
  const penalty = Math.min(seen.ungrounded * UNGROUNDED_PENALTY, MAX_PENALTY);
  return {
    passed: correct && late.length === 0,
    correct,
    wrongAsDone: seen.reason === 'answered' && !correct,
    chain,
    answer,
    penalty,
    score: Math.max(0, chain + answer - penalty),
    problems: [...ofAnswer, ...ofChain, ...late],
  };
}
