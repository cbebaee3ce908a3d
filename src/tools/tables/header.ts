import { fit, isTyped, type Row, type Shape, shapeOf } from './sample.js';

export interface Header {
  /** Absent when the data starts at once. */
  row?: Row;
  /** The first row below the header and any row of units. */
  firstRow: number;
  cells: string[];
  /** Nothing tells the row from the words below it. */
  doubtful?: boolean;
}

const SEARCHED_ROWS = 120;
const UNIT = /^(?:[([].*[)\]]|[^\p{L}\d]+|°?\p{L}{1,3}(?:\/\p{L}+)?[²³]?)$/u;
const COMMON_NAME =
  /(?:^|[\W_])(?:id|name|title|text|label|type|category|description|comment|question|answer|message|subject|status|city|country|email|url|item|product|customer|company|ticket|review|feedback|task|input|output|key|value|code|note)s?$/i;

/** Finds the row of column names below any titles, notes and account details. */
export function findHeader(rows: Row[]): Header {
  const shape = shapeOf(rows);
  const typed = shape.types.some(isTyped);
  const index = typed ? overTypedColumns(rows, shape) : overText(rows, shape);
  const row = rows[index];
  if (!row) {
    const first = rows.find((candidate) => isRecordLike(candidate, shape)) ?? rows[0];
    return { firstRow: first?.row ?? 1, cells: [] };
  }
  const below = rows[index + 1];
  const cells = [...row.cells];
  if (below && isUnits(below, shape)) return { row, firstRow: below.row + 1, cells };
  const above = rows[index - 1];
  if (above && !row.afterBlank && above.filled > 1 && above.cells.length >= cells.length - 1) {
    // Under merged headings, a column that spans both rows is named in the upper one, and repeated names need theirs.
    let heading = '';
    const repeats = (name: string): boolean => row.cells.indexOf(name) !== row.cells.lastIndexOf(name);
    row.cells.forEach((name, column) => {
      heading = above.cells[column] || heading;
      if (name)
        cells[column] = repeats(name) && above.cells.slice(2).some(Boolean) ? `${heading} ${name}`.trim() : name;
      else if (row.cells[0] === '' && shape.types[column] !== 'blank') cells[column] = above.cells[column] ?? '';
    });
  }
  return { row, firstRow: row.row + 1, cells, doubtful: !typed && blendsIn(row, rows.slice(index + 1)) };
}

function isRecordLike(row: Row, shape: Shape): boolean {
  const { hits, misses } = fit(row, shape);
  return row.filled > shape.filled * 0.5 && (hits > misses || !shape.types.some(isTyped));
}

/** The share of the table's columns that a row names. An index column on the left often has no name. */
function coverage(row: Row, shape: Shape): number {
  const used = shape.types.flatMap((type, column) => (type === 'blank' ? [] : [column]));
  const named = used.filter((column) => row.cells[column]).length;
  const index = named > 0 && !row.cells[used[0] ?? 0] ? 0.9 : 0;
  return (named + index) / Math.max(1, used.length);
}

/** A row of units, or the rule under a header in Markdown. */
function isUnits(row: Row, shape: Shape): boolean {
  if (row.cells.every((cell) => /^(?::?[-=]{2,}:?)?$/.test(cell))) return true;
  const { hits, misses } = fit(row, shape);
  const units = row.cells.filter((cell, column) => shape.types[column] === 'number' && UNIT.test(cell)).length;
  const labelled = row.cells.some((cell, column) => shape.types[column] === 'text' && cell !== '');
  return hits === 0 && units > 0 && units * 2 >= misses && (misses > 1 || !labelled);
}

/** Names such as 2021, 2022, 2023 or 1, 2, 3, over columns that hold other values. */
function countsUp(row: Row, below: Row | undefined): boolean {
  const stepsEvenly = (cells: string[]): boolean => {
    const values = cells.filter((cell) => /^\d{1,4}$/.test(cell)).map(Number);
    const years = values.every((value) => value >= 1900 && value <= 2100);
    if (values.length < row.types.filter(isTyped).length || values.length < (years ? 2 : 3)) return false;
    const steps = values.slice(1).map((value, index) => value - (values[index] as number));
    if (years) return steps.every((step) => step !== 0 && Math.abs(step) <= 10);
    return (values[0] as number) <= 1 && steps.every((step) => step === 1);
  };
  return stepsEvenly(row.cells) && !(below && stepsEvenly(below.cells));
}

function isRemark(row: Row): boolean {
  return /^# |:$/.test(row.cells[0] ?? '');
}

function overTypedColumns(rows: Row[], shape: Shape): number {
  let best = { index: -1, score: 0 };
  let records = 0;
  for (const [index, row] of rows.slice(0, SEARCHED_ROWS).entries()) {
    const { hits, misses } = fit(row, shape);
    const next = rows[index + 1];
    const years = row.cells.filter((cell) => /^(?:19|20)\d\d$/.test(cell)).length;
    const names =
      misses > hits || (misses > 0 && years >= hits) || (records === 0 && best.score < 0.9 && countsUp(row, next));
    if (!names) {
      // A few lines such as "Account,1234" look like records; more than that is the table itself.
      if (misses === 0 && isRecordLike(row, shape) && !row.cells[0]?.endsWith(':')) records++;
      if (records > (rows.slice(index, index + 10).some((later) => later.afterBlank) ? 12 : 3)) break;
      continue;
    }
    if (row.filled < 2 && shape.filled > 1 && row.cells[0]) continue;
    const leads = !next || isRecordLike(next, shape) || isUnits(next, shape) || fit(next, shape).misses === 0;
    const share = coverage(row, shape);
    const remark = isRemark(row);
    if (leads && share >= 0.9 && !remark && records <= rows.length - index) {
      const previous = rows[best.index];
      if (!previous || row.afterBlank) return index;
      // An early record with a word where a number belongs is not a second header.
      if (records > 0) return coverage(previous, shape) >= 0.6 ? best.index : index;
      const full = best.index === index - 1 && coverage(previous, shape) >= share && !isRemark(previous);
      const stray =
        misses === 1 && (shape.filled > 2 || /\d|\b(?:inf|error|pending|unknown|tbd)/i.test(row.cells.join()));
      return full && stray ? best.index : index;
    }
    const score = share + (leads ? 0.3 : 0) - (remark ? 0.1 : 0);
    if (share >= 0.4 && records === 0 && score > best.score) best = { index, score };
  }
  if (best.index >= 0) return best.index;
  // A row of names over columns that are too sparse to have a type.
  const first = rows.findIndex((row) => row.filled > shape.filled * 0.5);
  const top = rows[first];
  return top && !top.types.some(isTyped) && !top.types.includes('missing') && top.filled >= shape.filled ? first : -1;
}

/** With no numbers or dates to go by, the first full row is the header, unless it reads like the rows below it. */
function overText(rows: Row[], shape: Shape): number {
  const full = (row: Row): boolean => coverage(row, shape) >= 0.75 && !/^sep=|:$/i.test(row.cells[0] ?? '');
  let index = Math.max(0, rows.findIndex(full));
  const gaps = rows.flatMap((row, at) => (row.afterBlank && at > index ? [at] : []));
  const gap = gaps[0];
  // A title as wide as the table shows itself by the blank row under it.
  if (shape.filled === 1 && gap === index + 1 && gaps.length === 1 && rows[index]?.cells[0]?.includes(' ')) index = gap;
  const row = rows[index];
  if (!row) return -1;
  const below = rows.slice(index + 1).filter((other) => other.cells.join() !== row.cells.join());
  const alike = (cell: string, column: number, form: (text: string) => string): number =>
    below.filter((other) => form(other.cells[column] ?? '') === form(cell)).length;
  const isValue = (cell: string, column: number): boolean =>
    /^https?:\/\/|^\S+@\S+\.\w+$/.test(cell) ||
    (cell !== '' && alike(cell, column, String) > 1) ||
    // SKU-101 above SKU-102 and SKU-250.
    (/\d\d/.test(cell) && alike(cell, column, (text) => text.replace(/\d/g, '0')) > Math.max(1, below.length / 2));
  return row.cells.some(isValue) ? -1 : index;
}

/** How a text is written: its case, and whether it is a sentence or holds digits, underscores or an address. */
function styleOf(text: string): string {
  return [/^\p{Lu}/u, /\p{Ll}/u, /(?:\S\s.*){2}/, /\d/, /_/, /[@/]/]
    .map((sign) => sign.test(text.slice(0, 200)))
    .join();
}

/** Whether each of a row's cells could be one of the values under it. */
function blendsIn(row: Row, below: Row[]): boolean {
  return row.cells.every((cell, column) => {
    const style = styleOf(cell);
    if (COMMON_NAME.test(cell) && cell.split(' ').length < 3) return false;
    return below.some((other) => styleOf(other.cells[column] ?? '') === style);
  });
}

/** Names that are never empty and never alike, even to SQL, which ignores case. */
export function columnNames(cells: string[]): string[] {
  const written = cells.map((cell) =>
    cell
      .replace(/\s*[\r\n]\s*/g, ' ')
      .replace(/[\ufeff\u200b\0]/g, '')
      .replaceAll('\u00a0', ' ')
      .normalize(),
  );
  const reserved = new Set(written.map((name) => name.toLowerCase()));
  const given = new Set<string>();
  return written.map((text, index) => {
    const base = text || `column_${index + 1}`;
    let name = base;
    for (let copy = 2; given.has(name.toLowerCase()) || (name !== text && reserved.has(name.toLowerCase())); copy++) {
      name = `${base}_${copy}`;
    }
    given.add(name.toLowerCase());
    return name;
  });
}
