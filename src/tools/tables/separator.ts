import { ToolError } from '../errors.js';
import { Cursor } from './cursor.js';
import { cellType } from './sample.js';

/** The rarer in ordinary text comes first, and wins a tie. */
const CANDIDATES = ['\t', ';', '|', ','].map((mark) => mark.charCodeAt(0));
/** No byte at all, for a file of one column. */
export const NO_SEPARATOR = 256;
const ROWS = 200;
const SPACE = 32;

export function findSeparator(bytes: Buffer, given: string | undefined): number {
  const stated = given ?? /^"?sep=(\\t|.)/i.exec(bytes.toString('latin1', 0, 8))?.[1];
  if (stated !== undefined) {
    const mark = /^(?:tab|\\t)$/i.test(stated) ? '\t' : stated;
    if (/^[\t -!#-~]$/.test(mark)) return mark.charCodeAt(0);
    throw new ToolError(`${JSON.stringify(stated)} cannot be a separator.`, { next: 'give one character, or "tab"' });
  }
  let best = { separator: NO_SEPARATOR, score: 0 };
  let refusal: ToolError | undefined;
  for (const separator of CANDIDATES) {
    const { rows, fault } = firstRows(bytes, separator);
    if (rows.length === 0) refusal ??= fault;
    const score = scoreOf(rows, String.fromCharCode(separator));
    if (score > best.score) best = { separator, score };
  }
  if (refusal && best.score === 0) throw refusal;
  return best.score === 0 && isSpaced(firstRows(bytes, SPACE).rows) ? SPACE : best.separator;
}

function firstRows(bytes: Buffer, separator: number): { rows: string[][]; fault?: ToolError } {
  const cursor = new Cursor(bytes, separator);
  const rows: string[][] = [];
  try {
    while (rows.length < ROWS && cursor.next()) if (cursor.filled > 0) rows.push(cursor.texts());
  } catch (error) {
    // The rows so far still count. If this separator wins, reading the table meets the same fault.
    if (!(error instanceof ToolError)) throw error;
    return { rows, fault: error };
  }
  return { rows };
}

/** Spaces separate only figures that line up, as instruments and scripts write them. */
function isSpaced(rows: string[][]): boolean {
  const [names = [], ...below] = rows.map((cells) => cells.filter(Boolean));
  const figures = (cells: string[]): boolean =>
    cells.filter((cell) => cellType(cell) === 'number').length * 2 > cells.length;
  const alike = below.every((cells) => cells.length === names.length && figures(cells));
  return names.length > 1 && alike && below.some((cells) => cellType(cells.join(' ')) === 'text');
}

/** The right separator splits most rows, into the same number of cells, and leaves numbers and dates whole. */
function scoreOf(rows: string[][], mark: string): number {
  const split = rows.filter((cells) => cells.length > 1);
  if (split.length === 0) return 0;
  const widths = new Map<number, number>();
  for (const cells of split) widths.set(cells.length, (widths.get(cells.length) ?? 0) + 1);
  const alike = Math.max(...widths.values());
  if (rows[0]?.length === 1) {
    // One column, whose values hold the mark: 1,5 or a sentence.
    if (split.every((cells) => cellType(cells.join(mark)) !== 'text' || cellType(cells.join(`${mark} `)) === 'date'))
      return 0;
    const below = rows.length - rows.indexOf(split[0] as string[]);
    const typed = split.some((cells) => cells.some((cell) => ['number', 'date'].includes(cellType(cell))));
    if (alike < 2 || (alike < below * 0.7 && !(typed && alike >= below * 0.3))) return 0;
  }
  let whole = 0;
  for (const cells of split.slice(0, 50)) {
    const types = cells.slice(0, 30).map(cellType);
    whole += types.filter((type) => type === 'number' || type === 'date').length / types.length;
    // Quotes left in a cell were cut at the wrong place.
    if (cells.some((cell) => /^"|"$|"[,;\t|]|[,;\t|]"/.test(cell))) whole -= 0.5;
  }
  return Math.max(0.1, split.length + alike + (whole * split.length) / Math.min(50, split.length));
}
