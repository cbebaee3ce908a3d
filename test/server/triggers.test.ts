import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { answer } from '../../src/testing/index.js';
import { type Cleanup, useTemporal } from '../support/harness.js';
import { serve } from './fixture.js';

const temporal = useTemporal();
const KEY = Buffer.from('0123456789abcdef01234567');
const SECRET = `whsec_${KEY.toString('base64')}`;

async function hook(context: Cleanup, trigger: object, agent = {}) {
  const stage = await serve(temporal, context, {
    script: () => answer('Handled.'),
    agent,
    env: { HOOK_SECRET: SECRET },
    settings: { server: { triggers: { t: { agent: 'a', secretEnv: 'HOOK_SECRET', ...trigger } } } },
  });
  return { ...stage, deliver: (body: unknown, headers: object) => stage.as().post('/hooks/t', body, headers) };
}

function signed(id: string, body: string, seconds = Math.floor(Date.now() / 1000)) {
  const signature = createHmac('sha256', KEY).update(`${id}.${seconds}.${body}`).digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': String(seconds), 'webhook-signature': `v1,old v1,${signature}` };
}

test('a signed request starts one run with its body as input, however often it is delivered', async (context) => {
  const { deliver, as, model } = await hook(context, {}, { task: { goal: 'Look at order {{order}}.' } });
  const body = '{"order": 12345678901234567891, "note": "说 \\"hi\\" 99999999999999999999"}';
  const replies = await Promise.all(Array.from({ length: 5 }, () => deliver(body, signed('e1', body))));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 201]);
  const { id } = replies[0]!.body;
  await as('viewer').result(id);
  expect(await deliver(body, signed('e1', body))).toEqual({ status: 200, body: { id, started: false } });

  expect(model.requests).toHaveLength(1);
  expect(model.requests[0]!.task).toMatch(/order 12345678901234567891\..*<data.*说 \\"hi\\" 9{20}"/s);
  expect((await as('viewer').get(`/api/runs/${id}`)).body.user).toBe('trigger:t');
  expect((await deliver(body, signed('e2', body))).status).toBe(201);
});

test('an unsigned, altered, stale or malformed delivery starts nothing', async (context) => {
  const { deliver, as } = await hook(context, {});
  const refusal = async (body: string, headers: object) => {
    const reply = await deliver(body, headers);
    return [reply.status, reply.body.error.field];
  };
  expect(await refusal('{}', {})).toEqual([401, 'webhook-id']);
  expect(await refusal('{"a":2}', signed('e', '{"a":1}'))).toEqual([401, 'webhook-signature']);
  expect(await refusal('{}', { ...signed('e', '{}'), 'webhook-id': 'f' })).toEqual([401, 'webhook-signature']);
  expect(await refusal('{}', signed('e', '{}', Math.floor(Date.now() / 1000) - 600))).toEqual([
    401,
    'webhook-timestamp',
  ]);
  expect(await refusal('a=1', signed('e', 'a=1'))).toEqual([400, 'body']);
  expect((await as('viewer').get('/api/runs')).body.runs).toEqual([]);
});

test("GitHub's signature is checked, and a replay under a new delivery id starts nothing", async (context) => {
  const { deliver } = await hook(context, { kind: 'github' });
  const body = '{"action":"opened"}';
  const headers = { 'x-hub-signature-256': `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}` };
  expect(await deliver(body, { ...headers, 'x-github-event': 'ping' })).toEqual({
    status: 200,
    body: { started: false },
  });
  expect((await deliver(body, { ...headers, 'x-github-delivery': '1' })).status).toBe(201);
  expect((await deliver(body, { ...headers, 'x-github-delivery': '2' })).status).toBe(200);
  expect((await deliver('{"action":"closed"}', headers)).status).toBe(401);
});

test('an alert starts one run while it keeps firing, and another when it fires anew', async (context) => {
  const { deliver } = await hook(context, { kind: 'alertmanager' });
  const send = async (changes: object, authorization = `Bearer ${SECRET}`) => {
    const alert = { status: 'firing', fingerprint: 'f1', startsAt: '2030-01-01T00:00:00Z', ...changes };
    return (await deliver({ version: '4', alerts: [alert] }, { authorization })).status;
  };
  expect(await send({}, 'Bearer wrong')).toBe(401);
  expect(await send({ annotations: { value: '91%' } })).toBe(201);
  expect(await send({ annotations: { value: '97%' } })).toBe(200);
  expect(await send({ status: 'resolved' })).toBe(200);
  expect(await send({ startsAt: '2030-01-02T00:00:00Z' })).toBe(201);
});

test("a trigger's key names the event by its fields, also in a body of unstated length", async (context) => {
  const { deliver, as } = await hook(context, { kind: 'bearer', key: 'order.id' });
  const headers = { authorization: `Bearer ${SECRET}` };
  const chunked = async (text: string) =>
    (await as().send('/hooks/t', { method: 'POST', headers, body: new Blob([text]).stream(), duplex: 'half' })).status;
  expect(await chunked('{"order": {"id": 7}, "attempt": 1}')).toBe(201);
  expect((await deliver({ order: { id: 7 }, attempt: 2 }, headers)).status).toBe(200);
  expect((await deliver({ order: {} }, headers)).body.error.field).toBe('order.id');
  expect(await chunked(' '.repeat(1024 * 1024 + 1))).toBe(413);
});

test('two projects that share a namespace each act on the same event', async (context) => {
  for (const { deliver } of [await hook(context, {}), await hook(context, {})]) {
    expect((await deliver('{}', signed('shared', '{}'))).status).toBe(201);
  }
});
