import type { Cursor } from './cursor.js';
import { LIMITS, tooLarge } from './limits.js';
import { isMissing, isNumeric, Kind, NumberReader } from './numbers.js';
import type { CellType } from './sample.js';

const SCIENTIFIC = /^-?\d\.\d+e[+-]?\d\d?$/i;

/** An array that is not cleared, since clearing memory that is used again would make its spare room take memory too. */
function reserve<T>(type: { new (buffer: ArrayBuffer): T; BYTES_PER_ELEMENT: number }, length: number): T {
  return new type(Buffer.allocUnsafeSlow(length * type.BYTES_PER_ELEMENT).buffer);
}

function holds(bytes: Buffer, at: number, part: Uint8Array): boolean {
  for (let index = 0; index < part.length; index++) if (bytes[at + index] !== part[index]) return false;
  return true;
}

/** One column's cells as numbers, by row index. A column of dates or words keeps nothing, and is read on demand. */
export class Cells {
  kinds: Uint8Array;
  readonly units = new Set<string>();
  private before: Uint8Array = Buffer.alloc(0);
  private after: Uint8Array = Buffer.alloc(0);
  /** Single precision while that loses nothing, which halves the memory of whole numbers. */
  private narrow: Float32Array;
  private wide: Float64Array | undefined = undefined;

  constructor(capacity: number) {
    this.narrow = reserve(Float32Array, capacity);
    this.kinds = reserve(Uint8Array, capacity);
  }

  /** NaN where no number is. */
  get values(): Float32Array | Float64Array {
    return this.wide ?? this.narrow;
  }

  set(index: number, kind: Kind, value: number): void {
    this.kinds[index] = kind;
    if (this.wide !== undefined) this.wide[index] = value;
    else if (Math.fround(value) === value || Number.isNaN(value)) this.narrow[index] = value;
    else this.widen(index)[index] = value;
  }

  /** Reads the commonest cells quickly: numbers, numbers with the column's usual unit, exponents and NA. */
  read(reader: NumberReader, bytes: Buffer, start: number, end: number): Kind {
    const { before, after } = this;
    const from = start + before.length;
    const to = end - after.length;
    const dressed = from < to && holds(bytes, start, before) && holds(bytes, to, after);
    const kind = dressed ? reader.fromBytes(bytes, from, to) : reader.fromBytes(bytes, start, end);
    if (kind !== Kind.text || end - start > 32) return kind;
    const text = bytes.toString('latin1', start, end);
    if (text.length <= 4 && isMissing(text)) return Kind.missing;
    if (!SCIENTIFIC.test(text)) return Kind.text;
    reader.value = Number(text) + 0;
    return Kind.point;
  }

  /** Notes the unit that `reader` has just found in a cell, and the bytes around its digits if they mean no more. */
  learnUnit(reader: NumberReader, bytes: Buffer, start: number, end: number): void {
    const { unit, value } = reader;
    this.units.add(unit);
    if (value <= 0 || this.before.length + this.after.length > 0) return;
    const [, before, after] = /^([^\d.,+]*)\d(?:.*\d)?([^\d.,]*)$/.exec(bytes.toString('latin1', start, end)) ?? [];
    if (before === undefined || after === undefined) return;
    this.before = bytes.subarray(start, start + before.length);
    this.after = bytes.subarray(end - after.length, end);
  }

  /** Moves the first `used` values to double precision. */
  widen(used: number): Float64Array {
    this.wide ??= grown(this.narrow.subarray(0, used), reserve(Float64Array, this.kinds.length));
    this.narrow = new Float32Array(0);
    return this.wide;
  }

  grow(capacity: number): void {
    this.kinds = grown(this.kinds, reserve(Uint8Array, capacity));
    if (this.wide) this.wide = grown(this.wide, reserve(Float64Array, capacity));
    else this.narrow = grown(this.narrow, reserve(Float32Array, capacity));
  }
}

function grown<T extends Uint8Array | Uint32Array | Float32Array | Float64Array>(from: ArrayLike<number>, to: T): T {
  to.set(from);
  return to;
}

/** The data rows of a table: where each starts, its number in the file, and its numeric cells. */
export class Body {
  length = 0;
  positions: Uint32Array;
  rows: Uint32Array;
  readonly cells: (Cells | undefined)[];
  readonly reader = new NumberReader();

  /** With `bareNumbers`, a cell outside quotes is a number of the file's own, whose point is a decimal one. */
  constructor(
    readonly cursor: Cursor,
    types: CellType[],
    expectedRows: number,
    readonly bareNumbers: boolean,
  ) {
    // Pages that are never written take no memory, so a generous guess is cheap.
    const capacity = Math.min(Math.ceil(expectedRows * 1.5) + 16, LIMITS.rows, Math.ceil(LIMITS.cells / types.length));
    this.positions = reserve(Uint32Array, capacity);
    this.rows = reserve(Uint32Array, capacity);
    this.cells = types.map((type) => (type === 'text' || type === 'date' ? undefined : new Cells(capacity)));
  }

  /** Adds the cursor's row, and tells how many of its cells hold words where numbers were expected. */
  add(position: number): number {
    const index = this.length++;
    if (index === this.positions.length) this.grow();
    const { cursor, reader, cells, bareNumbers } = this;
    const { bytes, starts, ends, count } = cursor;
    this.positions[index] = position;
    this.rows[index] = cursor.row;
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

  /** Puts the cursor on a data row. */
  read(index: number): Cursor {
    this.cursor.readAt(this.positions[index] as number, this.rows[index] as number);
    return this.cursor;
  }

  /** Takes out rows, whose indexes come in rising order. */
  remove(indexes: number[]): void {
    const arrays = [
      this.positions,
      this.rows,
      ...this.cells.flatMap((cells) => (cells ? [cells.values, cells.kinds] : [])),
    ];
    indexes.forEach((index, before) => {
      for (const array of arrays) array.copyWithin(index - before, index + 1, indexes[before + 1] ?? this.length);
    });
    this.length -= indexes.length;
  }

  private grow(): void {
    const used = this.positions.length;
    if (used >= LIMITS.rows) throw tooLarge('The table has too many rows', LIMITS.rows);
    if (used * this.cells.length >= LIMITS.cells) throw tooLarge('The table has too many cells', LIMITS.cells);
    const capacity = Math.min(used * 2, LIMITS.rows, Math.ceil(LIMITS.cells / this.cells.length));
    this.positions = grown(this.positions, reserve(Uint32Array, capacity));
    this.rows = grown(this.rows, reserve(Uint32Array, capacity));
    for (const cells of this.cells) cells?.grow(capacity);
  }
}
