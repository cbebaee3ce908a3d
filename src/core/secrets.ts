import { isRecord } from './json.js';

export const REDACTION_MARK = '[REDACTED:secret]';

export interface Redactor {
  text(text: string): string;
  /** Redacts strings and keys at any depth, and returns `value` itself when it holds no secret. */
  json<T>(value: T): T;
  /** Where a secret starts that reaches the end of `text` and may go on; `text.length` when there is none. */
  unfinished(text: string): number;
}

/** Keys that their prefix gives away. The digit or capital that `sk-` needs spares names such as sk-learn-tutorial. */
const PREFIXED_KEYS = [
  /sk-(?=[\w-]{0,80}[\dA-Z])[\w-]{20,}/,
  /[sr]k_(?:live|test)_\w{16,}/,
  /(?:gh[pousr]|github_pat|whsec|gsk)_\w{24,}/,
  /(?:hf|npm)_[A-Za-z\d]{30,}/,
  /(?:glpat|xox[abeprs]|xapp)-[\w-]{16,}/,
  /xai-[A-Za-z\d]{40,}/,
  /pypi-AgE[\w-]{40,}/,
  /(?:AKIA|ASIA)[A-Z\d]{16}\b/,
  /LTAI[A-Za-z\d]{12,}/,
  /AIza[\w-]{35}/,
  /ya29\.[\w.-]{30,}/,
  /SG\.[\w-]{20,}\.[\w-]{40,}/,
  /eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
];

// In JSON text a key may follow an escape such as \n, whose letter is not part of a word.
const PREFIXED = `(?:\\b|(?<=\\\\[nrt]))(?:${PREFIXED_KEYS.map((key) => key.source).join('|')})`;
// The end line is optional, because a preview may cut the block short.
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[\w\s+/=:,]|\\+[nr/]|-(?!----)){0,16000}(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/;

export function createRedactor(secrets: readonly string[]): Redactor {
  const forms = [...new Set(secrets.flatMap(writtenForms))].sort((a, b) => b.length - a.length);
  const literals = forms.map(RegExp.escape);
  const pattern = new RegExp([PRIVATE_KEY.source, PREFIXED, ...literals].join('|'), 'g');
  const text = (input: string): string => input.replace(pattern, REDACTION_MARK);
  return {
    text,
    json: (value) => mapStrings(value, text),
    unfinished(input) {
      let start = input.search(/-----(?:BEGIN|END)(?: [A-Z -]{0,40})?$/);
      if (start < 0) start = input.length;
      for (const form of forms) {
        let at = Math.max(0, input.length - form.length);
        while (at < start && !(input[at] === form[0] && form.startsWith(input.slice(at)))) at++;
        start = Math.min(start, at);
      }
      for (const match of input.matchAll(pattern)) {
        if (match.index + match[0].length >= start) return Math.min(start, match.index);
      }
      return start;
    },
  };
}

export function hasRedactionMark(text: string): boolean {
  return text.includes(REDACTION_MARK);
}

/** A secret as it appears in plain text, JSON, a URL and a Basic header. */
function writtenForms(value: string): string[] {
  const secret = value.trim();
  // Local servers take stand-in keys such as "none" or "ollama". Removing those words would garble every result.
  if (secret.length < 6 || (secret.length < 8 && /^[a-z]+$/i.test(secret))) return [];
  const base64 = btoa(String.fromCharCode(...new TextEncoder().encode(secret))).replace(/=+$/, '');
  return [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret), base64];
}

/** Rewrites the keys and strings of JSON. Whatever holds no change keeps its identity. */
function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) {
    const items = value.map((item: unknown) => mapStrings(item, change));
    return items.every((item, index) => item === value[index]) ? value : (items as T);
  }
  if (!isRecord(value)) return value;
  let changed = false;
  const entries = Object.entries(value).map(([key, item]) => {
    const entry = [change(key), mapStrings(item, change)];
    changed ||= entry[0] !== key || entry[1] !== item;
    return entry;
  });
  return changed ? Object.fromEntries(entries) : value;
}
