import type { Cursor } from './cursor.js';
import { isDate } from './dates.js';
import { Kind, NumberReader } from './numbers.js';

export type CellType = 'blank' | 'missing' | 'number' | 'date' | 'text';

export interface Row {
  row: number;
  position: number;
  cells: string[];
  types: CellType[];
  filled: number;
  afterBlank: boolean;
}

/** What the rows of a table usually look like. */
export interface Shape {
  /** By column. A column that is hardly ever filled is `blank`. */
  types: CellType[];
  /** How many cells a row usually fills. */
  filled: number;
  /** Columns of sentences, where a long text is a value and not a footnote. */
  prose: boolean[];
}

export function cellType(text: string): CellType {
  if (text === '') return 'blank';
  if (/^-?\d{1,30}(?:\.\d{1,30})?$/.test(text)) return 'number';
  const kind = new NumberReader().fromText(text);
  if (kind === Kind.missing) return 'missing';
  if (kind !== Kind.text) return 'number';
  return isDate(text) ? 'date' : 'text';
}

export function isTyped(type: CellType | undefined): boolean {
  return type === 'number' || type === 'date';
}

export function currentRow(cursor: Cursor, position: number, afterBlank: boolean): Row {
  const cells = cursor.texts();
  return { row: cursor.row, position, cells, types: cells.map(cellType), filled: cursor.filled, afterBlank };
}

/** The next rows that hold something: enough to get past any preamble, and fewer when they are wide. */
export function sampleRows(cursor: Cursor, lastRow: number): Row[] {
  const rows: Row[] = [];
  let cells = 0;
  let afterBlank = false;
  for (let position = cursor.position; cursor.row < lastRow && cursor.next(); position = cursor.position) {
    if (cursor.filled > 0) {
      rows.push(currentRow(cursor, position, afterBlank));
      cells += cursor.count;
      if (rows.length >= 300 || (cells > 10_000 && rows.length >= 40)) break;
    }
    afterBlank = cursor.filled === 0;
  }
  return rows;
}

function weightedMiddle(weights: number[]): number {
  let half = weights.reduce((sum, weight) => sum + weight, 0) / 2;
  return weights.findIndex((weight) => {
    half -= weight;
    return half <= 0;
  });
}

export function shapeOf(rows: Row[]): Shape {
  // The median over cells and not over rows, so that many short lines of preamble do not outvote a few of data.
  const counts = rows.map((row) => row.filled).sort((a, b) => a - b);
  const filled = counts[weightedMiddle(counts.map((count) => (count > 1 ? count : 0.2)))] ?? 0;
  const body = rows.filter((row) => row.filled > filled * 0.5);
  const width = Math.max(0, ...body.map((row) => row.cells.length));
  const shape: Shape = { types: [], filled, prose: [] };
  for (let column = 0; column < width; column++) {
    const tally = { blank: 0, missing: 0, number: 0, date: 0, text: 0 };
    let words = 0;
    for (const row of body) {
      tally[row.types[column] ?? 'blank']++;
      words += row.cells[column]?.slice(0, 200).split(' ').length ?? 0;
    }
    const type = tally.number >= tally.date ? 'number' : 'date';
    const used = tally.number + tally.date + tally.text;
    shape.types.push(
      tally[type] > 0 && tally[type] * 2 >= used ? type : used > 1 || (body.length < 3 && used > 0) ? 'text' : 'blank',
    );
    shape.prose.push(words >= body.length * 3);
  }
  return shape;
}

/** How many of a row's cells agree with the number and date columns that they lie in, and how many do not. */
export function fit(row: Row, shape: Shape): { hits: number; misses: number } {
  let hits = 0;
  let misses = 0;
  row.types.forEach((type, column) => {
    if (!isTyped(shape.types[column]) || type === 'blank' || type === 'missing') return;
    if (type === shape.types[column]) hits++;
    else misses++;
  });
  return { hits, misses };
}
