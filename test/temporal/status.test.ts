import { expect, test } from 'vitest';
import { storedStatus } from '../../src/temporal/status.js';
import { answer, call } from '../../src/testing/index.js';
import { until, useTemporal } from '../support/harness.js';

const temporal = useTemporal({
  settings: { 'limit.historyCount.suggestContinueAsNew': 40, 'history.workflowIdReuseMinimalInterval': '0s' },
});
const pay = { name: 'pay', description: 'Pays.', input: { type: 'object' }, effect: 'write', run: () => 'Paid.' };
const sums = Array.from({ length: 8 }, (_, at) => call('calculate', { expression: `${at} + 1` }));

test("a long run's newest history gives the status that the run itself does, and what it spent when terminated", async (context) => {
  const { client, start, pending, handle } = await temporal.stage(context, {
    tools: [pay],
    agent: { tools: ['pay', 'calculate'] },
    script: [...sums, call('pay')],
  });
  const id = await start({ user: 'kim' });
  await pending(id);
  const { runId } = await handle(id).describe();
  // Signals lengthen the history until the run continues as new, with its request open.
  await until(() =>
    handle(id)
      .signal('resume')
      .then(async () => (await handle(id).describe()).runId !== runId),
  );
  const { agent, user, step, usage, pending: open } = await client.status(id);
  const stored = await storedStatus(client.temporal, id);
  expect(stored).toMatchObject({ agent, user, state: 'waiting', step, usage, pending: open });
  expect([step, stored.note]).toEqual([9, expect.stringContaining('calculate ×8')]);

  await handle(id).terminate();
  expect(await client.result(id)).toMatchObject({ reason: 'terminated', usage });
  expect((await client.trace(id)).at(-1)).toMatchObject({ result: { usage } });
});

test('an ended run has the same status with no worker, and lists put it above an older one that is open', async (context) => {
  const { client, start, pending, handle, stop } = await temporal.stage(context, {
    tools: [pay],
    script: [call('pay'), call('pay'), answer('Done.')],
  });
  await pending(await start({}, 'older'));
  const [request] = await pending(await start({ user: 'kim' }, 'newer'));
  await client.resume('newer');
  await client.decide('newer', { action: 'approve', id: request!.id, by: 'kim' });
  const result = await client.result('newer');
  const asked = await handle('newer').query('status');
  await stop();
  expect(await client.status('newer')).toEqual(asked);
  expect(asked).toMatchObject({ ignored: [{ signal: 'resume' }] });
  expect(result).toEqual((asked as any).result);

  const ids = async (filter) => (await client.list(filter)).map(({ id }) => id).join();
  await until(async () => (await ids({ state: 'completed', agent: 'a' })) === 'newer');
  expect([await ids({ limit: 1 }), await ids({ state: 'waiting' }), await ids({ agent: 'b' })]).toEqual([
    'newer',
    'older',
    '',
  ]);
});
