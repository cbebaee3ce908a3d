import type { Numbers } from './cells.js';
import type { Column, NumberColumn } from './columns.js';
import { summariesFrom } from './helper.js';
import { type Asked, type Summary, summaryOf } from './statistics.js';
import type { Table } from './table.js';

export interface Summarised extends Pick<Numbers, 'rowsAt'> {
  column: NumberColumn;
  summary: Summary;
}

/** The table's helpers take a share of the columns, whose `values` are gone afterwards. Those of `needed` stay. */
export async function summarise(
  { grid }: Table,
  columns: NumberColumn[],
  needed: Column | undefined,
  asked: Asked,
): Promise<Summarised[]> {
  const helpers = grid.large?.idle ?? [];
  const all = columns.map((column) => ({ column, ...column.numbers() }));
  // A column can be asked for by two spellings of its name.
  const spare = new Set(columns).size === columns.length ? all.filter(({ column }) => column !== needed) : [];
  const size = Math.floor(spare.length / (helpers.length + 1));
  const shared = new Map<Numbers, Promise<Summary>>();
  for (const port of size > 0 ? helpers : []) {
    const share = spare.splice(0, size);
    const summaries = summariesFrom(port, { columns: share.map(({ pieces }) => pieces), asked });
    for (const [at, each] of share.entries())
      shared.set(
        each,
        summaries.then((found) => found[at] as Summary),
      );
  }
  return Promise.all(
    all.map(async (each) => ({ ...each, summary: await (shared.get(each) ?? summaryOf(each.pieces, asked)) })),
  );
}
