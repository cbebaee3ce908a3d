import { isRecord } from '../../core/json.js';
import { ToolError } from '../errors.js';
import { quoted } from './csv.js';
import { GRID_SEPARATOR, GridWriter } from './grid-writer.js';
import { parseJson } from './json-text.js';
import { LIMITS, megabytes, tooLarge } from './limits.js';
import { sheetIndex } from './sheets.js';
import type { Grid } from './source.js';

/** Objects nested deeper than this stay JSON text. */
const DEPTH = 4;
const WRAPPED_TEXT = ['text', 'body', 'content', 'stdout'];

/**
 * The table in JSON or JSON Lines; undefined when the text is neither. A string is the text that a stored result
 * wraps, such as a fetched CSV file.
 */
export function jsonGrid(
  bytes: Buffer,
  label: string,
  sheet: string | number | undefined,
  named: boolean,
): Grid | string | undefined {
  const head = bytes.toString('utf8', 0, 4096);
  const surely = named ? /^\s*[[{]/.test(head) : /^\s*(?:\{\s*"|\[\s*[[{])/.test(head);
  if (!surely && !/^\s*\[/.test(head) && !(named && /^\s*(?:\/[/*]|"[^"]*"\s*$)/.test(head))) return undefined;
  let value: unknown;
  try {
    if (bytes.length > LIMITS.jsonBytes)
      throw tooLarge(`${label} is ${megabytes(bytes.length)} of JSON`, megabytes(LIMITS.jsonBytes));
    const parsed = parseJson(bytes, label);
    if (parsed.kind === 'lines') return gridOf(parsed.items, label);
    value = parsed.value;
  } catch (error) {
    // A CSV file may start with a name such as [id].
    if (surely || named) throw error;
    return undefined;
  }
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return gridOf(value, label);
  const lists = listsIn(value, '', 0);
  if (lists.length === 0) {
    const wrapped = WRAPPED_TEXT.map((key) => isRecord(value) && value[key]).find(
      (text) => typeof text === 'string' && /\n|^\s*[[{]/.test(text),
    );
    return typeof wrapped === 'string' ? wrapped : gridOf(recordsOf(value), label);
  }
  const sheets = lists.map((list) => list.name);
  const longest = lists.reduce((best, list) => (list.items.length > best.items.length ? list : best));
  const list = (sheet !== undefined && lists[sheetIndex(sheets, sheet, label)]) || longest;
  return { ...gridOf(list.items, label), ...(lists.length > 1 && { sheet: list.name, sheets }) };
}

/** The lists of records or rows inside an object, by their dotted keys. */
function listsIn(value: unknown, path: string, depth: number): { name: string; items: unknown[] }[] {
  if (!isRecord(value) || depth > DEPTH) return [];
  const names = Array.isArray(value.columns)
    ? value.columns.map((column) => String(isRecord(column) ? column.name : column))
    : undefined;
  const lists = Object.entries(value).flatMap(([key, item]) => {
    if (!Array.isArray(item)) return listsIn(item, `${path}${key}.`, depth + 1);
    if (typeof item[0] !== 'object' || item[0] === null || key === 'columns') return [];
    const items =
      names && item.every(Array.isArray)
        ? item.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])))
        : item;
    return [{ name: path + key, items }];
  });
  return lists;
}

/** An object with no list of records: lists by column, records by key, or a single record. */
function recordsOf(value: unknown): unknown[] {
  if (!isRecord(value)) return [value];
  const entries = Object.entries(value);
  const items = Object.values(value);
  const indexed = (item: unknown): boolean =>
    Array.isArray(item) || (isRecord(item) && Object.keys(item).every((key) => /^\d+$/.test(key)) && '0' in item);
  if (items.length > 0 && items.every(indexed)) {
    const keys = new Set(items.flatMap((item) => Object.keys(item as object)));
    return [...keys].map((key) =>
      Object.fromEntries(entries.map(([name, item]) => [name, (item as Record<string, unknown>)[key]])),
    );
  }
  if (items.length === 1 && isRecord(items[0])) return recordsOf(items[0]);
  if (items.length > 1 && items.every(isRecord)) return entries.map(([key, item]) => ({ key, ...(item as object) }));
  return [value];
}

function cellOf(value: unknown): string {
  if (value === null || value === undefined) return '';
  if (typeof value === 'number') return String(value);
  return quoted(typeof value === 'string' ? value : JSON.stringify(value));
}

function areRows(items: Iterable<unknown>): items is Iterable<unknown[]> {
  let any = false;
  for (const item of items) {
    if (!Array.isArray(item)) return false;
    any = true;
  }
  return any;
}

function gridOf(items: Iterable<unknown>, label: string): Grid {
  const rows = new GridWriter(label);
  const grid = { format: 'json', separator: GRID_SEPARATOR } as const;
  if (areRows(items)) {
    for (const row of items) rows.add(row.map(cellOf));
    return { ...grid, bytes: rows.bytes() };
  }
  const columns = new Map<string, number>();
  const place = (cells: string[], name: string, value: unknown, depth: number): void => {
    if (isRecord(value) && depth <= DEPTH) {
      for (const key of Object.keys(value)) place(cells, depth > 0 ? `${name}.${key}` : key, value[key], depth + 1);
      return;
    }
    if (!columns.has(name)) columns.set(name, columns.size);
    if (columns.size > LIMITS.columns) throw tooLarge(`${label} has too many different keys`, LIMITS.columns);
    cells[columns.get(name) as number] = cellOf(value);
  };
  for (const item of items) {
    const cells: string[] = [];
    if (item !== null) place(cells, 'value', item, 0);
    rows.add(cells);
  }
  if (columns.size === 0) throw new ToolError(`${label} is empty: it holds no records.`);
  return { ...grid, records: true, bytes: rows.bytes(`${[...columns.keys()].map(quoted).join(',')}\n`) };
}
