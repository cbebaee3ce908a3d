import { clip } from '../../core/text.js';
import type { Column } from './columns.js';
import { Kind } from './numbers.js';
import type { Skipped } from './skipped.js';
import type { Table, Value } from './table.js';

export interface Provenance {
  guessedEncoding?: string;
  sheet?: string;
  sheets?: string[];
  skipped?: Skipped[];
  notes?: string[];
}

/** What every result says about how its table was read; nothing for a clean file. */
export function provenance({ grid, guessedEncoding, skipped, notes }: Table, more: string[] = []): Provenance {
  return {
    ...(guessedEncoding && { guessedEncoding }),
    ...(grid.sheets && { sheet: grid.sheet, sheets: grid.sheets.slice(0, 100) }),
    ...(skipped.length > 0 && { skipped }),
    ...(notes.length + more.length > 0 && { notes: [...notes, ...bounded(more)] }),
  };
}

function bounded(notes: string[]): string[] {
  return notes.length <= 12 ? notes : [...notes.slice(0, 12), `${notes.length - 12} more notes are left out.`];
}

/** Names the cells of a number column that hold words. */
export function strayNote({ body }: Table, column: Column): string | undefined {
  if (column.type !== 'number' || column.strays === 0) return undefined;
  const index = column.kinds.indexOf(Kind.text);
  const text = JSON.stringify(clip(body.read(index).text(column.index), 40));
  return `${JSON.stringify(column.name)} has ${column.strays} cell(s) that are not numbers and are left out of its figures, such as ${text} in row ${body.rows.at(index)}.`;
}

/** Rows as objects, up to a size, for a model to read. */
export class Page {
  readonly records: Record<string, Value>[] = [];
  /** Whether a long text was cut. */
  clipped = false;
  private full = false;

  constructor(
    private readonly names: string[],
    private readonly limits: { rows: number; bytes: number; cell: number },
  ) {}

  get wantsMore(): boolean {
    return !this.full && this.records.length < this.limits.rows;
  }

  add(values: Value[]): void {
    const short = values.map((value) => (typeof value === 'string' ? clip(value, this.limits.cell) : value));
    const record = Object.fromEntries(this.names.map((name, at) => [name, short[at] ?? null]));
    this.limits.bytes -= Buffer.byteLength(JSON.stringify(record));
    this.full = this.limits.bytes < 0;
    if (this.full && this.records.length > 0) return;
    this.clipped ||= short.some((value, at) => value !== values[at]);
    this.records.push(record);
  }
}
