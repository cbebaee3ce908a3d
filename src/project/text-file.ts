import { readFile, stat } from 'node:fs/promises';
import { ConfigError } from '../core/errors.js';
import { messageOf } from '../core/text.js';
import { decodeText } from '../tools/decode.js';

const MAX_BYTES = 4 * 1024 * 1024;

/** A file that a person wrote, however their editor saved it. */
export async function readTextFile(path: string): Promise<string> {
  try {
    if ((await stat(path)).size > MAX_BYTES) throw new Error('it is larger than 4 MB');
    return (await decodeText(await readFile(path))).text.replace(/\r\n?/g, '\n');
  } catch (error) {
    throw new ConfigError(`${path} cannot be read: ${messageOf(error)}`);
  }
}
