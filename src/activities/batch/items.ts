// Turns a table, a JSON Lines file or a glob into a batch's items.
import { readFile, stat } from 'node:fs/promises';
import { extname, isAbsolute, resolve } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { ConfigError } from '../../core/errors.js';
import { isRecord, type JsonObject } from '../../core/json.js';
import { messageOf } from '../../core/text.js';
import { decodeText, guessOf } from '../../tools/decode.js';
import { ToolError } from '../../tools/errors.js';
import { exists, withSlashes } from '../../tools/paths.js';
import { onTable } from '../../tools/tables/on-table.js';
import type { TableFile } from '../../tools/tables/options.js';
import type { Entry } from './store.js';

const MAX_ITEMS = 250_000;
const MAX_FILE_BYTES = 200 * 1024 * 1024;
const JSON_FILES = ['.jsonl', '.ndjson', '.json'];
const TABLE_FILE = /\.(csv|tsv|xlsx)$/i;
const GLOB_MARK = /[*?[{]/;

export interface ItemList {
  entries: Entry[];
  notes: string[];
}

/** Where a batch's paths start, and which it may take. */
export interface Place {
  root: string;
  /** The real path, or a throw for one that may not be read. */
  readable(path: string): Promise<string>;
}

function checkCount(count: number, label: string): void {
  if (count === 0) throw new ConfigError(`${label} has no items.`);
  if (count > MAX_ITEMS) {
    throw new ConfigError(
      `${label} has over ${MAX_ITEMS.toLocaleString('en-US')} items, the most in a batch. Split it.`,
    );
  }
}

export async function isGlob(root: string, file: string): Promise<boolean> {
  return GLOB_MARK.test(file) && !(await exists(resolve(root, file)));
}

export async function itemsOfGlob({ root, readable }: Place, typed: string): Promise<ItemList> {
  const pattern = withSlashes(typed);
  // Nothing is listed before the folder that the search starts from has been cleared.
  const start = pattern.lastIndexOf('/', pattern.search(GLOB_MARK)) + 1;
  const [folder, rest] = [pattern.slice(0, start), pattern.slice(start)];
  if (/\.\.|[{,(|]\//.test(rest) || isAbsolute(rest)) throw new ConfigError(`The pattern ${typed} leaves its folder.`);
  const { glob } = await import('tinyglobby');
  const cwd = await readable(folder || '.');
  const names = await glob(rest, { cwd, followSymbolicLinks: false, expandDirectories: false });
  checkCount(names.length, `The pattern ${typed} matches no file, so the batch`);
  const files: string[] = [];
  for (const name of names.sort(new Intl.Collator('en', { numeric: true }).compare)) {
    if (await readable(resolve(root, folder + name)).catch(() => false)) files.push(folder + name);
  }
  const left = names.length - files.length;
  return { ...itemsOfFiles(files), notes: left > 0 ? [`Left out ${left} file(s) that no agent may read.`] : [] };
}

export function itemsOfFiles(files: string[]): ItemList {
  return itemsOfList(files.map((file) => ({ file })));
}

export function itemsOfList(items: JsonObject[]): ItemList {
  checkCount(items.length, 'The batch');
  return { entries: items.map((fields) => ({ fields })), notes: [] };
}

export async function itemsOfFile(file: string, label: string): Promise<ItemList> {
  const info = await stat(file).catch(() => undefined);
  if (!info) throw new ConfigError(`There is no file ${label}.`);
  if (!info.isFile())
    throw new ConfigError(`${label} is a folder. For one item a file, give the pattern "${label}/*".`);
  if (info.size > MAX_FILE_BYTES) throw new ConfigError(`${label} is over 200 MB, the most for a batch. Split it.`);
  const extension = extname(file).toLowerCase();
  const source = { file, label, options: {} };
  const list = JSON_FILES.includes(extension)
    ? await jsonItems(file, label)
    : await onTable<typeof tableItems>(new URL('./items.js', import.meta.url), 'tableItems', [source]);
  checkCount(list.entries.length, label);
  return list;
}

/** Runs in a thread. Rows that the reader set aside are reported, since each may have been meant as an item. */
export async function tableItems(source: TableFile): Promise<ItemList> {
  const { loadTable } = await import('../../tools/tables/table.js');
  using table = await loadTable(source);
  const { headerRow, columns, body, skipped, grid, notes: doubts } = table;
  // In a plain list, the first item would be taken for the name of the column and never run.
  const lone = columns.length === 1 ? (columns[0]?.name ?? '') : 'task';
  const isItem = !/^task$/i.test(lone) && (!TABLE_FILE.test(source.file) || /( .*){3}|[.?!。？！]$/.test(lone));
  if (headerRow === 0 || isItem) {
    throw new ToolError(
      `${source.label} has no row of column names. Add one, such as \`task\`: they name each run's inputs.`,
    );
  }
  const entries = Array.from({ length: Math.min(body.length, MAX_ITEMS + 1) }, (_, index) => {
    const row = body.read(index);
    const cells = columns.map(({ name, index: column }): [string, string] => [name, row.text(column)]);
    // A separator at the end of each line makes a column with no name and no values.
    return { fields: Object.fromEntries(cells.filter(([name, text]) => text !== '' || !/^column_\d+$/.test(name))) };
  });
  const notes = skipped
    .filter(({ reason }) => reason !== 'blank')
    .map(({ reason, count, rows, example }) => `Left out ${count} row(s) from row ${rows[0]} (${reason}): ${example}`);
  // What follows a first sentence is advice on options that a batch does not have.
  notes.push(...doubts.map((doubt) => doubt.replace(/(?<=\.) .*/, '')));
  return { entries, notes: [...notes, ...encodingNotes(source.label, guessOf(grid.encoding, undefined))] };
}

/** A line that is no JSON object, and no comment, fails as its own item. */
async function jsonItems(file: string, label: string): Promise<ItemList> {
  const { text, guessedEncoding } = await decodeText(await readFile(file));
  const notes = encodingNotes(label, guessedEncoding);
  if (/^\s*\[/.test(text)) {
    try {
      return {
        entries: (JSON.parse(text) as unknown[]).map((value, at) => entryOf(value, `Item ${at + 1}`)),
        notes,
      };
    } catch (error) {
      throw new ConfigError(`${label} is not a JSON list: ${messageOf(error)}`);
    }
  }
  const entries: Entry[] = [];
  for (const [at, line] of text.split(/\r\n?|\n/).entries()) {
    if (at % 4096 === 4095) await breathe();
    if (/^\s*($|```|\/\/|#)/.test(line)) continue;
    if (entries.length > MAX_ITEMS) break;
    try {
      entries.push(entryOf(JSON.parse(line.trim().replace(/,$/, '')), `Line ${at + 1}`));
    } catch (error) {
      entries.push({ fields: {}, problem: `Line ${at + 1} is not one JSON object: ${messageOf(error)}` });
    }
  }
  return { entries, notes };
}

function encodingNotes(label: string, guess: string | undefined): string[] {
  return guess === undefined
    ? []
    : [`${label} was read as ${guess}, a guess. If its letters are wrong, save it as UTF-8.`];
}

function entryOf(value: unknown, where: string): Entry {
  if (!isRecord(value)) return { fields: {}, problem: `${where} is not a JSON object.` };
  const flaw = flawOf(value, 60);
  return flaw ? { fields: {}, problem: `${where} ${flaw}` } : { fields: value as JsonObject };
}

function flawOf(value: unknown, levels: number): string | undefined {
  // Parsing has already changed its last digits, and it may be the id of another record now.
  if (Number.isInteger(value) && !Number.isSafeInteger(value))
    return 'has a whole number too long to be read exactly. Put it in quotes.';
  if (typeof value !== 'object' || value === null) return undefined;
  if (levels === 0) return 'is nested too deeply.';
  for (const inner of Object.values(value)) {
    const flaw = flawOf(inner, levels - 1);
    if (flaw) return flaw;
  }
  return undefined;
}
