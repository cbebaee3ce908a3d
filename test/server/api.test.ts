import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { answer, call } from '../../src/testing/index.js';
import { until, useTemporal } from '../support/harness.js';
import { tool } from '../support/tools.js';
import { refundOnce, serve } from './fixture.js';

// As on a stock server, where nothing was registered.
const temporal = useTemporal({ searchAttributes: false });

test('a run is started once for its key, edited, approved and read, with names from the tokens', async (context) => {
  const refund = tool('refund', 'write');
  const server = { temporalUi: 'http://127.0.0.1:8233' };
  const { as, client } = await serve(temporal, context, { script: refundOnce(), tools: [refund], server });
  const [sales, finance] = [as('sales'), as('finance')];
  const start = (task: string, who = sales) => who.post('/api/runs', { agent: 'a', task }, { 'idempotency-key': 'k1' });

  const tries = await Promise.all([start('Refund A-1'), start('Refund A-1'), start('Refund A-1')]);
  expect(tries.map(({ status }) => status).sort()).toEqual([200, 200, 201]);
  const { id } = tries[0].body;
  expect(tries.map(({ body }) => body.id)).toEqual([id, id, id]);
  expect(await start('Refund B-2')).toMatchObject({ status: 409, body: { error: { field: 'Idempotency-Key' } } });

  const { requests } = await finance.when('/api/inbox', (inbox) => inbox.total === 1);
  expect(requests).toMatchObject([
    {
      run: { id, user: 'sales', task: 'Refund A-1' },
      request: { why: 'The parcel was lost.', arguments: { amount: 40 } },
    },
  ]);
  const path = await sales.request(id);
  const approval = { action: 'approve', arguments: { order: 'A-1', amount: 25 } };
  expect((await finance.post(path, approval)).status).toBe(200);
  expect((await finance.post(path, approval)).status).toBe(404);

  expect(await sales.result(id)).toMatchObject({ status: 'completed', effects: [{ outcome: 'done', by: 'finance' }] });
  expect(refund.calls.map(({ args, context }) => [args.amount, context.user])).toEqual([[25, 'sales']]);
  const decision = (await client.trace(id)).find(({ type }) => type === 'decision');
  expect(decision).toMatchObject({ by: 'finance', identity: 'verified', edited: true });
  expect((await sales.get(`/api/runs/${id}`)).body.temporalUrl).toBe(
    `${server.temporalUi}/namespaces/default/workflows/${id}`,
  );
  expect(await start('Refund A-1')).toEqual({ status: 200, body: { id, started: false } });
  expect((await start('Refund A-1', as('support'))).body.id).not.toBe(id);
  await as('viewer').when('/api/stats?since=1h', (stats) => stats.completed === 1);
});

test('streams of a run share one reader, and one resumes across a restart with nothing lost or repeated', async (context) => {
  const { as, client, restart } = await serve(temporal, context, {
    script: refundOnce(),
    tools: [tool('refund', 'write')],
  });
  const manager = as('manager');
  const id = await manager.start();
  const path = await manager.request(id);
  const readers = vi.spyOn(client, 'events');
  const streams = await Promise.all(Array.from({ length: 20 }, () => manager.follow(id)));
  await until(() => streams.every(({ seen }) => seen.some(({ data }) => data.type === 'request')));
  expect(readers).toHaveBeenCalledTimes(1);

  await restart();
  const before = (await Promise.all(streams.map(({ closed }) => closed)))[0]!;
  // `fetch` may still pick a connection that the old server has closed.
  await until(() => manager.post(path, { action: 'approve' }).catch(() => false));
  const after = await (await manager.follow(id, { 'last-event-id': before.at(-1)!.id })).closed;
  const all = [...before, ...after].filter(({ event }) => event !== 'text');
  expect(all.map(({ data }) => data)).toEqual([...JSON.parse(JSON.stringify(await client.trace(id))), {}]);
  expect(all.at(-1)!.event).toBe('end');
});

test('a requester steers, pauses and cancels their run, and answers its question', async (context) => {
  const { as, model } = await serve(temporal, context, {
    script: ({ step }) => call('ask_user', { question: `Which year? (${step})` }),
    agent: { tools: ['ask_user'], approval: { notRequester: true } },
  });
  const sales = as('sales');
  const id = await sales.start();
  const path = await sales.request(id);
  expect((await sales.post(path, { action: 'approve' })).body.error.field).toBe('action');
  await sales.post(`/api/runs/${id}/pause`);
  await sales.post(`/api/runs/${id}/say`, { text: 'Be brief.' });
  expect((await sales.post(path, { action: 'answer', text: 'Last year' })).status).toBe(200);
  await sales.when(`/api/runs/${id}`, (run) => run.state === 'paused');
  await sales.post(`/api/runs/${id}/resume`);
  await until(() => model.requests.length === 2);
  expect(JSON.stringify(model.requests[1]!.messages)).toMatch(/Last year.*Be brief/);
  await sales.post(`/api/runs/${id}/cancel`);
  expect((await sales.result(id)).status).toBe('cancelled');
  await until(async () => (await sales.post(`/api/runs/${id}/say`, { text: 'Hello?' })).status === 409);
});

test("a sub-agent's request is decided at its parent, under the sub-agent's own rules", async (context) => {
  const refund = tool('refund', 'write');
  const { as } = await serve(temporal, context, {
    script: (request) =>
      request.tools.includes('refund') || request.step > 1
        ? refundOnce()(request)
        : call('clerk', { task: 'Refund it.' }),
    tools: [refund],
    agent: { tools: ['clerk'] },
    agents: { clerk: { tools: ['refund'], approval: { approvers: ['finance'] } } },
  });
  const id = await as('sales').start();
  const path = await as('sales').request(id);
  const { requests } = await as('manager').when('/api/inbox', (inbox) => inbox.total > 0);
  expect(requests).toMatchObject([{ refusal: 'Only finance may decide this.' }]);
  expect((await as('manager').post(path, { action: 'approve' })).status).toBe(403);
  expect((await as('finance').post(path, { action: 'approve' })).status).toBe(200);
  expect((await as('sales').result(id)).effects).toMatchObject([{ outcome: 'done', by: 'finance' }]);
});

test('a card number is exact for whoever decides, masked for others, and its stars never reach the tool', async (context) => {
  const card = '4242 4242 4242 4242';
  const refund = tool('refund', 'write');
  const { as } = await serve(temporal, context, { script: refundOnce({ card, amount: 40 }), tools: [refund] });
  const [viewer, finance] = [as('viewer'), as('finance')];
  const id = await as('sales').start({ task: `Refund the card ${card}` });
  const path = await viewer.request(id);
  await viewer.when('/api/inbox', (inbox) => inbox.total === 1);
  for (const route of [path, '/api/inbox', '/api/runs', `/api/runs/${id}`]) {
    expect(JSON.stringify(await viewer.get(route))).toMatch(/^(?!.*4242 4242).*\*\*\*\* 4242/);
  }
  expect((await finance.get(path)).body.request.arguments.card).toBe(card);
  const starred = { ...(await viewer.get(path)).body.request.arguments, amount: 5 };
  expect((await finance.post(path, { action: 'approve', arguments: starred })).body.error.field).toBe('arguments');
  await finance.post(path, { action: 'approve' });
  expect(JSON.stringify(await viewer.result(id))).not.toContain(card);
  expect(refund.calls[0]!.args.card).toBe(card);
});

test('an output file is a sandboxed download, and no name leaves its folder', async (context) => {
  const { as, root, start, index } = await serve(temporal, context, {
    script: [answer('Done.')],
    files: { 'secret.txt': 's' },
  });
  const id = await start({}, '../odd id/ü?');
  const base = `/api/runs/${encodeURIComponent(id)}/files`;
  const folder = join(root, 'output', (await until(() => index.run(id)))!.key);
  mkdirSync(join(folder, 'pages'), { recursive: true });
  writeFileSync(join(folder, 'pages', '报告 (1).html'), '<script>alert(1)</script>');
  if (process.platform !== 'win32') symlinkSync(join(root, 'secret.txt'), join(folder, 'link.txt'));

  const viewer = as('viewer');
  const { files } = (await viewer.get(base)).body;
  expect(files).toEqual(['pages/报告 (1).html']);
  const response = await viewer.send(`${base}/${encodeURIComponent(files[0])}`);
  expect(await response.text()).toBe('<script>alert(1)</script>');
  expect(response.headers.get('content-security-policy')).toMatch(/^sandbox;/);
  expect(response.headers.get('content-disposition')).toMatch(/^attachment;/);
  for (const name of ['../../secret.txt', join(root, 'secret.txt'), 'link.txt', 'pages']) {
    expect((await viewer.get(`${base}/${encodeURIComponent(name)}`)).status).toBe(404);
  }
});

test('with no worker, lists show pending and terminated runs, whoever started them, page by page', async (context) => {
  const { as, stop, start, handle } = await serve(temporal, context, { script: [], server: { reconcileMs: 20 } });
  await stop();
  const viewer = as('viewer');
  const own = await as('sales').start({ task: 'Through the API' });
  expect((await viewer.get('/api/runs')).body.runs).toMatchObject([
    { id: own, state: 'pending', task: 'Through the API' },
  ]);
  expect((await as('sales').get(`/api/runs/${own}`)).body.state).toBe('pending');
  const [other, ended] = [await start(), await start()];
  await handle(ended).terminate('Not wanted');
  await viewer.when('/api/runs?state=failed', ({ runs }) => runs[0]?.id === ended);
  await viewer.when('/api/runs?state=pending', ({ runs }) => runs.length === 2);

  const first = (await viewer.get('/api/runs?limit=2')).body;
  const second = (await viewer.get(`/api/runs?limit=2&before=${encodeURIComponent(first.next)}`)).body;
  expect([...first.runs, ...second.runs].map(({ id }) => id)).toEqual([ended, other, own]);
  expect(second.next).toBeUndefined();
});

test('the inbox gains a request that the index missed, and loses one whose run was terminated', async (context) => {
  const { as, project, handle } = await serve(temporal, context, {
    script: refundOnce(),
    tools: [tool('refund', 'write')],
    server: { reconcileMs: 20 },
  });
  const manager = as('manager');
  const id = await manager.start();
  await manager.when('/api/inbox', (inbox) => inbox.total === 1);
  const { index } = project.storage;
  const run = (await index.run(id))!;
  await index.forget(run.key);
  await until(async () => (await index.inbox()).length === 1);

  await handle(id).terminate();
  await manager.when('/api/inbox', (inbox) => inbox.total === 0);
  expect(await index.run(id)).toMatchObject({ reason: 'terminated', usage: { inputTokens: run.usage.inputTokens } });
});
