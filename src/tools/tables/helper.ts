// A second thread on a large file. It scans parts from the file's end, until it meets the table's own thread. It takes
// any line feed for the end of a row, so its rows are used only where the table's scan arrives at their first byte.
import { on } from 'node:events';
import type { MessagePort } from 'node:worker_threads';
import { Body, type Storing } from './body.js';
import { release, type Values } from './cells.js';
import { Cursor } from './cursor.js';
import { PartReader } from './parts.js';
import { addPlainRows, type HeaderMark } from './plain-rows.js';
import type { Snapshot } from './read.js';
import { type Asked, type Summary, summaryOf } from './statistics.js';

/** The places of `Plan.counters`: parts that nobody has, the first that a helper has, and helpers that have reported. */
export const Counter = { left: 0, back: 1, reported: 2 } as const;

export interface Plan {
  snapshot: Snapshot;
  utf8: Uint8Array;
  counters: Int32Array;
  separator: number;
  types: Storing[];
  expectedRows: number;
  header: HeaderMark;
}

/** How far a helper's arrays were filled: its rows, and each column's values. */
interface Level {
  rows: number;
  values: number[];
}

/** Rows without a break: their bytes, and where in the arrays they lie. */
interface Run {
  start: number;
  end: number;
  from: Level;
  to: Level;
}

export interface Report {
  /** The run that each part belongs to. */
  parts: Map<number, Run>;
  positions: Uint32Array;
  columns: ({ kinds: Uint8Array; values: Values } | undefined)[];
}

interface Share {
  columns: Values[][];
  asked: Asked;
}

/** Tells how many of the wanted parts were still to be had. */
export function claimParts(counters: Int32Array, wanted: number): number {
  return Math.max(0, Math.min(wanted, Atomics.sub(counters, Counter.left, wanted)));
}

/** Runs in a thread, and does what the table's thread asks until that closes the port. */
export async function help(port: MessagePort): Promise<void> {
  for await (const [request] of on(port, 'message', { close: ['close'] }) as AsyncIterable<[Plan | Share]>) {
    if ('columns' in request) {
      port.postMessage(request.columns.map((pieces) => summaryOf(pieces, request.asked)));
      release(request.columns.flat());
      continue;
    }
    try {
      const report = scanParts(request);
      const arrays = report.columns.flatMap((column) => (column ? [column.kinds, column.values] : []));
      port.postMessage(report, buffersOf([report.positions, ...arrays]));
    } finally {
      Atomics.add(request.counters, Counter.reported, 1);
      Atomics.notify(request.counters, Counter.reported);
    }
  }
}

function buffersOf(arrays: ArrayBufferView[]): ArrayBuffer[] {
  return [...new Set(arrays.map(({ buffer }) => buffer as ArrayBuffer))];
}

/** Gives an idle helper the memory of some columns for good, and waits for their summaries. */
export function summariesFrom(port: MessagePort, share: Share): Promise<Summary[]> {
  port.postMessage(share, buffersOf(share.columns.flat()));
  return new Promise((resolve, reject) => {
    port.once('message', resolve).once('close', () => reject(new Error('A thread that helped with the table ended.')));
  });
}

function scanParts({ snapshot, utf8, counters, separator, types, expectedRows, header }: Plan): Report {
  const reader = new PartReader(snapshot, utf8);
  const cursor = new Cursor(Buffer.alloc(0), separator);
  const body = new Body(cursor, types, expectedRows, false);
  const level = (): Level => ({
    rows: body.length,
    values: body.cells.map((cells) => cells?.stored(body.length).length ?? 0),
  });
  const parts: Report['parts'] = new Map();
  for (;;) {
    // Many parts at first, so that the rows come in few runs, and few at the end, so that no thread waits long.
    const count = claimParts(counters, Math.max(1, Atomics.load(counters, Counter.left) >> 3));
    if (count === 0) break;
    const first = Atomics.sub(counters, Counter.back, count) - count;
    let run: Run | undefined;
    for (let part = first; part < first + count; part++) {
      const stretch = reader.read(part);
      const start = stretch.origin + stretch.bytes.indexOf('\n') + 1;
      if (run?.end !== start) run = { start, end: start, from: level(), to: level() };
      cursor.position = start;
      addPlainRows(body, { ...stretch, ...header, lastRow: Number.POSITIVE_INFINITY });
      parts.set(part, Object.assign(run, { end: cursor.position, to: level() }));
    }
  }
  const columns = body.cells.map((cells) => cells && { kinds: cells.kinds, values: cells.stored(body.length) });
  return { parts, positions: body.positions, columns };
}
