import { Cells, grown, release, reserve, SparseCells } from './cells.js';
import type { Cursor } from './cursor.js';
import { LIMITS, tooLarge } from './limits.js';
import { isNumeric, Kind, NumberReader } from './numbers.js';
import { RowNumbers } from './row-numbers.js';
import type { CellType } from './sample.js';

/** `sparse` is for numbers with more gaps than values. */
export type Storing = CellType | 'sparse';

/** The data rows of a table: where each starts, its number in the file, and its numeric cells. */
export class Body {
  length = 0;
  positions: Uint32Array;
  rows = new RowNumbers();
  readonly cells: (Cells | undefined)[];
  readonly reader = new NumberReader();

  /** With `bareNumbers`, a cell outside quotes is a number of the file's own, whose point is a decimal one. */
  constructor(
    readonly cursor: Cursor,
    readonly types: Storing[],
    readonly expectedRows: number,
    readonly bareNumbers: boolean,
  ) {
    // Pages that are never written take no memory, so a generous guess is cheap.
    const capacity = Math.min(Math.ceil(expectedRows * 1.5) + 16, LIMITS.rows, Math.ceil(LIMITS.cells / types.length));
    this.positions = reserve(Uint32Array, capacity);
    this.cells = types.map((type) =>
      type === 'text' || type === 'date' ? undefined : new (type === 'sparse' ? SparseCells : Cells)(capacity),
    );
  }

  /** Adds the cursor's row, and tells how many of its cells hold words where numbers were expected. */
  add(position: number): number {
    const index = this.length++;
    if (index === this.positions.length) this.grow();
    const { cursor, reader, cells, bareNumbers } = this;
    const { bytes, starts, ends, count } = cursor;
    this.positions[index] = position;
    this.rows.countFrom(index, cursor.row);
    let words = 0;
    for (let column = 0; column < cells.length; column++) {
      const target = cells[column];
      if (target === undefined) continue;
      let kind: Kind = Kind.missing;
      const start = starts[column] as number;
      const end = ends[column] as number;
      if (column < count && end > start) {
        kind = target.read(reader, bytes, start, end);
        if (kind === Kind.text) {
          kind = reader.fromText(cursor.text(column));
          if (kind === Kind.text) words++;
          else if (reader.unit && isNumeric(kind)) target.learnUnit(reader, bytes, start, end);
        }
        if (bareNumbers && isNumeric(kind) && !cursor.isQuoted(column)) kind = Kind.plain;
      }
      target.set(index, kind, isNumeric(kind) ? reader.value : Number.NaN);
    }
    return words;
  }

  /** Adds the rows that follow the cursor's, without their cells, and tells the index of the first. */
  addRows(positions: Uint32Array): number {
    const index = this.length;
    this.length += positions.length;
    while (this.length > this.positions.length) this.grow();
    this.positions.set(positions, index);
    this.rows.countFrom(index, this.cursor.row + 1);
    this.cursor.row += positions.length;
    return index;
  }

  /** Puts the cursor on a data row, of which it may look at only the first `cells`. */
  read(index: number, cells?: number): Cursor {
    this.cursor.readAt(this.positions[index] as number, this.rows.at(index), cells);
    return this.cursor;
  }

  /** Takes out rows, whose indexes come in rising order. */
  remove(indexes: number[]): void {
    if (indexes.length === 0) return;
    const arrays = [this.positions, ...this.cells.flatMap((cells) => (cells ? [cells.values, cells.kinds] : []))];
    indexes.forEach((index, before) => {
      for (const array of arrays) array.copyWithin(index - before, index + 1, indexes[before + 1] ?? this.length);
    });
    this.rows = this.rows.without(indexes);
    this.length -= indexes.length;
  }

  release(): void {
    release([this.cursor.bytes, this.positions]);
    for (const cells of this.cells) cells?.release();
  }

  private grow(): void {
    const used = this.positions.length;
    if (used >= LIMITS.rows) throw tooLarge('The table has too many rows', LIMITS.rows);
    if (used * this.cells.length >= LIMITS.cells) throw tooLarge('The table has too many cells', LIMITS.cells);
    const capacity = Math.min(used * 2, LIMITS.rows, Math.ceil(LIMITS.cells / this.cells.length));
    this.positions = grown(this.positions, reserve(Uint32Array, capacity));
    for (const cells of this.cells) cells?.grow(capacity);
  }
}
