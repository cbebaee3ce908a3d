import { expect, it } from 'vitest';
import { chartTool } from '../../../src/tools/chart/index.js';
import { tableTools } from '../../../src/tools/tables/index.js';
import { project, tool } from '../files/project.js';

const records = Array.from({ length: 3000 }, (_, id) => ({ id, amount: id === 70 ? 9000 : id % 10 }));
const csv = `id,amount\n${records.map(({ id, amount }) => `${id},${amount}`).join('\n')}\n`;

it.each([
  ['records', records, 71],
  ['CSV text', csv, 72],
  ['a download', { status: 200, body: csv }, 72],
])('takes the handle of stored %s as a path, with no folder allowed', async (_, result, row) => {
  const { run, value, tools, text } = project({}, {});
  tools.push(...tableTools, chartTool);
  const { handle: path } = (await run(tool({ run: () => result }))).stored;

  expect(await value('read_table', { path })).toMatchObject({ columns: ['id', 'amount'], rowCount: 3000 });
  const { columns } = await value('detect_anomalies', { path, columns: ['amount'] });
  expect(columns[0]).toMatchObject({ outlierCount: 1, outliers: [{ row, value: 9000 }] });
  const sql = 'SELECT sum(other.amount) AS total FROM data JOIN other USING (id)';
  const { rows } = await value('query_table', { path, tables: [{ name: 'other', path }], sql });
  expect(rows).toEqual([{ total: 22_500 }]);
  await value('make_chart', { path, type: 'line', x: 'id', y: 'amount', saveAs: 'amounts.svg' });
  expect(text('output/run-1/amounts.svg')).toContain('<svg');
});

it('refuses a handle that stands for nothing', async () => {
  const { refusal, tools } = project();
  tools.push(...tableTools);
  expect(await refusal('read_table', { path: `result:${'0'.repeat(24)}` })).toContain('no stored result');
});
