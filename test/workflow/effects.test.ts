import { describe, expect, test } from 'vitest';
import { RetryableError, ToolError } from '../../src/index.js';
import { answer, call } from '../../src/testing/index.js';
import { until, useTemporal } from '../support/harness.js';
import { latch, tool } from '../support/tools.js';

const temporal = useTemporal();
const unasked = { approval: false };
const reset = () => {
  throw new Error('connection reset');
};

describe('an effect in doubt', () => {
  test.for([
    ['approve', {}, 'done', 2],
    ['reject', {}, 'unknown', 1],
    ['answer', { text: 'It went through as R-17.' }, 'done', 1],
  ] as const)('a write that throws asks a person, who may %s', async ([action, more, outcome, runs], t) => {
    const pay = tool('pay', 'write', () => (pay.calls.length === 1 ? reset() : 'paid'), unasked);
    const { start, pending, client } = await temporal.stage(t, {
      tools: [pay],
      script: [call('pay'), answer('Done.')],
    });
    const id = await start();
    const [request] = await pending(id);
    expect(request).toMatchObject({
      kind: 'unknown-outcome',
      expiresAt: null,
      question: expect.stringContaining('connection reset'),
    });
    expect(pay.calls).toHaveLength(1);
    await client.decide(id, { action, id: request!.id, by: 'ops', ...more } as any);
    expect((await client.result(id)).effects).toMatchObject([{ tool: 'pay', outcome, by: 'ops' }]);
    expect(pay.calls).toHaveLength(runs);
  });

  test('a write that times out is never run again by itself', async (t) => {
    const pay = tool('pay', 'write', () => new Promise(() => {}), { ...unasked, timeout: '100ms' });
    const { start, pending } = await temporal.stage(t, { tools: [pay], script: [call('pay')] });
    expect(await pending(await start())).toMatchObject([{ kind: 'unknown-outcome' }]);
    expect(pay.calls).toHaveLength(1);
  });

  test('an idempotent tool runs again with the same key, and asks once its retries are used', async (t) => {
    const put = tool('put', 'idempotent', reset, unasked);
    const { start, pending } = await temporal.stage(t, { tools: [put], script: [call('put')] });
    expect(await pending(await start())).toMatchObject([{ kind: 'unknown-outcome' }]);
    expect(put.calls.map(({ context }) => context.idempotencyKey)).toEqual(
      Array(4).fill(put.calls[0]!.context.idempotencyKey),
    );
  });

  test('a plain failure after a doubtful attempt is not shown as a plain failure', async (t) => {
    const put = tool(
      'put',
      'idempotent',
      () => (put.calls.length === 1 ? reset() : Promise.reject(new ToolError('Already there.'))),
      unasked,
    );
    const { start, pending } = await temporal.stage(t, { tools: [put], script: [call('put')] });
    expect(await pending(await start())).toMatchObject([{ kind: 'unknown-outcome' }]);
  });

  test('a second run that fails leaves the first in doubt, for the model too', async (t) => {
    const pay = tool(
      'pay',
      'write',
      () => (pay.calls.length === 1 ? reset() : Promise.reject(new ToolError('Declined.'))),
      unasked,
    );
    const { start, pending, client, model } = await temporal.stage(t, {
      tools: [pay],
      script: [call('pay'), answer('Unsure.')],
    });
    const id = await start();
    await client.decide(id, { action: 'approve', id: (await pending(id))[0]!.id, by: 'ops' });
    expect((await client.result(id)).effects).toMatchObject([{ outcome: 'unknown' }]);
    expect(model.requests[1]!.last).toMatch(/Declined.*may have taken effect/s);
  });

  test("a heartbeat from before a write's claim never erases it", async (t) => {
    const gate = latch();
    let inspections = 0;
    // The second inspection is the activity's own, and outlasts a beat.
    const preview = () => (++inspections === 2 ? new Promise((done) => setTimeout(done, 1010)) : undefined);
    const pay = tool('pay', 'write', () => gate.promise, { ...unasked, preview });
    const { start, handle } = await temporal.stage(t, { tools: [pay], script: [call('pay'), answer('Done.')] });
    const id = await start();
    await until(() => pay.calls.length);
    for (let looks = 0; looks < 10; looks++) {
      const [activity] = (await handle(id).describe()).raw.pendingActivities!;
      expect(Buffer.from(activity!.heartbeatDetails!.payloads![0]!.data!).toString()).toBe('"claimed"');
    }
    gate.resolve();
  });

  test('a write that says nothing happened is retried or reported, with nobody asked', async (t) => {
    const pay = tool(
      'pay',
      'write',
      () => Promise.reject(pay.calls.length < 3 ? new RetryableError('busy') : new ToolError('No such account.')),
      unasked,
    );
    const { run } = await temporal.stage(t, { tools: [pay], script: [call('pay'), answer('Paid!')] });
    expect((await run()).effects).toMatchObject([{ outcome: 'failed' }]);
    expect(pay.calls).toHaveLength(3);
  });
});

describe('stopping', () => {
  test('cancelling aborts a write in flight, and keeps what was done and what is unknown', async (t) => {
    const pay = tool('pay', 'write', ({ hang }) => (hang ? new Promise(() => {}) : 'paid'), unasked);
    const { start, client, handle } = await temporal.stage(t, {
      tools: [pay],
      script: [call('pay'), call('pay', { hang: true })],
    });
    const id = await start();
    await until(() => pay.calls.length === 2);
    await client.cancel(id);
    const result = await client.result(id);
    expect(result).toMatchObject({
      status: 'cancelled',
      effects: [{ outcome: 'done' }, { outcome: 'unknown' }],
      usage: { steps: 2 },
    });
    expect(pay.calls[1]!.context.signal.aborted).toBe(true);
    expect((await handle(id).describe()).status.name).toBe('CANCELLED');
    expect((await client.trace(id)).filter((event) => event.type === 'ended')).toMatchObject([{ result }]);
  });

  test('cancelling withdraws open requests and hangs up on the model', async (t) => {
    const { start, client, pending, model } = await temporal.stage(t, {
      tools: [tool('pay', 'write')],
      script: ({ task }) => (task === 'wait' ? call('pay') : new Promise(() => {})),
    });
    const [waiting, thinking] = [await start({ task: 'wait' }), await start({ task: 'think' })];
    await pending(waiting);
    const { signal } = await until(() => model.requests.find(({ task }) => task === 'think'));
    await Promise.all([client.cancel(waiting), client.cancel(thinking)]);
    expect(await client.result(waiting)).toMatchObject({ status: 'cancelled', effects: [] });
    expect(await client.status(waiting)).toMatchObject({ state: 'cancelled', pending: [] });
    await until(() => signal.aborted);
    await expect(client.say(waiting, 'hello')).rejects.toMatchObject({ code: 'closed' });
  });

  test('a graceful shutdown lets a write in flight finish', async (t) => {
    const gate = latch();
    const pay = tool('pay', 'write', () => gate.promise.then(() => 'paid'), unasked);
    const stage = await temporal.stage(t, {
      tools: [pay],
      worker: { shutdownGraceMs: 30_000 },
      script: [call('pay'), answer('Done.')],
    });
    const id = await stage.start();
    await until(() => pay.calls.length);
    setTimeout(gate.resolve, 300);
    await stage.stop();
    await stage.addWorker();
    expect((await stage.client.result(id)).effects).toMatchObject([{ outcome: 'done' }]);
    expect(pay.calls).toHaveLength(1);
  });
});

describe('a deployment while a run waits', () => {
  async function redeploy(t: any, before: object, after: object, calls = [call('act')]) {
    const stage = await temporal.stage(t, {
      ...before,
      script: [call('ask_user', { question: 'Go on?' }), ...calls, ({ last }) => answer(last.replace(/\d/g, ''))],
    });
    const id = await stage.start();
    const [request] = await stage.pending(id);
    await stage.stop();
    await stage.addWorker(after);
    await stage.client.decide(id, { action: 'answer', id: request!.id, by: 'x', text: 'Yes.' });
    return { ...stage, id };
  }
  const agent = { tools: ['ask_user', 'act'], grounding: false };

  test('keeps the recorded instructions, and tells the model of a tool that is gone', async (t) => {
    const { client, id, model } = await redeploy(
      t,
      { tools: [tool('act', 'read', undefined, { quick: true })], agent },
      { tools: [], agent: { tools: ['ask_user'], instructions: 'New words.' } },
    );
    expect((await client.result(id)).answer).toContain('act is no longer available');
    expect(model.requests[2]).toMatchObject({
      instructions: model.requests[0]!.instructions,
      tools: ['ask_user', 'act'],
    });
  });

  test('treats a read that has become a write as a write', async (t) => {
    const act = tool('act', 'write');
    const { pending, statusWhen, id } = await redeploy(
      t,
      { tools: [tool('act', 'read', undefined, { quick: true })], agent },
      { tools: [act] },
    );
    await statusWhen(id, (status) => status.pending[0]?.kind === 'approval');
    expect(await pending(id)).toMatchObject([{ tool: 'act' }]);
    expect(act.calls).toEqual([]);
  });

  test('ends a revoked right at once, and grants no new one', async (t) => {
    const files = { 'old/a.txt': 'old secret', 'new/a.txt': 'new secret' };
    const reading = (folder: string) => ({
      agent: { tools: ['ask_user', 'read_file'], grounding: false, allow: { read: [folder] } },
    });
    const calls = ['old', 'new'].map((folder) => call('read_file', { path: `${folder}/a.txt` }));
    const { client, id, model } = await redeploy(t, { files, ...reading('old') }, reading('new'), calls);
    await client.result(id);
    expect(
      model.requests
        .at(-1)!
        .results.slice(1)
        .map(({ text }) => text),
    ).toEqual(Array(2).fill(expect.stringContaining('outside what this agent may read')));
  });
});
