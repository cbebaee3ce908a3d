import { isMissing, isNumeric, Kind, type NumberReader, numericBit } from './numbers.js';

const SCIENTIFIC = /^-?\d\.\d+e[+-]?\d\d?$/i;

/** An array that is not cleared, since clearing memory that is used again would make its spare room take memory too. */
export function reserve<T>(type: { new (buffer: ArrayBuffer): T; BYTES_PER_ELEMENT: number }, length: number): T {
  return new type(Buffer.allocUnsafeSlow(length * type.BYTES_PER_ELEMENT).buffer);
}

/** Frees the whole buffer behind each array. The collector would wait until more memory is asked for. */
export function release(arrays: (ArrayBufferView | undefined)[]): void {
  for (const array of arrays)
    if (array?.buffer instanceof ArrayBuffer && !array.buffer.detached) array.buffer.transfer(0);
}

function holds(bytes: Buffer, at: number, part: Uint8Array): boolean {
  for (let index = 0; index < part.length; index++) if (bytes[at + index] !== part[index]) return false;
  return true;
}

export type Values = Float32Array | Float64Array;

/** What statistics need of a column. NaN may stand for a missing number. */
export interface Numbers {
  /** One after another, they are the column's values. */
  pieces: Values[];
  /** The row indexes of these places among the values. */
  rowsAt(places: number[]): number[];
}

/** One column's cells as numbers, by row index. A column of dates or words keeps nothing, and is read on demand. */
export class Cells {
  kinds: Uint8Array;
  readonly units = new Set<string>();
  /** Values that another thread scanned, by their place in `stored`, which has a gap there. Copying them is dear. */
  protected borrowed: { at: number; values: Values }[] = [];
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
  get values(): Values {
    return this.filled(this.wide ?? this.narrow);
  }

  /** What is kept of the first `rows` rows. */
  stored(rows: number): Values {
    return (this.wide ?? this.narrow).subarray(0, rows);
  }

  /** Of the first `rows` rows. Good until `values` is asked for. */
  numbers(rows: number): Numbers {
    const stored = this.stored(rows);
    const pieces: Values[] = [];
    let from = 0;
    for (const { at, values } of this.borrowed) {
      pieces.push(stored.subarray(from, at), values.subarray(0, Math.max(0, stored.length - at)));
      from = at + values.length;
    }
    return { pieces: [...pieces, stored.subarray(from)], rowsAt: (places) => this.rowsAt(places) };
  }

  protected rowsAt(places: number[]): number[] {
    return places;
  }

  /** Takes what another column of this class `stored` of the rows from `index` to `end`. The caller sets their kinds. */
  borrow(index: number, _end: number, values: Values): void {
    if (values instanceof Float64Array && !this.wide) this.widen(index);
    this.borrowed.push({ at: index, values });
  }

  release(): void {
    release([this.kinds, this.wide, this.narrow, ...this.borrowed.map(({ values }) => values)]);
  }

  /** Closes the gaps, and frees the borrowed memory at once. */
  protected filled(store: Values): Values {
    if (this.borrowed.length === 0) return store;
    for (const { at, values } of this.borrowed) store.set(values, at);
    release(this.borrowed.map(({ values }) => values));
    this.borrowed = [];
    return store;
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
  private widen(used: number): Float64Array {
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

/** A column that is mostly empty keeps its numbers side by side, until someone asks for them by row. */
export class SparseCells extends Cells {
  private packed: Float64Array | undefined = reserve(Float64Array, this.kinds.length);
  private count = 0;
  private rows = 0;

  override get values(): Values {
    const { kinds } = this;
    const packed = this.packed && this.filled(this.packed);
    this.packed = undefined;
    for (let index = 0, at = 0; packed && index < this.rows; index++) {
      const kind = kinds[index] as Kind;
      super.set(index, kind, isNumeric(kind) ? (packed[at++] as number) : Number.NaN);
    }
    return super.values;
  }

  override stored(rows: number): Values {
    if (!this.packed) return super.stored(rows);
    this.keep(rows);
    return this.packed.subarray(0, this.count);
  }

  override borrow(index: number, end: number, values: Values): void {
    this.keep(index);
    this.borrowed.push({ at: this.count, values });
    this.count += values.length;
    this.rows = end;
  }

  override set(index: number, kind: Kind, value: number): void {
    if (index < this.rows) this.keep(index);
    this.kinds[index] = kind;
    (this.packed as Float64Array)[this.count] = value;
    this.count += numericBit(kind);
    this.rows = index + 1;
  }

  override release(): void {
    release([this.packed]);
    super.release();
  }

  override grow(capacity: number): void {
    this.packed &&= grown(this.packed.subarray(0, this.count), reserve(Float64Array, capacity));
    super.grow(capacity);
  }

  /** Forgets the rows after the first `rows`, which turned out not to be data. */
  private keep(rows: number): void {
    while (this.rows > rows) this.count -= numericBit(this.kinds[--this.rows] as Kind);
  }

  protected override rowsAt(places: number[]): number[] {
    if (!this.packed) return places;
    const { kinds } = this;
    const rows = new Map<number, number>();
    let [index, seen] = [0, 0];
    for (const place of places.toSorted((a, b) => a - b)) {
      while (seen <= place) seen += numericBit(kinds[index++] as Kind);
      rows.set(place, index - 1);
    }
    return places.map((place) => rows.get(place) as number);
  }
}

export function grown<T extends Uint8Array | Uint32Array | Float32Array | Float64Array>(
  from: ArrayLike<number>,
  to: T,
): T {
  to.set(from);
  return to;
}
