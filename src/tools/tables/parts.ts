// A large file as the fast lane sees it: a part at a time, in one small buffer.
import { isUtf8 } from 'node:buffer';
import type { MessagePort } from 'node:worker_threads';
import { laneEnd, type Stretch } from './plain-rows.js';
import { readAt, type Snapshot } from './read.js';

/** A part has the rows that start in this many bytes. */
export const PART = 512 * 1024;
/** How far past a part its last row may run. A longer one is left to the cursor. */
const OVERHANG = 32 * 1024;

export interface LargeFile {
  reader: PartReader;
  /** To threads that are there to scan parts. */
  helpers: MessagePort[];
  /** Those that have done so, and wait for more work. */
  idle: MessagePort[];
}

export class PartReader {
  readonly count: number;
  /** 1 for each part that some thread has found to be UTF-8. */
  readonly utf8: Uint8Array;
  private readonly room = Buffer.allocUnsafeSlow(PART + OVERHANG);
  private readonly words = new DataView(this.room.buffer);

  constructor(
    readonly snapshot: Snapshot,
    utf8?: Uint8Array,
  ) {
    this.count = Math.ceil((snapshot.size - snapshot.offset) / PART);
    this.utf8 = utf8 ?? new Uint8Array(new SharedArrayBuffer(this.count));
  }

  /** Good until the next read. It begins with the byte before the part, which tells whether a row starts there. */
  read(part: number): Stretch {
    const origin = Math.max(0, part * PART - 1);
    const bytes = readAt(this.snapshot, this.room, origin);
    const [from, to] = [part * PART - origin, (part + 1) * PART - origin];
    if (isUtf8(bytes.subarray(from && nextCharacter(bytes, from), nextCharacter(bytes, to)))) this.utf8[part] = 1;
    return { bytes, words: this.words, origin, end: Math.min(to, laneEnd(bytes)) };
  }

  /** Reads the parts that nobody has. */
  isAllUtf8(): boolean {
    for (let part = 0; part < this.count; part++) {
      if (!this.utf8[part]) this.read(part);
      if (!this.utf8[part]) return false;
    }
    return true;
  }
}

/** Passes the rest of a UTF-8 character that began before `from`. */
function nextCharacter(bytes: Buffer, from: number): number {
  let at = from;
  while (at < from + 3 && (bytes[at] ?? 0) >> 6 === 2) at++;
  return at;
}
