import { expect, test } from 'vitest';
import { answer, call, type ScriptedRequest } from '../../src/testing/index.js';
import { until } from '../support/harness.js';
import { startSample } from './sample-server.js';
import { lastResult, useExample } from './support.js';

const open = useExample('weekly-report');

/** Its first chart leaves the latest week out. */
function writer(request: ScriptedRequest) {
  if (request.step === 1) return { calls: [{ name: 'sales_by_week' }, { name: 'sales_by_region' }] };
  const weeks = lastResult(request, 'sales_by_week').rows;
  const regions = lastResult(request, 'sales_by_region').rows;
  const { week_ending, revenue, change_percent } = weeks.at(-1);
  const summary = `The week ending ${week_ending} brought $${revenue}, up ${change_percent}%. ${regions[0].region} led.`;
  const chart = { type: 'line', x: 'week_ending', y: 'revenue', saveAs: 'revenue.svg' };
  const content = [
    `## Summary\n\n${summary}\n\n## Trend\n\n![Revenue by week](revenue.svg)\n\n## Regions\n`,
    '| Region | Revenue |\n|---|---|',
    ...[...regions, { region: 'Total', revenue }].map((row) => `| ${row.region} | ${row.revenue} |`),
  ].join('\n');
  if (request.step === 2) return call('make_chart', { ...chart, data: weeks.slice(0, -1) });
  if (request.step === 3) return call('write_file', { path: 'report.md', content });
  return request.last.includes('exactly the rows') ? call('make_chart', { ...chart, data: weeks }) : answer(summary);
}

function script(request: ScriptedRequest) {
  if (!request.tools.includes('writer')) return writer(request);
  if (request.step === 1) return call('writer');
  const [url] = /http:\S+/.exec(request.instructions)!;
  const body = { text: lastResult(request, 'writer').answer };
  if (request.step === 2) return call('http_request', { method: 'POST', url, body });
  return answer(lastResult(request, 'http_request').status === 200 ? 'It is posted.' : 'It was not posted.');
}

test('a triggered schedule writes a checked report, and posts it only when the reviewer agrees', async (context) => {
  const chat = await startSample(context, 'weekly-report/sample/chat.mjs');
  const edit = { 'agents/weekly-report.yaml': (text: string) => text.replaceAll('127.0.0.1:8720', chat.host) };
  const { client, start, settle, outputs, model } = await open(context, { script, edit });
  const run = { agent: 'weekly-report' };
  await client.schedules.create({ id: 'monday', cron: '0 9 * * 1', timeZone: 'Europe/London', paused: true, run });
  await client.schedules.trigger('monday');
  const { id } = await until(async () => (await client.schedules.describe('monday')).recent[0]);
  const rejected = await start();

  await settle(rejected, { action: 'reject' });
  expect(await client.result(rejected)).toMatchObject({ status: 'completed', answer: 'It was not posted.' });
  expect(await chat.get()).toEqual([]);

  await settle(id, { action: 'approve' });
  expect(await client.result(id)).toMatchObject({ verified: true, answer: 'It is posted.' });
  expect(await chat.get()).toEqual([
    { channel: '/sales', text: 'The week ending 2025-11-16 brought $33280, up 7.5%. North led.' },
  ]);
  expect(outputs('report.md')[0]).toContain('| West | 9410 |');
  expect(outputs('revenue.svg')[0]).toContain('<svg');
  expect(model.requests.some(({ last }) => last.includes('exactly the rows'))).toBe(true);
});
