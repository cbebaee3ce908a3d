import { scaleLinear, scaleUtc } from 'd3-scale';
import type { Plot } from './plot.js';
import { fitted, widthOf } from './svg.js';

export interface Axis {
  /** A value's place along the axis, from 0 to 1. */
  share(value: number): number;
  ticks: { value: number; label: string }[];
  /** Whether the labels must be slanted to fit. */
  slanted?: boolean;
}

const DAY_MS = 86_400_000;

function extent(lists: number[][]): [number, number] {
  let [low, high] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const list of lists) {
    for (const value of list) {
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return [low, high];
}

export function numberAxis(lists: number[][], count: number): Axis {
  const [low, high] = extent(lists);
  const margin = low === high ? Math.abs(low) / 10 || 1 : 0;
  const scale = scaleLinear([low - margin, high + margin], [0, 1]).nice(count);
  const whole = lists.every((list) => list.every((value) => Number.isInteger(value) || Number.isNaN(value)));
  const values = scale.ticks(count).filter((value) => !whole || Number.isInteger(value));
  const size = Math.max(Math.abs(low), Math.abs(high));
  const format = new Intl.NumberFormat('en-US', {
    notation:
      size >= 1e15 || (size > 0 && size < 1e-5)
        ? 'scientific'
        : size >= 1e6 && high - low > size / 100
          ? 'compact'
          : 'standard',
    maximumSignificantDigits: 15,
    // Years have no comma.
    useGrouping: size >= 10_000,
  });
  return { share: scale, ticks: values.map((value) => ({ value, label: format.format(value) })) };
}

function timeAxis(lists: number[][]): Axis {
  const [low, high] = extent(lists);
  const scale = scaleUtc(low === high ? [low - DAY_MS, high + DAY_MS] : [low, high], [0, 1]);
  const daily = lists.every((list) => list.every((value) => value % DAY_MS === 0));
  const dates = scale.ticks(6).filter((date) => !daily || date.getTime() % DAY_MS === 0);
  const texts = dates.map((date) => date.toISOString().replace('T', ' '));
  // As much of the date as tells the ticks apart.
  const length =
    [4, 7, 10, 16, 19].find((cut) => texts.every((text) => '0000-01-01 00:00:00.000Z'.endsWith(text.slice(cut)))) ?? 23;
  const ticks = dates.map((date, index) => {
    const text = texts[index] as string;
    const sameDay = length > 10 && texts[index - 1]?.startsWith(text.slice(0, 10));
    return { value: date.getTime(), label: text.slice(sameDay ? 11 : 0, length) };
  });
  return { share: scale, ticks };
}

function categoryAxis(names: string[], width: number): Axis {
  const step = width / names.length;
  const slanted = names.some((name) => widthOf(name.slice(0, 200)) > step - 6);
  const every = slanted ? Math.ceil(16 / step) : 1;
  const ticks = names.flatMap((name, value) =>
    value % every === 0 ? [{ value, label: fitted(name, slanted ? 170 : step) }] : [],
  );
  return { share: (value) => (value + 0.5) / names.length, ticks, slanted };
}

export function bottomAxis({ axis, series }: Plot, width: number): Axis {
  const lists = series.map((line) => line.xs);
  if (axis.kind === 'category') return categoryAxis(axis.names, width);
  return axis.kind === 'time' ? timeAxis(lists) : numberAxis(lists, 7);
}
