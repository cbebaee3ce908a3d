import type { Database, Sqlite3Static, SqlValue } from '@sqlite.org/sqlite-wasm';
import { clip } from '../../core/text.js';
import { tidy } from './numbers.js';
import { AGGREGATES, type Aggregate } from './sql-aggregates.js';

/** SQLite itself takes any text as 0, which would make a wrong sum look right. */
function numberOf(value: SqlValue, name: string): number {
  const number = typeof value === 'string' && value.trim() === '' ? Number.NaN : Number(value);
  if (Number.isFinite(number)) return number;
  throw new Error(`${name}() needs numbers, and was given ${JSON.stringify(clip(String(value), 40))}`);
}

/** Half away from zero on the decimal value, as on an invoice: 1.005 becomes 1.01. */
function round(value: number, places: number): number {
  const shift = (number: number, by: number): number => {
    const [digits, exponent] = number.toExponential().split('e');
    return Number(`${digits}e${Number(exponent) + by}`);
  };
  return Math.sign(value) * shift(Math.round(shift(Math.abs(tidy(value)), places)), -places) || 0;
}

/** Its steps run once a row, so they use the engine's own exports and not the wrappers. */
function addAggregate({ capi, wasm }: Sqlite3Static, db: Database, name: string, create: () => Aggregate): number[] {
  const raw = wasm.exports;
  const states = new Map<number, Aggregate>();
  const stateOf = (context: number): Aggregate => {
    const key = raw.sqlite3_aggregate_context(context, 1);
    if (!states.has(key)) states.set(key, create());
    return states.get(key) as Aggregate;
  };
  const step = (weight: 1 | -1) => (context: number, _count: number, values: number) => {
    const value = wasm.heap32()[values / 4] as number;
    const type = raw.sqlite3_value_type(value);
    try {
      if (type === capi.SQLITE_NULL) return;
      const number = type <= capi.SQLITE_FLOAT ? raw.sqlite3_value_double(value) : capi.sqlite3_value_to_js(value);
      stateOf(context).add(numberOf(number, name), weight);
    } catch (error) {
      capi.sqlite3_result_error_js(context, error as Error);
    }
  };
  const finish = (context: number): Aggregate => {
    const state = stateOf(context);
    states.delete(raw.sqlite3_aggregate_context(context, 1));
    return state;
  };
  const [xStep, xInverse] = [step(1), step(-1)].map((call) => wasm.installFunction(call, 'v(pip)')) as [number, number];
  const xValue = (context: number): SqlValue => stateOf(context).result();
  capi.sqlite3_create_window_function(
    db,
    name,
    1,
    capi.SQLITE_UTF8,
    0,
    xStep,
    (context) => finish(context).result(),
    xValue,
    xInverse,
    0,
  );
  return [xStep, xInverse];
}

/** Replaces the built-in functions that get money or non-English text wrong, and adds the usual statistics. */
export function addFunctions(sqlite: Sqlite3Static, db: Database): void {
  const installed = Object.entries(AGGREGATES).flatMap(([name, create]) => addAggregate(sqlite, db, name, create));
  db.onclose = {
    after() {
      for (const pointer of installed) sqlite.wasm.uninstallFunction(pointer);
    },
  };
  const scalar = (name: string, arity: number, call: (value: SqlValue, extra?: SqlValue) => SqlValue): void => {
    const xFunc = (_: number, value: SqlValue, extra?: SqlValue): SqlValue =>
      value === null ? null : call(value, extra);
    db.createFunction(name, { arity, deterministic: true, xFunc });
  };
  for (const arity of [1, 2]) {
    scalar('round', arity, (value, places) =>
      round(numberOf(value, 'round'), Math.max(-30, Math.min(30, Math.trunc(Number(places ?? 0))))),
    );
  }
  scalar('lower', 1, (value) => String(value).toLowerCase());
  scalar('upper', 1, (value) => String(value).toUpperCase());
}
