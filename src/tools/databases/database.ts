// One configured database: opened at first use, with its caps on rows and time.
import { resolve } from 'node:path';
import { unescape as unescapeUrl } from 'node:querystring';
import { formatDuration } from '../../core/duration.js';
import type { JsonObject } from '../../core/json.js';
import { messageOf } from '../../core/text.js';
import { expand, secretsIn } from '../commands/environment.js';
import { RetryableError, ToolError } from '../errors.js';
import type { DatabaseConfig } from './config.js';
import type { Engine, Rows, Statement } from './engine.js';
import { withoutEnding } from './sql.js';

const POSTGRES = /^postgres(ql)?:\/\//i;

export interface QueryResult {
  columns: string[];
  rows: JsonObject[];
  rowCount: number;
  truncated?: true;
  note?: string;
}

export interface Database {
  engine(): Promise<Engine>;
  query(statement: Omit<Statement, 'limit'>, signal: AbortSignal): Promise<QueryResult>;
  close(): Promise<void>;
}

export function createDatabase(name: string, config: DatabaseConfig, root: string, env: NodeJS.ProcessEnv): Database {
  let opened: Promise<Engine> | undefined;

  async function open(): Promise<Engine> {
    const url = expand(config.url, env, `The database ${name}`);
    if (POSTGRES.test(url)) return (await import('./postgres.js')).openPostgres(url, config.timeout);
    const path = url.replace(/^(sqlite|file):(\/\/)?/, '');
    if (path.includes('://')) throw new ToolError(`The url of ${name} is neither a postgres:// URL nor a SQLite file.`);
    return (await import('./sqlite.js')).openSqlite(resolve(root, path));
  }

  const engine = (): Promise<Engine> => (opened ??= open());

  return {
    engine,
    async query(statement, outer) {
      const { select, dialect } = await engine();
      const stop = new AbortController();
      const timer = setTimeout(() => stop.abort(), config.timeout);
      try {
        const capped = { ...statement, sql: withoutEnding(statement.sql), limit: config.maxRows + 1 };
        return present(await select(capped, AbortSignal.any([outer, stop.signal])), config.maxRows);
      } catch (error) {
        outer.throwIfAborted();
        if (stop.signal.aborted) {
          throw new ToolError(`The query on ${name} was stopped after ${formatDuration(config.timeout)}.`, {
            cause: 'it reads too much, joins without a condition, or the database is not answering.',
            next: 'ask for less.',
          });
        }
        if (error instanceof RetryableError) throw error;
        throw new ToolError(`The query on ${name} (${dialect}) failed: ${messageOf(error)}`, {
          next: statement.free
            ? 'send one SELECT statement; the database is read-only. Leave out sql to see its tables and columns.'
            : 'check the arguments, or tell the user.',
        });
      } finally {
        clearTimeout(timer);
      }
    },
    async close() {
      const closing = opened;
      opened = undefined;
      await (await closing?.catch(() => undefined))?.close();
    },
  };
}

function present({ columns: names, rows: all }: Rows, maxRows: number): QueryResult {
  // A join often gives two columns one name; neither may be lost.
  const unique = new Set<string>();
  for (const name of names) {
    let free = name;
    for (let copy = 1; unique.has(free); copy++) free = `${name}:${copy}`;
    unique.add(free);
  }
  const columns = [...unique];
  const rows = all
    .slice(0, maxRows)
    .map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at] ?? null])));
  const result = { columns, rowCount: rows.length, rows };
  if (rows.length === 0) return { ...result, note: 'No rows were found.' };
  if (all.length <= maxRows) return result;
  return {
    truncated: true,
    note: `Only the first ${maxRows} rows are here. Do not count or total them: narrow the query, or aggregate in it.`,
    ...result,
  };
}

/** A Postgres URL and its password. The path of a SQLite file is no secret. */
export function secretsOf({ url: template }: DatabaseConfig, env: NodeJS.ProcessEnv): string[] {
  const values = secretsIn([template], env);
  const url = [template, ...values].find((text) => POSTGRES.test(text));
  if (url === undefined) return [];
  const password = /:\/\/[^:/]*:(.+)@/.exec(url)?.[1];
  return password ? [...values, password, unescapeUrl(password)] : values;
}
