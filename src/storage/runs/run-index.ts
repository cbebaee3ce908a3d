import { setImmediate as breathe } from 'node:timers/promises';
import type { RunRef } from '../../core/run.js';
import type { TraceEvent } from '../../core/trace.js';
import { background } from '../background.js';
import type { Database, GetDatabase } from '../database/database.js';
import { addEvent, type Change, newChange, writeChanges } from './changes.js';
import { forgetRun, listInbox, listOpenRuns, listRuns } from './queries.js';
import { computeStats } from './stats.js';
import type { RunIndex } from './types.js';

/** What a person may be waiting to see. */
const URGENT = new Set<TraceEvent['type']>(['started', 'request', 'decision', 'state', 'ended']);
const URGENT_MS = 40;
const RELAXED_MS = 500;
const RUNS_PER_WRITE = 200;
/** Roughly in rows. While the database is away, events that only feed statistics are dropped first. */
const MAX_BUFFERED = { relaxed: 50_000, urgent: 100_000 };

/** Postgres's classes for bad data, a broken constraint and a value too large, and SQLite's codes for the like. */
function isRefusedValue({ code = '', errcode = 0 }: { code?: string; errcode?: number }): boolean {
  return /^(22|23|54)/.test(code) || [18, 19, 20].includes(errcode & 0xff);
}

export function createRunIndex(
  database: GetDatabase,
  onError: (error: unknown) => void,
): RunIndex & { close(): Promise<void> } {
  const fresh = new Map<string, Change>();
  /** Taken from `fresh`, and kept until written. */
  let writing: Change[] = [];
  const buffered = { fresh: 0, writing: 0 };
  let dropped = 0;

  /** A value that the database will never take costs its own run's change, and holds up no other. */
  async function write(changes: Change[]): Promise<void> {
    try {
      await writeChanges(await database(), changes);
    } catch (error) {
      if (!isRefusedValue(error as NodeJS.ErrnoException)) throw error;
      if (changes.length === 1) onError(error);
      else for (const change of changes) await write([change]);
    }
  }

  async function drain(): Promise<void> {
    while (writing.length > 0) {
      await write(writing.slice(0, RUNS_PER_WRITE));
      writing = writing.slice(RUNS_PER_WRITE);
      if (writing.length > 0) await breathe();
    }
    buffered.writing = 0;
  }

  const writer = background(async () => {
    await drain();
    writing = [...fresh.values()];
    fresh.clear();
    Object.assign(buffered, { writing: buffered.fresh, fresh: 0 });
    await drain();
    if (dropped > 0) onError(new Error(`The run index missed ${dropped} events. Run: errand stats --rebuild`));
    dropped = 0;
  }, onError);

  /** A process reads its own writes. */
  async function flushed(): Promise<Database> {
    await writer.now();
    return database();
  }

  return {
    apply(run: RunRef, event: TraceEvent): void {
      try {
        const urgent = URGENT.has(event.type);
        if (buffered.fresh + buffered.writing >= MAX_BUFFERED[urgent ? 'urgent' : 'relaxed']) {
          dropped++;
          return;
        }
        const change = fresh.get(run.key) ?? newChange(run);
        addEvent(change, event);
        fresh.set(run.key, change);
        buffered.fresh +=
          event.type === 'request' ? 1 + ((change.requests.get(event.request.id)?.body?.length ?? 0) >> 8) : 1;
        writer.within(urgent ? URGENT_MS : RELAXED_MS);
      } catch (error) {
        onError(error);
      }
    },
    flush: writer.now,
    close: writer.close,
    runs: async (filter = {}) => listRuns(await flushed(), filter),
    run: async (id) => (await listRuns(await flushed(), { id, limit: 1 }))[0],
    inbox: async (filter = {}) => listInbox(await flushed(), filter.user),
    stats: async (filter = {}) => computeStats(await flushed(), filter),
    open: async () => listOpenRuns(await flushed()),
    forget: async (key) => forgetRun(await flushed(), key),
  };
}
