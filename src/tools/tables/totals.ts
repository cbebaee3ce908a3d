import type { Body } from './body.js';
import type { Values } from './cells.js';
import type { Cursor } from './cursor.js';
import type { Shape } from './sample.js';

const WORDS =
  'total|totals|totale|totaal|totaux|totalt|subtotal|sum|summe|summa|suma|somme|soma|gesamt|gesamtsumme|insgesamt|zwischensumme|razem|celkem|toplam|итого|всего|合计|总计|小计|合計|総計|小計|합계'.split(
    '|',
  );
const STATISTICS = ['average', 'mean', 'median', 'count', 'min', 'max', 'durchschnitt', 'mittelwert', 'moyenne'];
const EXACT = new RegExp(
  `^(?:(?:grand|sub|sous|overall)[ -]?)?(?:${WORDS.join('|')})(?: g[eé]n[eé]ral| geral)? ?[:：]?$`,
  'iu',
);
const STATISTIC = new RegExp(`^(?:${STATISTICS.join('|')}):?$`, 'i');
const PART = new RegExp(`^(?:${WORDS.join('|')})[ :(,]| (?:${WORDS.join('|')}):?$`, 'iu');

function key(bytes: Uint8Array, at: number): number {
  const three = ((bytes[at] as number) << 16) | ((bytes[at + 1] as number) << 8) | (bytes[at + 2] as number);
  return Math.imul(three | 0x202020, 0x9e3779b1) >>> 16;
}

const HEADS = new Uint8Array(0x10000);
const TAILS = new Uint8Array(0x10000);
for (const word of [...WORDS, ...STATISTICS]) {
  for (const bytes of [word, word.toUpperCase(), word.replace(/^./, (first) => first.toUpperCase())].map((text) =>
    Buffer.from(text),
  )) {
    HEADS[key(bytes, 0)] = 1;
    if (WORDS.includes(word)) TAILS[key(bytes, bytes.length - 3)] = 1;
  }
}

// The Russian words once more, since Windows-1251 text is scanned as it is.
for (const word of ['\xc8\xf2\xee', '\xc2\xf1\xe5']) HEADS[key(Buffer.from(word, 'latin1'), 0)] = 1;

/** A test on bytes that rules out nearly every label before any text is made. */
export function mayLabelTotal(bytes: Buffer, start: number, end: number): boolean {
  if (end - start < 3) return false;
  const last = bytes[end - 1] as number;
  return last === 58 || HEADS[key(bytes, start)] === 1 || (last > 64 && TAILS[key(bytes, end - 3)] === 1);
}

export function mayBeTotal({ bytes, starts, ends }: Cursor): boolean {
  let cell = 0;
  while (ends[cell] === starts[cell]) cell++;
  return mayLabelTotal(bytes, starts[cell] as number, ends[cell] as number);
}

export function totalLabel(cells: string[]): 'exact' | 'part' | 'statistic' | undefined {
  const label = cells.find(Boolean) ?? '';
  if (label.length > 60) return undefined;
  return EXACT.test(label) ? 'exact' : STATISTIC.test(label) ? 'statistic' : PART.test(label) ? 'part' : undefined;
}

/**
 * Which rows add up other rows. A label is not enough, since Total is also a company and a category: the figures
 * must be sums, or the row must lack what every record has.
 */
export function confirmTotals(body: Body, shape: Shape, labelled: number[]): number[] {
  const last = body.length - 1;
  const candidates = labelled.at(-1) === last || last < 2 ? labelled : [...labelled, last];
  const columns = body.cells.flatMap((cells, column) =>
    cells && shape.types[column] === 'number' ? [{ cells, section: 0, all: 0 }] : [],
  );
  const totals: number[] = [];
  let from = 0;
  let sectionRows = 0;
  candidates.forEach((index, order) => {
    const cells = body.read(index).texts();
    const label = totalLabel(cells);
    const labelColumn = label ? cells.findIndex(Boolean) : -1;
    const others = shape.types.flatMap((type, column) =>
      (type === 'text' || type === 'date') && column !== labelColumn ? [cells[column]] : [],
    );
    const bare = others.length > 0 && !others.some(Boolean);
    if (!label && !bare) return;
    sectionRows += index - from;
    let figures = 0;
    let sums = 0;
    for (const column of columns) {
      const sum = sumOf(column.cells.values, from, index);
      column.section += sum;
      column.all += sum;
      const value = column.cells.values[index] as number;
      if (!value) continue;
      figures++;
      const parts = index === 0 ? [sumOf(column.cells.values, 1, body.length)] : [column.section, column.all];
      if (parts.some((part) => Math.abs(part - value) <= Math.abs(value) * (label === 'exact' ? 1e-3 : 1e-9))) sums++;
    }
    const addsUp = sums > 0 && sums * 2 >= figures && (label === 'exact' || bare || sectionRows > 1);
    const closing = last - index === candidates.length - 1 - order && labelled.at(-1) === last;
    const misplaced = shape.types[labelColumn] === 'date' || shape.types[labelColumn] === 'number';
    let isTotal = addsUp;
    if (label === 'exact') isTotal ||= bare || misplaced || (closing && others.length === 0 && figures > 0);
    else if (label === 'statistic') isTotal = closing && (bare || misplaced || totals.at(-1) === index - 1);
    else if (label === 'part') isTotal ||= misplaced || (bare && closing);
    else isTotal &&= sectionRows > 2 || sums > 1;
    from = isTotal ? index + 1 : index;
    if (!isTotal) return;
    totals.push(index);
    sectionRows = 0;
    for (const column of columns) column.section = 0;
  });
  return totals;
}

function sumOf(values: Values, from: number, to: number): number {
  let sum = 0;
  for (let index = from; index < to; index++) sum += values[index] || 0;
  return sum;
}
