import { isAscii, isUtf8 } from 'node:buffer';
import { ToolError } from './errors.js';

const CANDIDATES = [
  ...['ascii', 'utf-8', 'utf-8-sig', 'utf-16', 'utf-16-le', 'utf-16-be', 'utf-32'],
  ...[0, 1, 2, 3, 4, 5, 6, 7].map((page) => `windows-125${page}`),
  ...['gb18030', 'big5', 'cp932', 'euc-jp', 'cp949'],
];
// The library takes all code pages as equally likely, and a table gives it few words: £ and è came out as Ł and č.
// So these must lead by this much of its confidence.
const RARER = { names: /125[^2]/, lead: 0.015 };
const BLOCK = 32 * 1024;

export interface Decoded {
  text: string;
  encoding: string;
  /** For a reader's result to show. */
  guessedEncoding?: string;
}

/**
 * The library takes a stray NUL for a sign of UTF-16. Real UTF-16 that also passes for UTF-8 is dense with low bytes:
 * every other one is NUL in Latin text, and under 16 in the other alphabets.
 */
function isPlainUtf8(bytes: Uint8Array): boolean {
  const opening = bytes.subarray(0, BLOCK);
  const wide = opening.includes(0) && opening.filter((byte) => byte < 16).length >= opening.length * 0.4;
  return !wide && isUtf8(bytes);
}

/** The lines that can show a text's encoding. Among rows of figures, the library's measure of them drowns. */
function sampleOf(bytes: Buffer): Buffer {
  const opening = bytes.subarray(0, BLOCK);
  if (opening.includes(0)) return opening;
  let sample = '';
  for (let start = 0, end = 0; start < bytes.length && sample.length < BLOCK; start = end) {
    end = bytes.indexOf('\n', start + BLOCK) + 1 || bytes.length;
    if (start > 0 && isAscii(bytes.subarray(start, end))) continue;
    for (const line of bytes.toString('latin1', start, end).split(/[\r\n]/)) {
      if (/[\x80-\xff]|charset=|encoding=/.test(line)) sample += `${line}\n`;
    }
  }
  return Buffer.from(sample, 'latin1');
}

/** Names a file's encoding as iconv-lite knows it. Plain ASCII counts as UTF-8. */
export async function detectEncoding(bytes: Uint8Array): Promise<string> {
  if (isPlainUtf8(bytes)) return 'utf-8';
  const { chardet } = await import('jschardet');
  const sample = sampleOf(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  const guesses = chardet.detectAll(sample, { includeEncodings: CANDIDATES, ignoreThreshold: true });
  const score = ({ encoding, confidence }: (typeof guesses)[number]): number =>
    confidence - (RARER.names.test(encoding ?? '') ? RARER.lead : 0);
  const { encoding } = guesses.reduce((best, guess) => (score(guess) > score(best) ? guess : best));
  // iconv-lite takes a bare UTF-16 for little-endian, whatever its mark says.
  if (encoding === 'UTF-16') return bytes[0] === 0xfe ? 'utf-16be' : 'utf-16le';
  return (encoding ?? 'ascii').toLowerCase().replace(/^(ascii|utf-8-sig)$/, 'utf-8');
}

/** The one place where bytes become text. A byte order mark is dropped. */
export async function decodeText(bytes: Uint8Array, encoding?: string): Promise<Decoded> {
  const name = encoding ?? (await detectEncoding(bytes));
  if (name === 'utf-8') return { text: new TextDecoder().decode(bytes), encoding: name };
  const { default: iconv } = await import('iconv-lite');
  if (!iconv.encodingExists(name)) {
    throw new ToolError(`The encoding "${name}" is not supported.`, {
      next: 'name one such as utf-8, utf-16le, windows-1252, gb18030, shift_jis or big5, or save the file as UTF-8.',
    });
  }
  return { text: iconv.decode(bytes, name), encoding: name, guessedEncoding: guessOf(name, encoding) };
}

/** The encoding that was used, when nobody named it and it is not Unicode. Such a guess may be wrong. */
export function guessOf(used: string | undefined, named: string | undefined): string | undefined {
  return named === undefined && !used?.startsWith('utf') ? used : undefined;
}
