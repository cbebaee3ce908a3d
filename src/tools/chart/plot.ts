import { ToolError } from '../errors.js';
import type { Column, NumberColumn } from '../tables/columns.js';
import { isoDate } from '../tables/dates.js';
import { strayNote } from '../tables/results.js';
import { cellValue, findColumn, type Table } from '../tables/table.js';
import type { ChartRequest } from './request.js';

export interface Series {
  name: string;
  /** Numbers, times in milliseconds, or indexes of categories. Rising, in a line chart. */
  xs: number[];
  /** NaN is a gap. */
  ys: number[];
}

/** What a chart shows, with nothing yet about where. */
export interface Plot {
  type: ChartRequest['type'];
  title: string;
  xLabel: string;
  yLabel: string;
  axis: { kind: 'number' | 'time' } | { kind: 'category'; names: string[] };
  series: Series[];
  marks: { x: number; y: number }[];
  notes: string[];
}

const MAX_SERIES = 10;
const MAX_BARS = 200;
const MAX_CATEGORIES = 5000;
const AGGREGATE = 'group or filter with query_table, and draw its result';

export function plotOf(table: Table, request: ChartRequest): Plot {
  const { body } = table;
  if (body.length === 0) throw new ToolError(`${table.label} has no rows to draw.`);
  const { type } = request;
  const x = request.x === undefined ? (table.columns[0] as Column) : findColumn(table, request.x);
  const group = request.series === undefined ? undefined : findColumn(table, request.series);
  const columns = valueColumns(table, request, [x, group]);
  if (x.type === 'text' && x.ambiguous && type !== 'bar')
    throw new ToolError(`${JSON.stringify(x.name)} cannot be an axis: ${x.why}.`);
  const categories =
    type === 'bar' || (x.type !== 'number' && x.type !== 'date') ? new Map<string, number>() : undefined;
  const series = new Map<string, Series>();
  const marked = new Set(request.markRows);
  const marks: Plot['marks'] = [];
  let unplaced = 0;
  for (let index = 0; index < body.length; index++) {
    const cursor = body.read(index);
    const at = placeOf(x, cellValue(x, index, cursor), categories);
    if (Number.isNaN(at)) {
      unplaced++;
      continue;
    }
    const groupName = group && String(cellValue(group, index, cursor) ?? '(empty)');
    for (const column of columns) {
      const name =
        groupName === undefined ? column.name : columns.length > 1 ? `${groupName}: ${column.name}` : groupName;
      const line = series.get(name) ?? { name, xs: [], ys: [] };
      series.set(name, line);
      const y = column.values[index] as number;
      line.xs.push(at);
      line.ys.push(y);
      if (marked.has(cursor.row) && !Number.isNaN(y)) marks.push({ x: at, y });
    }
    if (series.size > MAX_SERIES)
      throw new ToolError(`A chart can tell at most ${MAX_SERIES} series apart.`, {
        next: `fewer columns in y, or ${AGGREGATE}`,
      });
  }
  const all = [...series.values()];
  if (!all.some((line) => line.ys.some((y) => !Number.isNaN(y))))
    throw new ToolError('No row has both an x and a y value.');
  const names = [...(categories?.keys() ?? [])];
  if (type !== 'scatter' && categories) for (const line of all) refuseRepeats(line, names, x);
  if (type === 'bar' && names.length * all.length > MAX_BARS) {
    throw new ToolError(`That would be ${names.length * all.length} bars, and at most ${MAX_BARS} can be read.`, {
      next: `a line chart, or ${AGGREGATE}`,
    });
  }
  const notes = columns.flatMap((column) => strayNote(table, column) ?? []);
  if (unplaced > 0) notes.push(`${unplaced} row(s) have no usable ${JSON.stringify(x.name)} and are not drawn.`);
  const [{ name, unit }] = columns as [NumberColumn];
  const measure = columns.length === 1 ? name : '';
  return {
    type,
    title: request.title ?? `${columns.map((column) => column.name).join(', ')} by ${x.name}`,
    xLabel: request.xLabel ?? x.name,
    yLabel: request.yLabel ?? (measure && unit ? `${measure} (${unit})` : measure),
    axis: categories ? { kind: 'category', names } : { kind: x.type === 'date' ? 'time' : 'number' },
    series: type === 'line' ? all.map(inOrder) : all,
    marks,
    notes,
  };
}

function valueColumns(table: Table, { y }: ChartRequest, taken: (Column | undefined)[]): NumberColumn[] {
  const columns =
    y === undefined
      ? table.columns.filter((column) => column.type === 'number' && !taken.includes(column))
      : [...new Set([y].flat())].map((name) => findColumn(table, name));
  if (columns.length === 0)
    throw new ToolError(`${table.label} has no column of numbers to draw.`, {
      next: 'read_table shows the types, and query_table can count rows',
    });
  return columns.map((column) => {
    if (column.type === 'number') return column;
    throw new ToolError(
      `${JSON.stringify(column.name)} cannot be drawn: ${column.type === 'text' ? column.why : 'it holds no numbers'}.`,
    );
  });
}

function placeOf(column: Column, value: string | number | null, categories: Map<string, number> | undefined): number {
  if (categories) {
    const name = String(value ?? '(empty)');
    if (!categories.has(name)) categories.set(name, categories.size);
    if (categories.size > MAX_CATEGORIES)
      throw new ToolError(`${JSON.stringify(column.name)} has too many different values for an axis.`, {
        next: AGGREGATE,
      });
    return categories.get(name) as number;
  }
  if (column.type !== 'date') return typeof value === 'number' ? value : Number.NaN;
  // Drawn at the time that the file shows, whatever this machine's zone is.
  const date = isoDate(String(value), column.order) ?? '';
  return Date.parse(date.length > 10 ? `${date.replace(' ', 'T').replace(/Z$|[+-]\d\d:\d\d$/, '')}Z` : date);
}

/** Two bars in one place would hide one another. */
function refuseRepeats({ xs }: Series, names: string[], x: Column): void {
  const seen = new Set<number>();
  const repeated = xs.find((at) => seen.has(at) || !seen.add(at));
  if (repeated === undefined) return;
  throw new ToolError(
    `${JSON.stringify(names[repeated])} is in ${JSON.stringify(x.name)} more than once, so it has no single value to draw.`,
    {
      next: `series, to colour by another column, or ${AGGREGATE}`,
    },
  );
}

function inOrder(series: Series): Series {
  const { name, xs, ys } = series;
  if (xs.every((x, index) => index === 0 || (xs[index - 1] as number) <= x)) return series;
  const order = xs.map((_, index) => index).sort((a, b) => (xs[a] as number) - (xs[b] as number));
  return { name, xs: order.map((index) => xs[index] as number), ys: order.map((index) => ys[index] as number) };
}
