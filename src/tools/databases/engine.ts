// What SQLite and Postgres have in common.
import type { Json } from '../../core/json.js';
import type { Scalar } from '../commands/parameters.js';
import type { Dialect } from './sql.js';

export const MAX_RESULT_BYTES = 16 * 1024 * 1024;
export const TOO_LARGE = `the result is over ${MAX_RESULT_BYTES / 2 ** 20} MB; select fewer rows or columns`;

export interface Statement {
  sql: string;
  values: (Scalar | null)[];
  /** No more rows than this are fetched. */
  limit: number;
  /** A model wrote it, and not the project. */
  free: boolean;
}

export interface Rows {
  columns: string[];
  rows: Json[][];
}

export interface Engine {
  dialect: Dialect;
  /** Gives the name and the columns of each table and view. */
  tablesSql: string;
  /** Stops the query when `signal` aborts. A `RetryableError` is a passing fault; any other is the query's. */
  select(statement: Statement, signal: AbortSignal): Promise<Rows>;
  close(): Promise<void>;
}

/** A number when a double holds these digits, and otherwise the digits as text. */
export function exactNumber(digits: string): number | string {
  const plain = digits.includes('.') ? digits.replace(/\.?0*$/, '') : digits;
  const number = Number(plain);
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && String(number) === plain ? number : digits;
}

/** Whether parsing this JSON could round one of its whole numbers. */
export function holdsLongNumber(json: string): boolean {
  return /(^|[:,[])\s*-?\d{16}/.test(json);
}

export function toCell(value: unknown): Json {
  if (typeof value === 'bigint') return exactNumber(String(value));
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  if (value instanceof Uint8Array) return `[${value.length} bytes of binary data]`;
  return value as Json;
}
