import { Kysely, PostgresDialect, sql } from 'kysely';
import pg from 'pg';
import type { Connection, Dialect, Queries } from './database.js';

const textOf = (values: Float32Array): string => `[${values.join()}]`;

const dialect: Dialect = {
  ddl: {
    prelude: ['create extension if not exists vector'],
    serial: 'bigint generated always as identity primary key',
    vector: 'vector',
    clustered: '',
  },
  async lock(trx: Queries, name: string): Promise<number> {
    // The server ends the transaction of a frozen or cut-off worker, which would otherwise hold the lock for good.
    const { rows } = await sql<{ now: number }>`
      select set_config('idle_in_transaction_session_timeout', '10s', true),
        floor(extract(epoch from clock_timestamp()) * 1000) as now
      from pg_advisory_xact_lock(hashtextextended(${`errand:${name}`}, 0))`.execute(trx);
    return Number(rows[0]?.now);
  },
  // Postgres sorts when its statistics call a value rare, as they do for a new shelf or an unusually common word.
  inIndexOrder: (db, read) =>
    db.transaction().execute(async (trx) => {
      await sql`set local enable_sort = off`.execute(trx);
      return read(trx);
    }),
  rows: (table, columns, json) =>
    sql`select ${sql.raw(columns.join())} from json_populate_recordset(null::${sql.raw(table)}, ${json})`,
  vector: textOf,
  distance: (values) => sql`embedding <=> ${textOf(values)}::vector`,
};

export function openPostgres(url: string): Connection {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'errand',
    max: 6,
    connectionTimeoutMillis: 10_000,
    query_timeout: 30_000,
    keepAlive: true,
    allowExitOnIdle: true,
    types,
  });
  // Unheard, a dropped connection ends the process. The pool replaces it, and a query that was using it rejects.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));
  return { db: new Kysely({ dialect: new PostgresDialect({ pool }) }), dialect, sql };
}
