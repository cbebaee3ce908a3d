// The process in which SQLite queries run. A thread would not do: one inside a native call cannot be stopped.
import { DatabaseSync, type SQLInputValue } from 'node:sqlite';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../core/text.js';
import { MAX_RESULT_BYTES, type Rows, type Statement, TOO_LARGE, toCell } from './engine.js';

export type Job = Statement & { path: string };
export type Reply = ({ kind: 'rows' } & Rows) | { kind: 'error'; message: string; busy: boolean };

const MAX_MEMORY_BYTES = 512 * 1024 * 1024;

/** A whole number binds as an integer: as a real, 7 would not equal '7' in a text column. */
function toBound(value: Statement['values'][number]): SQLInputValue {
  return typeof value === 'boolean' || Number.isSafeInteger(value) ? BigInt(value as number) : (value as SQLInputValue);
}

function select({ path, sql, values, limit }: Job): Rows {
  using db = new DatabaseSync(path, { readOnly: true, timeout: 2000, readBigInts: true, returnArrays: true });
  db.exec('PRAGMA query_only = ON');
  db.function('regexp', { deterministic: true }, (pattern, text) =>
    pattern === null || text === null ? null : BigInt(new RegExp(String(pattern)).test(String(text))),
  );
  // A read-only connection still runs ATTACH and VACUUM INTO. As a subquery, SQLite's grammar takes only a SELECT.
  const statement = db.prepare(`SELECT * FROM (\n${sql}\n) LIMIT ${limit}`);
  const rows: Rows['rows'] = [];
  let bytes = 0;
  for (const row of statement.iterate(...values.map(toBound))) {
    const cells = Object.values(row).map(toCell);
    bytes += JSON.stringify(cells).length;
    if (bytes > MAX_RESULT_BYTES) throw new Error(TOO_LARGE);
    if (rows.push(cells) > limit) throw new Error('send one complete SELECT statement');
  }
  return { columns: statement.columns().map(({ name }) => name), rows };
}

function answer(job: Job): Reply {
  try {
    return { kind: 'rows', ...select(job) };
  } catch (error) {
    const message = messageOf(error);
    return { kind: 'error', message, busy: message === 'database is locked' };
  }
}

process.on('message', (job: Job) => process.send?.(answer(job)));

// Node builds SQLite with no count of its memory, so hard_heap_limit does nothing. And were the worker killed during
// an endless query, nobody else would be left to end it.
const WATCH = `setInterval(() => {
  const end = () => process.kill(process.pid, 'SIGKILL');
  if (process.memoryUsage.rss() > ${MAX_MEMORY_BYTES}) end();
  try { process.kill(${process.ppid}, 0); } catch { end(); }
}, 50)`;
new Worker(WATCH, { eval: true }).unref();
