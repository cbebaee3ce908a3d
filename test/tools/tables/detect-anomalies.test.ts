import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { momentsOf, quartilesOf } from '../../../src/tools/tables/statistics.js';
import { call, file } from './support.js';

const values = [10, 11, 9, 10, 12, 10, 50, 9, 11, 10];
const path = file(
  `Sales\nday,shop,sales,flat\n${values.map((value, at) => `2024-03-${at + 11} 09:00,Shop ${at},${value},0.1`).join('\n')}\n`,
);
const detect = (args = {}) => call('detect_anomalies', { path, ...args });

it('gives each outlier with its row, date and label', async () => {
  const { columns, skippedColumns } = await detect();
  expect(columns).toMatchObject([
    {
      name: 'sales',
      count: 10,
      mean: 14.2,
      outlierCount: 1,
      outliers: [{ row: 9, value: 50, z: 2.84, date: '2024-03-17 09:00:00', label: 'Shop 6' }],
    },
    { name: 'flat', stdev: 0, outlierCount: 0 },
  ]);
  expect(skippedColumns.map(({ name }: any) => name)).toEqual(['day', 'shop']);
});

it('uses interpolated quartiles, and the given threshold', async () => {
  expect((await detect({ method: 'iqr' })).columns[0]).toMatchObject({
    q1: 10,
    q3: 11,
    lowerFence: 8.5,
    upperFence: 12.5,
    outlierCount: 1,
  });
  expect((await detect({ threshold: 3 })).columns[0].outlierCount).toBe(0);
});

it('reports a column that it cannot use and goes on', async () => {
  expect(await detect({ columns: ['sals', 'shop', ' Sales'] })).toMatchObject({
    columns: [{ name: 'sales' }],
    skippedColumns: [{ name: 'sals', reason: expect.stringContaining('"sales"') }, { name: 'shop' }],
  });
});

it('keeps to a date range, with the whole of its last day', async () => {
  expect(await detect({ from: '2024-03-12', to: '2024-03-16' })).toMatchObject({
    range: { rowCount: 5 },
    columns: [{ count: 5, max: 12 }, {}],
  });
  expect((await detect({ from: '2025' })).notes.join()).toContain('2024-03-11 09:00:00 to 2024-03-20 09:00:00');
  await expect(detect({ to: 'March' })).rejects.toThrow('not a date');
});

it('lists the furthest outliers of a large file, and says how many there are', async () => {
  const lines = Array.from({ length: 60_000 }, (_, at) => `${at % 100 ? (at % 7) + 0.5 : 1000 + at}`);
  const [column] = (await detect({ path: file(`value\n${lines.join('\n')}\n`), method: 'iqr' })).columns;
  expect(column).toMatchObject({ count: 60_000, outlierCount: 600, outliersCut: expect.stringContaining('25 of 600') });
  expect(column.outliers[0]).toEqual({ row: 59_902, value: 60_900 });
});

it('keeps small differences between large values', () => {
  expect(momentsOf([Float64Array.of(1e15 + 1, Number.NaN), Float64Array.of(1e15 + 2, 1e15 + 3)])).toMatchObject({
    count: 3,
    mean: 1e15 + 2,
    stdev: 1,
  });
});

it('finds the quartiles that sorting finds', async () => {
  const pool = fc.array(fc.oneof(fc.integer({ min: 0, max: 3 }), fc.double({ min: -1e9, max: 1e9 })), {
    minLength: 1,
    maxLength: 50,
  });
  const property = fc.property(
    pool,
    fc.integer({ min: 1, max: 6000 }),
    fc.constantFrom(0, 1e-3),
    (picks, length, drift) => {
      const all = Float64Array.from({ length }, (_, at) =>
        at === 0 ? 1 : picks[(at * at) % picks.length]! + at * drift,
      );
      const sorted = all.filter((value) => !Number.isNaN(value)).sort();
      const expected = [0.25, 0.5, 0.75].map((share) => {
        const place = (sorted.length - 1) * share;
        return sorted[Math.floor(place)]! + (sorted[Math.ceil(place)]! - sorted[Math.floor(place)]!) * (place % 1);
      });
      expect(quartilesOf([all.subarray(0, all.length >> 2), all.subarray(all.length >> 2)], sorted.length)).toEqual(
        expected,
      );
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 100 });
});

it('finds the same rows in a column that is mostly gaps, whatever else the file holds', async () => {
  const cell = fc.oneof(
    { weight: 5, arbitrary: fc.constantFrom('', '', '', 'NA', ' ') },
    { weight: 2, arbitrary: fc.integer({ min: -9999, max: 9999 }).map((cents) => (cents / 100).toFixed(2)) },
  );
  const endings = fc.constantFrom('', 'Source: the shop\n', 'Total,,\n');
  const property = fc.property(fc.array(cell, { minLength: 30, maxLength: 90 }), endings, async (some, ending) => {
    const cells = [...some, '1.5', '2.5', '-3.5', '4.5', '9000.5'];
    // A space after a name makes the fast lane give the row up halfway.
    const rows = cells.map((text, at) => `Shop ${at},${text},${at % 7 ? 'open' : 'shut '}\n`);
    const args = {
      path: file(`shop,sales,state\n${rows.join('')}${ending}`),
      method: 'iqr',
      threshold: 0.1,
      limit: 99,
    };
    const [{ count, outliers, outlierCount }] = (await call('detect_anomalies', args)).columns;
    expect(count).toBe(cells.filter((text) => /\d/.test(text)).length);
    expect(outliers[0]).toMatchObject({ row: cells.length + 1, value: 9000.5 });
    expect(outliers).toHaveLength(outlierCount);
    for (const { row, value, label } of outliers)
      expect([value, label]).toEqual([Number(cells[row - 2]), `Shop ${row - 2}`]);
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});
