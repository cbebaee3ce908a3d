import { ToolError } from './errors.js';

/** Names the encoding of a file, or of its start, as iconv-lite knows it. Plain ASCII counts as UTF-8. */
export async function detectEncoding(sample: Uint8Array): Promise<string> {
  const { chardet } = await import('jschardet');
  // DOS, Mac and mainframe code pages are left out: they win on short Western files, which they misread.
  const { encoding } = chardet.detect(sample, {
    encodingEra: chardet.EncodingEra.MODERN_WEB,
    maxBytes: sample.length + 1,
  });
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
