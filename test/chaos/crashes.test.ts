import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { startCluster, until } from './cluster.mjs';

const noSignals = process.platform === 'win32';
/** Longer than the heartbeat time-out. */
const SILENCE_MS = 6500;

/** One worker, and helpers for the run `r`. */
async function setUp({ onTestFinished }) {
  const cluster = await startCluster();
  onTestFinished(() => cluster.close());
  const { client } = cluster;
  const first = await cluster.addWorker();
  const request = (kind) =>
    until(`a request of kind ${kind}`, async () => (await client.status('r')).pending.find((one) => one.kind === kind));
  return {
    ...cluster,
    first,
    request,
    calls: () => cluster.arrivals.map(({ tool, step }) => `${tool} ${step}`),
    decide: async (kind, decision) =>
      expect(await client.decide('r', { id: (await request(kind)).id, by: 'operator', ...decision })).toEqual({
        accepted: true,
      }),
    requestKinds: async () => (await client.trace('r')).flatMap((event) => event.request?.kind ?? []),
  };
}

describe.concurrent('real processes', { timeout: 180_000 }, () => {
  test('a worker killed in a model call, and another in a tool call, cost only the calls in flight', async (t) => {
    const { first, hold, start, addWorker, client, calls, arrivals } = await setUp(t);
    const [inModel, inTool] = [hold('r', 2, 'model'), hold('r', 2, 'look')];
    await start('r', ['look', 'look']);
    await inModel.reached();
    await first.kill();
    await addWorker();
    await (await inTool.reached()).kill();
    await addWorker();
    expect(await client.result('r')).toMatchObject({ status: 'completed', usage: { steps: 3, toolCalls: 2 } });
    expect(calls()).toEqual(['model 1', 'look 1', 'model 2', 'model 2', 'look 2', 'look 2', 'model 3']);
    expect(arrivals.at(-1).seen).toEqual(['look done', 'look done']);
  });

  test('a server killed in a model call and in a tool call repeats no finished call', async (t) => {
    const { hold, start, restartServer, client, calls } = await setUp(t);
    const holds = [hold('r', 2, 'model'), hold('r', 2, 'look')];
    await start('r', ['look', 'look']);
    for (const { reached, release } of holds) {
      await reached();
      await restartServer(release);
    }
    expect(await client.result('r')).toMatchObject({ status: 'completed', usage: { steps: 3, toolCalls: 2 } });
    // A call in flight is made again only if the server stays away past its heartbeat time-out.
    expect(calls().join()).toMatch(/^model 1,look 1,(model 2,){1,2}(look 2,){1,2}model 3$/);
  });

  test('a worker that dies after a payment, before its result is saved, leaves a question and no second payment', async (t) => {
    const { first, hold, start, addWorker, decide, request, client, calls, arrivals } = await setUp(t);
    const payment = hold('r', 1, 'pay');
    await start('r', ['pay']);
    await decide('approval', { action: 'approve' });
    await payment.reached();
    await first.kill();
    await addWorker();
    expect(await request('unknown-outcome')).toMatchObject({ tool: 'pay', arguments: { step: 1 }, expiresAt: null });
    await decide('unknown-outcome', { action: 'answer', text: 'It went through.' });
    expect(await client.result('r')).toMatchObject({
      status: 'completed',
      effects: [{ tool: 'pay', outcome: 'done' }],
    });
    expect(calls()).toEqual(['model 1', 'pay 1', 'model 2']);
    expect(arrivals.at(-1).seen[0]).toContain('It went through.');
  });

  test('a request outlasts a restart of everything, and its tool then runs once', async (t) => {
    const { first, start, addWorker, restartServer, request, decide, client, calls } = await setUp(t);
    await start('r', ['pay']);
    const before = await request('approval');
    await restartServer(first.kill);
    await addWorker();
    expect(await request('approval')).toEqual(before);
    await decide('approval', { action: 'approve' });
    expect(await client.result('r')).toMatchObject({
      status: 'completed',
      effects: [{ outcome: 'done', by: 'operator' }],
    });
    expect(calls()).toEqual(['model 1', 'pay 1', 'model 2']);
  });

  test.skipIf(noSignals)(
    'a silent write keeps its heartbeat through SIGTERM, finishes, and is not taken for a cancel',
    async (t) => {
      const { first, hold, start, addWorker, decide, requestKinds, client, calls } = await setUp(t);
      const payment = hold('r', 1, 'pay');
      await start('r', ['pay']);
      await decide('approval', { action: 'approve' });
      await payment.reached();
      await sleep(SILENCE_MS);
      first.signal('SIGTERM');
      await Promise.all([sleep(SILENCE_MS), addWorker()]);
      expect(first.isAlive()).toBe(true);
      payment.release();
      expect(await first.exited).toEqual([0, null]);
      expect(await client.result('r')).toMatchObject({
        status: 'completed',
        effects: [{ outcome: 'done' }],
        faults: { total: 0 },
      });
      expect(calls()).toEqual(['model 1', 'pay 1', 'model 2']);
      expect(await requestKinds()).toEqual(['approval']);
    },
  );

  test.skipIf(noSignals)(
    'a worker frozen before its claim is replaced unasked, and does not pay when it wakes',
    async (t) => {
      const { first, root, start, addWorker, request, requestKinds, client, calls, arrivals } = await setUp(t);
      await start('r', ['pay']);
      const { id } = await request('approval');
      writeFileSync(join(root, 'freeze'), '');
      const handle = client.temporal.workflow.getHandle('r');
      await handle.signal('approve', { id, by: 'operator' });
      await until('the worker to freeze', () => !existsSync(join(root, 'freeze')));
      const second = await addWorker();
      expect(await client.result('r')).toMatchObject({ status: 'completed', effects: [{ outcome: 'done' }] });
      const { events } = await handle.fetchHistory();
      const timedOut = events.flatMap((event) => event.activityTaskTimedOutEventAttributes?.scheduledEventId ?? []);
      expect(
        timedOut.map((at) => events[Number(at) - 1].activityTaskScheduledEventAttributes.activityType.name),
      ).toEqual(['callTool']);

      // A shutdown waits for calls in flight, so after it the woken call has done all that it ever will.
      first.signal('SIGCONT');
      await sleep(1000);
      first.signal('SIGTERM');
      expect(await first.exited).toEqual([0, null]);
      expect(calls()).toEqual(['model 1', 'pay 1', 'model 2']);
      expect(arrivals[1].worker).toBe(second.name);
      expect(await requestKinds()).toEqual(['approval']);
    },
  );

  test.skipIf(noSignals)(
    'a worker frozen after its claim leaves a question that warns of a late payment',
    async (t) => {
      const { first, hold, start, addWorker, decide, request, client, calls } = await setUp(t);
      const payment = hold('r', 1, 'pay');
      await start('r', ['pay']);
      await decide('approval', { action: 'approve' });
      await payment.reached();
      first.signal('SIGSTOP');
      await addWorker();
      const doubt = await request('unknown-outcome');
      expect(doubt.question).toContain('may still complete it late');

      payment.release();
      first.signal('SIGCONT');
      first.signal('SIGTERM');
      await first.exited;
      expect(await request('unknown-outcome')).toEqual(doubt);
      await decide('unknown-outcome', { action: 'reject' });
      expect(await client.result('r')).toMatchObject({ status: 'completed', effects: [{ outcome: 'unknown' }] });
      expect(calls()).toEqual(['model 1', 'pay 1', 'model 2']);
    },
  );
});
