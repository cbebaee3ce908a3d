import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { ToolError } from '../errors.js';
import { scannable } from './encoding.js';
import { jsonGrid } from './json.js';
import type { ReadOptions, TableFile } from './options.js';
import { type LargeFile, PART, PartReader } from './parts.js';
import { LazyBytes, readAt, type Snapshot, snapshotOf } from './read.js';
import { findSeparator, NO_SEPARATOR } from './separator.js';

/**
 * Any format as delimited text, so that one reader serves them all. Workbooks and JSON are rewritten with commas:
 * their own numbers bare, and all else in quotes.
 */
export interface Grid {
  format: 'csv' | 'xlsx' | 'json';
  bytes: Buffer;
  separator: number;
  /** The first row holds names, and every other is a record: there are no titles, footers or totals to find. */
  records?: boolean;
  encoding?: string;
  /** Set when `bytes` are left in an encoding of one byte a character. */
  alphabet?: string;
  sheet?: string;
  sheets?: string[];
  notes?: string[];
  /** Set when `bytes` are a large file's own, so that it can be scanned in parts. */
  large?: LargeFile;
  /** Set when `bytes` hold only what has been loaded. */
  lazy?: LazyBytes;
}

const LARGE_BYTES = 8 * PART;
/** JSON and fenced text make sense only as a whole. */
const NEEDS_ALL = /^\s*[[{`]/;

/** How files that are no readable table begin, in lower case. */
const FOREIGN: [string[], string][] = [
  [['\xf0\xef\x11\xe0'], 'an old .xls workbook, or one with a password'],
  [['%pdf-'], 'a PDF'],
  [['\x1f\x8b'], 'a gzip archive'],
  [['par1\x15'], 'a Parquet file'],
  [['sqlite format 3'], 'a SQLite database'],
  [['<!doctype', '<html', '<table', '<?xml', '<meta', '<head'], 'an HTML or XML page'],
];

/** Gives `read` a file's grid. A large file is taken for UTF-8 until a part shows otherwise, and is then read again. */
export async function withGrid<Result extends Disposable>(
  source: TableFile,
  read: (grid: Grid) => Result,
): Promise<Result> {
  let { helpers = [] } = source;
  const snapshot = await snapshotOf(source);
  if (snapshot.size < LARGE_BYTES) return read(await gridOf(await readFile(source.file), source));
  const lines = plainOpening(snapshot, source);
  const opening = lines && (await gridOf(lines, source));
  const reader = opening && readerOf(opening, lines, snapshot);
  if (reader) {
    const lazy = new LazyBytes(reader.snapshot);
    const result = Promise.try(read, { ...opening, bytes: lazy.bytes, lazy, large: { reader, helpers, idle: [] } });
    const first = await result.catch(() => undefined);
    if (reader.isAllUtf8()) return await result;
    first?.[Symbol.dispose]();
    await setImmediate();
    helpers = [];
  }
  const raw = readAt(snapshot, Buffer.allocUnsafeSlow(snapshot.size), 0);
  const grid = await gridOf(raw, source);
  const whole = readerOf(grid, raw, snapshot);
  return read({ ...grid, large: whole && { reader: whole, helpers, idle: [] } });
}

/** A large file's first lines, if they are UTF-8 and enough to show its format. */
function plainOpening(snapshot: Snapshot, { file, options }: TableFile): Buffer | undefined {
  if (options.encoding || /json/i.test(extname(file))) return undefined;
  const head = readAt(snapshot, Buffer.allocUnsafeSlow(PART), 0);
  const lines = head.subarray(0, head.lastIndexOf('\n') + 1);
  const plain = lines.length > PART / 2 && !lines.includes(0) && isUtf8(lines);
  return plain && !NEEDS_ALL.test(lines.toString('utf8', 0, 4096)) ? lines : undefined;
}

/** A reader of the file, if the grid has taken its bytes as they are. */
function readerOf({ bytes }: Grid, raw: Buffer, snapshot: Snapshot): PartReader | undefined {
  const offset = bytes.byteOffset;
  const own = bytes.buffer === raw.buffer && offset + bytes.length === raw.length;
  return own ? new PartReader({ ...snapshot, offset }) : undefined;
}

async function gridOf(raw: Buffer, { file, label, options }: TableFile): Promise<Grid> {
  if (raw.toString('latin1', 0, 4) === 'PK\x03\x04') {
    const { workbookGrid } = await import('./workbook.js');
    return workbookGrid(raw, label, options.sheet);
  }
  refuseForeign(raw, label);
  const { bytes, ...coding } = await scannable(raw, options.encoding);
  refuseForeign(bytes, label);
  if (bytes.subarray(0, 4096).filter((byte) => byte === 0).length > 8) {
    throw new ToolError(`${label} is not text.`, { cause: 'it is a binary file, or its encoding is another' });
  }
  return { ...textGrid(bytes, label, options, /json/i.test(extname(file))), ...coding };
}

/** Text pasted from a chat or a Markdown page comes inside a code fence. The rows keep their numbers. */
function unfenced(bytes: Buffer): Buffer {
  const opening = /^\s*```\w*/.exec(bytes.toString('latin1', 0, 32))?.[0].length ?? 0;
  const closing = opening > 0 ? bytes.lastIndexOf('\n```') : -1;
  return bytes.subarray(opening, closing > opening ? closing + 1 : undefined);
}

/** A spreadsheet that opened a CSV file as one column saves each whole line in quotes. */
function unwrapped(bytes: Buffer): Buffer | undefined {
  if (!/^"[^\r\n]*[,;\t][^\s\d][^\r\n]*"[\r\n]/.test(bytes.toString('latin1', 0, 8192))) return undefined;
  const lines = bytes.toString('latin1').replace(/^"(.*)"$/gm, (_, line: string) => line.replaceAll('""', '"'));
  return Buffer.from(lines, 'latin1');
}

export function textGrid(text: Buffer, label: string, options: ReadOptions, namedJson: boolean): Grid {
  const bytes = unfenced(text);
  const json = options.separator ? undefined : jsonGrid(bytes, label, options.sheet, namedJson);
  if (typeof json === 'string') return textGrid(Buffer.from(json), label, options, false);
  if (json) return json;
  const separator = findSeparator(bytes, options.separator);
  const inner = separator === NO_SEPARATOR ? unwrapped(bytes) : undefined;
  const innerSeparator = inner ? findSeparator(inner, undefined) : NO_SEPARATOR;
  if (inner && innerSeparator !== NO_SEPARATOR) return { format: 'csv', bytes: inner, separator: innerSeparator };
  return { format: 'csv', bytes, separator };
}

function refuseForeign(bytes: Buffer, label: string): void {
  const head = bytes.toString('latin1', 0, 256).trimStart().toLowerCase();
  const kind = FOREIGN.find(([starts]) => starts.some((start) => head.startsWith(start)))?.[1];
  if (!kind) return;
  throw new ToolError(`${label} is ${kind}, which cannot be read as a table.`, {
    next: 'save it as CSV or XLSX; read_file reads PDF and HTML',
  });
}
