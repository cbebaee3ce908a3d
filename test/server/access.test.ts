import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { request } from 'undici';
import { expect, test } from 'vitest';
import { startServer } from '../../src/server/server.js';
import { loadTokens } from '../../src/server/tokens.js';
import { answer, call } from '../../src/testing/index.js';
import { tempFolder, useTemporal } from '../support/harness.js';
import { tool } from '../support/tools.js';
import { type Person, refundOnce, serve, tokenOf } from './fixture.js';

const temporal = useTemporal();

const input = { type: 'object', properties: { amount: { type: 'number' } }, required: ['amount'] };
const refunds = () => ({ script: refundOnce(), tools: [tool('refund', 'write', undefined, { input })] });

async function operationsOf(url: string) {
  const { paths } = (await (await fetch(`${url}/openapi.json`)).json()) as any;
  return Object.entries(paths).flatMap(([path, methods]: [string, any]) =>
    Object.entries(methods).map(([method, { operationId, security }]: [string, any]) => ({
      name: operationId as string,
      method: method.toUpperCase(),
      path,
      secured: security !== undefined,
    })),
  );
}

const BODIES: Record<string, object> = {
  startRun: { agent: 'a', task: 'Again' },
  sayToRun: { text: 'Refund twice.' },
  decideRequest: { action: 'approve' },
};

test("every route under /api/ refuses a missing or wrong token, and each role reaches only its own part of another's run", async (context) => {
  const options = refunds();
  const { as, url, client } = await serve(temporal, context, options);
  const id = await as('sales').start();
  const requestId = (await as('sales').request(id)).split('/').at(-1)!;
  const operations = (await operationsOf(url)).filter(({ path }) => path.startsWith('/api/'));
  expect(operations.length).toBeGreaterThan(20);
  expect(operations.filter(({ secured }) => !secured)).toEqual([]);

  async function statuses(person?: Person, headers = {}) {
    const found: Record<string, number> = {};
    for (const { name, method, path } of operations) {
      const route = path.replace('{id}', id).replace('{requestId}', requestId).replace('{name}', 'report.md');
      const body = method === 'POST' ? JSON.stringify(BODIES[name] ?? {}) : undefined;
      const response = await as(person).send(route, {
        method,
        body,
        headers: { 'content-type': 'application/json', ...headers },
      });
      await response.body?.cancel();
      found[name] = response.status;
    }
    return found;
  }
  const reached = async (person: Person) =>
    Object.entries(await statuses(person))
      .flatMap(([name, status]) => ([403, 404].includes(status) ? [] : name))
      .sort();

  for (const headers of [{}, { authorization: 'Bearer 0123456789abcdef' }, { authorization: tokenOf('admin') }]) {
    expect(new Set(Object.values(await statuses(undefined, headers)))).toEqual(new Set([401]));
  }
  const anybody = ['dropCodecPass', 'listRequests', 'readCaller'];
  const reading = [
    'followRun',
    'listAgents',
    'listBatches',
    'listFiles',
    'listRuns',
    'readMetrics',
    'readRequest',
    'readRun',
    'readStatistics',
  ];
  expect(await reached('viewer')).toEqual([...anybody, ...reading].sort());
  expect(await reached('auditor')).toEqual([...anybody, 'takeCodecPass'].sort());
  expect((await as('auditor').get('/api/inbox')).body.total).toBe(0);
  expect(await reached('support')).toEqual([...anybody, 'listAgents', 'listRuns', 'startRun'].sort());
  for (const route of ['/api/runs', '/api/runs?user=sales', `/api/runs?search=${id}`, '/api/inbox']) {
    expect(JSON.stringify(await as('support').get(route))).not.toContain(id);
  }
  expect((await as('manager').post(`/api/runs/${id}/cancel`)).status).toBe(403);
  expect((await as('sales').post(`/api/runs/${id}/requests/${requestId}`, { action: 'approve' })).status).toBe(403);

  expect(await client.status(id)).toMatchObject({ state: 'waiting', pending: [{ id: requestId }], ignored: [] });
  expect((await client.trace(id)).filter(({ type }) => type === 'said')).toEqual([]);
  expect(options.tools[0]!.calls).toEqual([]);
  expect(await reached('finance')).toEqual([...anybody, 'decideRequest', 'readRequest'].sort());
});

test('an agent with named approvers takes a decision only from them, through the server, and not on their own run', async (context) => {
  const agent = { approval: { approvers: ['finance', 'manager'], notRequester: true } };
  const { as, client } = await serve(temporal, context, { ...refunds(), agent });
  const id = await as('manager').start();
  const path = await as('manager').request(id);
  const approve = (person: Person, more = {}) => as(person).post(path, { action: 'approve', ...more });

  expect((await approve('manager')).body.error.message).toMatch(/someone else/);
  expect((await approve('admin')).status).toBe(403);
  expect((await approve('manager', { by: 'finance' })).body.error.field).toBe('by');
  const unsigned = await client.decide(id, { action: 'approve', id: path.split('/').at(-1)!, by: 'finance' });
  expect(unsigned.accepted).toBe(false);
  expect((await approve('finance')).status).toBe(200);
});

test("the namespace's other workflows, and an id's next run, are out of a requester's reach", async (context) => {
  const { as, client, start, taskQueue } = await serve(temporal, context, { script: () => answer('Done.') });
  const args = [{ agent: 'a', user: 'sales' }];
  await client.temporal.workflow.start('payroll', { workflowId: 'payroll', taskQueue: `${taskQueue}@idle`, args });
  await client.temporal.workflow.start('agent', { workflowId: 'elsewhere', taskQueue: `${taskQueue}-other`, args });
  for (const id of ['payroll', 'elsewhere'])
    expect((await as('admin').post(`/api/runs/${id}/cancel`)).status).toBe(404);

  await start({ user: 'sales' }, 'twice');
  await as('sales').result('twice');
  await client.result('twice');
  await start({ user: 'support' }, 'twice');
  expect((await as('sales').get('/api/runs/twice')).status).toBe(404);
});

test('a foreign Host or Origin is refused even with a token', async (context) => {
  const settings = { server: { url: 'https://errand.example.com', hosts: ['errand'] } };
  const { url } = await serve(temporal, context, { script: [], settings });
  const status = async (headers: object, path = '/api/me') => {
    const response = await request(url + path, {
      headers: { authorization: `Bearer ${tokenOf('admin')}`, ...headers },
    });
    await response.body.dump();
    return response.statusCode;
  };
  for (const host of ['localhost:1', '[::1]:1', 'errand:8700', 'errand.example.com'])
    expect(await status({ host })).toBe(200);
  for (const host of ['other.example', 'localhost.other.example']) expect(await status({ host })).toBe(403);
  expect(await status({ host: 'other.example' }, '/')).toBe(403);
  for (const origin of [url, 'https://errand.example.com']) expect(await status({ origin })).toBe(200);
  for (const origin of ['null', 'https://other.example', 'http://127.0.0.1:1'])
    expect(await status({ origin })).toBe(403);
});

test('with nothing configured it listens on loopback, with a private token that outlasts a restart', async (context) => {
  const { project, client, root } = await temporal.stage(context, { script: [] });
  const server = await startServer({ project, client, port: 0 });
  context.onTestFinished(server.close);
  const file = join(root, '.errand', 'server-token');
  const token = readFileSync(file, 'utf8');
  expect(server.loginUrl).toMatch(new RegExp(`^http://127\\.0\\.0\\.1:\\d+/#.*${token}$`));
  if (process.platform !== 'win32') expect(statSync(file).mode & 0o077).toBe(0);
  expect((await fetch(`${server.url}/api/runs`)).status).toBe(401);
  expect((await loadTokens({}, root, {})).identify(token)?.name).toBe('owner');
  await expect(startServer({ project, client, port: Number(new URL(server.url).port) })).rejects.toThrow(
    /using that port/,
  );

  const named = { a: { tokenEnv: 'A', roles: ['view' as const] } };
  expect((await loadTokens(named, root, { A: tokenOf('viewer') })).identify(token)).toBeUndefined();
  await expect(loadTokens(named, root, {})).rejects.toThrow(/A, the token of "a", is not set/);
  await expect(loadTokens(named, root, { A: 'short' })).rejects.toThrow(/at least 16/);
  await expect(loadTokens(named, root, { A: token, ERRAND_TOKEN: token })).rejects.toThrow(/same token/);
});

test('a bad request gets a 4xx that names the field', async (context) => {
  const { as } = await serve(temporal, context, {
    ...refunds(),
    agents: { b: { task: { goal: 'Check {{folder}}' } } },
  });
  const admin = as('admin');
  const id = await admin.start();
  const decide = await admin.request(id);
  const run = { agent: 'a', task: 'Go' };
  const cases: [path: string, body: unknown, status: number, field: string][] = [
    ['/api/runs', '{"agent": ', 400, 'body'],
    ['/api/runs', [], 400, 'body'],
    ['/api/runs', {}, 400, 'agent'],
    ['/api/runs', { ...run, agent: 'nobody' }, 400, 'agent'],
    ['/api/runs', { agent: 'a' }, 400, 'task'],
    ['/api/runs', { agent: 'b' }, 400, 'inputs'],
    ['/api/runs', { ...run, user: 'finance' }, 400, 'user'],
    ['/api/runs', { ...run, task: { goal: 1 } }, 400, 'task'],
    ['/api/runs', { ...run, limits: { steps: '3' } }, 400, 'limits.steps'],
    ['/api/runs', { ...run, limits: { time: 'soon' } }, 400, 'limits'],
    ['/api/runs', '{"agent": "a", "inputs": {"order": 12345678901234567891}}', 400, 'inputs.order'],
    ['/api/runs', `{"agent": "a", "inputs": ${'['.repeat(100_000)}${']'.repeat(100_000)}}`, 400, 'inputs'],
    ['/api/runs', { ...run, task: 'x'.repeat(300_000) }, 413, 'task'],
    ['/api/runs', { ...run, task: 'x'.repeat(1_100_000) }, 413, 'body'],
    [`/api/runs/${id}/say`, { text: ' ' }, 400, 'text'],
    [decide, { action: 'allow' }, 400, 'action'],
    [decide, { action: 'approve', argument: {} }, 400, 'argument'],
    [decide, { action: 'approve', arguments: { amount: 'much' } }, 400, 'arguments'],
    ['/api/runs?state=busy', undefined, 400, 'state'],
    ['/api/runs?limit=0', undefined, 400, 'limit'],
    ['/api/runs?before=x', undefined, 400, 'before'],
    ['/api/stats?since=lately', undefined, 400, 'since'],
    [`/api/runs/${id}/events?after=-1`, undefined, 400, 'after'],
    ['/api/runs/%00', undefined, 400, 'id'],
    ['/api/runs/nothing', undefined, 404, 'id'],
  ];
  for (const [path, sent, status, field] of cases) {
    const { body, ...got } = await (sent === undefined ? admin.get(path) : admin.post(path, sent));
    expect([path, got.status, body.error?.field]).toEqual([path, status, field]);
    expect(body.error.message).toContain(field);
  }
  expect((await admin.post('/api/runs', 'agent=a', { 'content-type': 'text/plain' })).status).toBe(415);
  expect((await admin.get('/api/runs')).body.runs).toHaveLength(1);
});

test('no request of any shape gets a 500', async (context) => {
  const { as, url } = await serve(temporal, context, {
    ...refunds(),
    env: { SECRET: tokenOf('admin'), ERRAND_ENCRYPTION_KEYS: 'ab'.repeat(32) },
    settings: { server: { triggers: { t: { agent: 'a', kind: 'bearer', secretEnv: 'SECRET' } } } },
  });
  const admin = as('admin');
  const id = await admin.start();
  const requestId = (await admin.request(id)).split('/').at(-1)!;

  const odd = fc.constantFrom(
    '',
    ' ',
    '..',
    '\0',
    "'",
    '"',
    '%',
    '\ud800',
    '__proto__',
    'constructor',
    '-1',
    '1e999',
    '9999-99-99',
    '999999999999999999w',
    'é'.repeat(700),
  );
  const text = fc.oneof(odd, fc.string({ unit: 'binary' }));
  const value = fc.oneof(text, fc.jsonValue(), fc.dictionary(text, fc.oneof(text, fc.jsonValue()), { maxKeys: 3 }));
  const near = (good: unknown) => fc.oneof({ weight: 4, arbitrary: fc.constant(good) }, value);
  const some = (fields: Record<string, fc.Arbitrary<unknown>>, ...requiredKeys: string[]) =>
    fc.record(fields, { requiredKeys });
  const body = fc.oneof(
    value,
    some(
      { agent: near('a'), task: value, inputs: value, limits: some({ steps: near(1), time: text, deadline: text }) },
      'agent',
    ),
    some({ action: near('approve'), arguments: value, text }, 'action'),
    some({ text }),
    some({
      payloads: fc.array(
        some({ metadata: near({ encoding: btoa('binary/encrypted') }), data: fc.oneof(fc.base64String(), value) }),
      ),
    }),
  );
  const escaped = text.map((raw) => Buffer.from(raw).toString('hex').replace(/../g, '%$&'));
  const segment = (good: string) => fc.oneof({ weight: 3, arbitrary: fc.constant(good) }, escaped, fc.constant('%ff%'));
  const query = fc.array(
    fc.tuple(
      fc.constantFrom('agent', 'state', 'user', 'search', 'before', 'limit', 'since', 'after', 'parent'),
      escaped,
    ),
    { maxLength: 2 },
  );
  const operations = (await operationsOf(url)).filter(({ name }) => name !== 'cancelRun');
  const requests = fc.record({
    operation: fc.constantFrom(...operations),
    ids: fc.tuple(segment(id), segment(requestId), segment('t')),
    query,
    body: fc.oneof({ weight: 9, arbitrary: body.map((one) => JSON.stringify(one)) }, fc.uint8Array()),
    headers: some({ 'idempotency-key': fc.string(), 'last-event-id': fc.string(), cookie: fc.string() }),
  });

  await fc.assert(
    fc.property(requests, async ({ operation: { method, path }, ids, query, body, headers }) => {
      const route = path.replace('{id}', ids[0]).replace('{requestId}', ids[1]).replace('{name}', ids[2]);
      const response = await admin.send(`${route}?${query.map((pair) => pair.join('=')).join('&')}`, {
        method,
        body: method === 'POST' ? body : undefined,
        headers: { 'content-type': 'application/json', ...(headers as object) },
      });
      if (response.ok) return void (await response.body?.cancel());
      const { error } = (await response.json()) as any;
      expect(response.status, error.message).toBeLessThan(500);
      if (response.status === 400) expect(error.field, error.message).toBeDefined();
    }),
    { seed: 8, numRuns: Number(process.env.ERRAND_TEST_RUNS ?? 400) },
  );
});

test("a hand-off is for the agent's approvers alone", async (context) => {
  const { as } = await serve(temporal, context, {
    script: ({ step }) => (step === 1 ? call('hand_off', { summary: 'Stuck.' }) : answer('Done.')),
    agent: { tools: ['hand_off'], approval: { approvers: ['finance'] } },
  });
  const path = await as('sales').request(await as('sales').start());
  expect((await as('manager').post(path, { action: 'answer', text: 'Go on.' })).status).toBe(403);
  expect((await as('finance').post(path, { action: 'answer', text: 'Go on.' })).status).toBe(200);
});

test("a worker that was given none of a team's tokens does not take the owner's old one", async (context) => {
  const root = tempFolder(context);
  const { generated } = await loadTokens({}, root, {});
  const team = { finance: { tokenEnv: 'FINANCE_TOKEN', roles: ['view' as const] } };
  expect(generated).toBeDefined();
  expect((await loadTokens(team, root, {}, { onlyThoseSet: true })).identify(generated!)).toBeUndefined();
});
