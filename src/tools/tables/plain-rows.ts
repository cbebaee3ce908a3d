// The fast lane. Nearly every row of a large file is plainly data, and is read here in one pass over its bytes. At
// the first doubt it stops before that row, and the cursor and the rules of scan.ts take over. Both lanes must
// give the same result.
import type { Body } from './body.js';
import { isNumeric, Kind, POWERS } from './numbers.js';
import { mayLabelTotal } from './totals.js';

// V8 takes a module's own constants for granted, but looks up an import or a declared function at each use.
const { plain, point: withPoint, comma: withComma, pointOrGroup, commaOrGroup } = Kind;
const TENS = POWERS;
const WHOLE_TENS = Int32Array.of(1, 10, 100, 1000);
const LF = 10;
const CR = 13;
const SPACE = 32;
const QUOTE = 34;
const COMMA = 44;
const MINUS = 45;
const POINT = 46;
const ZERO = 48;
const PLUS = 43;
const LETTER_E = 101;

const isDigit = (byte: number | undefined): boolean => {
  return ((byte as number) - ZERO) >>> 0 < 10;
};

/** Rows for one call. V8 compiles a function that is called often better than one that it catches in mid-loop. */
const BATCH = 64;
/** Times a byte, gives a word of four of them. */
const FOUR = 0x01010101;
const HIGH_BITS = 0x80808080 | 0;

/** The first place from `at` on that holds the byte in `marks`, or one up to CR. Four bytes are tested at once. */
const nextMark = (words: DataView, from: number, marks: number): number => {
  for (let at = from; ; at = (at + 4) | 0) {
    const word = words.getInt32(at, true);
    const other = word ^ marks;
    const found = (((other - FOUR) & ~other) | ((word - (CR + 1) * FOUR) & ~word)) & HIGH_BITS;
    if (found !== 0) return (at + ((31 - Math.clz32(found ^ (found - 1))) >> 3)) | 0;
  }
};

/** The value of a word whose bytes are digits from 0 to 9. */
const fourDigits = (digits: number): number => {
  const pairs = (Math.imul(digits, 10) + (digits >> 8)) & 0x00ff00ff;
  return (Math.imul(pairs, 100) + (pairs >> 16)) & 0xffff;
};

/** Just past the last line feed that a word can be read at, so that every scan below meets one. */
export function laneEnd(bytes: Buffer): number {
  return bytes.subarray(0, -3).lastIndexOf(LF) + 1;
}

/** A grid's bytes from `origin` on. */
export interface Stretch {
  bytes: Buffer;
  words: DataView;
  origin: number;
  /** In `bytes`: no row is begun from here on. It is no further than `laneEnd`. */
  end: number;
}

/** The first byte and the length of the header's first name, by which a repeat of it shows. */
export interface HeaderMark {
  nameStart: number;
  nameLength: number;
}

export interface Lane extends Stretch, HeaderMark {
  lastRow: number;
}

/** Adds rows from the cursor's position on, and moves the cursor past them. */
export function addPlainRows(body: Body, lane: Lane): void {
  if (body.cursor.separator === SPACE) return;
  body.rows.countFrom(body.length, body.cursor.row + 1);
  while (addBatch(body, lane) === BATCH);
}

function addBatch(body: Body, lane: Lane): number {
  const { cursor, cells, positions, bareNumbers, reader } = body;
  const { separator } = cursor;
  const separators = Math.imul(separator & 0xff, FOUR);
  const { bytes, words, origin, end, nameStart, nameLength } = lane;
  const last = cells.length - 1;
  const comma = separator === COMMA ? POINT : COMMA;
  const begin = body.length;
  const stop = Math.min(positions.length, begin + BATCH, begin + lane.lastRow - cursor.row) | 0;
  let position = (cursor.position - origin) | 0;
  let index = begin;
  nextRow: while (position < end && index < stop) {
    let at = position;
    let filled = 0;
    let byte = 0;
    for (let column = 0; column <= last; column++) {
      const target = cells[column];
      // Through `words` alone, the commonest path checks one array and not two.
      byte = words.getUint8(at);
      while (byte === SPACE) byte = bytes[++at] as number;
      const start = at;
      if (target === undefined) {
        if (byte === QUOTE) {
          do {
            at = nextMark(words, at + 1, QUOTE * FOUR);
            if (bytes[at] !== QUOTE) break nextRow;
            byte = bytes[++at] as number;
          } while (byte === QUOTE);
        } else {
          at = nextMark(words, at, separators);
          byte = bytes[at] as number;
        }
        const inset = bytes[start] === QUOTE ? 1 : 0;
        const length = at - start - 2 * inset;
        if (length > 0) {
          if (filled++ === 0 && mayLabelTotal(bytes, start + inset, at - inset)) break nextRow;
          if ((bytes[at - inset - 1] as number) <= SPACE) break nextRow;
          if (length === nameLength && bytes[start + inset] === nameStart && filled === 1) break nextRow;
        }
      } else {
        const quoted = byte === QUOTE;
        if (quoted) byte = bytes[++at] as number;
        const from = at;
        const close = quoted ? QUOTE : separator;
        // No branch for the sign: V8 would compile this function again at a file's first negative number.
        const minus = byte === MINUS ? 1 : 0;
        at += minus;
        byte = words.getUint8(at);
        const first = at;
        const opening = byte;
        // The digits as one number: rounded, and exactly but modulo 2³².
        let rough = 0;
        for (; isDigit(byte); byte = words.getUint8(++at)) rough = rough * 10 + (byte - ZERO);
        let low = rough | 0;
        const lead = at - first;
        let decimals = 0;
        let kind: Kind = plain;
        if (byte === POINT || byte === comma) {
          const point = byte === POINT;
          for (at++; ; at += 4) {
            const word = words.getInt32(at, true) ^ (ZERO * FOUR);
            const others = ((word + 0x76 * FOUR) | word) & HIGH_BITS;
            if (others === 0) {
              low = (Math.imul(low, 10_000) + fourDigits(word)) | 0;
              rough = rough * 10_000 + fourDigits(word);
              continue;
            }
            byte = (word & 0xff) ^ ZERO;
            if ((others & 0x80) !== 0) break;
            // The last few digits at once, since the processor would guess their count wrong.
            const count = (31 - Math.clz32(others & -others)) >> 3;
            const tail = fourDigits(word << (32 - 8 * count));
            const power = WHOLE_TENS[count] as number;
            low = (Math.imul(low, power) + tail) | 0;
            rough = rough * power + tail;
            at += count;
            byte = ((word >> (8 * count)) & 0xff) ^ ZERO;
            break;
          }
          decimals = at - first - lead - 1;
          if (decimals === 3 && lead <= 3 && opening !== ZERO) kind = point ? pointOrGroup : commaOrGroup;
          else kind = point ? withPoint : withComma;
        }
        const digits = lead + decimals;
        if ((byte | 32) === LETTER_E && lead === 1 && decimals > 0) {
          // An exponent as programs write it, such as e-05, only moves the point.
          const shift = ((bytes[at + 2] as number) - ZERO) * 10 + (bytes[at + 3] as number) - ZERO;
          const moved = bytes[at + 1] === MINUS ? decimals + shift : bytes[at + 1] === PLUS ? decimals - shift : -1;
          if (isDigit(bytes[at + 2]) && isDigit(bytes[at + 3]) && moved >= 0 && moved < TENS.length) {
            decimals = moved;
            kind = bytes[first + 1] === POINT ? withPoint : withComma;
            at += 4;
            byte = bytes[at] as number;
          }
        }
        let value = Number.NaN;
        if (
          (byte === close || byte <= CR) &&
          lead > 0 &&
          (lead === 1 || opening !== ZERO) &&
          lead < 16 &&
          digits < 19
        ) {
          if (digits > 15) {
            value = longDecimal(rough, low, decimals);
            if (value < 0) break nextRow;
          } else value = decimals === 0 ? rough : rough / (TENS[decimals] as number);
          value = value * (1 - 2 * minus) + 0;
          if (bareNumbers && !quoted) kind = plain;
          filled++;
        } else if (at === from && (byte === close || byte <= CR)) kind = Kind.missing;
        else {
          while (byte !== close && byte > CR) byte = bytes[++at] as number;
          if (bareNumbers || bytes[from] === SPACE || bytes[at - 1] === SPACE) break nextRow;
          kind = target.read(reader, bytes, from, at);
          if (kind === Kind.text) break nextRow;
          if (isNumeric(kind)) value = reader.value;
          filled++;
        }
        if (quoted) {
          if (byte !== QUOTE) break nextRow;
          byte = bytes[++at] as number;
        }
        target.set(index, kind, value);
      }
      at++;
      if (column < last && byte !== separator) break nextRow;
    }
    if (byte === CR) byte = bytes[at++] as number;
    if (byte !== LF || filled === 0 || (filled === 1 && last > 0)) break;
    positions[index++] = origin + position;
    position = at;
  }
  body.length = index;
  cursor.position = origin + position;
  cursor.row += index - begin;
  return index - begin;
}

/** For each power of ten, its inverse in two parts: the upper 24 bits, and the next 53. */
const INVERSES = Float64Array.from(
  [...TENS].flatMap((power) => {
    const upper = Math.fround(1 / power);
    return [upper, Number(2n ** 200n / BigInt(power) - BigInt(upper * 2 ** 200)) / 2 ** 200];
  }),
);

/** The nearest double to a decimal of 16 to 18 digits, or -1 in the rare case that it lies too close to a tie. */
const longDecimal = (rough: number, low: number, decimals: number): number => {
  const inverseUpper = INVERSES[decimals * 2] as number;
  const inverseRest = INVERSES[decimals * 2 + 1] as number;
  const inverse = inverseUpper + inverseRest;
  const upper = Math.fround(rough);
  const lost = (low - (rough | 0)) | 0;
  // Two numbers of 24 bits multiply exactly. The rest is under 2⁻²² of that, so its roundings stay within the margin.
  const exact = upper * inverseUpper;
  const rest = upper * inverseRest + (rough - upper) * inverse + lost * inverse;
  const margin = exact * 2 ** -72;
  const value = exact + (rest + margin);
  return value === exact + (rest - margin) ? value : -1;
};
