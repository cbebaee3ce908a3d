// Documents are written and removed some hundred passages at a time: a commit rewrites a page of postings for nearly
// every term, and other work must go on between commits. A document's row holds its passages' numbers from first to
// last, so whoever comes next can finish what a crash or a rival left.
import { setImmediate as breathe } from 'node:timers/promises';
import type { Database } from '../database/database.js';
import type { DocumentRow } from '../database/schema.js';
import { addPassages, editShelf, type Passage, readPassages, removePassages, reserve, type Shelf } from './shelf.js';

export const SHELF = 'knowledge';
/** The stamp of a document that lacks some of its passages. */
export const UNFINISHED = '';
export const PASSAGES_PER_WRITE = 300;

export type NewDocument = Pick<DocumentRow, 'name' | 'stamp' | 'hash'> & { texts: string[] };

/** The passages of a document from `from` up to `to`, counted from 0. */
interface Piece<Row> {
  row: Row;
  from: number;
  to: number;
}

function findDocument({ db }: Database, name: string): Promise<DocumentRow | undefined> {
  return db.selectFrom('errand_documents').selectAll().where('name', '=', name).executeTakeFirst();
}

/** Changes nothing if the document has been replaced or is being removed. */
export async function markDocument({ db }: Database, row: DocumentRow, change: Partial<DocumentRow>): Promise<void> {
  const { name, first_n, hash } = row;
  await db
    .updateTable('errand_documents')
    .set(change)
    .where((eb) => eb.and({ name, first_n, hash }))
    .execute();
}

/** Short documents share a transaction, and a long one takes several. */
async function inPieces<Row extends DocumentRow>(
  database: Database,
  rows: Row[],
  edit: (transaction: Database, shelf: Shelf, pieces: Piece<Row>[]) => Promise<void>,
): Promise<void> {
  const writes: Piece<Row>[][] = [];
  let room = 0;
  for (const row of rows) {
    let from = 0;
    do {
      if (room === 0) writes.push([]);
      room ||= PASSAGES_PER_WRITE;
      const to = Math.min(row.parts, from + room);
      writes.at(-1)?.push({ row, from, to });
      room -= Math.max(to - from, 1);
      from = to;
    } while (from < row.parts);
  }
  for (const pieces of writes) {
    await editShelf(database, SHELF, (transaction, shelf) => edit(transaction, shelf, pieces));
    await breathe();
  }
}

/** Gives each document a row for its present text, after removing any other text of that name. */
async function claim(database: Database, documents: NewDocument[]): Promise<(DocumentRow & NewDocument)[]> {
  const outdated: DocumentRow[] = [];
  const rows = await editShelf(database, SHELF, async (transaction, shelf) => {
    const claimed: (DocumentRow & NewDocument)[] = [];
    for (const document of documents) {
      const { name, hash, texts } = document;
      let row = await findDocument(transaction, name);
      if (!row) {
        row = { name, hash, stamp: UNFINISHED, first_n: reserve(shelf, texts.length + 1), parts: texts.length };
        await transaction.db.insertInto('errand_documents').values(row).execute();
      }
      if (row.hash === hash && row.parts === texts.length) claimed.push({ ...row, ...document });
      else outdated.push(row);
    }
    return claimed;
  });
  if (outdated.length === 0) return rows;
  await removeDocuments(database, outdated);
  return claim(database, documents);
}

export async function writeDocuments(database: Database, documents: NewDocument[]): Promise<DocumentRow[]> {
  if (documents.length === 0) return [];
  const rows = await claim(database, documents);
  await inPieces(database, rows, async (transaction, shelf, pieces) => {
    const passages: Passage[] = [];
    for (const { row, from, to } of pieces) {
      const now = await findDocument(transaction, row.name);
      if (now?.first_n !== row.first_n || now.hash !== row.hash) continue;
      const first = row.first_n + from;
      passages.push(...row.texts.slice(from, to).map((text, at) => ({ n: first + at, source: row.name, text })));
      if (to === row.parts) await markDocument(transaction, row, { stamp: row.stamp });
    }
    const numbers = passages.map(({ n }) => n);
    const there = new Set((await readPassages(transaction, shelf, numbers)).map(({ n }) => n));
    const missing = passages.filter(({ n }) => !there.has(n));
    await addPassages(transaction, shelf, missing);
  });
  return rows.map(({ texts: _texts, ...row }) => row);
}

export function removeDocuments(database: Database, rows: DocumentRow[]): Promise<void> {
  return inPieces(database, rows, async (transaction, shelf, pieces) => {
    for (const { row, from, to } of pieces) {
      const { name, first_n, parts } = row;
      if (from === 0) await markDocument(transaction, row, { stamp: UNFINISHED, hash: '' });
      await removePassages(transaction, shelf, first_n + from, to - from);
      if (to < parts) continue;
      await transaction.db
        .deleteFrom('errand_documents')
        .where((eb) => eb.and({ name, first_n }))
        .execute();
    }
  });
}
