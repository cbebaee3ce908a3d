import type { TableFile } from './options.js';
import { Page, type Provenance, provenance, strayNote } from './results.js';
import { NO_SEPARATOR } from './separator.js';
import { cellValue, loadTable, type Value } from './table.js';

export interface Description extends Provenance {
  columns: string[];
  rowCount: number;
  types: Record<string, string>;
  units?: Record<string, string>;
  preview: Record<string, Value>[];
  previewCut?: string;
  format: string;
  encoding?: string;
  separator?: string;
  headerRow?: number;
}

export async function describeTable(source: TableFile, offset: number, limit: number): Promise<Description> {
  using table = await loadTable(source);
  const { columns, body, grid } = table;
  const names = columns.map((column) => column.name);
  const page = new Page(names, { rows: limit, bytes: 8000, cell: 300 });
  for (let index = offset; index < body.length && page.wantsMore; index++) {
    const cursor = body.read(index);
    page.add(columns.map((column) => cellValue(column, index, cursor)));
  }
  const notes = columns.flatMap((column) =>
    column.type === 'text' && column.ambiguous
      ? `${JSON.stringify(column.name)} is kept as text: ${column.why}.`
      : (strayNote(table, column) ?? []),
  );
  if (body.length === 0) notes.push('The table has column names but no rows.');
  const units = columns.flatMap((column) =>
    column.type === 'number' && column.unit ? [[column.name, column.unit]] : [],
  );
  const cut = [
    page.records.length < body.length &&
      `${page.records.length} of ${body.length} rows are shown; query_table sees them all.`,
    page.clipped && 'Long texts end in "…".',
  ].filter(Boolean);
  return {
    columns: names,
    rowCount: body.length,
    types: Object.fromEntries(columns.map((column) => [column.name, column.type])),
    ...(units.length > 0 && { units: Object.fromEntries(units) }),
    preview: page.records,
    ...(cut.length > 0 && { previewCut: cut.join(' ') }),
    format: grid.format,
    ...(grid.encoding && { encoding: grid.encoding }),
    ...(grid.format === 'csv' && grid.separator !== NO_SEPARATOR && { separator: String.fromCharCode(grid.separator) }),
    ...(!grid.records && { headerRow: table.headerRow }),
    ...provenance(table, notes),
  };
}
