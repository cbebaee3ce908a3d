import { Readable } from 'node:stream';
import type { RunClient } from '../../core/client.js';
import { RunError } from '../../core/errors.js';
import type { RunRef } from '../../core/run.js';
import type { RunEvent } from '../../core/trace.js';
import type { RunIndex } from './types.js';

const AT_ONCE = 8;
/** History times an event a little differently from the worker that reported it, so these would count twice. */
const TOLD_APART_BY_TIME = new Set<RunEvent['type']>(['fault', 'summary', 'checks']);

/** Adds what a run's history tells to what the index knows of it. */
export async function indexEvents(
  index: RunIndex,
  run: RunRef,
  events: AsyncIterable<RunEvent> | Iterable<RunEvent>,
): Promise<void> {
  const indexed = await index.run(run.id);
  const known = indexed?.key === run.key && indexed.state !== 'pending';
  for await (const event of events) if (!known || !TOLD_APART_BY_TIME.has(event.type)) index.apply(run, event);
}

/** Indexes again every run whose history Temporal still has, and gives their number. Other runs stay as they are. */
export async function rebuildIndex(
  index: RunIndex,
  client: Pick<RunClient, 'list' | 'events'>,
  onProgress: (done: number, total: number) => void = () => {},
): Promise<number> {
  const ids = new Set((await client.list({ limit: Number.MAX_SAFE_INTEGER })).map(({ id }) => id));
  let done = 0;
  let indexed = 0;

  async function refill(id: string): Promise<void> {
    const events: RunEvent[] = [];
    try {
      for await (const event of client.events(id)) events.push(event);
    } catch (error) {
      if (!(error instanceof RunError && error.code === 'not_found')) throw error;
    }
    const started = events.find((event) => event.type === 'started');
    if (started) {
      // An open run may have gone on since its history was read, so what is known of it is added to, not replaced.
      if (events.some((event) => event.type === 'ended')) await index.forget(started.key);
      await indexEvents(index, { id, key: started.key, agent: started.agent, user: started.user }, events);
      indexed++;
    }
    onProgress(++done, ids.size);
  }

  await Readable.from(ids).forEach(refill, { concurrency: AT_ONCE });
  await index.flush();
  return indexed;
}
