import quickselect from 'quickselect';

type Values = Float32Array | Float64Array;

export interface Moments {
  count: number;
  mean: number;
  /** The sample deviation. */
  stdev: number;
  min: number;
  max: number;
}

/** NaN stands for a missing value. Two passes, since a sum of squares loses small differences between large values. */
export function momentsOf(values: Values): Moments {
  let count = 0;
  let sum = 0;
  let min = Number.POSITIVE_INFINITY;
  let max = Number.NEGATIVE_INFINITY;
  for (let index = 0; index < values.length; index++) {
    const value = values[index] as number;
    if (Number.isNaN(value)) continue;
    count++;
    sum += value;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  if (min === max) return { count, mean: min, stdev: 0, min, max };
  const rough = sum / count;
  let drift = 0;
  let squares = 0;
  for (let index = 0; index < values.length; index++) {
    const distance = (values[index] as number) - rough;
    if (Number.isNaN(distance)) continue;
    drift += distance;
    squares += distance * distance;
  }
  return {
    count,
    mean: rough + drift / count,
    stdev: Math.sqrt((squares - (drift * drift) / count) / (count - 1)),
    min,
    max,
  };
}

/** Linearly interpolated quantiles, for rising shares. It reorders `values`, which must all be numbers. */
export function quantilesOf(values: Float64Array, shares: number[]): number[] {
  let from = 0;
  return shares.map((share) => {
    const place = (values.length - 1) * share;
    const below = Math.floor(place);
    quickselect(values as unknown as number[], below, from);
    from = below;
    const low = values[below] as number;
    if (place === below) return low;
    let high = Number.POSITIVE_INFINITY;
    for (let index = below + 1; index < values.length; index++) high = Math.min(high, values[index] as number);
    return low + (high - low) * (place - below);
  });
}
