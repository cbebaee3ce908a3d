import type { Kysely, RawBuilder, Sql } from 'kysely';
import { ConfigError } from '../../core/errors.js';
import { messageOf } from '../../core/text.js';
import type { DatabaseLocation } from '../config.js';
import type { Tables } from './schema.js';
import type { Seal } from './seal.js';

export type Queries = Kysely<Tables>;

/** All that differs between SQLite and Postgres. */
export interface Dialect {
  ddl: { prelude: string[]; serial: string; vector: string; clustered: string };
  /** Keeps out every other transaction that locks `name`, until this one ends. Gives the time that all workers share. */
  lock(trx: Queries, name: string): Promise<number>;
  /** For a query that wants the first rows in an index's order, and must not read and sort them all. */
  inIndexOrder<T>(db: Queries, read: (db: Queries) => Promise<T>): Promise<T>;
  /** A query that gives the `columns` of `table` from a JSON array of objects. */
  rows(table: string, columns: readonly string[], json: string): RawBuilder<unknown>;
  /** A vector as a parameter. */
  vector(values: Float32Array): unknown;
  /** The cosine distance from the column `embedding`. */
  distance(values: Float32Array): RawBuilder<number>;
}

/** Nothing but queries is awaited in a transaction: on SQLite it holds the one connection and the file's write lock. */
export interface Connection {
  db: Queries;
  dialect: Dialect;
  /** Kysely's template tag, handed on so that no module loads Kysely before the first query. */
  sql: Sql;
}

export interface Database extends Connection {
  seal: Seal;
}

export type GetDatabase = () => Promise<Database>;

/** Connects and migrates at the first `get`. After a failure, the next `get` tries again. */
export function lazyDatabase(location: DatabaseLocation, seal: Seal): { get: GetDatabase; close(): Promise<void> } {
  let opening: Promise<Database> | undefined;
  let closed = false;
  return {
    get(): Promise<Database> {
      if (closed) return Promise.reject(new Error('The database was used after its storage was closed.'));
      opening ??= open(location, seal).catch((error: unknown) => {
        opening = undefined;
        throw explain(location, error);
      });
      return opening;
    },
    async close(): Promise<void> {
      if (closed) return;
      closed = true;
      await (await opening?.catch(() => undefined))?.db.destroy();
    },
  };
}

async function open(location: DatabaseLocation, seal: Seal): Promise<Database> {
  const { migrate } = await import('./migrations.js');
  const database =
    location.kind === 'sqlite'
      ? (await import('./sqlite.js')).openSqlite(location.file)
      : (await import('./postgres.js')).openPostgres(location.url);
  try {
    await migrate(database);
    return { ...database, seal };
  } catch (error) {
    await database.db.destroy();
    throw error;
  }
}

function explain(location: DatabaseLocation, error: unknown): Error {
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  const url = location.kind === 'postgres' ? new URL(location.url) : undefined;
  const where = location.kind === 'sqlite' ? location.file : `${url?.host}${url?.pathname}`;
  if (error instanceof ConfigError) return new ConfigError(`Cannot use the database ${where}. ${cause}`);
  const next = !url
    ? 'Check that it is a SQLite file, and that its folder can be written and has room.'
    : /\bvector\b/.test(cause)
      ? 'Errand needs pgvector: install it, and have an administrator run CREATE EXTENSION vector.'
      : 'Check ERRAND_DATABASE_URL or storage.database, and that the server is running.';
  return new Error(`Cannot open the database ${where}: ${cause}. ${next}`, { cause: error });
}
