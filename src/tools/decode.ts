import { isUtf8 } from 'node:buffer';
import { ToolError } from './errors.js';

// A table gives too little to tell rarer code pages from Windows-1252: with them as candidates, £ and è came out as Ł
// and č. A file in one of those is read when its encoding is named.
const CANDIDATES = [
  ...['ascii', 'utf-8', 'utf-8-sig', 'utf-16', 'utf-16-le', 'utf-16-be', 'utf-32', 'windows-1252', 'windows-1251'],
  ...['gb18030', 'big5', 'cp932', 'euc-jp', 'cp949'],
];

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
function isPlainUtf8(sample: Uint8Array): boolean {
  if (!isUtf8(sample)) return false;
  return !sample.includes(0) || sample.reduce((low, byte) => low + Number(byte < 16), 0) < sample.length * 0.4;
}

/** The library takes some French for Russian. Cyrillic letters stand beside each other, and accents among ASCII ones. */
function isAccentedLatin(sample: Uint8Array): boolean {
  const text = Buffer.from(sample.buffer, sample.byteOffset, sample.length).toString('latin1');
  let lead = 0;
  for (const { 0: run, index } of text.matchAll(/[\xc0-\xff]+/g)) {
    const touches = /[a-z]/i.test(text.charAt(index - 1) + text.charAt(index + run.length));
    lead += touches && run.length < 3 ? 1 : 1 - run.length;
  }
  return lead > 0;
}

/** Names the encoding of a file, or of its start, as iconv-lite knows it. Plain ASCII counts as UTF-8. */
export async function detectEncoding(sample: Uint8Array): Promise<string> {
  if (isPlainUtf8(sample)) return 'utf-8';
  const { chardet } = await import('jschardet');
  const { encoding } = chardet.detect(sample, {
    includeEncodings: CANDIDATES,
    maxBytes: sample.length + 1,
  });
  // iconv-lite takes a bare UTF-16 for little-endian, whatever its mark says.
  if (encoding === 'UTF-16') return sample[0] === 0xfe ? 'utf-16be' : 'utf-16le';
  const name = (encoding ?? 'ascii').toLowerCase().replace(/^(ascii|utf-8-sig)$/, 'utf-8');
  return name === 'windows-1251' && isAccentedLatin(sample) ? 'windows-1252' : name;
}

/** The one place where bytes become text. A byte order mark is dropped. */
export async function decodeText(bytes: Uint8Array, encoding?: string): Promise<Decoded> {
  const name = encoding ?? (await detectEncoding(bytes));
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
