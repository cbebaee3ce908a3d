import { describe, expect, test } from 'vitest';
import { answer, call } from '../../src/testing/index.js';
import { until, useTemporal } from '../support/harness.js';
import { latch, tool } from '../support/tools.js';

const temporal = useTemporal();
const delegate = (task: string) => ({ name: 'helper', arguments: { task } });

describe('sub-agents', () => {
  test("run in parallel for the parent's user, show in its trace, and their grounded figures count", async (t) => {
    const both = latch();
    const look = tool('look', 'read', ({ task }) => {
      if (look.calls.length === 2) both.resolve();
      return both.promise.then(() => ({ sales: task === 'North' ? 4821 : 1377 }));
    });
    const { start, client } = await temporal.stage(t, {
      tools: [look],
      agent: { tools: ['helper'] },
      agents: { helper: { tools: ['look'] } },
      script: ({ task, step, results }) => {
        if (task !== 'Do the job.')
          return step === 1 ? call('look', { task }) : answer(`Sales were ${(results[0]!.value as any).sales}.`);
        return step === 1
          ? { calls: [delegate('North'), delegate('South')] }
          : answer(results.map(({ value }) => (value as any).answer).join(' '));
      },
    });
    const id = await start({ user: 'sales' });
    expect(await client.result(id)).toMatchObject({
      answer: 'Sales were 4821. Sales were 1377.',
      verified: true,
      usage: { steps: 2, toolCalls: 4 },
    });
    expect(look.calls.map(({ context }) => context.user)).toEqual(['sales', 'sales']);
    expect((await client.trace(id)).filter((event) => event.type === 'tool' && event.runId !== id)).toHaveLength(2);
  });

  test("a child's request shows at the parent, is answered there, and the same child goes on", async (t) => {
    const pay = tool('pay', 'write', () => 'paid', {
      input: { type: 'object', properties: { amount: { type: 'number' } } },
    });
    const { start, client, pending, handle } = await temporal.stage(t, {
      tools: [pay],
      agent: { tools: ['helper'] },
      agents: { helper: { tools: ['pay'] } },
      script: ({ task, step }) =>
        step > 1 ? answer('Done.') : task === 'Pay.' ? call('pay') : { calls: [delegate('Pay.')] },
    });
    const id = await start();
    const [request] = await pending(id);
    expect(await client.status(id)).toMatchObject({
      state: 'waiting',
      pending: [{ tool: 'pay', runId: expect.any(String) }],
    });
    const refused = await client.decide(id, {
      action: 'approve',
      id: request!.id,
      by: 'x',
      arguments: { amount: 'all' },
    });
    expect(refused).toMatchObject({ accepted: false, reason: expect.stringContaining('amount') });
    await handle(id).signal('approve', { id: request!.id, by: 'finance' });
    expect((await client.result(id)).effects).toMatchObject([
      { tool: 'pay', outcome: 'done', by: 'finance', runId: request!.runId },
    ]);
    expect(pay.calls.map(({ context }) => context.runId)).toEqual([request!.runId]);
  });

  test('a child that spends 110 of 100 tokens is charged to the parent, which stops', async (t) => {
    const { run } = await temporal.stage(t, {
      agent: { tools: ['helper'], limits: { tokens: 100 } },
      agents: { helper: {} },
      script: [
        { calls: [delegate('Think.')], usage: { inputTokens: 1, outputTokens: 1 } },
        { text: 'Thought.', usage: { inputTokens: 100, outputTokens: 10 } },
      ],
    });
    expect(await run()).toMatchObject({ reason: 'budget', usage: { inputTokens: 101, outputTokens: 11 } });
  });

  test('are cancelled with the parent, which keeps their effects', async (t) => {
    const pay = tool('pay', 'write', () => 'paid', { approval: false });
    const { start, client, model } = await temporal.stage(t, {
      tools: [pay],
      agent: { tools: ['helper'] },
      agents: { helper: { tools: ['pay'] } },
      script: [{ calls: [delegate('Pay.')] }, call('pay'), () => new Promise(() => {})],
    });
    const id = await start();
    await until(() => model.requests.length === 3);
    await client.cancel(id);
    expect(await client.result(id)).toMatchObject({ status: 'cancelled', effects: [{ tool: 'pay', outcome: 'done' }] });
    expect((await client.status(pay.calls[0]!.context.runId)).state).toBe('cancelled');
  });

  test('cannot pass off figures that nothing grounded', async (t) => {
    const { run } = await temporal.stage(t, {
      agent: { tools: ['helper'], limits: { repairs: 0 } },
      agents: { helper: { output: { type: 'object' } } },
      script: [{ calls: [delegate('Guess.')] }, answer('{"revenue": 48213}'), answer('Revenue was 48213.')],
    });
    expect((await run()).reason).toBe('unverified');
  });

  test("show their requests in the parent's status with no worker, and leave a doubt when terminated", async (t) => {
    const stage = await temporal.stage(t, {
      tools: [tool('pay', 'write')],
      agent: { tools: ['helper'] },
      agents: { helper: { tools: ['pay'] } },
      script: [{ calls: [delegate('Pay.')] }, call('pay'), answer('It was stopped.')],
    });
    const id = await stage.start();
    const open = await stage.pending(id);
    await stage.stop();
    expect((await stage.client.status(id)).pending).toEqual(open);
    await stage.handle(open[0]!.runId!).terminate();
    await stage.addWorker();
    expect((await stage.client.result(id)).effects).toMatchObject([{ tool: 'helper', outcome: 'unknown' }]);
  });

  test('nest no deeper than the limit', async (t) => {
    const { run, model } = await temporal.stage(t, {
      agent: { tools: ['a'], limits: { depth: 2 } },
      script: ({ step }) => (step === 1 ? call('a', { task: 'Again.' }) : answer('Done.')),
    });
    expect((await run()).status).toBe('completed');
    expect(model.requests.map(({ step }) => step)).toEqual([1, 1, 1, 2, 2, 2]);
    expect(model.requests[3]!.last).toContain('limits.depth');
  });
});
