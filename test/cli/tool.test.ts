import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeProject } from './support.js';

/** Large enough to be read in a thread, which starts before the project is loaded. */
const LARGE = `code,amount\n${Array.from({ length: 40_000 }, (_, row) => `${1000 + row},${row === 7 ? 900 : row % 10}\n`).join('')}`;

async function largeTables() {
  const project = await makeProject({
    'agents/a.yaml': 'instructions: Help.\ntools: [read_table]\nallow: { read: [docs] }',
    'data/large.csv': LARGE,
    'data/other.csv': LARGE.replace('amount', 'weight'),
    '.errand/large.csv': LARGE,
  });
  const call = async (name: string, args: object, ...flags: string[]) =>
    JSON.parse((await project.errand('tool', name, JSON.stringify(args), '--json', ...flags)).stdout);
  return { call, root: project.root };
}

test('a large table is read as the call asks, whatever was read ahead', async () => {
  const { call, root } = await largeTables();
  const path = 'data/large.csv';
  const [plain, absolute, cut, joined] = await Promise.all([
    call('detect_anomalies', { path, columns: ['amount'] }),
    call('detect_anomalies', { path: join(root, path), columns: ['amount'] }),
    call('read_table', { path, lastRow: 11 }),
    call('query_table', {
      path,
      tables: [{ name: 'other', path: 'data/other.csv' }],
      sql: 'SELECT (SELECT max(amount) FROM data) AS amount, (SELECT count(weight) FROM other) AS weights',
    }),
  ]);
  expect(plain.result.columns).toMatchObject([{ count: 40_000, outliers: [{ row: 9, value: 900 }] }]);
  expect(absolute).toEqual(plain);
  expect(cut.result.rowCount).toBe(10);
  expect(JSON.stringify(joined.result)).toMatch(/900\D+40000/);
});

test('a large table that may not be read is refused', async () => {
  const { call } = await largeTables();
  const replies = await Promise.all([
    call('read_table', { path: '.errand/large.csv' }),
    call('read_table', { path: 'data/large.csv' }, '--agent', 'a'),
  ]);
  expect(replies).toEqual([
    { ok: false, error: expect.stringContaining('.errand') },
    { ok: false, error: expect.stringContaining('docs') },
  ]);
});
