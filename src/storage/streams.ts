import { randomUUID } from 'node:crypto';
import { background } from './background.js';
import type { GetDatabase } from './database/database.js';
import { insertRows, inTransaction, storable } from './database/rows.js';

const SEND_MS = 80;
const POLL_MS = 50;
const RENEW_MS = 10_000;
const WATCH_LIFE_MS = 60_000;
const MAX_BUFFERED_CHARS = 1_000_000;

export interface Chunk {
  step: number;
  text: string;
}

/** Model text as it is written. It is best effort: the whole reply is in the step's `model` event. */
export interface Streams {
  /** Buffers the text, and never throws. Nothing is written unless another process is listening to the run. */
  publish(runId: string, step: number, text: string): void;
  /** Hears what is published from now on, here or in another process. Gives the function that stops listening. */
  subscribe(runId: string, listener: (chunk: Chunk) => void): () => void;
}

/** Each listening process names the runs that it watches, and gets their text as rows addressed to it alone. */
export function createStreams(
  database: GetDatabase,
  onError: (error: unknown) => void,
): Streams & { close(): Promise<void> } {
  const me = randomUUID();
  const listeners = new Map<string, Set<(chunk: Chunk) => void>>();
  let outbox = new Map<string, Chunk[]>();
  let buffered = 0;
  let watchesChanged = false;
  let renewedAt = 0;

  function deliver(runId: string, chunk: Chunk): void {
    for (const listener of listeners.get(runId) ?? []) {
      try {
        listener(chunk);
      } catch (error) {
        onError(error);
      }
    }
  }

  const sender = background(async () => {
    if (outbox.size === 0) return;
    const sending = outbox;
    outbox = new Map();
    buffered = 0;
    const { db, seal } = await database();
    const watches = await db
      .selectFrom('errand_watches')
      .select(['watcher', 'run_id'])
      .where('watcher', '!=', me)
      .where('expires_at', '>', Date.now())
      .execute();
    const mail = new Map<string, [string, Chunk[]][]>();
    for (const { watcher, run_id: runId } of watches) {
      const chunks = sending.get(runId);
      if (chunks) mail.set(watcher, [...(mail.get(watcher) ?? []), [runId, chunks]]);
    }
    const rows = [...mail].map(([watcher, chunks]) => ({ watcher, chunks: seal.close(JSON.stringify(chunks)) }));
    if (rows.length > 0) await db.insertInto('errand_chunks').values(rows).execute();
  }, onError);

  async function renewWatches(): Promise<void> {
    watchesChanged = false;
    renewedAt = 0;
    const now = Date.now();
    const rows = [...new Set([...listeners.keys()].map(storable))].map((runId) => ({
      run_id: runId,
      watcher: me,
      expires_at: now + WATCH_LIFE_MS,
    }));
    await inTransaction(await database(), async (transaction) => {
      const { db } = transaction;
      await db
        .deleteFrom('errand_watches')
        .where((eb) => eb('watcher', '=', me).or('expires_at', '<', now))
        .execute();
      await insertRows(transaction, 'errand_watches', ['run_id', 'watcher', 'expires_at'], rows);
      await db
        .deleteFrom('errand_chunks')
        .where('watcher', 'not in', db.selectFrom('errand_watches').select('watcher'))
        .execute();
    });
    renewedAt = now;
  }

  const receiver = background(async () => {
    if (watchesChanged || (listeners.size > 0 && Date.now() - renewedAt > RENEW_MS)) await renewWatches();
    if (listeners.size === 0) return;
    receiver.within(POLL_MS);
    const { db, seal } = await database();
    // Looking first keeps an idle listener from taking SQLite's write lock.
    if (!(await db.selectFrom('errand_chunks').select('id').where('watcher', '=', me).limit(1).executeTakeFirst())) {
      return;
    }
    const rows = await db.deleteFrom('errand_chunks').where('watcher', '=', me).returning(['id', 'chunks']).execute();
    for (const row of rows.sort((a, b) => a.id - b.id)) {
      for (const [runId, chunks] of JSON.parse(seal.open(row.chunks)) as [string, Chunk[]][]) {
        for (const chunk of chunks) deliver(runId, chunk);
      }
    }
  }, onError);

  return {
    publish(runId: string, step: number, text: string): void {
      if (text === '') return;
      if (listeners.has(runId)) deliver(runId, { step, text });
      if (buffered > MAX_BUFFERED_CHARS) return;
      if (buffered === 0) sender.within(SEND_MS);
      buffered += text.length;
      const chunks = outbox.get(runId);
      const last = chunks?.at(-1);
      if (last?.step === step) last.text += text;
      else outbox.set(runId, [...(chunks ?? []), { step, text }]);
    },
    subscribe(runId: string, listener: (chunk: Chunk) => void): () => void {
      const own = (chunk: Chunk): void => listener(chunk);
      const ofRun = listeners.get(runId) ?? new Set();
      watchesChanged ||= ofRun.size === 0;
      listeners.set(runId, ofRun.add(own));
      receiver.within(0);
      return () => {
        if (!ofRun.delete(own) || ofRun.size > 0) return;
        listeners.delete(runId);
        watchesChanged = true;
        receiver.within(POLL_MS);
      };
    },
    async close(): Promise<void> {
      watchesChanged ||= listeners.size > 0;
      listeners.clear();
      await Promise.all([sender.close(), receiver.close()]);
    },
  };
}
