// SQLite as WebAssembly: it has no way to the disk, and ending its thread ends it, in the middle of any query.
import initSqlite, { type PreparedStatement, type Sqlite3Static, type SqlValue } from '@sqlite.org/sqlite-wasm';
import { clip, messageOf } from '../../core/text.js';
import { ToolError } from '../errors.js';
import { csvLine } from './csv.js';
import { columnNames } from './header.js';
import { LIMITS, megabytes, tooLarge } from './limits.js';
import { tidy } from './numbers.js';
import type { TableFile } from './options.js';
import { Page, type Provenance, provenance } from './results.js';
import { addFunctions } from './sql-functions.js';
import { loadInto, schemaOf } from './sql-load.js';
import { cellReader } from './sql-raw.js';
import { asWritten, readSelect } from './sql-text.js';
import { loadTable, type Table, type Value } from './table.js';

export interface QueryRequest {
  sql: string;
  tables: Record<string, TableFile>;
  limit?: number;
  save: boolean;
}

export interface QueryResult {
  columns: string[];
  rowCount: number;
  rows: Record<string, Value>[];
  rowsCut?: string;
  note?: string;
  /** By table, where there is something to say about how it was read. */
  tables?: Record<string, Provenance>;
}

// Compiled once for each thread.
let engine: Promise<Sqlite3Static> | undefined;

export async function runQuery(request: QueryRequest): Promise<{ result: QueryResult; csv?: Uint8Array }> {
  const select = readSelect(request.sql);
  engine ??= initSqlite();
  const sqlite = await engine;
  // It would also print every failed query.
  sqlite.config.warn = () => {};
  const db = new sqlite.oo1.DB(':memory:');
  const schemas: string[] = [];
  const reports: [string, Provenance][] = [];
  const noise = new Noise();
  try {
    db.exec('PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY');
    addFunctions(sqlite, db);
    for (const [name, source] of Object.entries(request.tables)) {
      using table = await loadTable(source);
      schemas.push(schemaOf(name, table));
      noise.observe(table, select.names);
      const report = provenance(table, loadInto(sqlite, db, name, table, select));
      if (Object.keys(report).length > 0) reports.push([name, report]);
    }
    db.exec('PRAGMA query_only = ON');
    const { result, csv } = collect(sqlite, db.prepare(select.sql), request, noise);
    return { result: { ...result, ...(reports.length > 0 && { tables: Object.fromEntries(reports) }) }, csv };
  } catch (error) {
    if (error instanceof ToolError) throw error;
    const message = messageOf(error).replace(/^.*result code \d+: (?:Error: )?/, '');
    if (/out of memory|too big/.test(message)) {
      throw new ToolError('The query needs more memory than the engine has.', {
        next: 'fewer columns or rows, and a condition on every join',
      });
    }
    throw new ToolError(`The query failed: ${message}`, {
      next: `SQLite's dialect, on ${clip(schemas.join('; '), 3000)}`,
    });
  } finally {
    db.close();
  }
}

function collect(
  sqlite: Sqlite3Static,
  statement: PreparedStatement,
  { limit, save }: QueryRequest,
  noise: Noise,
): { result: QueryResult; csv?: Uint8Array } {
  if (statement.columnCount === 0) throw new ToolError('The SQL must be one SELECT statement.');
  const columns = columnNames(statement.getColumnNames().map(asWritten));
  const page = new Page(
    columns,
    limit === undefined
      ? { rows: save ? 10 : 100, bytes: 12_000, cell: 500 }
      : { rows: limit, bytes: 1_000_000, cell: 10_000 },
  );
  const cell = cellReader(sqlite, statement);
  const chunks: Buffer[] = [];
  let [pending, size, rowCount] = [csvLine(columns), 0, 0];
  while (statement.step()) {
    rowCount++;
    if (!save && !page.wantsMore) continue;
    const values = columns.map((_, at) => noise.clean(cell(at)));
    if (page.wantsMore) page.add(values);
    if (!save) continue;
    pending += csvLine(values);
    if (pending.length < 65_536) continue;
    size += pending.length;
    if (size > LIMITS.savedBytes) throw tooLarge('The result is too large to save', megabytes(LIMITS.savedBytes));
    chunks.push(Buffer.from(pending));
    pending = '';
  }
  const cut = [
    page.records.length < rowCount &&
      `The first ${page.records.length} of ${rowCount} rows are shown; ${save ? 'the file has them all' : 'aggregate, or use limit or saveAs'}.`,
    page.clipped && 'Long texts end in "…".',
  ].filter(Boolean);
  return {
    result: {
      columns,
      rowCount,
      rows: page.records,
      ...(cut.length > 0 && { rowsCut: cut.join(' ') }),
      ...(rowCount === 0 && { note: 'No rows matched.' }),
    },
    ...(save && { csv: Buffer.concat([...chunks, Buffer.from(pending)]) }),
  };
}

/**
 * Sums are exact, but 1000000.10 - 1000000 is still 0.09999999997672 in binary. A result that lies within the
 * rounding error of the figures it came from of a short decimal is that decimal.
 */
class Noise {
  private tolerance = 0;

  observe({ columns }: Table, names: Set<string>): void {
    for (const column of columns) {
      if (column.type !== 'number' || !names.has(column.name.toLowerCase())) continue;
      let magnitude = 0;
      for (let index = 0; index < column.values.length; index++) magnitude += Math.abs(column.values[index] || 0);
      this.tolerance = Math.max(this.tolerance, magnitude * 2 ** -50);
    }
  }

  clean(value: SqlValue): Value {
    if (value === null || typeof value === 'string') return value;
    if (typeof value === 'object') return Buffer.from(value as Uint8Array).toString('hex');
    if (typeof value === 'bigint' || !Number.isFinite(value)) return String(value);
    if (Number.isInteger(value)) return value;
    const tidied = tidy(value);
    // A value that is already short was read or summed, and not left over from a subtraction.
    if (Number(tidied.toPrecision(12)) === tidied) return tidied;
    const short = Number(value.toFixed(4));
    return Math.abs(value - short) <= Math.min(this.tolerance, short === 0 ? 1e-9 : 1e-7) ? short + 0 : tidied;
  }
}
