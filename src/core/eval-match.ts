// Whether a text, a value or a chain of calls is what a case expects.
import type { Content, ExpectedCall } from './eval-case.js';
import { isRecord, type JsonObject } from './json.js';

export interface ObservedCall {
  tool: string;
  arguments: JsonObject;
  ok: boolean;
  /** Calls in a row that share it were asked for together, so they have no order. */
  step: number | string;
}

const GROUPED = /(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d)/g;
/** A hyphen after a letter or digit joins, and is no sign. */
const NUMBER = /(?:(?<![a-z\d])-)?\d+(?:\.\d+)?/g;

function plain(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[*`]/g, '')
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐‑−]/g, '-')
    .replace(/\s+/g, ' ')
    .trim();
}

function ungrouped(text: string): string {
  return text.replace(GROUPED, (digits) => digits.replaceAll(',', ''));
}

/** Text that starts or ends with a digit is never found inside a longer number. */
function holdsText(text: string, wanted: string): boolean {
  const before = /^\d/.test(wanted) ? '(?<!\\d\\.?)' : '';
  const after = /\d$/.test(wanted) ? '(?!\\.?\\d)' : '';
  return new RegExp(before + RegExp.escape(wanted) + after).test(text);
}

/** Reads `text` once, for any number of questions. */
export function contentOf(text: string): (content: Content) => boolean {
  const seen = ungrouped(plain(text));
  let numbers: Set<number> | undefined;
  const holds = (content: Content): boolean => {
    if (typeof content === 'string') {
      const wanted = ungrouped(plain(content));
      return wanted === '' ? text.includes(content) : holdsText(seen, wanted);
    }
    if (typeof content === 'object')
      return content.any?.some(holds) ?? new RegExp(content.matches ?? '', 'i').test(text);
    numbers ??= new Set(seen.match(NUMBER)?.map(Number));
    return numbers.has(content);
  };
  return holds;
}

export function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source, 'i'));
  } catch {
    return false;
  }
}

/** The pattern of a `{matches: PATTERN}`. */
export function patternOf(value: object): string | undefined {
  return 'matches' in value && typeof value.matches === 'string' && Object.keys(value).length === 1
    ? value.matches
    : undefined;
}

/** Whether `actual` has what `wanted` names. An object may have more fields; a list has the same items. */
export function fits(wanted: unknown, actual: unknown): boolean {
  if (Array.isArray(wanted))
    return Array.isArray(actual) && actual.length === wanted.length && wanted.every((one, at) => fits(one, actual[at]));
  if (actual === undefined) return false;
  if (isRecord(wanted)) {
    const pattern = patternOf(wanted);
    if (pattern !== undefined)
      return new RegExp(pattern, 'i').test(typeof actual === 'string' ? actual : JSON.stringify(actual));
    return isRecord(actual) && Object.entries(wanted).every(([key, one]) => fits(one, actual[key]));
  }
  if (wanted === null || typeof actual === 'object') return wanted === actual;
  // YAML reads an unquoted 1001 as a number, and models send numbers as text.
  return String(wanted).trim().toLowerCase() === String(actual).trim().toLowerCase();
}

export function isCall({ tool, arguments: args, ok }: ExpectedCall, call: ObservedCall): boolean {
  return tool.includes(call.tool) && (ok ?? call.ok) === call.ok && fits(args ?? {}, call.arguments);
}

/** How many of `expected`, from its start, can each be given a call of their own (Kuhn's matching). */
function matchedPrefix(expected: ExpectedCall[], calls: ObservedCall[]): number {
  const owners = new Map<ObservedCall, ExpectedCall>();
  const place = (wanted: ExpectedCall, tried: Set<ObservedCall>): boolean =>
    calls.some((call) => {
      if (tried.has(call) || !isCall(wanted, call)) return false;
      tried.add(call);
      const owner = owners.get(call);
      if (owner && !place(owner, tried)) return false;
      owners.set(call, wanted);
      return true;
    });
  const missing = expected.findIndex((wanted) => !place(wanted, new Set()));
  return missing === -1 ? expected.length : missing;
}

/** The first expected call that was not made, in its turn when `ordered`. */
export function firstMissing(
  expected: ExpectedCall[],
  calls: ObservedCall[],
  ordered: boolean,
): ExpectedCall | undefined {
  const steps: ObservedCall[][] = [];
  for (const call of calls) {
    const last = steps.at(-1);
    if (last && (!ordered || last[0]?.step === call.step)) last.push(call);
    else steps.push([call]);
  }
  return steps.reduce((left, step) => left.slice(matchedPrefix(left, step)), expected)[0];
}
