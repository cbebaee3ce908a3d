// The process in which SQLite queries run. A thread would not do: one inside a native call cannot be stopped, and
// libsql aborts its whole process on text that is not UTF-8.
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import Database from 'libsql';
import { messageOf } from '../../core/text.js';
import { MAX_RESULT_BYTES, type Rows, type Statement, TOO_LARGE, toCell } from './engine.js';
import { prepareSelect } from './sqlite-guard.js';

export type Job = Statement & { path: string };
export type Reply = ({ kind: 'rows' } & Rows) | { kind: 'error'; message: string; busy: boolean };

const HEAP_BYTES = 256 * 1024 * 1024;

/** A whole number binds as an integer: as a real, 7 would not equal '7' in a text column. */
function toBound(value: Statement['values'][number]): unknown {
  return typeof value === 'boolean' || Number.isSafeInteger(value) ? BigInt(value as number) : value;
}

function select({ path, sql, values, limit }: Job): Rows {
  const db = new Database(`${pathToFileURL(path).href}?mode=ro`);
  try {
    db.exec(`PRAGMA busy_timeout = 2000; PRAGMA query_only = ON; PRAGMA hard_heap_limit = ${HEAP_BYTES}`);
    const statement = prepareSelect(db, sql, limit).safeIntegers().raw();
    const rows: Rows['rows'] = [];
    let bytes = 0;
    for (const row of statement.iterate(values.map(toBound))) {
      const cells = (row as unknown[]).map(toCell);
      bytes += JSON.stringify(cells).length;
      if (bytes > MAX_RESULT_BYTES) throw new Error(TOO_LARGE);
      if (rows.push(cells) > limit) throw new Error('send one complete SELECT statement');
    }
    return { columns: statement.columns().map(({ name }) => name), rows };
  } finally {
    db.close();
  }
}

function answer(job: Job): Reply {
  try {
    return { kind: 'rows', ...select(job) };
  } catch (error) {
    return {
      kind: 'error',
      message: messageOf(error),
      busy: /^SQLITE_BUSY/.test((error as { code?: string }).code ?? ''),
    };
  }
}

process.on('message', (job: Job) => process.send?.(answer(job)));

// Were the worker killed during an endless query, nobody else would be left to end it.
const WATCH_PARENT = `setInterval(() => {
  try { process.kill(${process.ppid}, 0); } catch { process.kill(process.pid, 'SIGKILL'); }
}, 1000)`;
new Worker(WATCH_PARENT, { eval: true }).unref();
