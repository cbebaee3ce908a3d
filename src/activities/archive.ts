// What a summary replaces is kept in the result store, as a list of parts that each name the one before.
import { createHash } from 'node:crypto';
import { pinnedCount } from '../core/compaction.js';
import type { Entry } from '../core/transcript.js';
import type { BlobStore } from '../storage/blobs.js';
import { loadResult } from '../tools/results.js';

interface Link {
  previous?: string;
  entries: string;
}

async function put(blobs: BlobStore, value: unknown): Promise<string> {
  const bytes = Buffer.from(JSON.stringify(value));
  const key = `archive/${createHash('sha256').update(bytes).digest('hex').slice(0, 32)}`;
  await blobs.put(key, bytes);
  return key;
}

async function get<Value>(blobs: BlobStore, key: string): Promise<Value> {
  const bytes = await blobs.get(key);
  if (!bytes) throw new Error(`The result store has no ${key}. All workers of a task queue must share one store.`);
  return JSON.parse(bytes.toString()) as Value;
}

/** Returns the key that names the whole archive from now on. */
export async function extendArchive(
  blobs: BlobStore,
  previous: string | undefined,
  entries: readonly Entry[],
): Promise<string> {
  return put(blobs, { previous, entries: await put(blobs, entries) } satisfies Link);
}

/** Oldest first, one part in memory at a time. */
export async function* readArchive(blobs: BlobStore, last: string | undefined): AsyncIterable<Entry> {
  const parts: string[] = [];
  for (let key = last; key !== undefined;) {
    const link: Link = await get(blobs, key);
    parts.push(link.entries);
    key = link.previous;
  }
  for (const part of parts.reverse()) yield* await get<Entry[]>(blobs, part);
}

/** Every entry that the run has had, in order. */
export async function* wholeRun(
  blobs: BlobStore,
  archive: string | undefined,
  entries: readonly Entry[],
): AsyncIterable<Entry> {
  const pinned = pinnedCount(entries);
  yield* entries.slice(0, pinned);
  yield* readArchive(blobs, archive);
  yield* entries.slice(pinned);
}

export async function* withWholeResults(blobs: BlobStore, entries: AsyncIterable<Entry>): AsyncIterable<Entry> {
  for await (const entry of entries) {
    const whole = entry.role === 'tool' && entry.stored ? await loadResult(blobs, entry.stored.handle) : undefined;
    yield whole === undefined ? entry : { ...entry, text: whole };
  }
}
