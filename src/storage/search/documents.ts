// A long document is written and removed in many transactions, so that other work goes on between them. Its row
// holds its passages' numbers from first to last, so whoever comes next can finish what a crash or a rival left.
import { setImmediate as breathe } from 'node:timers/promises';
import type { Database } from '../database/database.js';
import type { DocumentRow } from '../database/schema.js';
import { addPassages, editShelf, readPassages, removePassages, reserve } from './shelf.js';

export const SHELF = 'knowledge';
/** The stamp of a document that lacks some of its passages. */
export const UNFINISHED = '';
const PASSAGES_PER_WRITE = 50;

function findDocument({ db }: Database, name: string): Promise<DocumentRow | undefined> {
  return db.selectFrom('errand_documents').selectAll().where('name', '=', name).executeTakeFirst();
}

/** Changes nothing if the document has been replaced or is being removed. */
export async function markDocument(
  { db }: Database,
  row: DocumentRow,
  change: Partial<DocumentRow>,
): Promise<DocumentRow> {
  const { name, first_n, hash } = row;
  await db
    .updateTable('errand_documents')
    .set(change)
    .where((eb) => eb.and({ name, first_n, hash }))
    .execute();
  return { ...row, ...change };
}

export async function writeDocument(
  database: Database,
  document: Pick<DocumentRow, 'name' | 'stamp' | 'hash'>,
  texts: string[],
): Promise<DocumentRow> {
  const { name, stamp, hash } = document;
  const row = await editShelf(database, SHELF, async (transaction, shelf) => {
    const existing = await findDocument(transaction, name);
    if (existing) return existing;
    const added = { name, hash, stamp: UNFINISHED, first_n: reserve(shelf, texts.length + 1), parts: texts.length };
    await transaction.db.insertInto('errand_documents').values(added).execute();
    return added;
  });
  if (row.hash !== hash || row.parts !== texts.length) {
    await removeDocument(database, row);
    return writeDocument(database, document, texts);
  }
  for (let from = 0; from < texts.length; from += PASSAGES_PER_WRITE) {
    const first = row.first_n + from;
    const passages = texts
      .slice(from, from + PASSAGES_PER_WRITE)
      .map((text, at) => ({ n: first + at, source: name, text }));
    await editShelf(database, SHELF, async (transaction, shelf) => {
      const now = await findDocument(transaction, name);
      if (now?.first_n !== row.first_n || now.hash !== hash) return;
      if ((await readPassages(transaction, shelf, [first])).length === 0)
        await addPassages(transaction, shelf, passages);
    });
    await breathe();
  }
  return markDocument(database, row, { stamp });
}

export async function removeDocument(database: Database, row: DocumentRow): Promise<void> {
  const { name, first_n, parts } = row;
  await markDocument(database, row, { stamp: UNFINISHED, hash: '' });
  for (let from = 0; from < parts; from += PASSAGES_PER_WRITE) {
    await editShelf(database, SHELF, (transaction, shelf) =>
      removePassages(transaction, shelf, first_n + from, Math.min(PASSAGES_PER_WRITE, parts - from)),
    );
    await breathe();
  }
  await database.db
    .deleteFrom('errand_documents')
    .where((eb) => eb.and({ name, first_n }))
    .execute();
}
