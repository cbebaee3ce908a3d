import { ConfigError } from '../../core/errors.js';
import type { Embedder } from '../../models/embeddings.js';
import type { GetDatabase } from '../database/database.js';
import { searchText } from './full-text.js';
import { findShelf, type Passage } from './shelf.js';
import { saveVectors, VectorSearch, withoutVectors } from './vectors.js';

const EMBED_BATCH = 64;
const QUERY_EMBED_MS = 5000;
const MAX_QUERY_CHARS = 1500;

export interface Search {
  /** Best first. When the embeddings endpoint fails, that goes to `onError` and full text alone answers. */
  find(shelf: string, query: string, limit: number, allowed?: (n: number) => boolean): Promise<Passage[]>;
  /** Embeds the passages that lack a vector, until `signal` aborts or the endpoint fails. */
  embed(shelf: string, signal?: AbortSignal): Promise<number>;
  /** The same for at most `ms`, leaving the rest for the next time. It never rejects. */
  embedFor(shelf: string, ms: number): Promise<void>;
}

export function createSearch(
  getDatabase: GetDatabase,
  embedder: Embedder | undefined,
  onError: (error: unknown) => void,
): Search {
  const vectors = new VectorSearch();

  async function embed(name: string, signal?: AbortSignal): Promise<number> {
    if (!embedder) throw new ConfigError('There is no embeddings model. Set `embeddings` in errand.yaml.');
    const database = await getDatabase();
    const shelf = await findShelf(database, name);
    let done = 0;
    while (shelf) {
      signal?.throwIfAborted();
      const passages = await withoutVectors(database, shelf, embedder.id, EMBED_BATCH);
      if (passages.length === 0) break;
      const made = await embedder.embed(
        passages.map(({ text }) => text),
        signal,
      );
      await saveVectors(
        database,
        name,
        embedder.id,
        new Map(passages.map(({ n }, at) => [n, made[at] as Float32Array])),
      );
      done += passages.length;
    }
    return done;
  }

  return {
    embed,
    async embedFor(name: string, ms: number): Promise<void> {
      if (!embedder) return;
      const signal = AbortSignal.timeout(ms);
      await embed(name, signal).catch((error: unknown) => signal.aborted || onError(error));
    },
    async find(name: string, query: string, limit: number, allowed = (_n: number) => true): Promise<Passage[]> {
      const database = await getDatabase();
      const shelf = await findShelf(database, name);
      if (!shelf?.size || query.trim() === '') return [];
      const byMeaning = async ({ id }: Embedder): Promise<Passage[]> => {
        const text = query.slice(0, MAX_QUERY_CHARS);
        const [vector] = (await embedder?.embed([text], AbortSignal.timeout(QUERY_EMBED_MS))) ?? [];
        return vector ? vectors.search(database, shelf, id, vector, allowed) : [];
      };
      const rankings = await Promise.all([
        embedder && byMeaning(embedder).catch((error: unknown) => void onError(error)),
        searchText(database, shelf, query, allowed),
      ]);
      return fuse(rankings.map((ranking) => ranking ?? [])).slice(0, limit);
    },
  };
}

/** Reciprocal rank fusion. The small constant keeps the best of one list above what is middling in both. */
function fuse(rankings: Passage[][]): Passage[] {
  const scored = new Map<number, { passage: Passage; score: number }>();
  for (const ranking of rankings) {
    for (const [rank, passage] of ranking.entries()) {
      scored.set(passage.n, { passage, score: (scored.get(passage.n)?.score ?? 0) + 1 / (rank + 3) });
    }
  }
  return [...scored.values()].sort((a, b) => b.score - a.score).map(({ passage }) => passage);
}
