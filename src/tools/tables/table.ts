import { nearest } from '../../core/nearest.js';
import { clip } from '../../core/text.js';
import { guessOf } from '../decode.js';
import { ToolError } from '../errors.js';
import { Body, type Storing } from './body.js';
import { type Column, type Reading, readNumbers, readWords, settleDecimals } from './columns.js';
import { Cursor } from './cursor.js';
import { isoDate } from './dates.js';
import { columnNames, findHeader, type Header } from './header.js';
import { isMissing, Kind } from './numbers.js';
import type { ReadOptions, TableFile } from './options.js';
import { type CellType, currentRow, type Row, type Shape, sampleRows, shapeOf } from './sample.js';
import { type Scanned, scanRows } from './scan.js';
import { SkipLog, type Skipped } from './skipped.js';
import { type Grid, withGrid } from './source.js';
import { confirmTotals } from './totals.js';

/** Disposing of a large one frees its memory, once the thread has sent its result. */
export interface Table extends Disposable {
  label: string;
  grid: Grid;
  guessedEncoding?: string;
  /** 0 when there is none. */
  headerRow: number;
  columns: Column[];
  body: Body;
  skipped: Skipped[];
  /** What a reader of any result should know about how the file was taken. */
  notes: string[];
}

export type Value = string | number | null;

let kept: Table | undefined;

/** Runs in a thread, which holds the table for the next `loadTable`. See ahead.ts. */
export async function keepTable(source: TableFile): Promise<void> {
  kept = await loadTable(source);
}

/** The one reader behind every table tool. */
export async function loadTable(source: TableFile): Promise<Table> {
  const ready = source.kept && kept;
  kept = undefined;
  if (ready) return ready;
  return withGrid(source, (grid) => ({
    ...tableOf(grid, source.label, source.options),
    guessedEncoding: guessOf(grid.encoding, source.options.encoding),
  }));
}

export function tableOf(grid: Grid, label: string, options: ReadOptions): Table {
  const cursor = new Cursor(grid.bytes, grid.separator, grid.alphabet, grid.lazy);
  const skipped = new SkipLog();
  const header = locateHeader(cursor, grid.records ? { headerRow: 1 } : options, label);
  rewindTo(cursor, header, skipped);
  // A JSON record is known by its place in the list.
  if (grid.records) cursor.row = 0;
  const { position, row } = cursor;
  const sample = sampleRows(cursor, options.lastRow ?? Number.POSITIVE_INFINITY).filter(
    (each) => !options.skipRows?.includes(each.row),
  );
  const expectedRows = (sample.length * (grid.bytes.length - position)) / Math.max(1, cursor.position - position);
  Object.assign(cursor, { position, row });
  const shape = shapeOf(sample);
  const types = Array.from({ length: widthOf(header, sample, shape, grid) }, (_, column) =>
    storedAs(column, sample, shape),
  );
  const body = new Body(cursor, types, expectedRows, grid.format !== 'csv');
  const scanned = grid.records
    ? scanRecords(body, options)
    : scanRows({ body, header, shape, options, skipped, delimited: grid.format === 'csv', large: grid.large });
  const ambiguities = settleDecimals(body, options.decimal);
  const totals =
    grid.records || options.keepTotals
      ? []
      : confirmTotals(body, shape, scanned.totals).filter((index) => body.rows.at(index) !== options.lastRow);
  for (const index of totals) skipped.add('total', body.rows.at(index), body.read(index).texts());
  body.remove(totals);

  // A table that starts further right than the first column.
  let margin = 0;
  while (
    margin < types.length - 1 &&
    !header.cells[margin] &&
    body.cells[margin]?.kinds.subarray(0, body.length).every((kind) => kind === Kind.missing)
  )
    margin++;
  const names = columnNames(Array.from({ length: scanned.width - margin }, (_, at) => header.cells[at + margin] ?? ''));
  const asText = new Set(options.textColumns?.map((name) => findName(names, name, label)));
  const columns = names.map((name, at): Column => {
    const index = at + margin;
    if (asText.has(name)) return { name, index, type: 'text', why: 'it is listed in textColumns' };
    const numbers = body.cells[index] && readNumbers(body, index, name, ambiguities.get(index));
    const reading: Reading | undefined =
      numbers && numbers.type !== 'text'
        ? numbers
        : (readWords(body, index, types[index] ?? 'text', options.dateOrder) ?? numbers);
    // Not spread, which would unpack a sparse column.
    return Object.assign(reading ?? ({ type: 'text', why: 'it holds text' } as const), { name, index });
  });
  const notes = [...(grid.notes ?? []), ...notesOn(header, scanned, body, totals, options)];
  const dispose = (): void => void (grid.large && setImmediate(() => body.release()));
  const headerRow = header.row?.row ?? 0;
  return { label, grid, headerRow, columns, body, skipped: skipped.list(), notes, [Symbol.dispose]: dispose };
}

function locateHeader(cursor: Cursor, { headerRow, lastRow }: ReadOptions, label: string): Header {
  if (headerRow === 0) return { firstRow: 1, cells: [] };
  if (headerRow === undefined) {
    const rows = sampleRows(cursor, lastRow ?? Number.POSITIVE_INFINITY);
    if (rows.length === 0) throw new ToolError(`${label} is empty.`);
    return findHeader(rows);
  }
  let position = 0;
  while (cursor.row < headerRow - 1 && cursor.next()) position = cursor.position;
  cursor.next();
  if (cursor.row < headerRow || cursor.filled === 0) {
    throw new ToolError(`Row ${headerRow} of ${label} is empty, so it cannot be the header.`, {
      next: 'count rows from 1, blank ones included, or leave headerRow out',
    });
  }
  const row = currentRow(cursor, position, false);
  return { row, firstRow: headerRow + 1, cells: row.cells };
}

/** Leaves the cursor just before the first row of data. */
function rewindTo(cursor: Cursor, header: Header, skipped: SkipLog): void {
  Object.assign(cursor, { position: 0, row: 0 });
  const headerRow = header.row?.row ?? Number.POSITIVE_INFINITY;
  while (cursor.row + 1 < header.firstRow && cursor.next()) {
    if (cursor.filled === 0) skipped.add('blank', cursor.row);
    else if (cursor.row !== headerRow)
      skipped.add(cursor.row < headerRow ? 'title' : 'units', cursor.row, cursor.texts());
  }
}

/** The header's width, or more when the rows regularly fill columns that it does not name. */
function widthOf(header: Header, sample: Row[], shape: Shape, grid: Grid): number {
  const widths = sample
    .filter((row) => row.filled > shape.filled / 2)
    .map((row) => row.cells.findLastIndex(Boolean) + 1)
    .sort((a, b) => a - b);
  if (!header.row || grid.format !== 'csv') return Math.max(1, header.cells.length, widths.at(-1) ?? 0);
  const usual = widths[Math.floor(widths.length / 10)] ?? 0;
  if (usual <= header.cells.length) return header.cells.length;
  throw new ToolError(
    `The header in row ${header.row.row} names ${header.cells.length} columns, but the rows below it have ${usual}.`,
    {
      cause: 'a name is missing, or values hold the separator (as decimal commas do) and are not in quotes',
      next: 'mend the header, or pass headerRow: 0 with skipRows for it',
    },
  );
}

/** Words and dates are not parsed for every row, unless the sample is too thin to tell. */
function storedAs(column: number, sample: Row[], shape: Shape): Storing {
  const count = (type: CellType): number => sample.filter((row) => row.types[column] === type).length;
  const type = shape.types[column] ?? 'blank';
  if (type === 'number' || type === 'blank' || count(type) < 20)
    return count('number') * 2 < sample.length ? 'sparse' : 'number';
  return type === 'text' && count('date') > 0 ? 'date' : type;
}

function scanRecords(body: Body, { lastRow = Number.POSITIVE_INFINITY, skipRows }: ReadOptions): Scanned {
  const { cursor } = body;
  for (let { position } = cursor; cursor.row < lastRow && cursor.next(); position = cursor.position) {
    if (!skipRows?.includes(cursor.row)) body.add(position);
  }
  return { totals: [], width: body.cells.length };
}

function notesOn(header: Header, scanned: Scanned, body: Body, totals: number[], options: ReadOptions): string[] {
  const notes: string[] = [];
  if (!header.row && options.headerRow !== 0) {
    notes.push(
      `No header was found. If row ${header.firstRow} holds the column names, pass headerRow: ${header.firstRow}.`,
    );
  }
  if (header.row && header.doubtful) {
    notes.push(
      `Row ${header.row.row} was taken as the column names, but it reads like the rows below it. If it is data, pass headerRow: 0.`,
    );
  }
  if (scanned.nextTable)
    notes.push(
      `Another table starts at row ${scanned.nextTable}. Pass headerRow: ${scanned.nextTable} to read it, or lastRow to read on through it.`,
    );
  if (scanned.width > body.cells.length)
    notes.push('Some rows have more cells than the header has names. They are in columns named by number.');
  const kept = scanned.totals.length - totals.length;
  if (kept > 0 && !options.keepTotals)
    notes.push(`${kept} row(s) labelled like totals were kept as data, since they do not add up the rows above them.`);
  return notes;
}

function findName(names: string[], wanted: string, label: string): string {
  const loose = (name: string): string => name.normalize().trim().replace(/\s+/g, ' ').toLowerCase();
  const found = names.find((name) => name === wanted) ?? names.find((name) => loose(name) === loose(wanted));
  if (found !== undefined) return found;
  const near = nearest(wanted, names);
  throw new ToolError(`${label} has no column ${JSON.stringify(wanted)}.`, {
    next: near ? JSON.stringify(near) : `one of ${clip(JSON.stringify(names), 1500)}`,
  });
}

export function findColumn(table: Table, wanted: string): Column {
  const names = table.columns.map((column) => column.name);
  return table.columns[names.indexOf(findName(names, wanted, table.label))] as Column;
}

/** A cell as it is understood: null when missing, and as written when it does not fit its column. */
export function cellValue(column: Column, index: number, cursor: Cursor): Value {
  if (column.type === 'number' && column.kinds[index] !== Kind.text) {
    const value = column.values[index] as number;
    return Number.isNaN(value) ? null : value;
  }
  const text = cursor.text(column.index);
  if (column.type !== 'date') return text || null;
  return isMissing(text) ? null : (isoDate(text, column.order) ?? text);
}
