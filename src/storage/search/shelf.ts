// A shelf is a set of passages that is searched as one: an agent's memories of one user, or the project's documents.
import type { RawBuilder } from 'kysely';
import type { Database } from '../database/database.js';
import { insertRows, inTransaction, selectRows, storable } from '../database/rows.js';
import type { PassageRow, Tables } from '../database/schema.js';
import { termsOf } from './terms.js';

export interface Shelf {
  id: number;
  /** Numbers passages and vectors. Writers take turns, so a reader that has seen one number has missed none below. */
  counter: number;
  size: number;
}

export type Passage = Pick<PassageRow, 'n' | 'source' | 'text'>;

const POSTING = ['shelf', 'term', 'n'] as const;

export function findShelf({ db }: Database, name: string): Promise<Shelf | undefined> {
  return db.selectFrom('errand_shelves').select(['id', 'counter', 'size']).where('name', '=', name).executeTakeFirst();
}

/** One transaction, alone on the shelf, which is made if need be. */
export function editShelf<T>(
  database: Database,
  name: string,
  edit: (transaction: Database, shelf: Shelf) => Promise<T>,
): Promise<T> {
  return inTransaction(database, async (transaction) => {
    const { db, dialect } = transaction;
    await dialect.lock(db, `shelf:${name}`);
    const shelf =
      (await findShelf(transaction, name)) ??
      (await db
        .insertInto('errand_shelves')
        .values({ name, counter: 0, size: 0 })
        .returning(['id', 'counter', 'size'])
        .executeTakeFirstOrThrow());
    const result = await edit(transaction, shelf);
    const { id, counter, size } = shelf;
    await db.updateTable('errand_shelves').set({ counter, size }).where('id', '=', id).execute();
    return result;
  });
}

/** Gives the first of `count` numbers in a row. */
export function reserve(shelf: Shelf, count: number): number {
  shelf.counter += count;
  return shelf.counter - count + 1;
}

export async function addPassages(transaction: Database, shelf: Shelf, passages: Passage[]): Promise<void> {
  const rows = passages.map(({ n, source, text }) => ({ shelf: shelf.id, n, source, text: storable(text), model: '' }));
  shelf.size += rows.length;
  await insertRows(transaction, 'errand_passages', ['shelf', 'n', 'source', 'text', 'model'], rows);
  await insertRows(transaction, 'errand_postings', POSTING, postingsOf(shelf, rows));
}

export async function removePassages(transaction: Database, shelf: Shelf, first: number, count: number): Promise<void> {
  const { db, sql } = transaction;
  const range = sql<boolean>`shelf = ${shelf.id} and n >= ${first} and n < ${first + count}`;
  const removed = await db.deleteFrom('errand_passages').where(range).returning(['n', 'text']).execute();
  shelf.size -= removed.length;
  await db.deleteFrom('errand_vectors').where(range).execute();
  // SQLite would read the whole shelf to match whole rows, but looks up each term.
  const terms = [...new Set(removed.flatMap(({ text }) => termsOf(text)))].map((term) => ({ term }));
  const theirs = selectRows(transaction, 'errand_postings', ['term'], terms);
  await sql`delete from errand_postings where ${range} and term in (${theirs})`.execute(db);
}

export function readPassages(database: Database, shelf: Shelf, numbers: number[]): Promise<Passage[]> {
  return database.db
    .selectFrom('errand_passages')
    .select(['n', 'source', 'text'])
    .where(among(database, shelf, numbers))
    .execute();
}

/** A condition for any table of a shelf. */
export function among({ sql }: Database, shelf: Shelf, numbers: number[]): RawBuilder<boolean> {
  return sql`shelf = ${shelf.id} and n in (${sql.join(numbers.length > 0 ? numbers : [0])})`;
}

function postingsOf(shelf: Shelf, passages: Omit<Passage, 'source'>[]): Tables['errand_postings'][] {
  return passages.flatMap(({ n, text }) => [...new Set(termsOf(text))].map((term) => ({ shelf: shelf.id, term, n })));
}
