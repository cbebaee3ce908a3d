import type { RawBuilder } from 'kysely';
import type { Database } from './database.js';
import type { Tables } from './schema.js';

/** Postgres takes neither NUL nor half a surrogate pair in text, and one such value would fail a whole batch. */
export function storable(text: string): string {
  return text.replace(/[\0\p{Surrogate}]/gu, '\ufffd');
}

/**
 * Many rows as a query with one parameter. Unlike a list of values, its text is the same for any number of rows, so
 * it is neither built nor prepared again.
 */
export function selectRows<Table extends keyof Tables>(
  { dialect }: Database,
  table: Table,
  columns: readonly (keyof Tables[Table] & string)[],
  rows: readonly Partial<Tables[Table]>[],
): RawBuilder<unknown> {
  let json = JSON.stringify(rows);
  if (/\\u(0000|d)/.test(json)) {
    json = JSON.stringify(rows, (_key, value: unknown) => (typeof value === 'string' ? storable(value) : value));
  }
  return dialect.rows(table, columns, json);
}

export async function insertRows<Table extends keyof Tables>(
  database: Database,
  table: Table,
  columns: readonly (keyof Tables[Table] & string)[],
  rows: readonly Tables[Table][],
  onConflict = '',
): Promise<void> {
  if (rows.length === 0) return;
  const { db, sql } = database;
  const source = selectRows(database, table, columns, rows);
  await sql`insert into ${sql.raw(`${table} (${columns.join(', ')})`)} ${source} ${sql.raw(onConflict)}`.execute(db);
}

export function inTransaction<T>(database: Database, work: (transaction: Database) => Promise<T>): Promise<T> {
  return database.db.transaction().execute((db) => work({ ...database, db }));
}
