// Runs SQLite queries in a few child processes, which are kept for the next query or killed to stop one.
import { type ChildProcess, fork } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { cleanEnvironment } from '../commands/environment.js';
import { RetryableError } from '../errors.js';
import type { Engine } from './engine.js';
import type { Job, Reply } from './sqlite-child.js';

const MAX_PROCESSES = 4;
const IDLE_MS = 60_000;
// Node cannot run the source, so the child is the built one from src/ and from dist/ alike.
const CHILD = fileURLToPath(new URL('../../../dist/tools/databases/sqlite-child.js', import.meta.url));

const TABLES = `
  SELECT t.name AS "table", group_concat(trim(c.name || ' ' || c.type), ', ') AS columns
  FROM sqlite_schema t, pragma_table_info(t.name) c
  WHERE t.type IN ('table', 'view') AND t.name NOT GLOB 'sqlite_*' GROUP BY t.name ORDER BY t.name`;

export function openSqlite(path: string): Engine {
  const busy = new Set<ChildProcess>();
  const idle = new Map<ChildProcess, NodeJS.Timeout>();
  const pool = new EventEmitter().setMaxListeners(0);

  function end(child: ChildProcess): void {
    clearTimeout(idle.get(child));
    idle.delete(child);
    child.kill('SIGKILL');
  }

  function start(): ChildProcess {
    const env = cleanEnvironment({}, process.env, 'SQLite');
    const child = fork(CHILD, { env, execArgv: [], stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
    child.unref();
    child.channel?.unref();
    return child.on('error', () => end(child)).on('exit', () => end(child));
  }

  async function run(job: Job, signal: AbortSignal): Promise<Reply> {
    while (busy.size >= MAX_PROCESSES) await once(pool, 'free', { signal });
    signal.throwIfAborted();
    const child = idle.keys().next().value ?? start();
    clearTimeout(idle.get(child));
    idle.delete(child);
    busy.add(child);
    child.ref();
    try {
      const reply = await ask(child, job, signal);
      // The memory that a failed query took would count against the next.
      if (reply.kind === 'error') end(child);
      else idle.set(child, setTimeout(end, IDLE_MS, child).unref());
      return reply;
    } catch (error) {
      end(child);
      throw error;
    } finally {
      child.unref();
      busy.delete(child);
      pool.emit('free');
    }
  }

  return {
    dialect: 'sqlite',
    tablesSql: TABLES,
    async select(statement, signal) {
      if (!existsSync(path)) throw new Error(`there is no file at ${path}; its url in errand.yaml must be corrected`);
      const reply = await run({ ...statement, path }, signal);
      if (reply.kind === 'rows') return reply;
      throw reply.busy ? new RetryableError('The database is locked by a writer.') : new Error(reply.message);
    },
    async close() {
      for (const child of [...busy, ...idle.keys()]) end(child);
    },
  };
}

async function ask(child: ChildProcess, job: Job, signal: AbortSignal): Promise<Reply> {
  const settled = new AbortController();
  const crashed = once(child, 'exit', { signal: settled.signal }).then(() => {
    throw new Error('SQLite was ended, as it is when a query needs over 512 MB of memory');
  });
  try {
    child.send(job);
    const [reply] = await Promise.race([once(child, 'message', { signal }), crashed]);
    return reply as Reply;
  } finally {
    settled.abort();
  }
}
