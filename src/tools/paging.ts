import { jsonBytes } from '../core/compaction.js';
import { MAX_INLINE_RESULT_BYTES } from '../core/tool.js';

/** What a page may hold, leaving room under the inline limit for the fields around it. */
export const PAGE_BYTES = MAX_INLINE_RESULT_BYTES - 1024;

const LONGEST_WORD = 512;
const IN_WORD = /[!#-&(-+\--~]/;

/**
 * Moves a cut back to the start of the word that it falls in. Half of a secret would pass redaction, and half of a
 * number would read as another number.
 */
export function wordStart(text: string, index: number): number {
  if (index >= text.length) return text.length;
  if ((text.codePointAt(index - 1) ?? 0) > 0xffff) return index - 1;
  for (let at = index; at > index - LONGEST_WORD; at--) {
    if (at <= 0 || !IN_WORD.test(text.charAt(at - 1))) return Math.max(0, at);
  }
  return index;
}

/** Where a page from `start` ends, so that it takes at most `bytes` as a JSON string. It prefers the end of a line. */
export function pageEnd(text: string, start: number, bytes: number): number {
  let length = Math.max(0, Math.min(bytes, text.length - start));
  for (;;) {
    const size = jsonBytes(text.slice(start, start + length));
    if (size <= bytes || length === 0) break;
    length = Math.max(0, Math.floor((length * bytes) / size));
  }
  const end = start + length;
  if (end >= text.length) return text.length;
  const line = text.slice(start, end).lastIndexOf('\n') + 1;
  if (line > length / 2) return start + line;
  const word = wordStart(text, end);
  return word > start ? word : end;
}

/** The text around `index`, within its line. */
export function excerpt(text: string, index: number, reach = 160): string {
  const from = wordStart(text, Math.max(0, index - reach));
  const rest = wordStart(text, index + reach);
  const before = text.slice(from, index);
  const after = text.slice(index, rest > index ? rest : wordStart(text, index + reach + LONGEST_WORD));
  const opening = from > 0 && text[from - 1] !== '\n' && !before.includes('\n') ? '…' : '';
  const closing = index + after.length < text.length && !after.includes('\n') ? '…' : '';
  return `${opening}${before.slice(before.lastIndexOf('\n') + 1)}${after.split('\n', 1)[0]}${closing}`.trim();
}

/** Finds `text` as it is written, in any case. A no-break space counts as a space. */
export function literalPattern(text: string): RegExp {
  return new RegExp(text.split(' ').map(RegExp.escape).join('[ \u00a0\u202f]'), 'giu');
}
