import { createHash } from 'node:crypto';
import type { SelectQueryBuilder } from 'kysely';
import { ConfigError } from '../core/errors.js';
import type { Database, GetDatabase } from './database/database.js';
import { insertRows, selectRows, storable } from './database/rows.js';
import type { MemoryRow, Tables } from './database/schema.js';
import type { Search } from './search/search.js';
import { addPassages, editShelf, findShelf, removePassages, reserve } from './search/shelf.js';

export const MEMORY_KINDS = ['preference', 'conclusion', 'fact'] as const;
export const MAX_MEMORY_CHARS = 2000;
const EMBED_ON_ADD_MS = 5000;
const EMBED_ON_RECALL_MS = 1000;

export type MemoryKind = (typeof MEMORY_KINDS)[number];

/** Runs with no user share one scope for each agent, apart from every user's. */
export interface MemoryScope {
  agent: string;
  user?: string;
}

export interface NewMemory {
  kind: MemoryKind;
  text: string;
  /** The run that it came from; none when a person added it. */
  runId?: string;
}

export interface StoredMemory extends NewMemory, MemoryScope {
  id: string;
  createdAt: string;
}

export interface Memory {
  /** Gives their ids. A text that the scope has already keeps its id, and only takes the new kind. */
  add(scope: MemoryScope, ...memories: NewMemory[]): Promise<string[]>;
  /** Best first. */
  recall(scope: MemoryScope, query: string, limit: number): Promise<StoredMemory[]>;
  /** For the start of a run: what matches the task, and the newest preferences, which hold whatever the task is. */
  forTask(scope: MemoryScope, task: string, limit: number): Promise<StoredMemory[]>;
  /** Newest first, across scopes unless narrowed. */
  list(filter?: Partial<MemoryScope> & { id?: string; kind?: MemoryKind; limit?: number }): Promise<StoredMemory[]>;
  /** False when the scope has no such memory. */
  forget(scope: MemoryScope, id: string): Promise<boolean>;
  /** Gives a vector to every memory that lacks one from today's model, and tells how many did. */
  embedAll(): Promise<number>;
}

const digest = (...parts: (string | null)[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex');
const shelfOf = ({ agent, user }: MemoryScope): string => `memory:${digest(agent, user ?? null)}`;

export function createMemory(getDatabase: GetDatabase, search: Search): Memory {
  async function recall(scope: MemoryScope, query: string, limit: number): Promise<StoredMemory[]> {
    await search.embedFor(shelfOf(scope), EMBED_ON_RECALL_MS);
    const ids = (await search.find(shelfOf(scope), query, limit)).map(({ source }) => source);
    if (ids.length === 0) return [];
    const found = await read(memories(await getDatabase()).where('id', 'in', ids));
    return found.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
  }

  return {
    recall,
    async add(scope: MemoryScope, ...added: NewMemory[]): Promise<string[]> {
      const named = added.map((memory) => identify(scope, memory));
      await store(await getDatabase(), scope, named);
      await search.embedFor(shelfOf(scope), EMBED_ON_ADD_MS);
      return named.map(({ id }) => id);
    },
    async forTask(scope: MemoryScope, task: string, limit: number): Promise<StoredMemory[]> {
      const database = await getDatabase();
      const shelf = await findShelf(database, shelfOf(scope));
      if (!shelf?.size) return [];
      const preferences = await read(
        memories(database)
          .where('errand_memories.shelf', '=', shelf.id)
          .where('kind', '=', 'preference')
          .orderBy('errand_memories.n', 'desc')
          .limit(Math.ceil(limit / 2)),
      );
      const matches = await recall(scope, task, limit);
      return [...preferences, ...matches.filter(({ id }) => preferences.every((kept) => kept.id !== id))].slice(
        0,
        limit,
      );
    },
    async list({ id, agent, user, kind, limit = 50 } = {}): Promise<StoredMemory[]> {
      const wanted = Object.entries({ id, agent, user_name: user, kind }).filter(([, value]) => value !== undefined);
      return read(
        memories(await getDatabase())
          .where((eb) => eb.and(Object.fromEntries(wanted)))
          .orderBy('created_at', 'desc')
          .orderBy('errand_memories.n', 'desc')
          .limit(limit),
      );
    },
    async forget(scope: MemoryScope, id: string): Promise<boolean> {
      return editShelf(await getDatabase(), shelfOf(scope), async (transaction, shelf) => {
        const row = await transaction.db
          .deleteFrom('errand_memories')
          .where('id', '=', storable(id))
          .where('shelf', '=', shelf.id)
          .returning('n')
          .executeTakeFirst();
        if (row) await removePassages(transaction, shelf, row.n, 1);
        return row !== undefined;
      });
    },
    async embedAll(): Promise<number> {
      const { db } = await getDatabase();
      const shelves = await db.selectFrom('errand_shelves').select('name').where('name', 'like', 'memory:%').execute();
      let done = 0;
      for (const { name } of shelves) done += await search.embed(name);
      return done;
    },
  };
}

function identify(scope: MemoryScope, memory: NewMemory): NewMemory & { id: string } {
  const text = memory.text.trim();
  if (text === '' || text.length > MAX_MEMORY_CHARS) {
    throw new ConfigError(`A memory holds 1 to ${MAX_MEMORY_CHARS} characters, and this one has ${text.length}.`);
  }
  return { ...memory, text, id: digest(shelfOf(scope), text.normalize().replace(/\s+/g, ' ')).slice(0, 16) };
}

function store(database: Database, scope: MemoryScope, named: (NewMemory & { id: string })[]): Promise<void> {
  return editShelf(database, shelfOf(scope), async (transaction, shelf) => {
    const { db, sql } = transaction;
    const byId = new Map(named.map((memory) => [memory.id, memory]));
    const known = await sql<Pick<MemoryRow, 'id' | 'kind'>>`
      select id, kind from errand_memories where id in (${selectRows(transaction, 'errand_memories', ['id'], named)})`.execute(
      db,
    );
    for (const { id, kind: before } of known.rows) {
      const { kind, runId = null } = byId.get(id) as NewMemory;
      byId.delete(id);
      if (kind !== before)
        await db.updateTable('errand_memories').set({ kind, run_id: runId }).where('id', '=', id).execute();
    }
    const fresh = [...byId.values()];
    const first = reserve(shelf, fresh.length);
    const passages = fresh.map(({ id, text }, offset) => ({ n: first + offset, source: id, text }));
    await addPassages(transaction, shelf, passages);
    const common = { shelf: shelf.id, agent: scope.agent, user_name: scope.user ?? null, created_at: Date.now() };
    await insertRows(
      transaction,
      'errand_memories',
      ['id', 'shelf', 'n', 'agent', 'user_name', 'kind', 'run_id', 'created_at'],
      fresh.map(({ id, kind, runId }, offset) => ({ ...common, id, kind, n: first + offset, run_id: runId ?? null })),
    );
  });
}

type MemoryQuery = SelectQueryBuilder<Tables, 'errand_memories' | 'errand_passages', MemoryRow & { text: string }>;

function memories({ db }: Database): MemoryQuery {
  return db
    .selectFrom('errand_memories')
    .innerJoin('errand_passages', (join) =>
      join
        .onRef('errand_passages.shelf', '=', 'errand_memories.shelf')
        .onRef('errand_passages.n', '=', 'errand_memories.n'),
    )
    .selectAll('errand_memories')
    .select('text');
}

async function read(query: MemoryQuery): Promise<StoredMemory[]> {
  return (await query.execute()).map((row) => ({
    id: row.id,
    kind: row.kind,
    text: row.text,
    runId: row.run_id ?? undefined,
    agent: row.agent,
    user: row.user_name ?? undefined,
    createdAt: new Date(row.created_at).toISOString(),
  }));
}
