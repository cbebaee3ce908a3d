import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { tableTools } from '../../../src/tools/tables/index.js';
import { call, file, outputDir, root } from './support.js';

const path = file(
  'id;kind;amount;day\n1;Übung;0,10;13.01.2024\n2;Übung;0,20;01.02.2024\n3;refund;-0,30;02.02.2024\n4;sale;1.000.000,10;03.02.2024\n',
);
const rows = async (sql: string, more = {}) => (await call('query_table', { path, sql, ...more })).rows;

it('adds money without float noise', async () => {
  expect(await rows('select sum(amount) s, sum(amount) = 0 zero from data where id < 4')).toEqual([{ s: 0, zero: 1 }]);
  expect(await rows('select amount - 1000000 d, round(1.005, 2) r, 0.1 * 3 p from data where id = 4')).toEqual([
    { d: 0.1, r: 1.01, p: 0.3 },
  ]);
  const moving = await rows('select sum(amount) over (order by id rows 1 preceding) s from data');
  expect(moving.map((row: any) => row.s)).toEqual([0.1, 0.3, -0.1, 999999.8]);
  expect(await rows('select sum(amount / 1000) s, avg(id) a, median(id) m, sum(null) n from data')).toEqual([
    { s: 1000.0001, a: 2.5, m: 2.5, n: null },
  ]);
});

it.each(['unbounded preceding', '3 preceding', 'between current row and unbounded following'])(
  'gives the median and deviation of each window of rows %s',
  async (frame) => {
    const values = Array.from({ length: 40 }, (_, n) => (n === 5 ? 1e9 : 1e6 + ((n * 37) % 11) / 4));
    const path = file(`id,v\n${values.map((value, n) => `${n},${value}`).join('\n')}\n`);
    const sql = `select median(v) over w m, stdev(v) over w s, group_concat(v) over w "all" from data window w as (order by id rows ${frame})`;
    for (const { m, s, all } of await rows(sql, { path, limit: 100 })) {
      const sorted = Float64Array.from(all.split(',')).sort();
      const { length } = sorted;
      expect(m).toBe((sorted[(length - 1) >> 1]! + sorted[length >> 1]!) / 2);
      const mean = sorted.reduce((sum, value) => sum + value) / length;
      const stdev = Math.sqrt(sorted.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (length - 1));
      if (length < 2) expect(s).toBeNull();
      else expect(s / stdev).toBeCloseTo(1, 6);
    }
  },
);

it('counts and shares out categories', async () => {
  expect(
    await rows(
      'select lower(kind) k, count(*) n, count(*) / sum(count(*)) over () from data group by 1 order by n desc limit 1',
    ),
  ).toEqual([{ k: 'übung', n: 2, 'count(*) / sum(count(*)) over ()': 0.5 }]);
});

it('compares dates, and knows row numbers', async () => {
  expect(await rows(`select rowid "row", day from data where day < '2024-02-01'`)).toEqual([
    { row: 2, day: '2024-01-13' },
  ]);
});

it('joins tables', async () => {
  const tables = [{ name: 'kinds', path: file('[{"kind":"sale","tax":19}]', '.json') }];
  expect(await rows('select id, tax from data join kinds using (kind)', { tables })).toEqual([{ id: 4, tax: 19 }]);
});

it('keeps words out of a number column, and says so', async () => {
  const result = await call('query_table', {
    path: file('k,n\na,1\nb,2\nc,lost\nd,3\n'),
    sql: 'select max(n) m, max("n (text)") t from data',
  });
  expect(result).toMatchObject({
    rows: [{ m: 3, t: 'lost' }],
    tables: { data: { notes: [expect.stringContaining('row 4')] } },
  });
});

it('refuses to give a wrong figure', async () => {
  await expect(rows('select sum(kind) from data')).rejects.toThrow('sum() needs numbers, and was given "Übung"');
  await expect(rows('select "amont" from data')).rejects.toThrow(/no such column.*"amount" number/s);
  await expect(rows('select sum(a) from data', { path: file('a;b\n1,234;x\n') })).rejects.toThrow(/ambiguous/);
});

it('bounds the rows that it returns, and saves them all as text that stays text', async () => {
  const sql = `with recursive n(i) as (select 1 union all select i + 1 from n where i < 500) select i, '=A' || i f from n`;
  const result = await call('query_table', { path, sql, saveAs: 'all.csv' });
  expect(result).toMatchObject({
    saved: 'output/run/all.csv',
    rowCount: 500,
    rowsCut: expect.stringContaining('10 of 500'),
  });
  expect(readFileSync(join(outputDir, 'all.csv'), 'utf8').split('\n').slice(-2)).toEqual(["500,'=A500", '']);
  expect(await rows('select sum(i) s from data', { path: 'all.csv' })).toEqual([{ s: 125250 }]);
});

it('is a read unless it saves, and saves only in the output folder', async () => {
  const tool = tableTools.find(({ name }) => name === 'query_table')!;
  expect([tool.effectOf?.({}), tool.effectOf?.({ saveAs: 'a.csv' }), tool.approval]).toEqual([
    'read',
    'idempotent',
    false,
  ]);
  for (const saveAs of ['reports/a.csv', '../a.csv'])
    await expect(rows('select 1', { saveAs })).rejects.toThrow(/outside/);
  await expect(rows('select 1', { tables: [{ name: 'other', path: 'secret.csv' }] })).rejects.toThrow(/outside/);
});

it('cannot reach files or change anything from SQL', async () => {
  const target = join(root, 'made.db');
  for (const sql of [
    `attach '${target}' as x`,
    `vacuum into '${target}'`,
    'select 1; drop table data',
    'with x as (select 1) delete from data returning 1',
    `select readfile('${join(root, path)}')`,
    `select * from fsdir('${root}')`,
  ]) {
    await expect(rows(sql)).rejects.toMatchObject({ name: 'ToolError' });
  }
  expect(existsSync(target)).toBe(false);
});

it('can be stopped in an endless query', async () => {
  const sql = 'with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n';
  await expect(call('query_table', { path, sql }, AbortSignal.timeout(300))).rejects.toMatchObject({
    name: 'TimeoutError',
  });
  expect(await rows('select 1 one')).toEqual([{ one: 1 }]);
});
