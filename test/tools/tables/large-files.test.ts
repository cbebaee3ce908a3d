import { appendFileSync, renameSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { MessageChannel } from 'node:worker_threads';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { loadOffThread, offThread } from '../../../src/tools/off-thread.js';
import { PART } from '../../../src/tools/tables/parts.js';
import { readRecords } from '../../../src/tools/tables/records.js';
import { textGrid } from '../../../src/tools/tables/source.js';
import { summaryOf } from '../../../src/tools/tables/statistics.js';
import { summarise } from '../../../src/tools/tables/summaries.js';
import { loadTable, type Table, tableOf } from '../../../src/tools/tables/table.js';
import { call, file, root } from './support.js';

const HELPER = new URL('../../../src/tools/tables/helper.js', import.meta.url);
const HEADER = 'name,whole,fine,rare\n';
const row = (n: number) => `Zoë €${n % 97},${(n * 7) % 1000},${(n * 0.37).toFixed(2)},${n % 9 ? '' : n % 500}\n`;
const rows = (count: number) => Array.from({ length: count }, (_, n) => row(n)).join('');
const PLAIN = rows(200_000);
const sourceOf = (path: string, options = {}) => ({ file: join(root, path), label: 'table', options });

/** Uses a table that two real helpers have had their chance at. */
async function withHelpers<Result>(path: string, use: (table: Table) => Result) {
  await Promise.all([loadOffThread(HELPER), loadOffThread(HELPER)]);
  const channels = [new MessageChannel(), new MessageChannel()];
  const helping = channels.map(({ port2 }) => offThread<any>(HELPER, 'help', [port2], undefined, [port2]));
  try {
    return await use(await loadTable({ ...sourceOf(path), helpers: channels.map(({ port1 }) => port1) }));
  } finally {
    for (const { port1 } of channels) port1.close();
    await Promise.all(helping);
  }
}

function contents({ body, columns, skipped, notes }: Table) {
  const bytes = (array: any) => Buffer.from(array.slice(0, body.length).buffer).toString('base64');
  return {
    rows: bytes(Uint32Array.from({ length: body.length }, (_, index) => body.rows.at(index))),
    positions: bytes(body.positions),
    columns: columns.map((column) =>
      column.type === 'number' ? [column.strays, bytes(column.kinds), Float64Array.from(column.values).join()] : column,
    ),
    skipped,
    notes,
  };
}

async function outliers(table: Table) {
  const numbers = table.columns.filter((column) => column.type === 'number');
  const found = await summarise(table, numbers, undefined, { method: 'iqr', threshold: 0.3, limit: 5 });
  return found.map(({ summary: { count, min, max, quartiles, outside }, rowsAt }) => ({
    ...{ count, min, max, quartiles, outside },
    rows: rowsAt(outside.furthest.map(({ place }) => place)),
  }));
}

it('reads a large file in parts, with helpers, just as it reads it whole', async () => {
  const oddity = fc.constantFrom(
    '\n',
    HEADER,
    '# a remark\n',
    'x,NA,n/a,\n',
    'x,0.1,many,3\n',
    'x,16777217,1e-05,2.5\n',
    'x,1,2,3\r\n',
    'x,1,2,3\rx,4,5,6\n',
    'Total,,,\n',
    // Text that looks like rows, and is long enough to hold the start of a part.
    `"${rows(30_000)}",1,2,3\n`,
    `${'long '.repeat(20_000)}text,1,2,3\n`,
  );
  const place = fc.oneof(
    fc.integer({ min: 20_000, max: PLAIN.length - 100 }),
    fc.integer({ min: 1, max: 7 }).map((part) => Math.floor(part * PART * 0.88)),
  );
  let helped = 0;
  const property = fc.property(
    fc.array(fc.tuple(place, oddity), { maxLength: 12 }),
    fc.constantFrom('', '\ufeff', 'Report\n\n'),
    fc.constantFrom('', 'x,1,2,3', '\nSource: ours\n', 'Closing,,,7\n'),
    async (oddities, opening, ending) => {
      let text = PLAIN;
      for (const [near, odd] of oddities.toSorted(([a], [b]) => b - a)) {
        const at = PLAIN.lastIndexOf('\n', near) + 1;
        text = text.slice(0, at) + odd + text.slice(at);
      }
      text = opening + HEADER + text + ending;
      const path = file(text);
      const whole = tableOf(textGrid(Buffer.from(text.replace(/^\ufeff/, '')), 'table', {}, false), 'table', {});
      const expected = [await outliers(whole), contents(whole)];
      const summaries = await withHelpers(path, (table) => {
        helped += table.grid.large?.idle.length ?? 0;
        return outliers(table);
      });
      expect(summaries).toEqual(expected[0]);
      expect(await withHelpers(path, contents)).toEqual(expected[1]);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 10, endOnFailure: true });
  expect(helped).toBeGreaterThan(0);
});

it('finds the outliers of a large file, and names their rows', async () => {
  const line = (n: number) => `row ${n},${n},${n === 777_000 ? 9e6 : n % 10},${n === 3 ? -1e9 : 0.5}\n`;
  const path = file(`name,day,a,b\n${Array.from({ length: 800_000 }, (_, n) => line(n)).join('')}`);
  const { columns, rowCount } = await call('detect_anomalies', { path, dateColumn: 'day' });
  expect(rowCount).toBe(800_000);
  expect(columns.map(({ outliers }: any) => outliers)).toMatchObject([
    [],
    [{ row: 777_002, value: 9e6, date: '777000', label: 'row 777000' }],
    [{ row: 5, value: -1e9, date: '3', label: 'row 3' }],
  ]);
  const twice = await call('detect_anomalies', { path, columns: ['a', 'A '] });
  expect(twice.columns.map(({ outlierCount }: any) => outlierCount)).toEqual([1, 1]);
});

it('heeds lastRow and skipRows in a large file', async () => {
  const path = file(HEADER + PLAIN);
  expect((await call('read_table', { path, lastRow: 150_001 })).rowCount).toBe(150_000);
  expect((await call('read_table', { path, skipRows: [2, 199_000] })).rowCount).toBe(199_998);
});

it('notices another encoding that shows only at the end of a large file', async () => {
  const path = file(Buffer.from(`name,amount\n${'Acme,12.5\n'.repeat(500_000)}Bäckerei Müller,3\n`, 'latin1'));
  const result = await call('read_table', { path, offset: 500_000 });
  expect(JSON.stringify(result.preview)).toContain('Bäckerei Müller');
});

it('gives every record of a large file, and every row to a query', async () => {
  const path = file(HEADER + PLAIN);
  const records = await Array.fromAsync(readRecords(join(root, path)));
  expect(records.map((record) => `${Object.values(record).join()}\n`).join('') === PLAIN).toBe(true);
  const { rows } = await call('query_table', { path, sql: 'SELECT count(DISTINCT name) AS n FROM data' });
  expect(JSON.stringify(rows)).toContain('97');
});

it.each([
  ['replaced', (path: string) => renameSync(join(root, file(HEADER + PLAIN)), path)],
  ['cut short', (path: string) => truncateSync(path, 1000)],
])('refuses a large file that is %s while it is in use, and not one that grows', async (_, change) => {
  const source = sourceOf(file(HEADER + PLAIN));
  const { body } = await loadTable(source);
  appendFileSync(source.file, row(1));
  expect(body.read(50_000).text(1)).toBe('0');
  change(source.file);
  expect(() => body.read(150_001)).toThrow('table changed while it was read');
});

it('sums up a column that has too few numbers without failing', () => {
  const asked = { method: 'iqr', threshold: 1.5, limit: 5 } as const;
  expect(summaryOf([new Float64Array(3000).fill(Number.NaN)], asked)).toMatchObject({ count: 0 });
  expect(summaryOf([Float64Array.of(1), new Float32Array(0)], asked)).toMatchObject({ count: 1, mean: 1 });
});
