import { sql } from 'kysely';
import { ConfigError } from '../../core/errors.js';
import type { Connection, Dialect } from './database.js';

/** Version N is entry N - 1. A released entry never changes: add another. */
const MIGRATIONS: ((ddl: Dialect['ddl']) => string[])[] = [
  ({ prelude, serial, vector, clustered }) => [
    ...prelude,
    `create table errand_runs (
      key text primary key, id text not null, agent text not null, user_name text, parent text, task text, is_eval integer,
      state text not null, state_at bigint not null, detail text, step integer not null, started_at bigint not null,
      closed_at bigint, reason text, verified integer, usage text)`,
    'create index errand_runs_by_time on errand_runs (started_at, key)',
    'create index errand_runs_by_id on errand_runs (id, started_at)',
    'create index errand_runs_by_parent on errand_runs (parent, started_at) where parent is not null',
    'create index errand_runs_open on errand_runs (started_at) where closed_at is null',
    `create table errand_facts (
      key text not null, id text not null, type text not null, name text not null, outcome text not null,
      ms double precision, input_tokens double precision, output_tokens double precision,
      cached_tokens double precision, reasoning_tokens double precision, cost double precision,
      primary key (key, id)) ${clustered}`,
    'create table errand_requests (key text not null, id text not null, body text, primary key (key, id))',
    'create index errand_requests_open on errand_requests (key) where body is not null',
    `create table errand_watches (
      run_id text not null, watcher text not null, expires_at bigint not null, primary key (watcher, run_id))`,
    `create table errand_chunks (id ${serial}, watcher text not null, chunks text not null)`,
    'create table errand_limits (key text primary key, state text not null)',
    `create table errand_shelves (
      id ${serial}, name text not null unique, counter integer not null, size integer not null)`,
    `create table errand_passages (
      shelf integer not null, n integer not null, source text not null, text text not null, model text not null,
      primary key (shelf, n))`,
    'create index errand_passages_by_model on errand_passages (shelf, model)',
    `create table errand_postings (
      shelf integer not null, term text not null, n integer not null, primary key (shelf, term, n)) ${clustered}`,
    `create table errand_vectors (
      shelf integer not null, n integer not null, model text not null, serial integer not null, sketch text not null,
      embedding ${vector} not null, primary key (shelf, n))`,
    'create index errand_vectors_by_serial on errand_vectors (shelf, serial, model, n, sketch)',
    `create table errand_memories (
      id text primary key, shelf integer not null, n integer not null, agent text not null, user_name text,
      kind text not null, run_id text, created_at bigint not null)`,
    'create index errand_memories_by_kind on errand_memories (shelf, kind, n)',
    `create table errand_documents (
      name text primary key, stamp text not null, hash text not null, first_n integer not null,
      parts integer not null)`,
  ],
];

/** Safe for many processes at once: one applies what is missing, in one transaction, while the others wait. */
export async function migrate({ db, dialect }: Connection): Promise<void> {
  // Reading fails on a new database. Any other cause of that shows again below.
  if ((await versionOf(db).catch(() => 0)) === MIGRATIONS.length) return;
  await db.transaction().execute(async (trx) => {
    await dialect.lock(trx, 'migrations');
    await sql`create table if not exists errand_migrations (version integer primary key)`.execute(trx);
    const version = await versionOf(trx);
    if (version > MIGRATIONS.length) {
      throw new ConfigError(
        `A newer Errand brought it to version ${version}, and this one knows ${MIGRATIONS.length}. Upgrade Errand.`,
      );
    }
    for (const [offset, migration] of MIGRATIONS.slice(version).entries()) {
      for (const statement of migration(dialect.ddl)) await sql.raw(statement).execute(trx);
      await trx
        .insertInto('errand_migrations')
        .values({ version: version + offset + 1 })
        .execute();
    }
  });
}

async function versionOf(db: Connection['db']): Promise<number> {
  const row = await db.selectFrom('errand_migrations').select('version').orderBy('version', 'desc').executeTakeFirst();
  return row?.version ?? 0;
}
