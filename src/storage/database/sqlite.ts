import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';
import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises';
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
  distance: (values) => sql`cosine_distance(embedding, ${bytesOf(values)})`,
};

/** A vector of zeros gives NaN, which SQLite makes null. */
function cosineDistance(first: unknown, second: unknown): number {
  const [a, b] = [first, second].map((bytes) => new Float32Array((bytes as Uint8Array).buffer)) as [
    Float32Array,
    Float32Array,
  ];
  if (a.length !== b.length) throw new Error(`Vectors of ${a.length} and ${b.length} dimensions cannot be compared.`);
  let product = 0;
  let aSquares = 0;
  let bSquares = 0;
  for (let at = 0; at < a.length; at++) {
    product += (a[at] as number) * (b[at] as number);
    aSquares += (a[at] as number) ** 2;
    bSquares += (b[at] as number) ** 2;
  }
  return 1 - product / Math.sqrt(aSquares * bSquares);
}

export function openSqlite(file: string): Connection {
  mkdirSync(dirname(file), { recursive: true });
  // Only when it is new: closing any descriptor of a file drops this process's locks on it.
  if (!existsSync(file)) closeSync(openSync(file, 'a', 0o600));
  const db: Connection['db'] = new Kysely({
    dialect: {
      createDriver: () => new SqliteDriver(new DatabaseSync(file)),
      createAdapter: () => new SqliteAdapter(),
      createIntrospector: (kysely) => new SqliteIntrospector(kysely),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
  return { db, dialect, sql };
}

/** Kysely's own driver would let SQLite sleep on the event loop while another process writes. This one waits on timers. */
class SqliteDriver implements Driver, DatabaseConnection {
  private readonly statements = new LRUCache<string, StatementSync>({ max: 200 });
  /** Kysely lends the connection to one user at a time. */
  private lent?: PromiseWithResolvers<void>;

  constructor(private readonly file: DatabaseSync) {}

  async init(): Promise<void> {
    this.file.function('cosine_distance', { deterministic: true }, cosineDistance);
    await whenFree(() => this.file.exec('pragma journal_mode = wal; pragma synchronous = normal'));
    // Each write of passages changes pages all over the postings, which soon outgrow the defaults of 2 MB and 4 MB.
    this.file.exec('pragma cache_size = -32768; pragma wal_autocheckpoint = 8192');
  }

  async acquireConnection(): Promise<DatabaseConnection> {
    this.lent = Promise.withResolvers();
    return this;
  }

  async releaseConnection(): Promise<void> {
    this.lent?.resolve();
    this.lent = undefined;
  }

  async beginTransaction(): Promise<void> {
    await whenFree(() => this.file.exec('begin immediate'));
  }

  async commitTransaction(): Promise<void> {
    this.file.exec('commit');
  }

  async rollbackTransaction(): Promise<void> {
    if (this.file.isTransaction) this.file.exec('rollback');
  }

  executeQuery<Row>({ sql: text, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return whenFree(() => {
      const statement = this.statements.get(text) ?? this.file.prepare(text);
      this.statements.set(text, statement);
      const values = parameters as SQLInputValue[];
      return statement.columns().length > 0
        ? { rows: statement.all(...values) as Row[] }
        : { rows: [], numAffectedRows: BigInt(statement.run(...values).changes) };
    });
  }

  streamQuery(): never {
    throw new Error('Errand reads SQLite in pages, not in streams.');
  }

  /** Lets those who wait for the connection have their turn. */
  async destroy(): Promise<void> {
    do {
      await this.lent?.promise;
      await breathe();
    } while (this.lent);
    this.statements.clear();
    this.file.close();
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
