import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Cursor } from './cursor.js';
import { onTable } from './on-table.js';
import type { TableFile } from './options.js';

interface Outline {
  bytes: Uint8Array;
  separator: number;
  alphabet?: string;
  /** Where each data row starts. */
  positions: Uint32Array;
  columns: { name: string; index: number }[];
}

/** The heavy half of `readRecords`, in a form that can leave a thread. */
export async function outlineTable(source: TableFile): Promise<Outline> {
  const { loadTable } = await import('./table.js');
  const { grid, body, columns } = await loadTable(source);
  body.cursor.load(0, grid.bytes.length);
  return {
    bytes: grid.bytes,
    separator: grid.separator,
    alphabet: grid.alphabet,
    positions: body.positions.slice(0, body.length),
    columns: columns.map(({ name, index }) => ({ name, index })),
  };
}

/** A table's data rows, with each cell as it is written, trimmed. A file that cannot be read throws a `ToolError`. */
export async function* readRecords(realPath: string): AsyncIterable<Record<string, string>> {
  const source = { file: realPath, label: basename(realPath), options: {} };
  const { bytes, separator, alphabet, positions, columns } = await onTable<typeof outlineTable>(
    new URL('./records.js', import.meta.url),
    'outlineTable',
    [source],
  );
  const cursor = new Cursor(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), separator, alphabet);
  for (const [index, position] of positions.entries()) {
    if (index % 4096 === 4095) await setImmediate();
    cursor.readAt(position, index + 1);
    yield Object.fromEntries(columns.map((column) => [column.name, cursor.text(column.index)]));
  }
}
