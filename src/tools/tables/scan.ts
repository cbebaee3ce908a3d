import { oneLine } from '../../core/text.js';
import { ToolError } from '../errors.js';
import type { Body } from './body.js';
import { Cursor } from './cursor.js';
import type { Header } from './header.js';
import { PartedLane, wholeLane } from './lane.js';
import type { ReadOptions } from './options.js';
import { currentRow, fit, isTyped, type Row, type Shape } from './sample.js';
import type { SkipLog } from './skipped.js';
import type { Grid } from './source.js';
import { mayBeTotal, totalLabel } from './totals.js';

export interface Scan {
  body: Body;
  header: Header;
  shape: Shape;
  options: ReadOptions;
  skipped: SkipLog;
  /** Workbooks and JSON cannot have a row cut at the wrong place. */
  delimited: boolean;
  large: Grid['large'];
}

export interface Scanned {
  /** Indexes of rows that are labelled as totals. */
  totals: number[];
  /** The most cells that a data row fills. */
  width: number;
  nextTable?: number;
}

const NOTE =
  /^(?:[#*†‡©=_-]|\(?\w{1,2}\) |\[\d+\]|\(\d+ rows?\b|\d+ (?:rows?|records?)\b|(?:notes?|sources?|quelle|hinweis|stand|generated|exported|printed|created|downloaded|prepared|page|end of|copyright|confidential|disclaimer)\b)|[:：](?: |$)|：/i;
const FOOTER_ROWS = 200;

/** Reads every row below the header into the body, and leaves out those that are not data. */
export function scanRows(scan: Scan): Scanned {
  const { body, header, shape, options, skipped, large } = scan;
  const { cursor } = body;
  const width = body.cells.length;
  const lastRow = options.lastRow ?? Number.POSITIVE_INFINITY;
  const asked = new Set(options.skipRows);
  const first = Math.max(
    0,
    shape.types.findIndex((type) => type !== 'blank'),
  );
  const name = firstName(cursor, header, first);
  const mark = { nameStart: name[0] ?? 0, nameLength: name.length };
  // A helper does not know the numbers of its rows.
  const helped = asked.size === 0 && options.lastRow === undefined;
  using lane = large
    ? new PartedLane(body, mark, lastRow, large, helped ? large.helpers : [])
    : wholeLane(body, mark, lastRow);
  const notes: Row[] = [];
  const sparse = shape.filled * 0.5;
  const scanned: Scanned = { totals: [], width };
  const overlong: number[] = [];
  let gaps = 0;
  let afterBlank = false;
  for (;;) {
    if (!afterBlank && asked.size === 0) lane.advance();
    const { position } = cursor;
    if (cursor.row >= lastRow || !cursor.next()) break;
    if (cursor.filled === 0) {
      skipped.add('blank', cursor.row);
      if (!afterBlank && body.length > 0) gaps++;
      afterBlank = true;
      continue;
    }
    if (asked.size > 0 && asked.has(cursor.row)) {
      skipped.add('asked', cursor.row);
      continue;
    }
    const words = body.add(position);
    const start = cursor.starts[first] as number;
    const likeHeader = cursor.bytes[start] === name[0] && name.equals(cursor.bytes.subarray(start, cursor.ends[first]));
    // Nearly every row is plainly data, and is never turned into strings.
    if (
      likeHeader ||
      (afterBlank && (words > 0 || gaps === 1)) ||
      (cursor.filled === 1 && (sparse >= 1 || words > 0))
    ) {
      const row = currentRow(cursor, position, afterBlank);
      const reason = oddRow(row, scan, gaps);
      if (reason) {
        body.length--;
        if (reason === 'note' && notes.length < FOOTER_ROWS) notes.push(row);
        else skipped.add(reason, row.row, row.cells);
        if (reason !== 'another table') continue;
        scanned.nextTable = row.row;
        while (cursor.next()) if (cursor.filled > 0) skipped.add(reason, cursor.row);
        break;
      }
    }
    if (cursor.count > width && cursor.texts().slice(width).some(Boolean)) overlong.push(body.length - 1);
    if (mayBeTotal(cursor) && totalLabel(cursor.texts())) scanned.totals.push(body.length - 1);
    afterBlank = false;
  }
  const footer = options.lastRow === undefined ? trimFooter(scan) : [];
  const lastData = body.length > 0 ? body.rows.at(body.length - 1) : 0;
  for (const { row, cells } of [...notes, ...footer].sort((a, b) => a.row - b.row)) {
    skipped.add(totalLabel(cells) ? 'total' : row > lastData ? 'footer' : 'note', row, cells);
  }
  scanned.totals = scanned.totals.filter((index) => index < body.length);
  for (const index of overlong) {
    if (index < body.length) scanned.width = Math.max(scanned.width, checkOverlong(rowAt(body, index), scan));
  }
  return scanned;
}

/** The bytes of the header's first name. */
function firstName({ bytes, separator }: Cursor, { row }: Header, column: number): Buffer {
  if (!row?.cells[column]) return Buffer.alloc(0);
  const cursor = new Cursor(bytes, separator);
  cursor.readAt(row.position, row.row);
  return bytes.subarray(cursor.starts[column], cursor.ends[column]);
}

function rowAt(body: Body, index: number): Row {
  const afterBlank = index > 0 && body.rows.at(index) - body.rows.at(index - 1) > 1;
  return currentRow(body.read(index), body.positions[index] as number, afterBlank);
}

function oddRow(row: Row, scan: Scan, gaps: number): 'repeated header' | 'note' | 'another table' | undefined {
  const { header, shape, body, options } = scan;
  const names = header.row?.cells;
  if (names && row.filled === header.row?.filled && row.cells.every((cell, column) => cell === (names[column] ?? ''))) {
    return 'repeated header';
  }
  if (row.filled === 1) return isNote(row, scan, false) ? 'note' : undefined;
  if (!row.afterBlank || body.length < 2 || options.lastRow !== undefined || row.types.some(isTyped)) return undefined;
  const { misses } = fit(row, shape);
  if (misses === 0 || (misses === 1 && gaps > 1) || totalLabel(row.cells)) return undefined;
  // A heading has values right under it that do not belong to this table; a footer or a stray record has not.
  const { cursor } = body;
  const below = cursor.next() ? currentRow(cursor, 0, false) : undefined;
  cursor.readAt(row.position, row.row);
  if (!below?.types.some(isTyped)) return undefined;
  return misses > 1 ||
    row.filled !== shape.filled ||
    row.cells.every((cell) => !/^\p{Ll}/u.test(cell)) ||
    fit(below, shape).misses > 0
    ? 'another table'
    : undefined;
}

/** Whether a row's only cell is a remark or a section's heading, and not a record whose other cells are empty. */
function isNote(row: Row, { shape, delimited }: Scan, atEnd: boolean): boolean {
  const column = row.cells.findIndex(Boolean);
  const text = row.cells[column] ?? '';
  if (row.types[column] !== 'text') return shape.filled > 1 && /^[-.]{3}$/.test(text);
  if (shape.filled < 2)
    return (
      atEnd &&
      (isTyped(shape.types[column]) || row.afterBlank) &&
      (NOTE.test(text) || (!shape.prose[column] && text.split(' ').length > 2))
    );
  if (atEnd && isTyped(shape.types[column]) && column === shape.types.findIndex((type) => type !== 'blank'))
    return true;
  if (column > 0 && shape.types[column - 1] !== 'blank') return false;
  if (row.afterBlank && (atEnd || isTyped(shape.types[column]))) return true;
  if (delimited && row.cells.length === 1 && (shape.filled > 2 || isTyped(shape.types[0]))) return true;
  return !shape.prose[column] && (NOTE.test(text) || (atEnd && text.split(' ').length > 5));
}

function isFooter(row: Row, scan: Scan): boolean {
  const { shape } = scan;
  if (row.filled === 1) return isNote(row, scan, true);
  const { hits, misses } = fit(row, shape);
  const column = row.cells.findIndex(Boolean);
  const short = row.filled < shape.filled;
  const labelled = row.types[column] === 'text' && !shape.prose[column] && NOTE.test(row.cells[column] ?? '');
  if (labelled && (row.afterBlank || misses > 0 || row.filled <= shape.filled / 2)) return true;
  // "Closing balance" in the column of dates.
  if (row.types[column] === 'text' && isTyped(shape.types[column]) && short) return true;
  if (hits > 0) return misses > hits && short;
  if (misses === 0) return row.afterBlank && row.filled <= shape.filled / 2;
  return short || row.afterBlank || (misses > 1 && isTyped(shape.types[column]));
}

/** Cuts the rows at the end that do not look like the table. */
function trimFooter(scan: Scan): Row[] {
  const { body } = scan;
  const footer: Row[] = [];
  while (body.length > 1 && footer.length < FOOTER_ROWS) {
    const row = rowAt(body, body.length - 1);
    if (!isFooter(row, scan) || (scan.options.keepTotals && totalLabel(row.cells))) break;
    footer.unshift(row);
    body.length--;
  }
  return footer;
}

/** A remark after a sound row gets a column of its own. A row whose cells may have shifted stops the read. */
function checkOverlong(row: Row, { body, shape, delimited }: Scan): number {
  const width = body.cells.length;
  const filledWidth = row.cells.findLastIndex(Boolean) + 1;
  const last = shape.types.slice(0, width).findLastIndex((type) => type !== 'blank');
  const anchored = isTyped(shape.types[last]) && row.types[last] === shape.types[last] && row.types[width] !== 'number';
  if (!delimited || (anchored && fit(row, shape).misses === 0)) return filledWidth;
  const mark = String.fromCharCode(body.cursor.separator);
  throw new ToolError(
    `Row ${row.row} has ${filledWidth} cells where the table has ${width} columns: ${oneLine(row.cells.join(mark), 160)}`,
    {
      cause: `a value holds ${JSON.stringify(mark)} and is not in quotes, so it is not clear which cell is in which column`,
      next: `put that value in quotes, or leave the row out with skipRows: [${row.row}]`,
    },
  );
}
