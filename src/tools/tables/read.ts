import { open, stat } from 'node:fs/promises';
import { ToolError } from '../errors.js';
import { LIMITS, megabytes, tooLarge } from './limits.js';
import type { TableFile } from './options.js';

/** A table's file, whole. Most of the time goes into fresh memory, which several `readers` can clear at once. */
export async function readWhole({ file, label }: TableFile, readers: number): Promise<ArrayBuffer> {
  const info = await stat(file);
  const { size } = info;
  if (!info.isFile()) throw new ToolError(`${label} is not a file.`, { next: 'list_files shows what a folder holds' });
  if (size > LIMITS.textBytes) throw tooLarge(`${label} is ${megabytes(size)}`, megabytes(LIMITS.textBytes));
  const bytes = Buffer.allocUnsafeSlow(size);
  const part = Math.max(2 ** 20, Math.ceil(size / readers));
  const handle = await open(file);
  const fill = async (from: number, to: number): Promise<void> => {
    for (let at = from; at < to;) {
      const { bytesRead } = await handle.read(bytes, at, to - at, at);
      if (bytesRead === 0)
        throw new ToolError(`${label} got shorter while it was read.`, { next: 'the same call again' });
      at += bytesRead;
    }
  };
  const starts = Array.from({ length: Math.ceil(size / part) }, (_, index) => index * part);
  await Promise.all(starts.map((from) => fill(from, Math.min(size, from + part)))).finally(() => handle.close());
  return bytes.buffer;
}
