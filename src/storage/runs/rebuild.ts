import type { RunClient } from '../../core/client.js';
import { RunError } from '../../core/errors.js';
import type { RunEvent } from '../../core/trace.js';
import type { RunIndex } from './types.js';

const AT_ONCE = 8;
/** History times an event a little differently from the worker that reported it, so these would count twice. */
const TOLD_APART_BY_TIME = new Set<RunEvent['type']>(['fault', 'summary', 'checks']);

/** Indexes again every run whose history Temporal still has, and gives their number. Other runs stay as they are. */
export async function rebuildIndex(
  index: RunIndex,
  client: Pick<RunClient, 'list' | 'events'>,
  onProgress: (done: number, total: number) => void = () => {},
): Promise<number> {
  const ids = new Set((await client.list({ limit: Number.MAX_SAFE_INTEGER })).map(({ id }) => id));
  const queue = ids.values();
  let done = 0;
  let indexed = 0;

  async function refill(id: string): Promise<void> {
    const events: RunEvent[] = [];
    for await (const event of client.events(id)) if (event.runId === id) events.push(event);
    const started = events.find((event) => event.type === 'started');
    if (!started) return;
    const run = { id, key: started.key, agent: started.agent, user: started.user };
    // An open run may have gone on since its history was read, so what is known of it is added to, not replaced.
    const ended = events.some((event) => event.type === 'ended');
    if (ended) await index.forget(run.key);
    const known = !ended && (await index.run(id))?.key === run.key;
    for (const event of events) if (!known || !TOLD_APART_BY_TIME.has(event.type)) index.apply(run, event);
    indexed++;
  }

  await Promise.all(
    Array.from({ length: AT_ONCE }, async () => {
      for (const id of queue) {
        await refill(id).catch((error: unknown) => {
          if (!(error instanceof RunError && error.code === 'not_found')) throw error;
        });
        onProgress(++done, ids.size);
      }
    }),
  );
  await index.flush();
  return indexed;
}
