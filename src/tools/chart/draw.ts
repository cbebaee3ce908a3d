import { type Axis, bottomAxis, numberAxis } from './axes.js';
import type { Plot, Series } from './plot.js';
import { element, fitted, pixels, widthOf, words } from './svg.js';

/** The first six are Okabe and Ito's, which readers with colour blindness can tell apart. */
const COLOURS = [
  '#0072b2',
  '#e69f00',
  '#009e73',
  '#cc79a7',
  '#56b4e9',
  '#d55e00',
  '#6a3d9a',
  '#8c8c00',
  '#666666',
  '#000000',
];
const PLOT_HEIGHT = 320;
const MARGIN = 20;

/** Where values fall on the page. */
interface Frame {
  x(value: number): number;
  y(value: number): number;
  left: number;
  right: number;
  bottom: number;
}

export function draw(plot: Plot): string {
  const { series, type } = plot;
  const bars = type === 'bar' && plot.axis.kind === 'category' ? plot.axis.names.length : 0;
  const plotWidth = Math.max(680, bars * Math.max(17, series.length * 6));
  // A bar's length is its value, so its axis starts at zero.
  const side = numberAxis([...series.map((line) => line.ys), type === 'bar' ? [0] : []], 6);
  const foot = bottomAxis(plot, plotWidth);
  const sideWidth = Math.max(...side.ticks.map(({ label }) => widthOf(label))) + MARGIN + (plot.yLabel ? 28 : 8);
  const overhang = foot.slanted
    ? Math.max(...foot.ticks.map(({ label, value }) => widthOf(label) * 0.71 - foot.share(value) * plotWidth))
    : 0;
  const left = Math.max(sideWidth, overhang + 8);
  const width = Math.ceil(left + plotWidth + 40);
  const legend = legendOf(series, left, left + plotWidth);
  const top = 52 + legend.height;
  const bottom = top + PLOT_HEIGHT;
  const footHeight = foot.slanted ? Math.max(...foot.ticks.map(({ label }) => widthOf(label))) * 0.71 + 22 : 26;
  const height = Math.ceil(bottom + footHeight + 36);
  const frame: Frame = {
    x: (value) => left + foot.share(value) * plotWidth,
    y: (value) => bottom - side.share(value) * PLOT_HEIGHT,
    left,
    right: left + plotWidth,
    bottom,
  };
  const marks = series.map((line, index) => {
    const colour = COLOURS[index] as string;
    if (type === 'bar')
      return barsOf(line, frame, colour, { slot: (plotWidth / bars) * 0.8, index, of: series.length });
    return type === 'line' ? lineOf(line, frame, colour) : dotsOf(line, frame, colour);
  });
  return element(
    'svg',
    {
      xmlns: 'http://www.w3.org/2000/svg',
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      role: 'img',
      'font-family': 'Helvetica, Arial, sans-serif',
      'font-size': 12,
      fill: '#333',
    },
    words('title', {}, plot.title),
    element('rect', { width, height, fill: '#fff' }),
    words(
      'text',
      { x: MARGIN, y: 30, 'font-size': 16, 'font-weight': 'bold' },
      fitted(plot.title, width - 2 * MARGIN, 16),
    ),
    legend.markup,
    axesOf(side, foot, frame),
    words('text', { x: left + plotWidth / 2, y: height - 16, 'text-anchor': 'middle' }, fitted(plot.xLabel, plotWidth)),
    words(
      'text',
      { transform: `translate(${MARGIN + 8} ${top + PLOT_HEIGHT / 2}) rotate(-90)`, 'text-anchor': 'middle' },
      fitted(plot.yLabel, PLOT_HEIGHT + 40),
    ),
    marks.join(''),
    ...plot.marks.map(({ x, y }) =>
      element('circle', { cx: frame.x(x), cy: frame.y(y), r: 5, fill: 'none', stroke: '#c00', 'stroke-width': 1.5 }),
    ),
  );
}

function legendOf(series: Series[], left: number, right: number): { markup: string; height: number } {
  if (series.length < 2) return { markup: '', height: 0 };
  let [x, y, markup] = [left, 54, ''];
  series.forEach(({ name }, index) => {
    const label = fitted(name, 300);
    if (x + widthOf(label) + 16 > right) [x, y] = [left, y + 18];
    markup +=
      element('rect', { x, y: y - 10, width: 11, height: 11, fill: COLOURS[index] }) +
      words('text', { x: x + 16, y }, label);
    x += widthOf(label) + 32;
  });
  return { markup, height: y - 36 };
}

function axesOf(side: Axis, foot: Axis, { x, y, left, right, bottom }: Frame): string {
  const rules = side.ticks.map(
    ({ value, label }) =>
      element('line', { x1: left, x2: right, y1: y(value), y2: y(value), stroke: value === 0 ? '#888' : '#e4e4e4' }) +
      words('text', { x: left - 8, y: y(value) + 4, 'text-anchor': 'end' }, label),
  );
  const ticks = foot.ticks.map(({ value, label }) => {
    const place = foot.slanted
      ? { transform: `translate(${pixels(x(value) + 3)} ${bottom + 14}) rotate(-45)`, 'text-anchor': 'end' }
      : { x: x(value), y: bottom + 20, 'text-anchor': 'middle' };
    return (
      element('line', { x1: x(value), x2: x(value), y1: bottom, y2: bottom + 5, stroke: '#888' }) +
      words('text', place, label)
    );
  });
  return [...rules, element('line', { x1: left, x2: right, y1: bottom, y2: bottom, stroke: '#888' }), ...ticks].join(
    '',
  );
}

function barsOf(
  { xs, ys }: Series,
  { x, y }: Frame,
  fill: string,
  place: { slot: number; index: number; of: number },
): string {
  const width = Math.min(place.slot / place.of, 90);
  const bars = xs.map((at, index) => {
    const value = ys[index] as number;
    if (Number.isNaN(value)) return '';
    const left = x(at) + (place.index - place.of / 2) * width;
    const top = Math.min(y(0), y(value));
    const label = value.toLocaleString(
      'en-US',
      Math.abs(value) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 },
    );
    const bar = element(
      'rect',
      { x: left, y: top, width: Math.max(1, width - 1), height: Math.abs(y(value) - y(0)), fill },
      words('title', {}, String(value)),
    );
    return {
      bar,
      label: words('text', { x: left + width / 2, y: top - 4, 'text-anchor': 'middle', 'font-size': 11 }, label),
      fits: widthOf(label, 11) <= place.slot / place.of + 2,
    };
  });
  const drawn = bars.filter((bar) => bar !== '');
  const labelled = drawn.every((bar) => bar.fits);
  return drawn.map(({ bar, label }) => (labelled ? bar + label : bar)).join('');
}

/** Keeps the first, lowest, highest and last point of each column of pixels: the same picture, and no spike lost. */
function lineOf(series: Series, frame: Frame, stroke: string): string {
  const { xs, ys } = series;
  let path = '';
  let joined = false;
  for (let first = 0; first < xs.length;) {
    const column = Math.floor(frame.x(xs[first] as number));
    const kept: number[] = [];
    let next = first;
    for (; next < xs.length && Math.floor(frame.x(xs[next] as number)) === column; next++) {
      const value = ys[next] as number;
      if (Number.isNaN(value)) continue;
      if (kept.length === 0) kept.push(next, next, next);
      if (value < (ys[kept[1] as number] as number)) kept[1] = next;
      if (value > (ys[kept[2] as number] as number)) kept[2] = next;
      kept[3] = next;
    }
    if (kept.length === 0) joined = false;
    for (const index of new Set(kept.sort((a, b) => a - b))) {
      const point = `${pixels(frame.x(xs[index] as number))} ${pixels(frame.y(ys[index] as number))}`;
      // h0 shows a point that has a gap on both sides.
      path += joined ? `L${point}` : `M${point}h0`;
      joined = true;
    }
    first = next;
  }
  const line = element('path', {
    d: path,
    fill: 'none',
    stroke,
    'stroke-width': xs.length > 500 ? 1 : 2,
    'stroke-linejoin': 'round',
    'stroke-linecap': 'round',
  });
  return xs.length <= 40 ? line + dotsOf(series, frame, stroke) : line;
}

/** Points that fall on the same spot are drawn once. */
function dotsOf({ xs, ys }: Series, { x, y }: Frame, fill: string): string {
  const grain = xs.length > 5000 ? 3 : 0.5;
  const spots = new Set<number>();
  let dots = '';
  xs.forEach((at, index) => {
    const [cx, cy] = [x(at), y(ys[index] as number)];
    const spot = Math.round(cx / grain) * 10_000 + Math.round(cy / grain);
    if (Number.isNaN(spot) || spots.has(spot)) return;
    spots.add(spot);
    dots += element('circle', { cx, cy, r: xs.length > 1000 ? 2 : 3.2 });
  });
  return element('g', { fill, 'fill-opacity': xs.length > 40 ? 0.7 : undefined }, dots);
}
