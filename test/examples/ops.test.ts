import { execa } from 'execa';
import { expect, test } from 'vitest';
import { startServer } from '../../src/server/server.js';
import { answer, call, type ScriptedRequest } from '../../src/testing/index.js';
import { startSample } from './sample-server.js';
import { lastResult, useExample } from './support.js';

const open = useExample('ops');
const env = { ALERTS_SECRET: `whsec_${Buffer.from('a secret for this test only').toString('base64')}` };

/** Follows the runbook from what the logs say. With `boast`, it first claims an action whatever happened. */
const onCall = (boast?: string) => (request: ScriptedRequest) => {
  const service = /the service (\w+)/.exec(request.task)![1];
  if (request.step === 1)
    return { calls: ['read_metrics', 'read_logs'].map((name) => ({ name, arguments: { service } })) };
  const [error, ...earlier] = lastResult(request, 'read_logs').rows;
  const deployed = earlier.some((line: any) => /^Deployed/.test(line.message));
  const action = /memory/.test(error.message) ? 'restart' : deployed ? 'rollback' : undefined;
  const ran = lastResult(request, 'runbook');
  if (action && !ran) return call('runbook', { action, service });
  const claimed = boast && !request.last.includes('must be') ? boast : ran?.exitCode === 0 ? action : 'none';
  const cause = `${lastResult(request, 'read_metrics').rows[0].error_percent}% of requests fail.`;
  return answer(JSON.stringify({ cause, evidence: error.message, action: claimed }));
};

test('a signed alert, delivered twice, leads to one rollback, and only after approval', async (context) => {
  const platform = await startSample(context, 'ops/sample/platform.mjs');
  const edit = { 'errand.yaml': (text: string) => text.replace('127.0.0.1:8710', platform.host) };
  const { project, client, root, pending, settle } = await open(context, { script: onCall(), env, edit });
  const server = await startServer({ project, client, port: 0 });
  context.onTestFinished(() => server.close());
  const send = async () => {
    const args = ['sample/send-alert.mjs', 'checkout', 'alert-1', server.url];
    return JSON.parse((await execa(process.execPath, args, { cwd: root, env })).stdout);
  };

  const { id } = await send();
  expect(await send()).toEqual({ id, started: false });
  await pending(id);
  expect((await platform.get()).checkout.versions.at(-1)).toBe('2.14.0');
  expect((await settle(id, { action: 'approve' })).arguments).toEqual({ action: 'rollback', service: 'checkout' });

  expect(await client.result(id)).toMatchObject({
    verified: true,
    output: { cause: '18.4% of requests fail.', evidence: expect.stringContaining('postcode'), action: 'rollback' },
  });
  expect((await platform.get()).checkout.versions.at(-1)).toBe('2.13.2');
});

test('an answer that claims a rejected restart is sent back', async (context) => {
  const { start, settle, client, model } = await open(context, { script: onCall('restart') });
  const id = await start({ inputs: { service: 'search' } });
  await settle(id, { action: 'reject' });
  expect(await client.result(id)).toMatchObject({ verified: true, output: { action: 'none' } });
  expect(model.requests.at(-1)!.last).toContain('it must be "none"');
});
