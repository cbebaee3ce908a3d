import { clip } from '../../core/text.js';
import type { Body, Storing } from './body.js';
import type { Cells, Numbers, Values } from './cells.js';
import { type DateOrder, isDate, isoDate, orderShown } from './dates.js';
import { isMissing, Kind } from './numbers.js';
import type { ReadOptions } from './options.js';

export type Reading =
  /** `values` has NaN where a cell is missing, or is one of the `strays` that hold words. */
  | { type: 'number'; readonly values: Values; numbers(): Numbers; kinds: Uint8Array; strays: number; unit?: string }
  | { type: 'date'; order: DateOrder }
  /** With `ambiguous`, the values are numbers or dates that must not be used until `why` is dealt with. */
  | { type: 'text'; why: string; ambiguous?: true }
  | { type: 'empty' };

export type Column = Reading & { name: string; index: number };
export type NumberColumn = Extract<Column, { type: 'number' }>;

type Tally = [
  missing: number,
  plain: number,
  point: number,
  comma: number,
  pointOrGroup: number,
  commaOrGroup: number,
  code: number,
  text: number,
];

const IDENTIFIER = /(?:^|[\W_])(?:id|code|zip|postcode|phone|sku|no|nr|number|ref|reference|account)\.?$|[a-z]I[dD]$/i;
const DATE_NAME = /^(?!(?:.*[ _])?to[ _]date)(?:.*[ _])?(?:date|datetime|timestamp|datum|fecha|日期)$/i;
const SAME_CURRENCY = [/^(?:€|EUR)$/, /^(?:£|GBP)$/, /^(?:\$|US\$|USD)$/, /^(?:¥|元|CNY|RMB)$/];

/** Exact where words are among the numbers. Otherwise it stops at a few of each kind, which is all that is asked. */
function tallyOf(cells: Cells, length: number): Tally {
  const kinds = Buffer.from(cells.kinds.buffer, 0, length);
  const tally: Tally = [0, 0, 0, 0, 0, 0, 0, 0];
  if (kinds.includes(Kind.text)) {
    for (let index = 0; index < length; index++) tally[kinds[index] as Kind]++;
    return tally;
  }
  for (const kind of Object.values(Kind)) {
    for (let at = kinds.indexOf(kind); at >= 0 && tally[kind] < 16; at = kinds.indexOf(kind, at + 1)) tally[kind]++;
  }
  return tally;
}

function isMostlyNumbers(tally: Tally): boolean {
  const numbers = tally[1] + tally[2] + tally[3] + tally[4] + tally[5];
  return numbers > 0 && numbers >= tally[Kind.text] * 3;
}

function hasOpenMarks(tally: Tally): boolean {
  return tally[Kind.pointOrGroup] + tally[Kind.commaOrGroup] > 0;
}

/** The cells whose mark groups thousands, given the decimal one. */
function groupingKind(decimal: '.' | ','): Kind {
  return decimal === '.' ? Kind.commaOrGroup : Kind.pointOrGroup;
}

function markShown(tallies: Tally[]): '.' | ',' | 'both' | undefined {
  const point = tallies.some((tally) => tally[Kind.point] > 0);
  const comma = tallies.some((tally) => tally[Kind.comma] > 0);
  return point && comma ? 'both' : point ? '.' : comma ? ',' : undefined;
}

/** The mark of a column whose only marked values are like 1.234 or 1,234, when nothing else in the file tells. */
function markImplied(cells: Cells, tally: Tally, body: Body): '.' | ',' | undefined {
  const [points, commas] = [tally[Kind.pointOrGroup], tally[Kind.commaOrGroup]];
  if (points > 0 && commas > 0) return undefined;
  let small = false;
  for (let index = 0; tally[Kind.plain] > 0 && index < body.length; index++) {
    if (cells.kinds[index] !== Kind.plain) continue;
    const size = Math.abs(cells.values[index] as number);
    // Whoever groups thousands would have grouped this one.
    if (size >= 1000 && points > 0) return '.';
    small ||= size > 0 && size < 1000;
  }
  const separator = String.fromCharCode(body.cursor.separator);
  // Whole numbers beside them, and never one or two decimals: that is how grouped thousands look.
  const grouped = small && points + commas >= 10;
  const money = [...cells.units].some((unit) => /[$£¥₹]/.test(unit));
  if (commas > 0) return separator === ',' || grouped || money ? '.' : undefined;
  if (separator === ';') return grouped ? ',' : undefined;
  return grouped || cells.units.has('€') ? undefined : '.';
}

/** Settles 1.234 and 1,234 in every column. Returns the reason, by column, where that cannot be done. */
export function settleDecimals(body: Body, given: ReadOptions['decimal']): Map<number, string> {
  const tallies = body.cells.map((cells) => cells && tallyOf(cells, body.length));
  const fileMark = markShown(tallies.filter((tally): tally is Tally => tally !== undefined && isMostlyNumbers(tally)));
  const implied = body.cells.map((cells, column) => {
    const tally = tallies[column];
    return cells && tally && !fileMark && hasOpenMarks(tally) ? markImplied(cells, tally, body) : undefined;
  });
  // A column that clearly groups its thousands speaks for the others.
  const grouper = tallies.findIndex((tally, column) => implied[column] && tally?.[groupingKind(implied[column])]);
  const open = new Map<number, string>();
  body.cells.forEach((cells, column) => {
    const tally = tallies[column];
    if (!cells || !tally || !hasOpenMarks(tally)) return;
    const own = markShown([tally]);
    const mark = own === '.' || own === ',' ? own : (given ?? own ?? fileMark ?? implied[column] ?? implied[grouper]);
    const { kinds } = cells;
    if (mark !== '.' && mark !== ',') {
      const index = kinds.findIndex((kind) => kind === Kind.pointOrGroup || kind === Kind.commaOrGroup);
      const text = body.read(index).text(column);
      open.set(
        column,
        `${text} in row ${body.rows.at(index)} is ambiguous: its mark may be a decimal or a thousands separator. Pass decimal: "." or ","`,
      );
      return;
    }
    const grouping = groupingKind(mark);
    if (tally[grouping] === 0) return;
    const { values } = cells;
    for (let index = 0; index < body.length; index++) {
      if (kinds[index] === grouping) values[index] = Math.round((values[index] as number) * 1000);
    }
  });
  return open;
}

export function readNumbers(body: Body, column: number, name: string, ambiguity: string | undefined): Reading {
  const cells = body.cells[column] as Cells;
  const tally = tallyOf(cells, body.length);
  if (!tally.slice(1).some(Boolean)) return { type: 'empty' };
  const example = (kind: Kind): string => {
    const index = cells.kinds.indexOf(kind);
    return `${JSON.stringify(clip(body.read(index).text(column), 40))} in row ${body.rows.at(index)}`;
  };
  if (tally[Kind.code] > 0) return { type: 'text', why: `it holds codes, such as ${example(Kind.code)}` };
  if (!isMostlyNumbers(tally) || (tally[Kind.text] > 0 && IDENTIFIER.test(name))) {
    return { type: 'text', why: `it holds text, such as ${example(Kind.text)}` };
  }
  const dayNumber = (value: number): boolean =>
    (value > 20_000 && value < 80_000) || (value > 19e6 && value < 22e6) || Number.isNaN(value);
  if (DATE_NAME.test(name) && cells.values.subarray(0, body.length).every(dayNumber))
    return { type: 'date', order: 'serial' };
  if (ambiguity) return { type: 'text', why: ambiguity, ambiguous: true };
  const units = [...cells.units];
  if (units.length > 1 && !SAME_CURRENCY.some((same) => units.every((unit) => same.test(unit)))) {
    return {
      type: 'text',
      why: `it mixes ${units.slice(0, 5).join(' and ')}, which cannot be added or compared`,
      ambiguous: true,
    };
  }
  let values: Values | undefined;
  return {
    type: 'number',
    get values(): Values {
      values ??= cells.values.subarray(0, body.length);
      return values;
    },
    numbers: () => cells.numbers(body.length),
    kinds: cells.kinds.subarray(0, body.length),
    strays: tally[Kind.text],
    ...(units[0] && { unit: units[0] }),
  };
}

/** Up to a thousand of a column's values, from all over the table. */
function spread(body: Body, column: number): string[] {
  const step = Math.max(1, Math.floor(body.length / Math.min(1000, 50_000 / body.cells.length)));
  const texts: string[] = [];
  for (let index = 0; index < body.length; index += step) texts.push(body.read(index).text(column));
  return texts.filter((text) => !isMissing(text));
}

/** The reading of a column that does not hold numbers. */
export function readWords(
  body: Body,
  column: number,
  guess: Storing | undefined,
  given: DateOrder | undefined,
): Reading | undefined {
  if (guess === 'text') return undefined;
  const texts = spread(body, column);
  const dates = texts.filter((text) => isDate(text) || (given && isoDate(text, given)));
  if (dates.length === 0 || dates.length < texts.length * 0.75) return undefined;
  if (given) return { type: 'date', order: given };
  if (!dates.some((text) => /^\d\d?[-/.] ?\d/.test(text))) return { type: 'date', order: 'dmy' };
  const shown = new Map<DateOrder | 'open', string>();
  for (let index = 0; index < body.length; index++) {
    const text = body.read(index).text(column);
    const order = orderShown(text);
    if (order && !shown.has(order)) shown.set(order, `${text} in row ${body.rows.at(index)}`);
    // Past this many rows, one order is taken as settled; a date that breaks it is reported where it is used.
    if (index > 5000 && (shown.has('dmy') || shown.has('mdy'))) break;
  }
  if (shown.has('dmy') && shown.has('mdy')) {
    const why = `it mixes day-first and month-first dates: ${shown.get('dmy')}, and ${shown.get('mdy')}`;
    return { type: 'text', why, ambiguous: true };
  }
  if (shown.has('mdy')) return { type: 'date', order: 'mdy' };
  // Nobody writes the month first with dots.
  if (shown.has('dmy') || !shown.has('open') || /^\d+\./.test(shown.get('open') ?? ''))
    return { type: 'date', order: 'dmy' };
  const why = `${shown.get('open')} is ambiguous: the day or the month may come first. Pass dateOrder: "dmy" or "mdy"`;
  return { type: 'text', why, ambiguous: true };
}
