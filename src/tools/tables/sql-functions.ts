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
export class ExactSum implements Aggregate {
  count = 0;
  /** Amounts with up to two decimals, which most are, add up quickly and exactly here. */
  private cents = 0;
  private units = 0n;
  private scale = 2;

  add(value: number, weight: 1 | -1): void {
    this.count += weight;
    const cents = Math.round(value * 100);
    if (cents / 100 === value && Math.abs(cents) + Math.abs(this.cents) < 2 ** 50) {
      this.cents += cents * weight;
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
    return Number(`${this.units + BigInt(this.cents) * 10n ** BigInt(this.scale - 2)}e-${this.scale}`);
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

/** Replaces the built-in functions that get money or non-English text wrong, and adds the usual statistics. */
export function addFunctions({ capi }: Sqlite3Static, db: Database): void {
  for (const [name, create] of Object.entries(AGGREGATES)) {
    const states = new Map<number, Aggregate>();
    const stateOf = (context: number): [number, Aggregate] => {
      const key = capi.sqlite3_aggregate_context(context, 1);
      const state = states.get(key) ?? create();
      states.set(key, state);
      return [key, state];
    };
    const step = (weight: 1 | -1) => (context: number, value: SqlValue) => {
      if (value !== null) stateOf(context)[1].add(numberOf(value, name), weight);
    };
    db.createFunction(name, {
      arity: 1,
      xStep: step(1),
      xInverse: step(-1),
      xValue: (context: number) => stateOf(context)[1].result(),
      xFinal(context: number) {
        const [key, state] = stateOf(context);
        states.delete(key);
        return state.result();
      },
    });
  }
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
