// Judges what a model wrote, in any protocol: an entry for the transcript, a mistake or a refusal.
import { isRecord, type Json, type JsonObject } from '../core/json.js';
import { MAX_CALLS_PER_STEP, MAX_REPLY_BYTES, type ModelRequest } from '../core/model.js';
import { oneLine } from '../core/text.js';
import type { AssistantEntry, ToolCall } from '../core/transcript.js';
import { claimId } from './conversation.js';
import type { Dialect } from './dialect.js';
import type { Failure } from './faults.js';
import { type Fields, parseJson } from './loose-json.js';

export interface DraftCall {
  id: string;
  name: string;
  arguments: string;
  /** The model's own text, where `arguments` has been through a parser. */
  source?: string;
  opaque?: Json;
}

/** A reply as it was read, before anything in it is trusted. */
export interface Draft {
  text: string;
  calls: DraftCall[];
  opaque?: Json;
  refusal: string;
  /** Every reason that the provider gave for stopping. */
  finish: string;
  /** An error inside the reply. */
  error?: unknown;
  /** What to tell a model whose text the protocol could not read. */
  unreadable?: string;
  usage?: Fields;
  model: string;
}

export type Judgement =
  | { kind: 'reply'; entry: AssistantEntry }
  | { kind: 'mistake' | 'refusal'; message: string }
  | { kind: 'failed'; failure: Failure };

const MAX_DEPTH = 64;
const MAX_ID_LENGTH = 4096;

export const TOO_LARGE = mistake(
  `Your reply was larger than ${MAX_REPLY_BYTES / 1024} KB, so none of it was used. Write less at a time.`,
);

const STOPS: [RegExp, (finish: string) => Judgement][] = [
  [/context_window_exceeded/, reported],
  [
    /malformed_function_call|unexpected_tool_call/i,
    () => mistake('Your tool call was malformed, so nothing ran. Make it again.'),
  ],
  [
    /content_filter|sensitive|refusal|safety|prohibited|recitation/i,
    () => ({ kind: 'refusal', message: "The provider's content filter stopped the reply." }),
  ],
  [/error|failed|abort|cancelled|insufficient_system_resource|in_progress|queued/i, reported],
  [
    /length|max_(output_)?tokens|incomplete/i,
    () =>
      mistake(
        'Your reply was cut off at the output limit, so none of it was used and no tool ran. Write less at a time.',
      ),
  ],
];

export function judgeDraft(draft: Draft, request: ModelRequest, dialect: Dialect): Judgement {
  const { text, opaque, finish } = draft;
  if (draft.error) return { kind: 'failed', failure: { kind: 'reply', status: 200, body: { error: draft.error } } };
  if (/\S/.test(draft.refusal)) return { kind: 'refusal', message: draft.refusal };
  const stopped = STOPS.find(([reason]) => reason.test(finish));
  if (stopped) return stopped[1](finish);
  if (draft.unreadable) return mistake(draft.unreadable);
  if (draft.calls.length > MAX_CALLS_PER_STEP) {
    return mistake(
      `You made ${draft.calls.length} tool calls at once, so none ran. Make at most ${MAX_CALLS_PER_STEP}.`,
    );
  }
  const calls = callsOf(draft.calls, request);
  if (typeof calls === 'string') return mistake(calls);
  const missing = calls.length === 0 && whyNoAnswer(draft, request);
  if (missing) return mistake(missing);
  const entry: AssistantEntry = { role: 'assistant', step: request.step, text, calls };
  if (opaque !== undefined) entry.opaque = opaque;
  if (opaque !== undefined || calls.some((call) => call.opaque !== undefined || !dialect.idPattern.test(call.id))) {
    entry.origin = dialect.origin;
  }
  return Buffer.byteLength(JSON.stringify(entry)) > MAX_REPLY_BYTES ? TOO_LARGE : { kind: 'reply', entry };
}

/** The text after a leading `<think>` block, which servers with no reasoning parser leave in. */
export function withoutThinking(text: string): string {
  return text.replace(/^\s*<think>[\s\S]*?(<\/think>|$)/, '');
}

function mistake(message: string): Judgement {
  return { kind: 'mistake', message };
}

function reported(finish: string): Judgement {
  return { kind: 'failed', failure: { kind: 'reply', status: 200, body: `the reply ended with "${finish.trim()}"` } };
}

function whyNoAnswer({ text, finish }: Draft, { tools }: ModelRequest): string | undefined {
  const answer = withoutThinking(text);
  if (!/\S/.test(answer))
    return `Your reply was empty. ${tools.length > 0 ? 'Call a tool, or give' : 'Give'} your answer.`;
  if (tools.length === 0) return undefined;
  // A server that cannot parse a model's call passes its markup on as text.
  const markup = /^[ \t]*(<tool_call>|<function=|\[TOOL_CALLS\]|<[|｜]tool.calls?.(section.)?begin)/m;
  if (markup.test(answer.replace(/```[\s\S]*?```/g, '')) || /tool_calls/.test(finish)) {
    return 'Your tool call could not be read, so nothing ran. Make it again, with valid JSON arguments.';
  }
  return undefined;
}

/** The calls, or what to tell the model. One bad call stops all, since the others may depend on it. */
function callsOf(drafts: DraftCall[], { entries, step }: ModelRequest): ToolCall[] | string {
  const calls: ToolCall[] = [];
  if (drafts.length === 0) return calls;
  const used = new Set(entries.flatMap((entry) => (entry.role === 'assistant' ? entry.calls.map(({ id }) => id) : [])));
  for (const { id, name: written, arguments: text, source = text, opaque } of drafts) {
    const name = oneLine(written, 200);
    if (!name) return 'One of your tool calls named no tool, so none ran. Make them again.';
    const args = argumentsOf(text);
    const flaw = args ? flawIn(args, source, 0) : 'are not one valid JSON object';
    if (!args || flaw) return `The arguments of your call to ${name} ${flaw}, so no tool ran. Make the call again.`;
    const wanted = /\S/.test(id) && id.length <= MAX_ID_LENGTH ? id : undefined;
    calls.push({
      id: claimId(wanted, `step ${step}`, used),
      name,
      arguments: args,
      ...(opaque !== undefined && { opaque }),
    });
  }
  return calls;
}

function argumentsOf(text: string): JsonObject | undefined {
  const parsed = text.trim() === '' ? null : parseJson(text);
  // Some servers encode the arguments twice.
  const value = typeof parsed === 'string' ? parseJson(parsed) : parsed;
  if (value === null) return {};
  return isRecord(value) ? (value as JsonObject) : undefined;
}

function flawIn(value: Json, source: string, depth: number): string | undefined {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    // A long id that was rounded would name another thing.
    const rounded = !Number.isFinite(value) || (/\d{16}/.test(source) && !source.includes(String(value)));
    return rounded ? 'hold a number too long to keep exactly (write it as a string)' : undefined;
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth >= MAX_DEPTH) return `are nested more than ${MAX_DEPTH} deep`;
  for (const item of Object.values(value)) {
    const flaw = flawIn(item, source, depth + 1);
    if (flaw) return flaw;
  }
  return undefined;
}
