import { setImmediate as breathe } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Database } from '../database/database.js';
import { among, editShelf, type Passage, readPassages, reserve, type Shelf } from './shelf.js';
import { Sketches, sketchOf } from './sketches.js';

/** So many of the nearest sketches are compared exactly. */
const SHORTLIST = 300;
const CANDIDATES = 50;
/** Every vector has a nearest one. Below this cosine, it is not about the query. */
const MIN_SIMILARITY = 0.2;
const LOAD_PAGE = 10_000;
const MAX_CACHED = { shelves: 1000, sketches: 1_000_000 };

/** Passages whose vector is missing or was made by another model. */
export async function withoutVectors({ db }: Database, shelf: Shelf, model: string, limit: number): Promise<Passage[]> {
  // Two ranges of an index, where `!=` would read the whole shelf.
  const side = (test: '<' | '>'): Promise<Passage[]> =>
    db
      .selectFrom('errand_passages')
      .select(['n', 'source', 'text'])
      .where('shelf', '=', shelf.id)
      .where('model', test, model)
      .orderBy('model')
      .limit(limit)
      .execute();
  return (await Promise.all([side('<'), side('>')])).flat().slice(0, limit);
}

export function saveVectors(
  database: Database,
  name: string,
  model: string,
  vectors: Map<number, Float32Array>,
): Promise<void> {
  return editShelf(database, name, async (transaction, shelf) => {
    const { db, dialect } = transaction;
    // Some may have been removed, or given their vector by another worker, while they were being embedded.
    const lacking = await db
      .updateTable('errand_passages')
      .set({ model })
      .where(among(transaction, shelf, [...vectors.keys()]))
      .where('model', '!=', model)
      .returning('n')
      .execute();
    if (lacking.length === 0) return;
    const numbers = lacking.map(({ n }) => n);
    await db
      .deleteFrom('errand_vectors')
      .where(among(transaction, shelf, numbers))
      .execute();
    const rows = numbers.map((n) => {
      const vector = vectors.get(n) as Float32Array;
      const sketch = sketchOf(vector).toString('hex');
      return { shelf: shelf.id, n, model, serial: reserve(shelf, 1), sketch, embedding: dialect.vector(vector) };
    });
    await db.insertInto('errand_vectors').values(rows).execute();
  });
}

/** Shortlists by sketches that it keeps in step with the database, which then ranks the list by exact cosine. */
export class VectorSearch {
  private readonly cache = new LRUCache<string, Sketches>({ max: MAX_CACHED.shelves, maxSize: MAX_CACHED.sketches });

  /** Sketches load while the query's vector is on its way, which hides the cost of a process's first search. */
  async search(
    database: Database,
    shelf: Shelf,
    model: string,
    embedding: Promise<Float32Array>,
    allowed: (n: number) => boolean,
  ): Promise<Passage[]> {
    const key = `${shelf.id} ${model}`;
    let sketches = this.cache.get(key);
    // Sketches of removed passages stay until they are a tenth of all.
    if (!sketches || sketches.count > shelf.size * 1.1) sketches = new Sketches();
    // A shelf that is larger than the cache gets it to itself.
    this.cache.delete(key);
    this.cache.set(key, sketches, { size: Math.min(shelf.size, MAX_CACHED.sketches) });
    const [vector] = await Promise.all([embedding, catchUp(database, shelf, model, sketches)]);

    const rows = await database.db
      .selectFrom('errand_vectors')
      .select(['n', database.dialect.distance(vector).as('distance')])
      .where(among(database, shelf, sketches.nearest(vector, SHORTLIST, allowed)))
      .where('model', '=', model)
      .execute();
    const numbers = rows
      .filter(({ distance }) => distance !== null && 1 - distance >= MIN_SIMILARITY)
      .sort((a, b) => a.distance - b.distance)
      .slice(0, CANDIDATES)
      .map(({ n }) => n);
    const passages = await readPassages(database, shelf, numbers);
    return passages.sort((a, b) => numbers.indexOf(a.n) - numbers.indexOf(b.n));
  }
}

async function catchUp({ db, sql }: Database, shelf: Shelf, model: string, sketches: Sketches): Promise<void> {
  while (sketches.loadedTo < shelf.counter) {
    const from = sketches.loadedTo;
    const to = Math.min(from + LOAD_PAGE, shelf.counter);
    const { rows } = await sql<{ numbers: string | null; sketches: string }>`
      select string_agg(cast(n as text), ',') as numbers, string_agg(sketch, '') as sketches from errand_vectors
      where shelf = ${shelf.id} and serial > ${from} and serial <= ${to} and model = ${model}`.execute(db);
    // Another search may have loaded the same page meanwhile.
    if (sketches.loadedTo !== from) continue;
    const [page] = rows;
    if (page?.numbers) sketches.add(JSON.parse(`[${page.numbers}]`) as number[], Buffer.from(page.sketches, 'hex'));
    sketches.loadedTo = to;
    if (to < shelf.counter) await breathe();
  }
}
