import { ToolError } from './errors.js';

// A table gives too little to tell rarer code pages from Windows-1252: with them as candidates, £ and è came out as Ł
// and č. A file in one of those is read when its encoding is named.
const CANDIDATES = [
  ...['ascii', 'utf-8', 'utf-8-sig', 'utf-16', 'utf-16-le', 'utf-16-be', 'utf-32', 'windows-1252', 'windows-1251'],
  ...['gb18030', 'big5', 'cp932', 'euc-jp', 'cp949'],
];

/** Names the encoding of a file, or of its start, as iconv-lite knows it. Plain ASCII counts as UTF-8. */
export async function detectEncoding(sample: Uint8Array): Promise<string> {
  const { chardet } = await import('jschardet');
  const { encoding } = chardet.detect(sample, {
    includeEncodings: CANDIDATES,
    maxBytes: sample.length + 1,
  });
  // iconv-lite takes a bare UTF-16 for little-endian, whatever its mark says.
  if (encoding === 'UTF-16') return sample[0] === 0xfe ? 'utf-16be' : 'utf-16le';
  return (encoding ?? 'ascii').toLowerCase().replace(/^(ascii|utf-8-sig)$/, 'utf-8');
}

/** The one place where bytes become text. A byte order mark is dropped. */
export async function decodeText(bytes: Uint8Array, encoding?: string): Promise<{ text: string; encoding: string }> {
  const name = encoding ?? (await detectEncoding(bytes));
  const { default: iconv } = await import('iconv-lite');
  if (!iconv.encodingExists(name)) {
    throw new ToolError(`The encoding "${name}" is not supported.`, {
      next: 'name one such as utf-8, utf-16le, windows-1252, gb18030, shift_jis or big5, or save the file as UTF-8.',
    });
  }
  return { text: iconv.decode(bytes, name), encoding: name };
}
