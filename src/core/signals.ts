// Signals are guarded with plain checks, since zod stays out of the workflow bundle.
import { jsonBytes } from './compaction.js';
import { isRecord, isTooDeep, type JsonObject, MAX_DEPTH } from './json.js';
import { MAX_REPLY_BYTES } from './model.js';
import type { Decision } from './requests.js';

export const MAX_MESSAGE_BYTES = 64 * 1024;
const MAX_NAME_LENGTH = 256;

/** What the payload converter gives in place of a payload that it cannot read. */
export const UNDECODABLE = '$undecodable';

export type Parsed<Value> = { ok: true; value: Value } | { ok: false; reason: string };

type Rule = (value: unknown) => string | undefined;

const name: Rule = (value) =>
  typeof value === 'string' && value.trim() !== '' && value.length <= MAX_NAME_LENGTH
    ? undefined
    : `must be text of 1 to ${MAX_NAME_LENGTH} characters`;
const words: Rule = (value) =>
  typeof value === 'string' && jsonBytes(value) <= MAX_MESSAGE_BYTES ? undefined : 'must be text of at most 64 KB';
const message: Rule = (value) => words(value) ?? (String(value).trim() === '' ? 'must not be empty' : undefined);
const object: Rule = (value) =>
  isRecord(value) && jsonBytes(value) <= MAX_REPLY_BYTES ? undefined : 'must be a JSON object of at most 256 KB';
const optional =
  (rule: Rule): Rule =>
  (value) =>
    value == null ? undefined : rule(value);

const DECIDED = { id: name, by: name, signature: optional(name) };
const DECISIONS: Record<Decision['action'], Record<string, Rule>> = {
  approve: { ...DECIDED, arguments: optional(object), reason: optional(words) },
  reject: { ...DECIDED, reason: optional(words) },
  answer: { ...DECIDED, text: message },
};

/** An unknown field is refused: a misspelt `arguments` would otherwise approve the unedited call. */
function parseFields(payload: unknown, rules: Record<string, Rule>): Parsed<JsonObject> {
  const fields = Object.keys(rules);
  const refuse = (reason: string): Parsed<never> => ({ ok: false, reason });
  if (!isRecord(payload)) return refuse(`The payload must be a JSON object with ${fields.join(', ')}.`);
  if (UNDECODABLE in payload) return refuse('The payload is not valid JSON.');
  if (isTooDeep(payload)) return refuse(`The payload is nested deeper than ${MAX_DEPTH} levels.`);
  const stray = Object.keys(payload).find((key) => !fields.includes(key));
  if (stray !== undefined) return refuse(`"${stray.slice(0, 40)}" is not one of ${fields.join(', ')}.`);
  for (const [field, rule] of Object.entries(rules)) {
    const problem = rule(payload[field]);
    if (problem) return refuse(`"${field}" ${problem}.`);
  }
  return {
    ok: true,
    value: Object.fromEntries(Object.entries(payload).filter(([, value]) => value != null)) as JsonObject,
  };
}

/** A signal gives its name as `action`; the `decide` update carries it in the payload. */
export function parseDecision(payload: unknown, signal?: Decision['action']): Parsed<Decision> {
  const action = signal ?? (isRecord(payload) ? payload.action : undefined);
  if (action !== 'approve' && action !== 'reject' && action !== 'answer') {
    return { ok: false, reason: '"action" must be approve, reject or answer.' };
  }
  const parsed = parseFields(payload, signal ? DECISIONS[action] : { ...DECISIONS[action], action: name });
  return parsed.ok ? { ok: true, value: { ...parsed.value, action } as Decision } : parsed;
}

export interface Message {
  text: string;
  by?: string;
}

export function parseMessage(payload: unknown): Parsed<Message> {
  return parseFields(payload, { text: message, by: optional(name) }) as Parsed<Message>;
}
