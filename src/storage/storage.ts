import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Embedder } from '../models/embeddings.js';
import type { BlobStore, OutputFolder } from './blobs.js';
import type { Cipher } from './cipher.js';
import { locateStorage, type StorageConfig } from './config.js';
import { lazyDatabase } from './database/database.js';
import { createSeal, decrypted } from './database/seal.js';
import { folderBlobs, localOutput, plainName } from './files/folder.js';
import { openBucket } from './files/s3.js';
import { sharedOutputs } from './files/shared-output.js';
import { createKnowledge, type Knowledge } from './knowledge.js';
import { createLimiter } from './limiter/limiter.js';
import type { Limiter } from './limiter/types.js';
import { createMemory, type Memory } from './memory.js';
import { createRunIndex } from './runs/run-index.js';
import type { RunIndex } from './runs/types.js';
import { createSearch } from './search/search.js';
import { createStreams, type Streams } from './streams.js';

export type { Admission, CallOutcome, Limiter, LimitRequest, Limits } from './limiter/types.js';
export type { Figures, InboxItem, IndexedRun, RunFilter, RunIndex, Stats, StatsFilter } from './runs/types.js';

export interface StorageOptions {
  embedder?: Embedder;
  /** Applied to blobs, token streams, and the index's tasks, details and requests. */
  cipher?: Cipher;
  /** Hears of the failures that must not reach a run: of the index, streams, the limiter and embeddings. */
  onError?(error: unknown): void;
}

export interface Storage {
  blobs: BlobStore;
  output(key: string): OutputFolder;
  index: RunIndex;
  streams: Streams;
  limiter: Limiter;
  memory: Memory;
  knowledge: Knowledge;
  secrets: string[];
  /** Rejects, saying what to do, unless the database and the result store can be written. */
  check(): Promise<void>;
  /** Writes what is buffered first. */
  close(): Promise<void>;
}

/** Opens, loads and creates nothing until it is used. */
export function openStorage(
  config: StorageConfig | undefined,
  root: string,
  env: NodeJS.ProcessEnv,
  { embedder, cipher, onError = () => {} }: StorageOptions = {},
): Storage {
  const locations = locateStorage(config ?? {}, root, env);
  const database = lazyDatabase(locations.database, createSeal(cipher));
  const bucket = locations.s3 && openBucket(locations.s3);
  const store: BlobStore = bucket
    ? {
        put: async (key, bytes) => void (await bucket.put(`results/${key}`, bytes)),
        get: (key) => bucket.get(`results/${key}`),
      }
    : folderBlobs(locations.results);
  const shared = bucket && sharedOutputs(bucket);
  const index = createRunIndex(database.get, onError);
  const streams = createStreams(database.get, onError);
  const limiter = createLimiter(database.get, onError);
  const search = createSearch(database.get, embedder, onError);

  return {
    blobs: {
      put: async (key, bytes) => store.put(key, cipher ? cipher.encrypt(bytes) : bytes),
      get: (key) => store.get(key).then((bytes) => bytes && decrypted(bytes, cipher)),
    },
    output(key: string): OutputFolder {
      const dir = join(root, 'output', plainName(key));
      return shared ? shared(key, dir) : localOutput(dir);
    },
    index,
    streams,
    limiter,
    memory: createMemory(database.get, search),
    knowledge: createKnowledge(database.get, search),
    secrets: locations.secrets,
    async check(): Promise<void> {
      const { db } = await database.get();
      await db.deleteFrom('errand_watches').where('expires_at', '<', 0).execute();
      await store.put('check', Buffer.from(randomUUID()));
      if (!(await store.get('check'))) throw new Error('The result store did not give back what was written to it.');
    },
    async close(): Promise<void> {
      await Promise.all([index.close(), streams.close(), limiter.close()]);
      await database.close();
    },
  };
}
