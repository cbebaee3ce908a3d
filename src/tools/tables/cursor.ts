import { ToolError } from '../errors.js';
import { LIMITS, tooLarge } from './limits.js';
import type { LazyBytes } from './read.js';

const LF = 10;
const CR = 13;
const SPACE = 32;
const QUOTE = 34;
const BACKSLASH = 92;

/** How a cell is written: bare, in quotes, or in quotes with \" for an inner quote. */
const BARE = 0;
const QUOTED = 1;
const BACKSLASHED = 2;

/**
 * Walks delimited text a row at a time. A cell is a range of bytes until its text is asked for, which is what
 * makes large files fast: parsers that make a string of every cell take several times as long.
 */
export class Cursor {
  /** Where the next row starts. */
  position = 0;
  /** The current row's number as a spreadsheet shows it: from 1, with blank rows counted. */
  row = 0;
  /** Cells in the current row, and how many of them hold something. */
  count = 0;
  filled = 0;
  /** Each cell's bytes, without its padding and quotes. */
  readonly starts = new Int32Array(LIMITS.columns);
  readonly ends = new Int32Array(LIMITS.columns);
  readonly quoting = new Uint8Array(LIMITS.columns);
  readonly words: DataView;
  /** The bytes that are known to be loaded. */
  private from = 0;
  private to = 0;

  /** With an `alphabet`, the bytes are not UTF-8: each stands for the character at its index. */
  constructor(
    readonly bytes: Buffer,
    readonly separator: number,
    private readonly alphabet?: string,
    private readonly lazy?: LazyBytes,
  ) {
    this.words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Makes the row that starts at `position` the current one. */
  readAt(position: number, row: number, cells?: number): void {
    this.position = position;
    this.row = row - 1;
    this.next(cells);
  }

  /** Makes sure of a range of `bytes`, and tells how far they may be read. */
  load(from: number, to: number): number {
    this.from = from;
    this.to = this.lazy?.load(from, to) ?? this.bytes.length;
    return this.to;
  }

  /** With `cells`, it stops after that many, and `position` is then no row's start. */
  next(cells = -1): boolean {
    const { position, bytes } = this;
    if (position >= bytes.length) return false;
    if (position < this.from || position >= this.to) this.load(position, position + 1);
    this.row++;
    // A row that reaches the end of what is loaded may go on.
    for (this.split(position, cells); this.position >= this.to && this.to < bytes.length; this.split(position, cells)) {
      this.load(position, this.to + (this.to - position));
    }
    return true;
  }

  private split(position: number, cells: number): void {
    const { bytes, separator, starts, ends, quoting, to: length } = this;
    let at = position;
    let count = 0;
    let filled = 0;
    for (;;) {
      while (at < length && bytes[at] === SPACE) at++;
      let start = at;
      let end = at < length && bytes[at] === QUOTE ? this.closingQuote(at, count) : -1;
      if (end >= 0) {
        start++;
        at = end + 1;
      }
      let byte = LF;
      for (; at < length; at++) {
        byte = bytes[at] as number;
        if (byte === separator || (byte <= CR && (byte === LF || byte === CR))) break;
      }
      if (end < 0) {
        end = at;
        quoting[count] = BARE;
      }
      while (end > start && (bytes[end - 1] as number) <= SPACE) end--;
      if (end > start) filled++;
      if (count < LIMITS.columns) {
        starts[count] = start;
        ends[count++] = end;
      } else if (end > start) throw tooLarge(`Row ${this.row} has too many columns`, LIMITS.columns);
      at++;
      if (byte === separator && at <= length && count !== cells) continue;
      if (byte === CR && at < length && bytes[at] === LF) at++;
      break;
    }
    this.position = at;
    this.count = count;
    this.filled = filled;
  }

  isQuoted(cell: number): boolean {
    return this.quoting[cell] !== BARE;
  }

  /** A cell's text, trimmed; empty for a cell that the row lacks. */
  text(cell: number): string {
    if (cell >= this.count) return '';
    const { alphabet } = this;
    const raw = this.bytes.toString(alphabet ? 'latin1' : 'utf8', this.starts[cell], this.ends[cell]);
    const text = (alphabet ? raw.replace(/[\x80-\xff]/g, (byte) => alphabet.charAt(byte.charCodeAt(0))) : raw).trim();
    if (!text.includes('"')) return text;
    const quoting = this.quoting[cell];
    const plain = quoting === BARE ? text : text.replaceAll(quoting === QUOTED ? '""' : '\\"', '"');
    // Exports write ="007" so that Excel keeps the zeros.
    return /^="([^"]*)"$/.exec(plain)?.[1] ?? plain;
  }

  texts(): string[] {
    return Array.from({ length: this.count }, (_, cell) => this.text(cell));
  }

  /** Where the quote at `open` closes, or -1 when it is only part of the text, as in `"Big" box`. */
  private closingQuote(open: number, cell: number): number {
    const { bytes, separator, to: length } = this;
    let quoting = QUOTED;
    let stray = false;
    let multiline = false;
    for (let at = open + 1; at < length; at++) {
      const byte = bytes[at] as number;
      if (byte > QUOTE) continue;
      if (byte === LF || byte === CR) {
        if (stray) return -1;
        multiline = true;
      }
      if (byte !== QUOTE) continue;
      const escaped = bytes[at - 1] === BACKSLASH;
      if (escaped && quoting === BACKSLASHED) continue;
      if (quoting === QUOTED && at + 1 < length && bytes[at + 1] === QUOTE) {
        at++;
        continue;
      }
      if (stray && bytes[at - 1] === separator) return -1;
      if (this.endsCell(at + 1)) {
        this.quoting[cell] = quoting;
        return at;
      }
      if (escaped) quoting = BACKSLASHED;
      else if (multiline) return -1;
      else stray = true;
    }
    if (length < bytes.length) return length - 1;
    if (stray) return -1;
    throw new ToolError(`A quote opens in row ${this.row}, column ${cell + 1}, and never closes.`, {
      cause: 'the file was cut short, or a cell starts with a stray quote',
      next: 'export the file again, or mend that row',
    });
  }

  private endsCell(from: number): boolean {
    for (let at = from; at < this.to; at++) {
      const byte = this.bytes[at] as number;
      if (byte === this.separator || byte === LF || byte === CR) return true;
      if (byte > SPACE) return false;
    }
    return true;
  }
}
