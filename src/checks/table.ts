import { resolve } from 'node:path';
import type { Block, Table } from '../core/grounding/blocks.js';
import { fold } from '../core/grounding/scan.js';
import { type Amount, addsUp, amountsOf, isTotalRow, sumOf } from '../core/grounding/totals.js';
import type { TableSpec } from './spec.js';

type Expected = Exclude<TableSpec['total'], string | undefined>[string];

/** "Revenue (USD)" is the column "revenue". */
function columnOf(table: Table, name: string): number {
  const key = (text: string): string => fold(text) || text.trim();
  const exact = table.header.findIndex((each) => key(each) === key(name));
  return exact >= 0 ? exact : table.header.findIndex((each) => key(each.replace(/[(（].*[)）]/, '')) === key(name));
}

/** Passes when any one table fits; otherwise tells what the nearest lacks. */
export async function tableProblems(
  spec: TableSpec,
  subject: string,
  blocks: Block[],
  root: string,
): Promise<string[]> {
  const totals: [string, number | undefined][] = typeof spec.total === 'string' ? [[spec.total, undefined]] : [];
  if (typeof spec.total === 'object') {
    for (const [column, expected] of Object.entries(spec.total)) totals.push([column, await amountOf(expected, root)]);
  }
  const columns = [...new Set([...(spec.columns ?? []), ...totals.map(([column]) => column)])];
  const lacking = (table: Table): string[] => columns.filter((name) => columnOf(table, name) < 0);
  const tables = blocks.filter((block) => block.kind === 'table').sort((a, b) => lacking(a).length - lacking(b).length);
  const [nearest] = tables;
  if (!nearest) {
    const header = columns.length > 0 ? columns : ['Name', 'Value'];
    return [
      `${subject} has no table. Add one that starts:\n| ${header.join(' | ')} |\n|${'---|'.repeat(header.length)}`,
    ];
  }
  const where = `The table in ${subject.replace(/^The /, 'the ')}`;
  if (lacking(nearest).length > 0) {
    return [
      `${where} has the columns ${nearest.header.join(', ')}. Add or rename to get: ${lacking(nearest).join(', ')}.`,
    ];
  }
  const outcomes = tables
    .filter((table) => lacking(table).length === 0)
    .map((table) => [...rowProblems(spec, table), ...totals.flatMap(([name, sum]) => totalProblems(table, name, sum))]);
  return (outcomes.sort((a, b) => a.length - b.length)[0] ?? []).map((problem) => `${where} ${problem}`);
}

function rowProblems(spec: TableSpec, table: Table): string[] {
  const rows = table.rows.filter((cells) => !isTotalRow(cells));
  const [min, max] = [spec.rows ?? spec.minRows ?? 0, spec.rows ?? spec.maxRows ?? rows.length];
  const needed = spec.rows !== undefined ? `exactly ${min}` : rows.length < min ? `at least ${min}` : `at most ${max}`;
  const cells = new Set(table.rows.flat().map(fold));
  return [
    ...(rows.length < min || rows.length > max ? [`has ${rows.length} rows of data, and needs ${needed}.`] : []),
    ...(spec.hasRows ?? []).filter((name) => !cells.has(fold(name))).map((name) => `has no row for "${name}". Add it.`),
  ];
}

function totalProblems(table: Table, name: string, expected: number | undefined): string[] {
  const column = columnOf(table, name);
  const amountIn = (cells: string[]): Amount[] => amountsOf(cells[column] ?? '').slice(0, 1);
  const parts = table.rows.filter((cells) => !isTotalRow(cells)).flatMap(amountIn);
  const [stated] = amountIn(table.rows.findLast(isTotalRow) ?? []);
  const adds = `has a column "${name}" that adds up to ${sumOf(parts)}`;
  const [target] = amountsOf(String(expected ?? ''));
  if (target && !addsUp(parts, target)) {
    return [`${adds}, but it must add up to ${expected}. Look for a row that is missing, repeated or wrong.`];
  }
  if (stated && !addsUp(parts, stated))
    return [`${adds}, but its total says ${stated.figure.text}. Correct the rows or the total.`];
  return stated || target ? [] : [`${adds}, but no total. Add a last row named "Total".`];
}

async function amountOf(expected: Expected, root: string): Promise<number> {
  if (typeof expected !== 'object') {
    const [amount] = amountsOf(String(expected));
    if (amount) return amount.value;
    throw new Error(`the expected total "${expected}" is not a number`);
  }
  const { readRecords } = await import('../tools/tables/records.js');
  let rows = 0;
  for await (const _ of readRecords(resolve(root, expected.rowsOf))) rows++;
  return rows;
}
