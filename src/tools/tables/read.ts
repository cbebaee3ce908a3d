// A table's file. Fresh memory costs more time than scanning does, so a large file is read only where it is needed.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { ToolError } from '../errors.js';
import { LIMITS, megabytes, tooLarge } from './limits.js';
import type { TableFile } from './options.js';

const BLOCK = 8 * 1024;
/** In blocks. */
const MAX_AHEAD = 32;

/** A file as it was when the call began, from the byte `offset` on. Any thread can read it. */
export interface Snapshot {
  file: string;
  label: string;
  offset: number;
  size: number;
  ino: number;
  mtimeMs: number;
}

export async function snapshotOf({ file, label }: TableFile): Promise<Snapshot> {
  const info = await stat(file);
  const { size, ino, mtimeMs } = info;
  if (!info.isFile()) throw new ToolError(`${label} is not a file.`, { next: 'list_files shows what a folder holds' });
  if (size > LIMITS.textBytes) throw tooLarge(`${label} is ${megabytes(size)}`, megabytes(LIMITS.textBytes));
  return { file, label, offset: 0, size, ino, mtimeMs };
}

/** Fills `room` from `position` on, as far as the file went. The file may grow meanwhile, as a log does, and no more. */
export function readAt({ file, label, offset, size, ino, mtimeMs }: Snapshot, room: Buffer, position: number): Buffer {
  const bytes = room.subarray(0, Math.max(0, size - offset - position));
  const descriptor = openSync(file, 'r');
  try {
    let filled = 0;
    for (let count = -1; count !== 0 && filled < bytes.length; filled += count) {
      count = readSync(descriptor, bytes, filled, bytes.length - filled, offset + position + filled);
    }
    const now = fstatSync(descriptor);
    if (filled === bytes.length && now.ino === ino && (now.mtimeMs === mtimeMs || now.size > size)) return bytes;
    throw new ToolError(`${label} changed while it was read.`, { next: 'the same call again' });
  } finally {
    closeSync(descriptor);
  }
}

/** Room for a whole file, of which only the blocks that someone asks for are read and take memory. */
export class LazyBytes {
  readonly bytes: Buffer;
  private readonly loaded: Uint8Array;
  private next = 0;
  private ahead = 1;

  constructor(private readonly snapshot: Snapshot) {
    this.bytes = Buffer.alloc(snapshot.size - snapshot.offset);
    this.loaded = new Uint8Array(Math.ceil(this.bytes.length / BLOCK));
  }

  /** Loads a range, and tells where its last block ends. */
  load(from: number, to: number): number {
    const { loaded, bytes } = this;
    const end = Math.min(Math.ceil(to / BLOCK), loaded.length);
    for (let first = Math.floor(from / BLOCK); first < end; first++) {
      if (loaded[first]) continue;
      // Whoever goes on from the last read is likely to go further.
      this.ahead = first === this.next ? Math.min(this.ahead * 2, MAX_AHEAD) : 1;
      const wanted = Math.min(Math.max(end, first + this.ahead), loaded.length);
      let last = first + 1;
      while (last < wanted && !loaded[last]) last++;
      readAt(this.snapshot, bytes.subarray(first * BLOCK, last * BLOCK), first * BLOCK);
      loaded.fill(1, first, last);
      this.next = last;
    }
    return Math.min(end * BLOCK, bytes.length);
  }
}
