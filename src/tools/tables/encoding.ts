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
  const encoding = given ?? (await detectEncoding(raw));
  if (encoding === 'utf-8') return { bytes: raw.subarray(raw.toString('utf8', 0, 3) === '\ufeff' ? 3 : 0), encoding };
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
