import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { startHealthServer } from '../../src/server/health.js';
import { createMetrics } from '../../src/server/metrics.js';
import { createClient } from '../../src/starter.js';
import { findTemporalCli } from '../../src/temporal/embedded/binary.js';
import { answer, call } from '../../src/testing/index.js';
import { useTemporal } from '../support/harness.js';
import { echo, tool } from '../support/tools.js';
import { serve, tokenOf } from './fixture.js';

const temporal = useTemporal();
const newKey = () => randomBytes(32).toString('base64');

test('an encrypted run is unreadable at rest, and the stock CLI reads it through the codec endpoint', async (context) => {
  const key = newKey();
  const { as, url, root, handle, connection, taskQueue, stop } = await serve(temporal, context, {
    env: { ERRAND_ENCRYPTION_KEYS: key },
    tools: [tool('dump', 'read', () => 'hush-result '.repeat(4000)), tool('send', 'write')],
    script: [
      call('dump'),
      call('send', { to: 'hush-argument' }),
      { status: 401, body: { error: { message: 'hush-failure' } } },
    ],
  });
  const id = await as('sales').start({ task: 'hush-task' });
  const path = await as('sales').request(id);
  await as('finance').when('/api/inbox', (inbox) => inbox.requests[0]?.request.arguments.to === 'hush-argument');
  await as('finance').post(path, { action: 'approve', reason: 'hush-reason' });
  expect((await as('sales').result(id)).message).toContain('hush-failure');
  await handle(id)
    .result()
    .catch(() => {});
  await stop();

  const { default: proto } = await import('@temporalio/proto');
  const history = Buffer.from(proto.temporal.api.history.v1.History.encode(await handle(id).fetchHistory()).finish());
  expect(history.includes('hush')).toBe(false);
  const stored = globSync('.errand/**', { cwd: root, dot: true, absolute: true });
  expect(stored.some((file) => file.includes('results'))).toBe(true);
  expect(stored.filter((file) => readFileSync(file).includes('hush'))).toEqual([]);

  const cli = await findTemporalCli(process.env);
  const codec = ['--codec-endpoint', `${url}/api/codec`, '--codec-auth', `Bearer ${tokenOf('auditor')}`];
  const show = ['workflow', 'show', '-w', id, '--detailed', '--address', connection.address];
  const { stdout } = await promisify(execFile)(cli, [...show, ...codec], { maxBuffer: 1e8 });
  for (const part of ['task', 'result', 'argument', 'reason', 'failure']) expect(stdout).toContain(`hush-${part}`);
  expect((await as('viewer').post('/api/codec/decode', { payloads: [] })).status).toBe(403);

  const rotated = await createClient({ connection, taskQueue, env: { ERRAND_ENCRYPTION_KEYS: `${newKey()},${key}` } });
  context.onTestFinished(() => rotated.close());
  expect((await rotated.result(id)).message).toContain('hush-failure');
});

test("Temporal's UI, and no other page, may call the codec with the console's cookie, which opens nothing else", async (context) => {
  const ui = 'http://127.0.0.1:8233';
  const { as } = await serve(temporal, context, {
    script: [],
    env: { ERRAND_ENCRYPTION_KEYS: newKey() },
    server: { temporalUi: ui },
  });
  const given = (await as('auditor').send('/api/codec/pass', { method: 'POST' })).headers.get('set-cookie')!;
  expect(given).toMatch(/Path=\/api\/codec; HttpOnly; SameSite=Strict/);
  const cookie = given.split(';')[0]!;
  const plain = { payloads: [{ metadata: { encoding: btoa('json/plain') }, data: btoa('"hello"') }] };
  const sealed = (await as('auditor').post('/api/codec/encode', plain)).body;
  const decode = (headers: object) => as().post('/api/codec/decode', sealed, headers);

  const preflight = await as().send('/api/codec/decode', { method: 'OPTIONS', headers: { origin: ui } });
  expect(preflight.headers.get('access-control-allow-origin')).toBe(ui);
  expect(await decode({ cookie, origin: ui })).toEqual({ status: 200, body: plain });
  expect((await decode({ cookie, origin: 'http://127.0.0.1:1' })).status).toBe(403);
  expect((await decode({ cookie: cookie.replace('=1', '=2'), origin: ui })).status).toBe(401);
  expect((await as().send('/api/runs', { headers: { cookie } })).status).toBe(401);
});

test('a worker sends GenAI spans of one trace with no text in them, and shows metrics and health', async (context) => {
  const received: Buffer[] = [];
  const collector = createServer(async (request, response) => {
    if (request.url === '/v1/traces') received.push(Buffer.concat(await request.toArray()));
    response.end();
  });
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  context.onTestFinished(() => void collector.close());
  const metrics = createMetrics();
  const { as, project, client, run, stop } = await serve(temporal, context, {
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as any).port}` },
    tools: [echo()],
    script: [
      { status: 500 },
      call('echo', { text: 'hush' }),
      { ...answer('hush'), usage: { inputTokens: 7, outputTokens: 3 } },
    ],
    worker: { observers: [metrics.observe] },
  });
  const health = await startHealthServer({ project, client, metrics, port: 0 });
  context.onTestFinished(health.close);
  const { usage } = await run({ task: 'hush' });

  expect(await (await fetch(`${health.url}/readyz`)).json()).toEqual({ ready: true, temporal: true, storage: true });
  expect((await as().get('/healthz')).status).toBe(200);
  expect((await fetch(`${health.url}/api/metrics`)).status).toBe(401);
  const authorization = `Bearer ${tokenOf('viewer')}`;
  const text = await (await fetch(`${health.url}/api/metrics`, { headers: { authorization } })).text();
  expect(text).toContain('errand_runs_ended_total{agent="a",status="completed",reason="answered"} 1');
  expect(text).toContain('errand_tool_call_seconds_count{agent="a",tool="echo",outcome="ok"} 1');
  expect(text).toMatch(new RegExp(`errand_tokens_total{.*type="output"} ${usage.outputTokens}\\n`));
  expect(await (await as('viewer').send('/api/metrics')).text()).toContain('route="/healthz",status="200"');

  await stop();
  // A span begins with three fields of protobuf: its trace's id, its own id, and its parent's unless it is the root.
  const wire = Buffer.concat(received).toString('latin1');
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the fields' tags and lengths.
  const spans = [...wire.matchAll(/\n\x10(.{16})\x12\x08(.{8})(?:"\x08(.{8}))?\*.([a-z_]+ ?[\w-]*?)0[\x01-\x05]/gs)];
  const root = spans.find((span) => span[4] === 'invoke_agent a')!;
  const names = spans.map((span) => span[4]!.replace(/^chat .*/, 'chat'));
  expect(names.filter((name) => name !== 'checks')).toEqual([
    'chat',
    'chat',
    'execute_tool echo',
    'chat',
    'invoke_agent a',
  ]);
  for (const span of spans) expect([span[1], span[3]]).toEqual([root[1], span === root ? undefined : root[2]]);
  expect(wire).toMatch(/gen_ai\.usage\.input_tokens.*gen_ai\.tool\.name/s);
  expect(wire).not.toContain('hush');
});
