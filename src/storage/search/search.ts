import { ConfigError } from '../../core/errors.js';
import { clip } from '../../core/text.js';
import type { Embedder } from '../../models/embeddings.js';
import type { GetDatabase } from '../database/database.js';
import { NOTHING, type Ranking, searchText } from './full-text.js';
import { findShelf, type Passage } from './shelf.js';
import { saveVectors, VectorSearch, withoutVectors } from './vectors.js';

/** Batches grow, so that a slow endpoint still gets something done in a short time. */
const FIRST_BATCH = 4;
const LARGEST_BATCH = 64;
const SHORT_CHARS = 400;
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
      const passages = await withoutVectors(database, shelf, embedder.id, Math.min(done + FIRST_BATCH, LARGEST_BATCH));
      if (passages.length === 0) break;
      const made = await embedTexts(
        embedder,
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
      const byMeaning = async (): Promise<Ranking> => {
        if (!embedder) return NOTHING;
        const embedding = embedTexts(
          embedder,
          [clip(query, MAX_QUERY_CHARS)],
          AbortSignal.timeout(QUERY_EMBED_MS),
        ).then(([vector]) => vector as Float32Array);
        return { passages: await vectors.search(database, shelf, embedder.id, embedding, allowed), weight: 1 };
      };
      const rankings = await Promise.all([
        byMeaning().catch((error: unknown) => {
          onError(error);
          return NOTHING;
        }),
        searchText(database, shelf, query, allowed),
      ]);
      return fuse(rankings).slice(0, limit);
    },
  };
}

/** Some endpoints refuse a text that is too long for their model, which would hold up every passage after it. */
async function embedTexts(embedder: Embedder, texts: string[], signal?: AbortSignal): Promise<Float32Array[]> {
  try {
    return await embedder.embed(texts, signal);
  } catch (error) {
    if (signal?.aborted || texts.every((text) => text.length <= SHORT_CHARS)) throw error;
    return embedder.embed(
      texts.map((text) => clip(text, SHORT_CHARS)),
      signal,
    );
  }
}

/** Reciprocal rank fusion. The small constant keeps the best of one list above what is middling in both. */
function fuse(rankings: Ranking[]): Passage[] {
  const scored = new Map<number, { passage: Passage; score: number }>();
  for (const { passages, weight } of rankings) {
    for (const [rank, passage] of passages.entries()) {
      scored.set(passage.n, { passage, score: (scored.get(passage.n)?.score ?? 0) + weight / (rank + 3) });
    }
  }
  return [...scored.values()].sort((a, b) => b.score - a.score).map(({ passage }) => passage);
}
