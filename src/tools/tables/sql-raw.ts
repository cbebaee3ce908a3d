// The engine's own exports. Its JavaScript wrappers check every argument, which takes most of a large table's time.
import type { PreparedStatement, Sqlite3Static, SqlValue } from '@sqlite.org/sqlite-wasm';

export interface RawApi {
  sqlite3_bind_double(statement: number, at: number, value: number): number;
  sqlite3_bind_null(statement: number, at: number): number;
  sqlite3_bind_text(statement: number, at: number, text: number, bytes: number, lifetime: number): number;
  sqlite3_step(statement: number): number;
  sqlite3_reset(statement: number): number;
  sqlite3_column_type(statement: number, at: number): number;
  sqlite3_column_double(statement: number, at: number): number;
  sqlite3_column_text(statement: number, at: number): number;
  sqlite3_column_bytes(statement: number, at: number): number;
}

/** Does what `statement.get(at)` does. */
export function cellReader({ capi, wasm }: Sqlite3Static, statement: PreparedStatement): (at: number) => SqlValue {
  const raw = wasm.exports as RawApi;
  const pointer = statement.pointer as number;
  let heap: Buffer = Buffer.alloc(0);
  return (at) => {
    const type = raw.sqlite3_column_type(pointer, at);
    if (type === capi.SQLITE_TEXT) {
      const start = raw.sqlite3_column_text(pointer, at);
      // A view is emptied whenever the engine's memory grows.
      if (heap.length === 0) heap = Buffer.from(wasm.heap8u().buffer);
      return heap.toString('utf8', start, start + raw.sqlite3_column_bytes(pointer, at));
    }
    const number = type <= capi.SQLITE_FLOAT ? raw.sqlite3_column_double(pointer, at) : Number.NaN;
    return Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : statement.get(at);
  };
}
