import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  sql,
} from 'kysely';
import Libsql from 'libsql';
import { LRUCache } from 'lru-cache';
import type { Connection, Dialect } from './database.js';

const BUSY_LIMIT_MS = 15_000;

const bytesOf = (values: Float32Array): Buffer => Buffer.from(values.buffer, values.byteOffset, values.byteLength);

const dialect: Dialect = {
  ddl: { prelude: [], serial: 'integer primary key autoincrement', vector: 'blob', clustered: 'without rowid' },
  // Every transaction holds the whole file already.
  lock: async () => Date.now(),
  inIndexOrder: (db, read) => read(db),
  // Without the `where`, a following `on conflict` is read as a join.
  rows: (_table, columns, json) =>
    sql`select ${sql.raw(columns.map((name) => `value ->> '${name}' as ${name}`).join())} from json_each(${json}) where true`,
  vector: bytesOf,
  distance: (values) => sql`vector_distance_cos(embedding, ${bytesOf(values)})`,
};

export function openSqlite(file: string): Connection {
  mkdirSync(dirname(file), { recursive: true });
  // Only when it is new: closing any descriptor of a file drops this process's locks on it.
  if (!existsSync(file)) closeSync(openSync(file, 'a', 0o600));
  const db: Connection['db'] = new Kysely({
    dialect: {
      createDriver: () => new SqliteDriver(new Libsql(file)),
      createAdapter: () => new SqliteAdapter(),
      createIntrospector: (kysely) => new SqliteIntrospector(kysely),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
  return { db, dialect, sql };
}

/**
 * Kysely's own driver would let SQLite sleep on the event loop while another process writes. This one waits on timers.
 * It also takes the write lock before any prepared statement writes, because libsql leaves a statement that met
 * SQLITE_BUSY in progress, and no later commit on its connection succeeds.
 */
class SqliteDriver implements Driver, DatabaseConnection {
  private readonly statements = new LRUCache<string, Libsql.Statement>({ max: 200 });
  private line: Promise<void> = Promise.resolve();
  private release = (): void => {};

  constructor(private readonly file: Libsql.Database) {}

  async init(): Promise<void> {
    await whenFree(() => this.file.exec('pragma journal_mode = wal; pragma synchronous = normal'));
  }

  async acquireConnection(): Promise<DatabaseConnection> {
    const before = this.line;
    let release = (): void => {};
    this.line = new Promise((resolve) => {
      release = resolve;
    });
    await before;
    this.release = release;
    return this;
  }

  async releaseConnection(): Promise<void> {
    this.release();
  }

  async beginTransaction(): Promise<void> {
    await whenFree(() => this.file.exec('begin immediate'));
  }

  async commitTransaction(): Promise<void> {
    this.file.exec('commit');
  }

  async rollbackTransaction(): Promise<void> {
    if (this.file.inTransaction) this.file.exec('rollback');
  }

  async executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    if (this.file.inTransaction) return this.run(query);
    if (/^\s*select\b/.test(query.sql)) return whenFree(() => this.run(query));
    await this.beginTransaction();
    try {
      const result = this.run<Row>(query);
      await this.commitTransaction();
      return result;
    } finally {
      await this.rollbackTransaction();
    }
  }

  streamQuery(): never {
    throw new Error('Errand reads SQLite in pages, not in streams.');
  }

  async destroy(): Promise<void> {
    await this.line;
    this.statements.clear();
    this.file.close();
  }

  private run<Row>({ sql: text, parameters }: CompiledQuery): QueryResult<Row> {
    const statement = this.statements.get(text) ?? this.file.prepare(text);
    // A statement that fails is not used again.
    this.statements.delete(text);
    const result = statement.reader
      ? { rows: statement.all(parameters) as Row[] }
      : { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
    this.statements.set(text, statement);
    return result;
  }
}

async function whenFree<T>(attempt: () => T): Promise<T> {
  const deadline = performance.now() + BUSY_LIMIT_MS;
  for (let pause = 1; ; pause = Math.min(pause * 2, 16)) {
    try {
      return attempt();
    } catch (error) {
      if (!/database is locked/.test(String(error)) || performance.now() > deadline) throw error;
      await sleep(pause * (0.5 + Math.random()));
    }
  }
}
