// A batch in the result store. Nothing here is changed once written, so a worker that acts late can spoil nothing.
import { createHash, randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { BatchInput, BatchPlan, ItemResult } from '../../core/batch.js';
import type { JsonObject } from '../../core/json.js';
import type { BlobStore } from '../../storage/blobs.js';

export const PAGE_ITEMS = 100;
const CACHED_PARTS = 32;

/** One item of a snapshot. */
export interface Entry {
  fields: JsonObject;
  /** Why it cannot be run at all. */
  problem?: string;
  /** How many of its runs have ended before. */
  tries?: number;
  /** Set when it needs no run. */
  result?: ItemResult;
}

/** A list of items as it was read, in pages. */
export interface Snapshot {
  id: string;
  total: number;
  notes: string[];
}

export type Settings = Pick<BatchInput, 'task' | 'inputs' | 'user' | 'limits'> & { agent: string };

export interface Manifest {
  plan: BatchPlan;
  snapshot: Snapshot;
  settings: Settings;
  /** The key of the batch that first ran these items, which their ids start with. */
  origin: string;
}

export class BatchStore {
  constructor(private readonly blobs: BlobStore) {}

  async putSnapshot(entries: AsyncIterable<Entry> | Iterable<Entry>, notes: string[]): Promise<Snapshot> {
    const snapshot = { id: randomUUID(), total: 0, notes };
    const page: Entry[] = [];
    const flush = (): Promise<void> => this.put(pageName(snapshot, snapshot.total), page.splice(0));
    for await (const entry of entries) {
      snapshot.total += 1;
      if (page.push(entry) === PAGE_ITEMS) await flush();
    }
    if (page.length > 0) await flush();
    await this.put(`items/${snapshot.id}/snapshot`, snapshot);
    return snapshot;
  }

  snapshot(id: string): Promise<Snapshot | undefined> {
    return this.get(`items/${id}/snapshot`);
  }

  /** The items after the one numbered `after`, with their numbers. */
  async *entries(snapshot: Snapshot, after = 0): AsyncIterable<[number, Entry]> {
    for (let item = after + 1; item <= snapshot.total;) {
      const page = await this.need<Entry[]>(pageName(snapshot, item));
      for (const entry of page.slice((item - 1) % PAGE_ITEMS)) yield [item++, entry];
    }
  }

  async putManifest(id: string, manifest: Manifest): Promise<void> {
    await this.put(`${manifest.plan.key}/manifest`, manifest);
    await this.put(latestName(id), manifest.plan.key);
  }

  find(key: string): Promise<Manifest | undefined> {
    return this.get(`${key}/manifest`);
  }

  manifest(key: string): Promise<Manifest> {
    return this.need(`${key}/manifest`);
  }

  /** Of the batches that had this id, the last that began. */
  async latest(id: string): Promise<Manifest | undefined> {
    const key = await this.get<string>(latestName(id));
    return key === undefined ? undefined : this.manifest(key);
  }

  /** Parts count from 0 with no gap, and hold results in the order that they came. */
  putPart(key: string, part: number, results: ItemResult[]): Promise<void> {
    return this.put(`${key}/results/${part}`, results);
  }

  /** Every item in order, with its result if it has one. Only an index of the parts is held in memory. */
  async *outcomes({ plan: { key }, snapshot }: Manifest): AsyncIterable<[number, Entry]> {
    const partOf = new Int32Array(snapshot.total + 1).fill(-1);
    const parts = new LRUCache<number, ItemResult[]>({
      max: CACHED_PARTS,
      fetchMethod: (part) => this.get(`${key}/results/${part}`),
    });
    for (let part = 0; ; part++) {
      const results = await parts.fetch(part);
      if (!results) break;
      for (const { item } of results) partOf[item] = part;
    }
    for await (const [item, entry] of this.entries(snapshot)) {
      const part = partOf[item] ?? -1;
      const result = part < 0 ? entry.result : (await parts.fetch(part))?.find((one) => one.item === item);
      yield [item, { ...entry, result }];
    }
  }

  private put(name: string, value: unknown): Promise<void> {
    return this.blobs.put(`batches/${name}`, Buffer.from(JSON.stringify(value)));
  }

  private async get<Value>(name: string): Promise<Value | undefined> {
    const bytes = await this.blobs.get(`batches/${name}`);
    return bytes && (JSON.parse(bytes.toString()) as Value);
  }

  private async need<Value>(name: string): Promise<Value> {
    const value = await this.get<Value>(name);
    if (value !== undefined) return value;
    throw new Error(`This worker's result store lacks batches/${name}. All workers must share one: see storage.s3.`);
  }
}

function pageName({ id }: Snapshot, item: number): string {
  return `items/${id}/${Math.floor((item - 1) / PAGE_ITEMS)}`;
}

function latestName(id: string): string {
  return `latest/${createHash('sha256').update(id).digest('hex')}`;
}
