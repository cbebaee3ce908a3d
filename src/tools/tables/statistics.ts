// Values come in pieces, one after another. NaN stands for a missing value throughout.
import type { Values } from './cells.js';

export interface Moments {
  count: number;
  mean: number;
  /** The sample deviation. */
  stdev: number;
  min: number;
  max: number;
}

export interface Asked {
  method: 'zscore' | 'iqr';
  threshold: number;
  /** Outliers to list. */
  limit: number;
}

/** Under `zscore`, each of the quartiles is the mean. */
export interface Summary extends Moments {
  quartiles: number[];
  lower: number;
  upper: number;
  outside: { count: number; furthest: Outside[] };
}

export function summaryOf(values: Values[], { method, threshold, limit }: Asked): Summary {
  const moments = momentsOf(values);
  const { count, mean, stdev } = moments;
  const quartiles = method === 'iqr' && Number.isFinite(stdev) ? quartilesOf(values, count) : [mean, mean, mean];
  const [q1 = mean, , q3 = mean] = quartiles;
  const spread = method === 'iqr' ? q3 - q1 : stdev;
  const [lower, upper] = [q1 - threshold * spread, q3 + threshold * spread];
  return { ...moments, quartiles, lower, upper, outside: furthestOutside(values, lower, upper, limit) };
}

const BUCKETS = 4096;

/** The loops below read this alone, so V8 compiles each once, for one array whose place and size it knows. */
const BLOCK = new Float64Array(2048);

/** Puts the values into `BLOCK`, `length` at a time. */
function inBlocks(pieces: Values[], visit: (length: number, from: number) => void): void {
  let before = 0;
  for (const piece of pieces) {
    for (let from = 0; from < piece.length; from += BLOCK.length) {
      const part = piece.subarray(from, from + BLOCK.length);
      BLOCK.set(part);
      visit(part.length, before + from);
    }
    before += piece.length;
  }
}

function lengthOf(pieces: Values[]): number {
  return pieces.reduce((sum, piece) => sum + piece.length, 0);
}

/** From `size` to twice as many of the numbers, or all of them, evenly spread and sorted. */
function sampleOf(pieces: Values[], size: number): Float64Array {
  const sample: number[] = [];
  const step = Math.max(1, Math.floor(lengthOf(pieces) / size));
  let index = 0;
  for (const piece of pieces) {
    while (index < piece.length) {
      const value = piece[index] as number;
      if (!Number.isNaN(value)) sample.push(value);
      index += Number.isNaN(value) ? 1 : step;
    }
    index -= piece.length;
  }
  return Float64Array.from(sample).sort();
}

/** Measures from a typical value and adds in blocks, since a plain sum of squares loses small differences. */
export function momentsOf(values: Values[]): Moments {
  const sample = sampleOf(values, 101);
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
  // From 0, V8 would add whole numbers as integers, and convert each there and back.
  let sum = -0;
  let squares = -0;
  let min = totals[3] as number;
  let max = totals[4] as number;
  for (let index = 0; index < length; index++) {
    const value = BLOCK[index] as number;
    if (Number.isNaN(value)) {
      count--;
      continue;
    }
    if (value < min) min = value;
    if (value > max) max = value;
    const distance = value - centre;
    sum += distance;
    squares += distance * distance;
  }
  (totals[0] as number) += count;
  (totals[1] as number) += sum;
  (totals[2] as number) += squares;
  totals[3] = min;
  totals[4] = max;
}

/** The three quartiles, linearly interpolated. */
export function quartilesOf(values: Values[], count: number): number[] {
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
function valuesAt(values: Values[], ranks: number[]): number[] {
  const sample = sampleOf(values, 1009);
  if (lengthOf(values) < 2000) return ranks.map((rank) => sample[rank] as number);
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

/** A value outside the fences, with its place among all values. */
export interface Outside {
  place: number;
  value: number;
}

/** How many values lie outside the fences, and the furthest `limit` of them, the furthest first. */
function furthestOutside(values: Values[], lower: number, upper: number, limit: number): Summary['outside'] {
  const distance = ({ value }: Outside): number => Math.max(lower - value, value - upper);
  let kept: Outside[] = [];
  const furthest = (): Outside[] => kept.sort((a, b) => distance(b) - distance(a)).slice(0, limit);
  let floor = 0;
  let count = 0;
  inBlocks(values, (length, from) => {
    const outside = countOutside(length, lower, upper, floor);
    count += Math.abs(outside);
    if (outside >= 0) return;
    addFurther(kept, length, from, lower, upper, floor);
    if (kept.length < limit * 2 + 10) return;
    kept = furthest();
    floor = limit > 0 ? distance(kept[limit - 1] as Outside) : Number.POSITIVE_INFINITY;
  });
  return { count, furthest: furthest() };
}

/** How many values lie outside the fences, negated if any is further out than `floor`. */
function countOutside(length: number, lower: number, upper: number, floor: number): number {
  let count = 0;
  let further = false;
  for (let index = 0; index < length; index++) {
    const value = BLOCK[index] as number;
    // Counted without a branch, which the processor would guess wrong at every outlier.
    count = (count + Number(value < lower) + Number(value > upper)) | 0;
    if (lower - value > floor || value - upper > floor) further = true;
  }
  return further ? -count : count;
}

function addFurther(kept: Outside[], length: number, from: number, lower: number, upper: number, floor: number): void {
  for (let index = 0; index < length; index++) {
    const value = BLOCK[index] as number;
    if (lower - value > floor || value - upper > floor) kept.push({ place: from + index, value });
  }
}
