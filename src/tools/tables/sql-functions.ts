import type { Database, Sqlite3Static, SqlValue } from '@sqlite.org/sqlite-wasm';
import { clip } from '../../core/text.js';
import { tidy } from './numbers.js';
import { momentsOf, quartilesOf } from './statistics.js';

interface Aggregate {
  /** A weight of -1 takes a value out again, as a window moves on. */
  add(value: number, weight: 1 | -1): void;
  result(): number | null;
}

/** Adds numbers as the decimals that they are written as, so that 0.1 + 0.2 - 0.3 is 0. */
class ExactSum implements Aggregate {
  count = 0;
  /** Figures with up to six decimals, which most are, add up quickly and exactly here until it fills. */
  private millionths = 0;
  private units = 0n;
  private scale = 6;

  add(value: number, weight: 1 | -1): void {
    this.count += weight;
    const millionths = Math.round(value * 1e6);
    if (millionths / 1e6 === value && Math.abs(millionths) < 1e15) {
      this.millionths += millionths * weight;
      if (Math.abs(this.millionths) > 2 ** 52) this.carry();
      return;
    }
    const [digits = '', exponent] = (tidy(value) * weight).toExponential().split('e');
    const decimals = (digits.split('.')[1]?.length ?? 0) - Number(exponent);
    if (decimals > this.scale) {
      this.units *= 10n ** BigInt(decimals - this.scale);
      this.scale = decimals;
    }
    this.units += BigInt(digits.replace('.', '')) * 10n ** BigInt(this.scale - decimals);
  }

  result(): number | null {
    if (this.count === 0) return null;
    this.carry();
    return Number(`${this.units}e-${this.scale}`);
  }

  private carry(): void {
    this.units += BigInt(this.millionths) * 10n ** BigInt(this.scale - 6);
    this.millionths = 0;
  }
}

function fromSum(finish: (sum: number | null, count: number) => number | null): Aggregate {
  const sum = new ExactSum();
  return { add: (value, weight) => sum.add(value, weight), result: () => finish(sum.result(), sum.count) };
}

function fromValues(fewest: number, finish: (values: Float64Array) => number | undefined): Aggregate {
  const values: number[] = [];
  return {
    add: (value, weight) => (weight > 0 ? values.push(value) : values.splice(values.indexOf(value), 1)),
    result: () => (values.length < fewest ? null : (finish(Float64Array.from(values)) ?? null)),
  };
}

const AGGREGATES: Record<string, () => Aggregate> = {
  sum: () => new ExactSum(),
  total: () => fromSum((sum) => sum ?? 0),
  avg: () => fromSum((sum, count) => (sum === null ? null : sum / count)),
  median: () => fromValues(1, (values) => quartilesOf(values, values.length)[1]),
  stdev: () => fromValues(2, (values) => momentsOf(values).stdev),
  stddev: () => fromValues(2, (values) => momentsOf(values).stdev),
};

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
