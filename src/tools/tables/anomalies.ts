import { clip, messageOf } from '../../core/text.js';
import { ToolError } from '../errors.js';
import type { Column, NumberColumn } from './columns.js';
import { isoDate } from './dates.js';
import { tidy } from './numbers.js';
import type { TableFile } from './options.js';
import { type Provenance, provenance, strayNote } from './results.js';
import type { Outside } from './statistics.js';
import { summarise } from './summaries.js';
import { cellValue, findColumn, loadTable, type Table } from './table.js';

export interface AnomalyRequest {
  method: 'zscore' | 'iqr';
  threshold?: number;
  columns?: string[];
  from?: string;
  to?: string;
  dateColumn?: string;
  limit?: number;
}

interface Outlier {
  row: number;
  value: number;
  z?: number;
  date?: string;
  label?: string;
}

interface ColumnReport {
  name: string;
  unit?: string;
  count: number;
  missing: number;
  mean: number;
  stdev: number;
  min: number;
  max: number;
  q1?: number;
  median?: number;
  q3?: number;
  lowerFence: number;
  upperFence: number;
  outlierCount: number;
  /** The furthest first. */
  outliers: Outlier[];
  outliersCut?: string;
}

export interface AnomalyReport extends Provenance {
  method: string;
  threshold: number;
  rowCount: number;
  range?: { column: string; from?: string; to?: string; rowCount: number };
  columns: ColumnReport[];
  skippedColumns?: { name: string; reason: string }[];
}

const FEWEST_VALUES = 4;
/** Outliers listed by default: for one column, and for all together. */
const LISTED = { column: 25, all: 100 };

export async function findAnomalies(source: TableFile, request: AnomalyRequest): Promise<AnomalyReport> {
  using table = await loadTable(source);
  const { method, threshold = method === 'iqr' ? 1.5 : 2 } = request;
  const notes: string[] = [];
  const dates = request.dateColumn
    ? findColumn(table, request.dateColumn)
    : table.columns.find((column) => column.type === 'date');
  const range = request.from || request.to ? keepRange(table, dates, request, notes) : undefined;
  const rows = range?.rowCount ?? table.body.length;
  const { usable, skippedColumns } = chooseColumns(table, request.columns);
  const limit = request.limit ?? Math.max(2, Math.min(LISTED.column, Math.floor(LISTED.all / usable.length)));
  const describe = describer(table, dates);

  const columns: ColumnReport[] = [];
  for (const { column, rowsAt, summary } of await summarise(table, usable, dates, { method, threshold, limit })) {
    const { name, unit } = column;
    const { count, mean, stdev, min, max, quartiles, lower, upper, outside: found } = summary;
    if (count < FEWEST_VALUES || !Number.isFinite(stdev)) {
      const reason =
        count < FEWEST_VALUES
          ? `it has ${count} number(s), and at least ${FEWEST_VALUES} are needed`
          : 'its numbers are too large to square';
      skippedColumns.push({ name, reason });
      continue;
    }
    const [q1 = mean, median = mean, q3 = mean] = quartiles;
    const stray = strayNote(table, column);
    if (stray) notes.push(stray);
    if (method === 'iqr' && q1 === q3 && stdev > 0)
      notes.push(
        `At least half of ${JSON.stringify(name)} is ${q1}, so iqr flags every other value. zscore suits it better.`,
      );
    if (method === 'zscore' && (count - 1) / Math.sqrt(count) <= threshold) {
      notes.push(
        `With ${count} values, nothing in ${JSON.stringify(name)} can be ${threshold} deviations from the mean. iqr suits it better.`,
      );
    }
    columns.push({
      name,
      ...(unit && { unit }),
      count,
      missing: rows - count,
      mean: tidy(mean),
      stdev: tidy(stdev),
      min,
      max,
      ...(method === 'iqr' && { q1: tidy(q1), median: tidy(median), q3: tidy(q3) }),
      lowerFence: tidy(lower),
      upperFence: tidy(upper),
      outlierCount: found.count,
      outliers: rowsAt(found.furthest.map(({ place }) => place)).map((index, at) => {
        const { value } = found.furthest[at] as Outside;
        const z = method === 'zscore' && { z: Number(((value - mean) / stdev).toFixed(2)) };
        return { row: table.body.rows.at(index), value, ...z, ...describe(index) };
      }),
      ...(found.count > limit && {
        outliersCut: `The furthest ${limit} of ${found.count} are listed; limit gives more.`,
      }),
    });
  }
  if (columns.length === 0) notes.push('No column could be checked, so this does not show that there are no outliers.');
  return {
    method,
    threshold,
    rowCount: table.body.length,
    ...(range && { range }),
    columns,
    ...(skippedColumns.length > 0 && { skippedColumns }),
    ...provenance(table, notes),
  };
}

function chooseColumns(
  table: Table,
  wanted: string[] | undefined,
): { usable: NumberColumn[]; skippedColumns: { name: string; reason: string }[] } {
  const usable: NumberColumn[] = [];
  const skippedColumns: { name: string; reason: string }[] = [];
  for (const item of wanted?.length ? new Set(wanted) : table.columns) {
    let column: Column;
    try {
      column = typeof item === 'string' ? findColumn(table, item) : item;
    } catch (error) {
      skippedColumns.push({ name: String(item), reason: messageOf(error) });
      continue;
    }
    if (column.type === 'number') usable.push(column);
    else
      skippedColumns.push({
        name: column.name,
        reason: column.type === 'text' ? column.why : column.type === 'date' ? 'it holds dates' : 'it is empty',
      });
  }
  return { usable, skippedColumns };
}

/** Blanks the numbers of every row outside the range, so that the statistics are those of the range. */
function keepRange(
  table: Table,
  given: Column | undefined,
  { from, to }: AnomalyRequest,
  notes: string[],
): NonNullable<AnomalyReport['range']> {
  const column =
    given ??
    table.columns.find((each) => each.type === 'text' && each.ambiguous && /dateOrder|day-first/.test(each.why));
  if (column?.type !== 'date') {
    const why = column
      ? `${JSON.stringify(column.name)} cannot serve: ${column.type === 'text' ? column.why : 'it holds no dates'}`
      : 'it has none';
    throw new ToolError(`A date range needs a column of dates in ${table.label}, and ${why}.`, {
      next: 'read_table shows the types; dateColumn chooses one',
    });
  }
  const [first = '', last = '9'] = [from, to].map(boundOf);
  if (first.slice(0, last.length) > last) throw new ToolError(`The range starts (${from}) after it ends (${to}).`);
  const numbers = table.columns.flatMap((each) => (each.type === 'number' ? [each.values] : []));
  const { body } = table;
  let [rowCount, undated, earliest, latest] = [0, 0, '9', ''];
  for (let index = 0; index < body.length; index++) {
    const date = isoDate(body.read(index).text(column.index), column.order);
    if (date === undefined) undated++;
    else {
      if (date < earliest) earliest = date;
      if (date > latest) latest = date;
      // Each bound is as exact as it is written, so a range to 2024-03-31 holds the whole of that day.
      if (date >= first.slice(0, date.length) && date.slice(0, last.length) <= last) {
        rowCount++;
        continue;
      }
    }
    for (const values of numbers) values[index] = Number.NaN;
  }
  if (undated > 0) notes.push(`${undated} row(s) have no readable date and are left out.`);
  if (rowCount === 0) notes.push(`No row is in the range. The dates run from ${earliest} to ${latest}.`);
  return { column: column.name, ...(from && { from }), ...(to && { to }), rowCount };
}

function boundOf(text: string | undefined): string | undefined {
  if (!text) return undefined;
  const date = /^\d{4}$/.test(text) ? text : /^\d{4}-/.test(text) && isoDate(text, 'ymd');
  if (date) return date.slice(0, 19);
  throw new ToolError(`${JSON.stringify(text)} is not a date for a range.`, {
    next: '2024-03, 2024-03-01 or 2024-03-01 14:00',
  });
}

/** Says which row an outlier is in, by its date and by the first column of text that tells rows apart. */
function describer(
  { columns, body }: Table,
  dates: Column | undefined,
): (index: number) => Pick<Outlier, 'date' | 'label'> {
  const texts = columns.filter((column) => column.type === 'text' && column !== dates).slice(0, 20);
  const varies = (column: Column): boolean => {
    const sample = Array.from({ length: Math.min(body.length, 50) }, (_, index) => body.read(index).text(column.index));
    return new Set(sample).size * 4 > sample.length;
  };
  const labels = texts.find(varies) ?? texts[0];
  if (!dates && !labels) return () => ({});
  const cells = Math.max(dates?.index ?? 0, labels?.index ?? 0) + 1;
  return (index) => {
    const cursor = body.read(index, cells);
    const [date, label] = [dates, labels].map((column) => column && cellValue(column, index, cursor));
    return { ...(date && { date: clip(String(date), 40) }), ...(label && { label: clip(String(label), 60) }) };
  };
}
