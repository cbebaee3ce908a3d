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

export interface Report {
  /** By part: the bytes that were scanned, and where in the arrays their rows lie. */
  parts: Map<number, { start: number; end: number; from: Level; to: Level }>;
  positions: Uint32Array;
  columns: ({ kinds: Uint8Array; values: Values } | undefined)[];
}

interface Share {
  columns: Values[][];
  asked: Asked;
}

export function claimPart(counters: Int32Array): boolean {
  return Atomics.sub(counters, Counter.left, 1) > 0;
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
  for (let from = level(); claimPart(counters);) {
    const part = Atomics.sub(counters, Counter.back, 1) - 1;
    const stretch = reader.read(part);
    const start = stretch.origin + stretch.bytes.indexOf('\n') + 1;
    cursor.position = start;
    addPlainRows(body, { ...stretch, ...header, lastRow: Number.POSITIVE_INFINITY });
    const to = level();
    parts.set(part, { start, end: cursor.position, from, to });
    from = to;
  }
  const columns = body.cells.map((cells) => cells && { kinds: cells.kinds, values: cells.stored(body.length) });
  return { parts, positions: body.positions, columns };
}
