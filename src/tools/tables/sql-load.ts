import type { Database, Sqlite3Static } from '@sqlite.org/sqlite-wasm';
import { ToolError } from '../errors.js';
import type { Column } from './columns.js';
import { quoted } from './csv.js';
import { Kind } from './numbers.js';
import { strayNote } from './results.js';
import type { RawApi } from './sql-raw.js';
import type { Select } from './sql-text.js';
import { cellValue, type Table } from './table.js';

const COPY_TEXT = -1;

/** Where the words of a number column go, so that they neither spoil its figures nor get lost. */
function strayName(column: Column): string {
  return `${column.name} (text)`;
}

export function schemaOf(name: string, table: Table): string {
  return `${name}(${table.columns.map((column) => `${quoted(column.name)} ${column.type}`).join(', ')})`;
}

/** Copies in the columns that the query can see, with each row's number as its rowid. Returns notes on them. */
export function loadInto(sqlite: Sqlite3Static, db: Database, name: string, table: Table, select: Select): string[] {
  const named = (text: string): boolean => select.names.has(text.toLowerCase());
  const columns = table.columns.filter((column) => select.usesAll || named(column.name) || named(strayName(column)));
  const notes: string[] = [];
  const fields: { name: string; column: Column; words: boolean }[] = [];
  for (const column of columns) {
    fields.push({ name: column.name, column, words: column.type !== 'number' });
    if (column.type === 'text' && column.ambiguous) {
      const problem = `Column ${JSON.stringify(column.name)} of ${table.label} is not read as numbers or dates: ${column.why}.`;
      if (named(column.name))
        throw new ToolError(problem, {
          next: `that, or textColumns: [${JSON.stringify(column.name)}] to use it as written`,
        });
      notes.push(problem);
    }
    const stray = strayNote(table, column);
    if (!stray) continue;
    fields.push({ name: strayName(column), column, words: true });
    notes.push(`${stray} They are NULL there, and kept in ${JSON.stringify(strayName(column))}.`);
  }
  const definitions = fields.map((field) => `${quoted(field.name)} ${field.words ? 'TEXT' : 'NUMERIC'}`);
  db.exec(`CREATE TABLE ${quoted(name)} (${definitions.join(', ') || 'unused'}); BEGIN`);
  const targets = ['_rowid_', ...fields.map((field) => quoted(field.name))];
  const insert = db.prepare(
    `INSERT INTO ${quoted(name)} (${targets.join()}) VALUES (${targets.map(() => '?').join()})`,
  );
  const { wasm, capi } = sqlite;
  const raw = wasm.exports as RawApi;
  const statement = insert.pointer as number;
  const encoder = new TextEncoder();
  let buffer = { pointer: wasm.alloc(4096), size: 4096 };
  let view: Uint8Array = new Uint8Array(0);
  const bindText = (at: number, text: string): void => {
    if (text.length * 3 > buffer.size) {
      wasm.dealloc(buffer.pointer);
      buffer = { pointer: wasm.alloc(text.length * 6), size: text.length * 6 };
    }
    // A view is emptied whenever the engine's memory grows.
    if (view.length !== buffer.size) view = wasm.heap8u().subarray(buffer.pointer, buffer.pointer + buffer.size);
    raw.sqlite3_bind_text(statement, at, buffer.pointer, encoder.encodeInto(text, view).written, COPY_TEXT);
  };
  const { body } = table;
  const needsText = fields.some((field) => field.words);
  try {
    for (let index = 0; index < body.length; index++) {
      if (needsText) body.read(index);
      raw.sqlite3_bind_double(statement, 1, body.rows.at(index));
      let at = 1;
      for (const { column, words } of fields) {
        const fits = column.type !== 'number' || (column.kinds[index] === Kind.text) === words;
        const value = fits ? cellValue(column, index, body.cursor) : null;
        if (value === null) raw.sqlite3_bind_null(statement, ++at);
        else if (typeof value === 'number') raw.sqlite3_bind_double(statement, ++at, value);
        else bindText(++at, value);
      }
      if (raw.sqlite3_step(statement) !== capi.SQLITE_DONE) throw new Error(capi.sqlite3_errmsg(db));
      raw.sqlite3_reset(statement);
    }
  } finally {
    wasm.dealloc(buffer.pointer);
    insert.finalize();
  }
  db.exec('COMMIT');
  return notes;
}
