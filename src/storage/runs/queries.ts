import type { SelectQueryBuilder } from 'kysely';
import { RunError } from '../../core/errors.js';
import type { PendingRequest } from '../../core/requests.js';
import { noUsage, type Usage } from '../../core/usage.js';
import type { Database } from '../database/database.js';
import { inTransaction, selectRows, storable } from '../database/rows.js';
import type { RunRow, Tables } from '../database/schema.js';
import { SEALED } from '../database/seal.js';
import type { InboxItem, IndexedRun, RunFilter } from './types.js';

const MAX_PAGE = 1000;

type RunQuery = SelectQueryBuilder<Tables, 'errand_runs', RunRow>;

/** Leaves out a run whose id was used again. */
function currentRuns({ db, sql }: Database): RunQuery {
  return db
    .selectFrom('errand_runs')
    .selectAll('errand_runs')
    .where(
      sql<boolean>`not exists (
        select 1 from errand_runs later where later.id = errand_runs.id and later.started_at > errand_runs.started_at)`,
    );
}

export function matching<Query extends SelectQueryBuilder<Tables, 'errand_runs', object>>(
  query: Query,
  wanted: Partial<Record<'id' | 'agent' | 'state' | 'user_name' | 'parent', string>>,
): Query {
  const given = Object.entries(wanted).filter(([, value]) => value !== undefined);
  return given.reduce(
    (narrowed, [column, value]) => narrowed.where(`errand_runs.${column as 'id'}`, '=', storable(value)) as Query,
    query,
  );
}

export async function listRuns(database: Database, filter: RunFilter & { id?: string }): Promise<IndexedRun[]> {
  const { sql } = database;
  const { id, agent, state, user, parent, search, before, limit = 50 } = filter;
  let query = matching(currentRuns(database), { id, agent, state, user_name: user, parent });
  if (search) {
    const pattern = `%${storable(search.slice(0, 300)).replace(/[!%_]/g, '!$&')}%`;
    const task = sql`case when task not like ${`${SEALED}%`} then task else '' end`;
    query = query.where(sql<boolean>`lower(id || ' ' || ${task}) like lower(${pattern}) escape '!'`);
  }
  if (before) {
    const [time = '', ...key] = storable(before).split('~');
    query = query.where(sql<boolean>`(started_at, key) < (${parseTime(time, 'before')}, ${key.join('~')})`);
  }
  const rows = await query
    .orderBy('started_at', 'desc')
    .orderBy('key', 'desc')
    .limit(Math.max(0, Math.min(Math.floor(limit), MAX_PAGE)))
    .execute();
  return present(database, rows);
}

export async function listOpenRuns(database: Database): Promise<IndexedRun[]> {
  return present(database, await currentRuns(database).where('closed_at', 'is', null).orderBy('started_at').execute());
}

export async function listInbox(database: Database, user: string | undefined): Promise<InboxItem[]> {
  const rows = await matching(currentRuns(database), { user_name: user })
    .innerJoin('errand_requests', 'errand_requests.key', 'errand_runs.key')
    .select('body')
    .where('body', 'is not', null)
    .where('closed_at', 'is', null)
    .orderBy('started_at')
    .execute();
  const items = new Map<string, InboxItem>();
  for (const [position, run] of (await present(database, rows)).entries()) {
    const request = JSON.parse(database.seal.open(rows[position]?.body as string)) as PendingRequest;
    const identity = `${request.id} ${request.runId ?? run.id}`;
    const expired = request.expiresAt !== null && Date.parse(request.expiresAt) <= Date.now();
    // A parent starts before its children, so it comes first.
    if (!expired && !items.has(identity)) items.set(identity, { run, request });
  }
  return [...items.values()].sort((a, b) => Date.parse(a.request.openedAt) - Date.parse(b.request.openedAt));
}

export function forgetRun(database: Database, key: string): Promise<void> {
  return inTransaction(database, async ({ db }) => {
    for (const table of ['errand_runs', 'errand_facts', 'errand_requests'] as const) {
      await db.deleteFrom(table).where('key', '=', key).execute();
    }
  });
}

export function parseTime(time: Date | string, name: string): number {
  const ms = new Date(time).getTime();
  if (Number.isNaN(ms))
    throw new RunError('invalid', `"${name}" is not a time. Write one such as 2030-01-31T09:00:00Z.`);
  return ms;
}

/** Pairs each run with its usage: the final one if it has ended, and otherwise the sum of its calls so far. */
export async function withUsage<Row extends Pick<RunRow, 'key' | 'step' | 'usage'>>(
  database: Database,
  rows: Row[],
): Promise<[Row, Usage][]> {
  const { db, sql } = database;
  const open = rows.filter((row) => row.usage === null).map(({ key }) => ({ key }));
  const sums = sql<Omit<Usage, 'steps'> & { key: string }>`
    select key, count(*) filter (where type = 'tool') as "toolCalls",
      coalesce(sum(input_tokens), 0) as "inputTokens", coalesce(sum(output_tokens), 0) as "outputTokens",
      coalesce(sum(cached_tokens), 0) as "cachedTokens", coalesce(sum(reasoning_tokens), 0) as "reasoningTokens",
      case when count(cost) = count(*) filter (where type = 'model') then coalesce(sum(cost), 0) end as "costUsd"
    from errand_facts where key in (${selectRows(database, 'errand_facts', ['key'], open)}) group by key`;
  const soFar = new Map((open.length > 0 ? (await sums.execute(db)).rows : []).map(({ key, ...sum }) => [key, sum]));
  return rows.map((row) => [
    row,
    { ...noUsage(), steps: row.step, ...(row.usage === null ? soFar.get(row.key) : (JSON.parse(row.usage) as Usage)) },
  ]);
}

async function present(database: Database, rows: RunRow[]): Promise<IndexedRun[]> {
  return (await withUsage(database, rows)).map(([row, usage]) => {
    const startedAt = new Date(row.started_at).toISOString();
    return {
      id: row.id,
      key: row.key,
      agent: row.agent,
      user: row.user_name ?? undefined,
      parent: row.parent ?? undefined,
      task: database.seal.open(row.task ?? ''),
      state: row.state,
      step: row.step,
      detail: row.detail === null ? undefined : database.seal.open(row.detail),
      startedAt,
      closedAt: row.closed_at === null ? undefined : new Date(row.closed_at).toISOString(),
      reason: row.reason ?? undefined,
      verified: row.verified === null ? undefined : row.verified === 1,
      usage,
      cursor: `${startedAt}~${row.key}`,
    };
  });
}
