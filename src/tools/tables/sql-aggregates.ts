// The aggregates of query_table. As window functions they are asked for a result at every row.
import { tidy } from './numbers.js';
import { momentsOf } from './statistics.js';

export interface Aggregate {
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

class Median implements Aggregate {
  private values: number[] = [];
  /** From the first result on, the values are kept in order. */
  private sorted = false;

  add(value: number, weight: 1 | -1): void {
    const { values } = this;
    if (weight < 0) values.splice(this.placeOf(value), 1);
    else if (this.sorted) values.splice(this.placeOf(value), 0, value);
    else values.push(value);
  }

  result(): number | null {
    if (!this.sorted) this.values = Array.from(Float64Array.from(this.values).sort());
    this.sorted = true;
    const { values } = this;
    const [low, high] = [values[(values.length - 1) >> 1], values[values.length >> 1]];
    return low === undefined || high === undefined ? null : low + (high - low) / 2;
  }

  private placeOf(value: number): number {
    if (!this.sorted) return this.values.indexOf(value);
    let [from, to] = [0, this.values.length];
    while (from < to) {
      const middle = (from + to) >> 1;
      if ((this.values[middle] as number) < value) from = middle + 1;
      else to = middle;
    }
    return from;
  }
}

/** Updated in step while a window only grows. Taking a value out that way would leave its rounding error behind. */
class Deviation implements Aggregate {
  private readonly values: number[] = [];
  private known?: { origin: number; mean: number; squares: number };

  add(value: number, weight: 1 | -1): void {
    const { values, known } = this;
    if (weight < 0) {
      values.splice(values.indexOf(value), 1);
      this.known = undefined;
      return;
    }
    values.push(value);
    if (!known) return;
    // Welford's update, measured from a value of the data so that a large offset costs no digits.
    const step = value - known.origin - known.mean;
    known.mean += step / values.length;
    known.squares += step * (value - known.origin - known.mean);
  }

  result(): number | null {
    const { values, known } = this;
    if (values.length < 2) return null;
    if (known) return Math.sqrt(known.squares / (values.length - 1));
    const { stdev } = momentsOf([Float64Array.from(values)]);
    const origin = values[0] as number;
    const mean = values.reduce((sum, value) => sum + (value - origin), 0) / values.length;
    this.known = { origin, mean, squares: stdev ** 2 * (values.length - 1) };
    return stdev;
  }
}

export const AGGREGATES: Record<string, () => Aggregate> = {
  sum: () => new ExactSum(),
  total: () => fromSum((sum) => sum ?? 0),
  avg: () => fromSum((sum, count) => (sum === null ? null : sum / count)),
  median: () => new Median(),
  stdev: () => new Deviation(),
  stddev: () => new Deviation(),
};
