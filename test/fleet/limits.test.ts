import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { answer, call } from '../../src/testing/index.js';
import { until, useTemporal } from '../support/harness.js';
import { latch, tool } from '../support/tools.js';
import { csvOf, gauge } from './support.js';

const temporal = useTemporal();
const NO_FAULTS = { status: 'completed', faults: { total: 0, rateLimits: 0 } };
const limited = (limits: object) => ({ models: { default: { model: 'scripted', limits } } });

describe.concurrent('limits across workers', () => {
  test("a model's and a tool's calls at once hold over two workers", async (t) => {
    const [modelCalls, toolCalls] = [gauge(), gauge()];
    const { run, addWorker } = await temporal.stage(t, {
      settings: limited({ concurrency: 2 }),
      tools: [tool('scan', 'read', () => toolCalls.during(() => sleep(100, 'ok')), { concurrency: 1 })],
      script: ({ step }) => modelCalls.during(() => sleep(100, step === 1 ? call('scan', {}) : answer('Done.'))),
    });
    await addWorker();
    expect(await Promise.all([1, 2, 3, 4, 5].map(() => run()))).toMatchObject(Array(5).fill(NO_FAULTS));
    expect(modelCalls.most).toBeLessThanOrEqual(2);
    expect(toolCalls.most).toBe(1);
  });

  test('a run that waits for its turn uses no retry, none of its time and no worker slot', async (t) => {
    const holder = latch();
    const scan = tool('scan', 'read', ({ hold }) => (hold ? holder.promise.then(() => 'ok') : 'ok'), {
      concurrency: 1,
    });
    const { start, run, client, statusWhen } = await temporal.stage(t, {
      tools: [scan],
      agent: { retryDelays: [] },
      worker: { concurrency: 2 },
      script: ({ task, step }) =>
        task === 'Greet' || step > 1 ? answer('Done.') : call('scan', { hold: task === 'Hold' }),
    });
    await start({ task: 'Hold' });
    await until(() => scan.calls.length === 1);
    const id = await start({ task: 'Wait' });
    const since = Date.now();
    await statusWhen(id, ({ detail }) => detail === 'Waiting for a turn at scan');
    expect(await run({ task: 'Greet' })).toMatchObject(NO_FAULTS);
    expect(scan.calls).toHaveLength(1);
    const waitedMs = Date.now() - since;
    holder.resolve();
    const result = await client.result(id);
    expect(result).toMatchObject(NO_FAULTS);
    expect(result.timeMs).toBeLessThan(waitedMs);
  });

  test("an interactive run goes ahead of a batch's calls that wait", async (t) => {
    const { client, run, model } = await temporal.stage(t, {
      files: { 'list.csv': csvOf(40) },
      settings: limited({ requestsPerMinute: 150 }),
      script: () => answer('Done.'),
    });
    const { batches } = client;
    const { id } = await batches.start({ agent: 'a', file: 'list.csv' });
    await until(async () => (await batches.progress(id)).running >= 8);
    const { running } = await batches.progress(id);
    const before = model.requests.length;
    expect(await run({ task: 'Urgent' })).toMatchObject(NO_FAULTS);
    expect(model.requests.findIndex(({ task }) => task === 'Urgent') - before).toBeLessThan(running);
    await client.cancel(id);
  });

  test('a batch that meets an unknown limit steps back, and no item fails', async (t) => {
    let asked = 0;
    const { client } = await temporal.stage(t, {
      files: { 'list.csv': csvOf(6) },
      script: () => (++asked === 6 ? { status: 429, body: { error: { message: 'Slow down.' } } } : answer('Done.')),
    });
    const result = await client.batches.run({ agent: 'a', file: 'list.csv' });
    expect(result).toMatchObject({ done: 6, failed: 0 });
    expect(result.concurrency).toBeLessThan(6);
  });
});
