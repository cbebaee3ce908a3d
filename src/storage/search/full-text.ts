// Postings are a plain table, not FTS5 or tsvector: both of those score every match before they give the best, which
// is too slow for a common word, and they would rank differently.
import type { Database } from '../database/database.js';
import { selectRows } from '../database/rows.js';
import { type Passage, readPassages, type Shelf } from './shelf.js';
import { queryTerms, termsOf } from './terms.js';

/** Shared among a query's terms. A commoner term finds only its newest passages, but still scores in any found. */
const POSTINGS_PER_QUERY = 18_000;
const CANDIDATES = 100;

export interface Ranking {
  /** Best first. */
  passages: Passage[];
  /** How far to trust it beside another ranking, from 0 to 1. */
  weight: number;
}

export const NOTHING: Ranking = { passages: [], weight: 0 };

/** Ranks by BM25. The ranking weighs less when even its best passage holds little of the query. */
export async function searchText(
  database: Database,
  shelf: Shelf,
  query: string,
  allowed: (n: number) => boolean,
): Promise<Ranking> {
  const { db, dialect, sql } = database;
  const asked = queryTerms(query);
  const terms = [...asked.keys()].map((term) => ({ term }));
  if (terms.length === 0) return NOTHING;
  const each = Math.floor(POSTINGS_PER_QUERY / Math.max(terms.length, 3));
  const postings = sql<{ term: string; numbers: string | null }>`
    select term, (
      select string_agg(cast(n as text), ',') from (
        select n from errand_postings where shelf = ${shelf.id} and term = wanted.term order by n desc limit ${each}
      ) as newest
    ) as numbers
    from (${selectRows(database, 'errand_postings', ['term'], terms)}) as wanted`;
  const { rows } = await dialect.inIndexOrder(db, (reader) => postings.execute(reader));

  const weights = new Map<string, number>();
  const rough = new Map<number, number>();
  for (const { term, numbers } of rows) {
    const found = JSON.parse(`[${numbers ?? ''}]`) as number[];
    // A list that was cut short tells the term's share of the passages that it spans.
    const oldest = found.reduce((least, n) => Math.min(least, n), shelf.counter);
    const count = found.length < each ? found.length : (each * shelf.counter) / (shelf.counter - oldest + 1);
    const weight = (asked.get(term) ?? 0) * Math.log(1 + (Math.max(0, shelf.size - count) + 0.5) / (count + 0.5));
    weights.set(term, weight);
    for (const n of found) if (allowed(n)) rough.set(n, (rough.get(n) ?? 0) + weight);
  }
  if (rough.size === 0) return NOTHING;
  const scores = Float64Array.from(rough.values()).sort();
  const bar = scores.at(-CANDIDATES) ?? 0;
  const above: number[] = [];
  const level: number[] = [];
  for (const [n, score] of rough) if (score >= bar) (score > bar ? above : level).push(n);
  const candidates = await readPassages(database, shelf, [...above, ...level].slice(0, CANDIDATES));
  const whole = [...weights.values()].reduce((sum, weight) => sum + weight, 0);
  return { passages: rank(candidates, weights), weight: Math.sqrt((scores.at(-1) ?? 0) / whole) };
}

function rank(passages: Passage[], weights: Map<string, number>): Passage[] {
  const read = passages.map((passage) => ({ passage, terms: termsOf(passage.text) }));
  const meanLength = read.reduce((sum, { terms }) => sum + terms.length, 0) / read.length;
  return read
    .map(({ passage, terms }) => {
      const counts = new Map<string, number>();
      for (const term of terms) if (weights.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
      const damping = 1.2 * (0.25 + (0.75 * terms.length) / meanLength);
      let score = 0;
      for (const [term, count] of counts) score += ((weights.get(term) ?? 0) * count) / (count + damping);
      return { passage, score };
    })
    .sort((a, b) => b.score - a.score || b.passage.n - a.passage.n)
    .map(({ passage }) => passage);
}
