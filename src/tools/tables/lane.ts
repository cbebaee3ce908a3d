// Feeds the fast lane: with a whole grid, or with a large file's parts and what helpers have made of them.
import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { Body } from './body.js';
import { release } from './cells.js';
import { Counter, claimParts, type Plan, type Report } from './helper.js';
import { type LargeFile, PART } from './parts.js';
import { addPlainRows, type HeaderMark, type Lane, laneEnd } from './plain-rows.js';

/** The table's thread waits no longer for a helper, and then scans those parts itself. */
const PATIENCE_MS = 2000;

/** The body is complete once its lane is disposed of. */
export interface FastLane extends Disposable {
  /** Adds plain rows from the cursor's position on, and moves the cursor past them. */
  advance(): void;
}

export function wholeLane(body: Body, header: HeaderMark, lastRow: number): FastLane {
  const { bytes, words } = body.cursor;
  const lane = { bytes, words, origin: 0, end: laneEnd(bytes), ...header, lastRow };
  return { advance: () => addPlainRows(body, lane), [Symbol.dispose]: () => {} };
}

export class PartedLane implements FastLane {
  private readonly counters: Int32Array;
  private readonly reports: Report[] = [];
  /** Rows of a report that are the body's from `index` on. */
  private readonly taken: { report: Report; index: number; from: number; to: number }[] = [];
  /** The parts before this one are this thread's. */
  private front = 0;
  private part = -1;
  private lane: Lane | undefined;

  constructor(
    private readonly body: Body,
    private readonly header: HeaderMark,
    private readonly lastRow: number,
    private readonly file: LargeFile,
    private helpers: MessagePort[],
  ) {
    const { snapshot, utf8, count } = file.reader;
    const { cursor, types, expectedRows } = body;
    const counters = new Int32Array(new SharedArrayBuffer(12));
    counters[Counter.left] = counters[Counter.back] = count;
    this.counters = counters;
    const plan: Plan = { snapshot, utf8, counters, separator: cursor.separator, types, expectedRows, header };
    for (const port of helpers) port.postMessage(plan);
  }

  advance(): void {
    const { cursor } = this.body;
    const inPart = (): boolean => Math.floor(cursor.position / PART) === this.part;
    do {
      if (!inPart()) this.enter(Math.floor(cursor.position / PART));
      if (!inPart()) continue;
      this.lane ??= { ...this.file.reader.read(this.part), ...this.header, lastRow: this.lastRow };
      addPlainRows(this.body, this.lane);
    } while (!inPart());
  }

  /** Takes a part for this thread or, if a helper has it, the rows that the helper found. */
  private enter(part: number): void {
    const { body } = this;
    this.part = part;
    this.lane = undefined;
    while (this.front <= part && claimParts(this.counters, 1) > 0) this.front++;
    const report = part >= this.front && part < this.file.reader.count ? this.reportOn(part) : undefined;
    const found = report?.parts.get(part);
    if (!report || found?.start !== body.cursor.position) return;
    const { from, to } = found;
    const index = body.addRows(report.positions.subarray(from.rows, to.rows));
    report.columns.forEach((column, at) => {
      if (column) body.cells[at]?.borrow(index, body.length, column.values.subarray(from.values[at], to.values[at]));
    });
    this.taken.push({ report, index, from: from.rows, to: to.rows });
    body.cursor.position = found.end;
  }

  private reportOn(part: number): Report | undefined {
    for (;;) {
      const reported = Atomics.load(this.counters, Counter.reported);
      for (const port of this.helpers) {
        const report = receiveMessageOnPort(port)?.message as Report | undefined;
        if (!report) continue;
        this.reports.push(report);
        this.file.idle.push(port);
      }
      const report = this.reports.find(({ parts }) => parts.has(part));
      if (report || reported >= this.helpers.length) return report;
      if (Atomics.wait(this.counters, Counter.reported, reported, PATIENCE_MS) === 'timed-out') this.helpers = [];
    }
  }

  /** Leaves the helpers nothing more to claim, and copies their kinds: by column, so that few are held twice. */
  [Symbol.dispose](): void {
    Atomics.store(this.counters, Counter.left, 0);
    release(this.reports.map(({ positions }) => positions));
    this.body.cells.forEach((cells, at) => {
      for (const { report, index, from, to } of this.taken) {
        const kinds = report.columns[at]?.kinds;
        if (kinds) cells?.kinds.set(kinds.subarray(from, to), index);
      }
      release(this.reports.map(({ columns }) => columns[at]?.kinds));
    });
  }
}
