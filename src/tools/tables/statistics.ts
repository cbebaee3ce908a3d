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

/** The loops below read this alone, so V8 compiles each once, for one array whose place and size it knows. */
const BLOCK = new Float64Array(2048);

/** Puts the values into `BLOCK`, `length` at a time. */
function inBlocks(values: Values, visit: (length: number, from: number) => void): void {
  for (let from = 0; from < values.length; from += BLOCK.length) {
    const part = values.subarray(from, from + BLOCK.length);
    BLOCK.set(part);
    visit(part.length, from);
  }
}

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
  inBlocks(values, (length) => addMoments(totals, length, centre));
  const [count = 0, sum = 0, squares = 0, min = 0, max = 0] = totals;
  const stdev = Math.sqrt(Math.max(0, squares - (sum * sum) / count) / (count - 1));
  return { count, mean: centre + sum / count, stdev, min, max };
}

/** `totals` holds the count, the sum, the sum of squares, the least and the greatest. */
function addMoments(totals: Float64Array, length: number, centre: number): void {
  let count = length;
  let sum = 0;
  let squares = 0;
  let min = totals[3] as number;
  let max = totals[4] as number;
  for (let index = 0; index < length; index++) {
    const value = BLOCK[index] as number;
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

/** Values by bucket: how many, the least and the greatest. Buckets are `1 / scale` wide, and start at `origin`. */
interface Histogram {
  origin: number;
  scale: number;
  counts: Int32Array;
  lows: Float64Array;
  highs: Float64Array;
}

/** The values of the given ranks, in rising order. A histogram shows which few buckets hold them, and only those are sorted. */
function valuesAt(values: Values, ranks: number[]): number[] {
  const sample = sampleOf(values);
  if (values.length < 2000) return ranks.map((rank) => sample[rank] as number);
  const [low, high] = [0.1, 0.9].map((share) => sample[Math.floor(sample.length * share)]) as [number, number];
  const span = high - low || Math.abs(low) * 1e-9 || 1e-9;
  const counts = new Int32Array(BUCKETS);
  const lows = new Float64Array(BUCKETS).fill(Number.POSITIVE_INFINITY);
  const highs = new Float64Array(BUCKETS).fill(Number.NEGATIVE_INFINITY);
  const histogram = { origin: low - span, scale: BUCKETS / (3 * span), counts, lows, highs };
  inBlocks(values, (length) => addCounts(histogram, length));
  const places = ranks.map((rank) => {
    let [bucket, within] = [0, rank];
    while (within >= (counts[bucket] as number)) within -= counts[bucket++] as number;
    return { bucket, within };
  });
  // The members of the wanted buckets go side by side. For any other bucket the place is -1.
  const starts = new Int32Array(BUCKETS).fill(-1);
  let size = 0;
  for (const { bucket } of places) {
    if (starts[bucket] !== -1 || lows[bucket] === highs[bucket]) continue;
    starts[bucket] = size;
    size += counts[bucket] as number;
  }
  const members = new Float64Array(size);
  const next = starts.slice();
  if (size > 0) inBlocks(values, (length) => addMembers(members, next, histogram, length));
  members.sort();
  return places.map(({ bucket, within }) => {
    const start = starts[bucket] as number;
    return (start < 0 ? lows[bucket] : members[start + within]) as number;
  });
}

/** Clamped at both ends, so that the order of buckets is the order of values. NaN gives -1. */
const bucketOf = (value: number, origin: number, scale: number): number => {
  const place = (value - origin) * scale;
  if (place > 0) return place < BUCKETS - 1 ? place | 0 : BUCKETS - 1;
  return Number.isNaN(value) ? -1 : 0;
};

function addCounts({ origin, scale, counts, lows, highs }: Histogram, length: number): void {
  for (let index = 0; index < length; index++) {
    const value = BLOCK[index] as number;
    const bucket = bucketOf(value, origin, scale);
    if (bucket < 0) continue;
    (counts[bucket] as number)++;
    if (value < (lows[bucket] as number)) lows[bucket] = value;
    if (value > (highs[bucket] as number)) highs[bucket] = value;
  }
}

function addMembers(members: Float64Array, next: Int32Array, { origin, scale }: Histogram, length: number): void {
  for (let index = 0; index < length; index++) {
    const value = BLOCK[index] as number;
    const bucket = bucketOf(value, origin, scale);
    if (bucket >= 0 && (next[bucket] as number) >= 0) members[(next[bucket] as number)++] = value;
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
  inBlocks(values, (length, from) => {
    count += addOutside(kept, length, from, lower, upper, floor);
    if (kept.length < limit * 2 + 10) return;
    kept = furthest();
    floor = limit > 0 ? distance(kept[limit - 1] as number) : Number.POSITIVE_INFINITY;
  });
  return { count, indexes: furthest() };
}

/** Counts the values outside the fences, and keeps the indexes of those that are further out than `floor`. */
function addOutside(kept: number[], length: number, from: number, lower: number, upper: number, floor: number): number {
  let count = 0;
  for (let index = 0; index < length; index++) {
    const value = BLOCK[index] as number;
    // Counted without a branch, which the processor would guess wrong at every outlier.
    count += Number(value < lower) + Number(value > upper);
    if (lower - value > floor || value - upper > floor) kept.push(from + index);
  }
  return count;
}
