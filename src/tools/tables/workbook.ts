import { posix } from 'node:path';
import ssf from 'ssf';
import { messageOf } from '../../core/text.js';
import { ToolError } from '../errors.js';
import { quoted } from './csv.js';
import { serialDate } from './dates.js';
import { GRID_SEPARATOR, GridWriter } from './grid-writer.js';
import { LIMITS, tooLarge } from './limits.js';
import { tidy } from './numbers.js';
import { sheetIndex } from './sheets.js';
import type { Grid } from './source.js';
import { openParts, type Parts } from './workbook-parts.js';

interface Sheet {
  name: string;
  path: string | undefined;
  hidden: boolean;
}

/** Writes a stored number as the cell's format means it. */
type NumberStyle = (value: number) => string;

interface Lookups {
  strings: string[];
  styles: NumberStyle[];
}

const SHEET_ROWS = 1_048_576;

/** One sheet of an XLSX workbook: the one asked for, or the first visible one that holds a table. */
export async function workbookGrid(zipped: Buffer, label: string, wanted: string | number | undefined): Promise<Grid> {
  try {
    const parts = await openParts(zipped, label);
    if (!parts.has('xl/workbook.xml')) {
      throw new ToolError(`${label} is a zip archive, but not an XLSX workbook.`, {
        cause: 'it is an ODS, XLSB, Numbers or Word file, or a zipped CSV',
        next: 'save it as XLSX or CSV, or unpack it',
      });
    }
    const { sheets, lookups } = await readBook(parts);
    const names = sheets.map((sheet) => sheet.name);
    const tried =
      wanted === undefined
        ? sheets.filter((sheet) => !sheet.hidden)
        : [sheets[sheetIndex(names, wanted, label)] as Sheet];
    let cover: Grid | undefined;
    for (const sheet of tried) {
      const { bytes, notes, tabular } = await readSheet(parts, sheet, lookups, label);
      const grid: Grid = { format: 'xlsx', bytes, separator: GRID_SEPARATOR, sheet: sheet.name, sheets: names, notes };
      if (tabular) return grid;
      if (bytes.length > 0) cover ??= grid;
    }
    if (cover) return cover;
    throw new ToolError(`${wanted === undefined ? label : `Sheet ${JSON.stringify(wanted)} of ${label}`} is empty.`);
  } catch (error) {
    if (error instanceof ToolError) throw error;
    throw new ToolError(`${label} is a damaged workbook: ${messageOf(error)}`, { next: 'save or download it again' });
  }
}

async function readBook(parts: Parts): Promise<{ sheets: Sheet[]; lookups: Lookups }> {
  // By id, and by the last word of their type.
  const paths = new Map<string | undefined, string>();
  await parts.visit('xl/_rels/workbook.xml.rels', {
    open(tag, attributes) {
      if (tag !== 'Relationship') return;
      const { Id, Type = '', Target = '' } = attributes();
      if (Type.endsWith('chartsheet')) return;
      for (const key of [Id, posix.basename(Type)]) paths.set(key, posix.resolve('/xl', Target).slice(1));
    },
  });
  const sheets: Sheet[] = [];
  let from1904 = false;
  await parts.visit('xl/workbook.xml', {
    open(tag, attributes, decode) {
      if (tag === 'workbookPr') from1904 ||= /^(?:1|true)$/.test(attributes().date1904 ?? '');
      if (tag !== 'sheet') return;
      const { name = '', state = 'visible', ...rest } = attributes();
      const id = Object.entries(rest).find(([key]) => key.endsWith(':id'))?.[1];
      sheets.push({ name: decode(name), path: paths.get(id), hidden: state !== 'visible' });
    },
  });
  const strings = await readStrings(parts, paths.get('sharedStrings') ?? 'xl/sharedStrings.xml');
  return {
    sheets,
    lookups: { strings, styles: await readStyles(parts, paths.get('styles') ?? 'xl/styles.xml', from1904) },
  };
}

/** Excel writes a control character as _x000D_. */
function textCell(text: string): string {
  return quoted(text.replace(/_x([0-9A-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16))));
}

/** Gathers the text of `<t>` and `<v>` elements, without the pronunciation guides of Japanese text. */
class TextRuns {
  private text = '';
  private inside = false;
  private phonetic = false;

  tag(name: string, open: boolean): void {
    if (name === 't' || name === 'v') this.inside = open;
    else if (name === 'rPh') this.phonetic = open;
  }

  readonly add = (text: string): void => {
    if (this.inside && !this.phonetic) this.text += text;
  };

  take(): string {
    const { text } = this;
    this.text = '';
    return text;
  }
}

async function readStrings(parts: Parts, path: string): Promise<string[]> {
  const strings: string[] = [];
  const runs = new TextRuns();
  await parts.visit(path, {
    open: (tag) => runs.tag(tag, true),
    text: runs.add,
    close(tag) {
      runs.tag(tag, false);
      if (tag === 'si') strings.push(textCell(runs.take()));
    },
  });
  return strings;
}

async function readStyles(parts: Parts, path: string, from1904: boolean): Promise<NumberStyle[]> {
  const formats = { ...ssf.get_table() };
  const styles: NumberStyle[] = [];
  let inCells = false;
  await parts.visit(path, {
    open(tag, attributes, decode) {
      if (tag === 'cellXfs') inCells = true;
      if (tag !== 'numFmt' && !(tag === 'xf' && inCells)) return;
      const { numFmtId, formatCode = '' } = attributes();
      const id = Number(numFmtId ?? 0);
      // The built-in dates of East Asian locales have no code of their own.
      const builtIn = (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? 'yyyy-mm-dd' : 'General';
      if (tag === 'numFmt') formats[id] ??= decode(formatCode);
      else styles.push(styleOf(formats[id] ?? builtIn, from1904));
    },
    close(tag) {
      if (tag === 'cellXfs') inCells = false;
    },
  });
  return styles;
}

const plainNumber: NumberStyle = (value) => String(tidy(value));

function styleOf(format: string, from1904: boolean): NumberStyle {
  // Postcodes and the like are stored as numbers, and get their zeros from the format.
  if (/^0[0\\ -]*0$/.test(format))
    return (value) => (Number.isInteger(value) ? quoted(ssf.format(format, value)) : plainNumber(value));
  if (!ssf.is_date(format)) return plainNumber;
  if (/\[[hms]+\]/i.test(format))
    return (value) => (value < 0 ? plainNumber(value) : quoted(ssf.format('[h]:mm:ss', value)));
  const tokens = format.replace(/"[^"]*"|\[[^\]]*\]|\\./g, '');
  const timed = /[hs]/i.test(tokens);
  return (value) => {
    if (value < 0 || value > 2_958_465) return plainNumber(value);
    const iso = serialDate(from1904 ? value + 1462 : value, timed);
    return quoted(timed && value < 1 && !/[yd]/i.test(tokens) ? iso.slice(11) : iso);
  };
}

/** Column C is 2, and a reference such as C7 is in row 7. */
function placeOf(reference: string): { column: number; row: number } {
  let column = 0;
  let at = 0;
  for (; reference.charCodeAt(at) >= 65; at++) column = column * 26 + (reference.charCodeAt(at) & 31);
  return { column: column - 1, row: Number(reference.slice(at)) };
}

function cellOf(
  text: string,
  type: string | undefined,
  style: string | undefined,
  { strings, styles }: Lookups,
): string {
  if (type === 's') return strings[Number(text)] ?? '';
  if (type === 'b') return text === '1' ? '"true"' : '"false"';
  const value = type === undefined || type === 'n' ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? (styles[Number(style ?? 0)] ?? plainNumber)(value) : textCell(text);
}

async function readSheet(
  parts: Parts,
  sheet: Sheet,
  lookups: Lookups,
  label: string,
): Promise<{ bytes: Buffer; notes: string[]; tabular: boolean }> {
  const out = new GridWriter(label);
  const runs = new TextRuns();
  const unsolved = { count: 0, first: '' };
  let [written, row, column, hidden] = [0, 0, -1, 0];
  let cells: string[] = [];
  let cell: Record<string, string> = {};
  let formula = false;
  let [merged, wideRows, numbers] = [0, 0, 0];
  await parts.visit(sheet.path, {
    open(tag, attributes) {
      if (tag === 'c') {
        cell = attributes();
        column = cell.r ? placeOf(cell.r).column : column + 1;
        formula = false;
      } else if (tag === 'row') {
        const { r, hidden: isHidden } = attributes();
        row = Number(r ?? row + 1);
        if (row > SHEET_ROWS) throw tooLarge(`${label} has a row ${row}`, SHEET_ROWS);
        if (isHidden === '1' || isHidden === 'true') hidden++;
        column = -1;
        cells = [];
      } else if (tag === 'f') formula = true;
      else if (tag === 'mergeCell') {
        const [from = '', to = ''] = (attributes().ref ?? '').split(':');
        if (placeOf(to).row > placeOf(from).row) merged++;
      } else runs.tag(tag, true);
    },
    text: runs.add,
    close(tag) {
      if (tag === 'c') {
        const text = runs.take();
        if (text === '') {
          if (formula && cell.t !== 'str' && unsolved.count++ === 0) unsolved.first = cell.r ?? `row ${row}`;
        } else if (column >= LIMITS.columns)
          throw tooLarge(`Row ${row} of ${label} has too many columns`, LIMITS.columns);
        else cells[column] = cellOf(text, cell.t, cell.s, lookups);
      } else if (tag === 'row' && cells.length > 0) {
        while (++written < row) out.add([]);
        out.add(cells);
        if (wideRows < 2 && cells.filter(Boolean).length > 1) wideRows++;
        if (!cells.at(-1)?.startsWith('"')) numbers++;
      } else runs.tag(tag, false);
    },
  });
  const notes: string[] = [];
  if (unsolved.count > 0) {
    notes.push(
      `${unsolved.count} formula(s), the first in ${unsolved.first}, have no saved result and count as empty. Open the workbook in a spreadsheet and save it.`,
    );
  }
  if (hidden > 0) notes.push(`${hidden} hidden or filtered row(s) are included.`);
  if (merged > 0) notes.push(`${merged} cell(s) are merged down several rows; the value is in the top row only.`);
  // A cover sheet has a few lines of text, in one column.
  return { bytes: out.bytes(), notes, tabular: wideRows > 1 || (wideRows === 0 && (numbers > 1 || written > 20)) };
}
