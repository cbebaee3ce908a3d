import { isUtf8 } from 'node:buffer';
import { decodeText, detectEncoding } from '../decode.js';

const BLOCK = 32 * 1024;
const ONE_BYTE = /^(?:(?:windows|cp)-?125[0-7]|iso-?8859-\d+|latin-?1)$/i;

/**
 * A file's text in a form that the cursor can scan: UTF-8, or the bytes as they are with their alphabet. A large
 * file never becomes one string, which would take several times its size.
 */
export async function scannable(
  raw: Buffer,
  given: string | undefined,
): Promise<{ bytes: Buffer; encoding: string; alphabet?: string }> {
  // Zero bytes are valid UTF-8 too, but mean UTF-16.
  const wide = raw.subarray(0, BLOCK).includes(0);
  if (!given && !wide && isUtf8(raw)) {
    return { bytes: raw.subarray(raw.toString('utf8', 0, 3) === '\ufeff' ? 3 : 0), encoding: 'utf-8' };
  }
  const encoding = given ?? (await detectEncoding(wide ? raw.subarray(0, BLOCK) : telling(raw)));
  const { text: alphabet } = await decodeText(
    Uint8Array.from({ length: 256 }, (_, byte) => byte),
    encoding,
  );
  const mayBeJson = /^\s*[[{]/.test(raw.toString('latin1', 0, 256));
  if (ONE_BYTE.test(encoding) && !mayBeJson) return { bytes: raw, encoding, alphabet };
  const { default: iconv } = await import('iconv-lite');
  const decoder = iconv.getDecoder(encoding as Parameters<typeof iconv.getDecoder>[0]);
  const bytes = Buffer.allocUnsafeSlow(raw.length * 3);
  let length = 0;
  for (let at = 0; at < raw.length; at += BLOCK)
    length += bytes.write(decoder.write(raw.subarray(at, at + BLOCK)), length);
  length += bytes.write(decoder.end() ?? '', length);
  return { bytes: bytes.subarray(0, length), encoding };
}

/** The parts of a large file that can show its encoding, since detection is slow and ASCII shows nothing. */
function telling(raw: Buffer): Buffer {
  const blocks: Buffer[] = [];
  for (let start = 0; start < raw.length && blocks.length < 4; ) {
    const end = raw.indexOf('\n', start + BLOCK) + 1 || raw.length;
    if (!isUtf8(raw.subarray(start, end))) blocks.push(raw.subarray(start, end));
    start = end;
  }
  return Buffer.concat(blocks);
}
