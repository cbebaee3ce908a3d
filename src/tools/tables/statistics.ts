// NaN stands for a missing value throughout.
import type { Values } from './cells.js';

export interface Moments {
  count: number;
  mean: number;
  /** The sample deviation. */
  stdev: number;
  min: number;
  max: number;
}

const BUCKETS = 4096;
const BLOCK = 256;

/** Up to a thousand or two of the numbers, evenly spread and sorted. */
function sampleOf(values: Values): Float64Array {
  const sample: number[] = [];
  const step = Math.max(1, Math.floor(values.length / 1009));
  for (let index = 0; index < values.length; index += step) {
    while (index < values.length && Number.isNaN(values[index])) index++;
    if (index < values.length) sample.push(values[index] as number);
  }
  return Float64Array.from(sample).sort();
}

/** Measures from a typical value and adds in blocks, since a plain sum of squares loses small differences. */
export function momentsOf(values: Values): Moments {
  const sample = sampleOf(values);
  const centre = sample[sample.length >> 1] ?? 0;
  const totals = Float64Array.of(0, 0, 0, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY);
  for (let from = 0; from < values.length; from += BLOCK) {
    addMoments(totals, values, from, Math.min(values.length, from + BLOCK), centre);
  }
  const [count = 0, sum = 0, squares = 0, min = 0, max = 0] = totals;
  const stdev = Math.sqrt(Math.max(0, squares - (sum * sum) / count) / (count - 1));
  return { count, mean: centre + sum / count, stdev, min, max };
}

/** `totals` holds the count, the sum, the sum of squares, the least and the greatest. */
function addMoments(totals: Float64Array, values: Values, from: number, to: number, centre: number): void {
  let count = to - from;
  let sum = 0;
  let squares = 0;
  let min = totals[3] as number;
  let max = totals[4] as number;
  for (let index = from; index < to; index++) {
    const value = values[index] as number;
    if (!(value >= min && value <= max)) {
      if (Number.isNaN(value)) {
        count--;
        continue;
      }
      min = Math.min(min, value);
      max = Math.max(max, value);
    }
    sum += value - centre;
    squares += (value - centre) * (value - centre);
  }
  (totals[0] as number) += count;
  (totals[1] as number) += sum;
  (totals[2] as number) += squares;
  totals[3] = min;
  totals[4] = max;
}

/** The three quartiles, linearly interpolated. */
export function quartilesOf(values: Values, count: number): number[] {
  const places = [0.25, 0.5, 0.75].map((share) => (count - 1) * share);
  const ranked = valuesAt(
    values,
    places.flatMap((place) => [Math.floor(place), Math.ceil(place)]),
  );
  return places.map((place, at) => {
    const [low = 0, high = 0] = ranked.slice(at * 2);
    return low + (high - low) * (place % 1);
  });
}

/** The values of the given ranks. A histogram shows which few buckets hold them, and only those are sorted. */
function valuesAt(values: Values, ranks: number[]): number[] {
  const sample = sampleOf(values);
  if (values.length < 2000) return ranks.map((rank) => sample[rank] as number);
  const [low, high] = [0.1, 0.9].map((share) => sample[Math.floor(sample.length * share)]) as [number, number];
  const span = high - low || Math.abs(low) * 1e-9 || 1e-9;
  const from = low - span;
  const scale = BUCKETS / (3 * span);
  const { counts, lows, highs } = histogram(values, from, scale);
  const places = ranks.map((rank) => {
    let [bucket, within] = [0, rank];
    while (within >= (counts[bucket] as number)) within -= counts[bucket++] as number;
    return { bucket, within };
  });
  const mixed = [...new Set(places.map(({ bucket }) => bucket))].filter((bucket) => lows[bucket] !== highs[bucket]);
  const members: (Float64Array | undefined)[] = Array.from({ length: BUCKETS });
  for (const bucket of mixed) members[bucket] = new Float64Array(counts[bucket] as number);
  if (mixed.length > 0) gather(values, from, scale, members);
  for (const bucket of mixed) members[bucket]?.sort();
  return places.map(({ bucket, within }) => (members[bucket]?.[within] ?? lows[bucket]) as number);
}

function bucketOf(value: number, from: number, scale: number): number {
  const place = (value - from) * scale + 1;
  // Clamped at both ends, so that the order of buckets is the order of values.
  return place > 0 ? (place < BUCKETS - 1 ? place | 0 : BUCKETS - 1) : 0;
}

function histogram(
  values: Values,
  from: number,
  scale: number,
): { counts: Uint32Array; lows: Float64Array; highs: Float64Array } {
  const counts = new Uint32Array(BUCKETS);
  const lows = new Float64Array(BUCKETS).fill(Number.POSITIVE_INFINITY);
  const highs = new Float64Array(BUCKETS).fill(Number.NEGATIVE_INFINITY);
  for (let index = 0; index < values.length; index++) {
    const value = values[index] as number;
    if (Number.isNaN(value)) continue;
    const bucket = bucketOf(value, from, scale);
    (counts[bucket] as number)++;
    if (value < (lows[bucket] as number)) lows[bucket] = value;
    if (value > (highs[bucket] as number)) highs[bucket] = value;
  }
  return { counts, lows, highs };
}

function gather(values: Values, from: number, scale: number, members: (Float64Array | undefined)[]): void {
  const filled = new Uint32Array(BUCKETS);
  for (let index = 0; index < values.length; index++) {
    const value = values[index] as number;
    const bucket = bucketOf(value, from, scale);
    const member = members[bucket];
    if (member !== undefined && !Number.isNaN(value)) member[(filled[bucket] as number)++] = value;
  }
}

/** How many values lie outside the fences, and the indexes of the furthest `limit`, the furthest first. */
export function furthestOutside(
  values: Values,
  lower: number,
  upper: number,
  limit: number,
): { count: number; indexes: number[] } {
  const distance = (index: number): number =>
    Math.max(lower - (values[index] as number), (values[index] as number) - upper);
  let kept: number[] = [];
  const furthest = (): number[] => kept.sort((a, b) => distance(b) - distance(a)).slice(0, limit);
  let floor = 0;
  let count = 0;
  for (let from = 0; from < values.length; from += BLOCK) {
    count += addOutside(kept, values, from, Math.min(values.length, from + BLOCK), lower, upper, floor);
    if (kept.length < limit * 2 + 10) continue;
    kept = furthest();
    floor = limit > 0 ? distance(kept[limit - 1] as number) : Number.POSITIVE_INFINITY;
  }
  return { count, indexes: furthest() };
}

/** Counts the values outside the fences, and keeps the indexes of those that are further out than `floor`. */
function addOutside(
  kept: number[],
  values: Values,
  from: number,
  to: number,
  lower: number,
  upper: number,
  floor: number,
): number {
  let count = 0;
  for (let index = from; index < to; index++) {
    const value = values[index] as number;
    // Counted without a branch, which the processor would guess wrong at every outlier.
    count += Number(value < lower) + Number(value > upper);
    if (lower - value > floor || value - upper > floor) kept.push(index);
  }
  return count;
}
