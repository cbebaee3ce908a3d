import { isRecord, type JsonObject } from './json.js';
import type { Redactor } from './secrets.js';
import type { TraceEvent } from './trace.js';

export const SENSITIVE_CLASSES = ['card', 'national-id', 'phone'] as const;

export type SensitiveClass = (typeof SENSITIVE_CLASSES)[number];

/** How far before a number its label is looked for. */
const LABEL_CHARS = 32;
const NAMED_AS_OTHER =
  /(?:(?:order|invoice|tracking|ticket|serial|transaction|sku|isbn|imei|订单|单号|流水|发票|编号|序列)(?:[\s_-]?(?:number|no|id)|号码?)?(?: is|是|为)?[\s"'`*:：#.=]*|[$€£¥￥]\s?)$/i;
const NAMED_AS_PHONE = /(?:phone|\btel|mobile|\bcell|\bfax|电话|手机|座机|致电)[^\d\n,，;；。]{0,14}$/i;
const NAMED_AS_SSN = /(?:ssn|social security)[^\d\n]{0,14}$/i;
const UNIT = /^\s?(?:%|元|美元|bytes|字节|USD|EUR|CNY)/;

const CARD_PREFIX =
  /^(?:4\d{12}(?:\d{3}){0,2}|(?:5[1-5]|2[2-7]|35)\d{14}|3[47]\d{13}|3[068]\d{12}|(?:6011|65\d\d|64[4-9]\d|62\d\d)\d{12,15})$/;

interface Rule {
  kind: SensitiveClass;
  pattern: RegExp;
  holds(written: string, digits: string, before: string): boolean;
}

function rule(kind: SensitiveClass, shape: RegExp, holds: Rule['holds'] = () => true): Rule {
  // A number stands alone: it is no part of a word, a decimal or a longer id. A JSON escape may come before it.
  const source = `(?:(?<![\\w+]|\\d\\.|\\w-)|(?<=\\\\[nrt]))(?:${shape.source})(?!\\w|[.-]\\d)`;
  return { kind, pattern: new RegExp(source, 'g'), holds };
}

const isCard: Rule['holds'] = (_written, digits) => CARD_PREFIX.test(digits) && passesLuhn(digits);

const RULES: Rule[] = [
  rule('national-id', /[1-8]\d{5} ?(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d ?\d{3}[\dXx]/, passesMod11),
  rule('national-id', /(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}/),
  rule('national-id', /\d{3} ?\d\d ?\d{4}/, (_written, _digits, before) => NAMED_AS_SSN.test(before)),
  rule('card', /\d{4}(?:[ -]\d{4}){3}[ -]\d{3}/, isCard),
  rule('card', /\d{13,19}|\d{4}(?:[ -]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{4,5}/, isCard),
  rule('phone', /(?:\+?86[ -]?)?1(?:3\d|4[5-9]|5[0-35-9]|6[2567]|7[0-8]|8\d|9[0-35-9])[ -]?\d{4}[ -]?\d{4}/),
  rule(
    'phone',
    /(?:\+?1[ .-]?)?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d(?:-\d{3}-|\.\d{3}\.))\d{4}|0[1-9]\d{1,2}-\d{7,8}/,
  ),
  rule('phone', /\+[1-9](?:[ -]?\(?\d\)?){8,14}/, (written) => !/^\+\d{1,3}(?: \d{3}){2}$|^\+\d*000$/.test(written)),
  rule(
    'phone',
    /\(?\d(?:\)?[ -]?\d){6,13}/,
    (written, _digits, before) =>
      NAMED_AS_PHONE.test(before) && !/^\d{4}-\d\d-\d\d/.test(written) && isDialled(written, before),
  ),
];

/** "Phone sales: 1250000" is a figure. A bare number is a phone number only directly after its label. */
function isDialled(written: string, before: string): boolean {
  return (
    /^0|[(-]/.test(written) || /(?:phone|tel|mobile|cell|fax|number|电话|手机号?|号码)(?: is|是|为)?\W*$/i.test(before)
  );
}

function passesLuhn(digits: string): boolean {
  const weighted = [...digits].reverse().map((digit, index) => Number(digit) * (index % 2 ? 2 : 1));
  return weighted.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}

/** ISO 7064 MOD 11-2, the check character of a Chinese resident identity number. */
function passesMod11(written: string): boolean {
  const values = [...written.replaceAll(' ', '')].map((char) => (/x/i.test(char) ? 10 : Number(char)));
  return values.reduce((sum, value) => (sum * 2 + value) % 11, 0) === 1;
}

/** Stars out all but the last four digits of each sensitive number. The text keeps its length. */
export function mask(text: string, reveal: readonly string[] = []): { text: string; masked: Record<string, number> } {
  const masked: Record<string, number> = {};
  if (!/[\d０-９](?:[ .()－-]{0,2}[\d０-９]){6}/.test(text)) return { text, masked };
  const plain = text.replace(/[０-９＋－Ｘ]/g, (char) => char.normalize('NFKC'));
  const taken = new Uint8Array(text.length);
  const hidden: [start: number, end: number][] = [];
  for (const { kind, pattern, holds } of RULES) {
    for (const { 0: written, index: start } of plain.matchAll(pattern)) {
      const end = start + written.length;
      const before = plain.slice(Math.max(0, start - LABEL_CHARS), start);
      if (taken.subarray(start, end).includes(1) || !holds(written, written.replace(/\D/g, ''), before)) continue;
      if (NAMED_AS_OTHER.test(before) || UNIT.test(plain.slice(end, end + 6))) continue;
      taken.fill(1, start, end);
      if (reveal.includes(kind)) continue;
      masked[kind] = (masked[kind] ?? 0) + 1;
      hidden.push([start, end]);
    }
  }
  let result = '';
  for (const [start, end] of hidden.sort((a, b) => a[0] - b[0])) {
    result += text.slice(result.length, start) + plain.slice(start, end).replace(/\d(?=(?:\D*[\dXx]){4})/g, '*');
  }
  return { text: result + text.slice(result.length), masked };
}

/** Masks any JSON value. A sensitive number becomes a masked string. */
export function maskJson<T>(value: T, reveal?: readonly string[]): T {
  if (Array.isArray(value)) return value.map((item: unknown) => maskJson(item, reveal)) as T;
  if (!isRecord(value)) return maskLeaf('', value, reveal) as T;
  const entries = Object.entries(value).map(([key, item]) => [
    key,
    typeof item === 'object' ? maskJson(item, reveal) : maskLeaf(`${key}: `, item, reveal),
  ]);
  return Object.fromEntries(entries);
}

/** A value's key is its label, as it would be in JSON text. */
function maskLeaf(label: string, leaf: unknown, reveal?: readonly string[]): unknown {
  if (typeof leaf !== 'string' && typeof leaf !== 'number') return leaf;
  const text = mask(label + leaf, reveal).text.slice(label.length);
  return text === String(leaf) ? leaf : text;
}

/** Whether an edit began from a masked copy of the arguments, as a trace shows them, and would send its stars to the tool. */
export function keepsMask(original: JsonObject, edit: JsonObject): boolean {
  const [exact, edited] = [JSON.stringify(original), JSON.stringify(edit)];
  const stars = JSON.stringify(maskJson(original)).match(/\*[* ().-]{0,30}\d+/g) ?? [];
  return stars.some((masked) => edited.includes(masked) && !exact.includes(masked));
}

/** Clients act on these, so they must stay exact. */
const ADDRESSES = new Set([
  'id',
  'runId',
  'childId',
  'callId',
  'key',
  'parent',
  'definition',
  'stored',
  'files',
  'usage',
  'user',
]);

/** A copy of an event that is fit to display. */
export function maskEvent<E extends TraceEvent>(event: E, reveal?: readonly string[]): E {
  const visit = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(visit);
    if (!isRecord(value)) return typeof value === 'string' ? mask(value, reveal).text : value;
    const entries = Object.entries(value).map(([key, item]) => {
      if (key === 'arguments' || key === 'output') return [key, maskJson(item, reveal)];
      return [key, ADDRESSES.has(key) ? item : visit(item)];
    });
    return Object.fromEntries(entries);
  };
  return visit(event) as E;
}

/** Ends in a character that no key or number continues past: a space after a word, or one outside ASCII. */
const BREAK = /^(?:[^\d０-９)]\s|.?[^\s!-~０-９＋－Ｘ\ud800-\udbff])$/s;

function hasBreak(text: string): boolean {
  for (let end = 1; end <= text.length; end++) if (BREAK.test(text.slice(Math.max(0, end - 2), end))) return true;
  return false;
}

/** Masks and redacts text that arrives in pieces, by holding back whatever the next piece could make sensitive. */
export function createStreamMask(
  reveal: readonly string[] | undefined,
  redactor: Redactor,
): { push(delta: string): string; end(): string } {
  let label = '';
  let held = '';
  let previous = '';
  const release = (length: number): string => {
    const text = label + redactor.text(held.slice(0, length));
    const shown = mask(text, reveal).text.slice(label.length);
    held = held.slice(length);
    label = text.slice(-LABEL_CHARS);
    return shown;
  };
  return {
    push(delta) {
      held += delta;
      const recent = previous + delta;
      previous = recent.slice(-1);
      // Without a new break nothing more can go, and searching all that is held for each piece would take its square.
      if (!hasBreak(recent)) return '';
      let cut = held.length;
      for (let last = -1; cut !== last;) {
        last = cut;
        cut = redactor.unfinished(held.slice(0, cut));
        while (cut > 0 && !BREAK.test(held.slice(Math.max(0, cut - 2), cut))) cut--;
      }
      return cut === 0 ? '' : release(cut);
    },
    end: () => release(held.length),
  };
}
