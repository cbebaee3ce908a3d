import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { answer, call } from '../../src/testing/index.js';
import { type Cleanup, type StageOptions, until, useTemporal } from '../support/harness.js';
import { latch, tool } from '../support/tools.js';
import { csvOf, gauge, linesOf, numberOf } from './support.js';

// So that a batch of a few items already continues as new.
const temporal = useTemporal({ settings: { 'limit.historyCount.suggestContinueAsNew': 60 } });
const REFUSED = { status: 400, body: { error: { message: 'No.' } } };

async function stage(t: Cleanup, options: StageOptions) {
  const staged = await temporal.stage(t, options);
  const { batches } = staged.client;
  const progressWhen = (id: string, ready: (progress: any) => unknown) =>
    until(() => batches.progress(id).then((progress) => ready(progress) && progress), 90_000);
  return { ...staged, batches, progressWhen };
}

describe.concurrent('a batch', { timeout: 120_000 }, () => {
  test('gives each row its own run and folder, and a bad row stops no other', async (t) => {
    const { batches, root } = await stage(t, {
      files: {
        'list.csv': '\ufeffid;status;Task\r\n007;new;Note {{id}}\r\n8;new;Refuse\r\n9;new;\r\n10;=1+1;Note {{id}}\r\n',
      },
      agent: { tools: ['write_file'], grounding: false },
      script: ({ task, step }) => {
        if (task.startsWith('Refuse')) return REFUSED;
        return step === 1 ? call('write_file', { path: 'note.txt', content: task.split('\n')[0] }) : answer('Noted.');
      },
    });
    const result = await batches.run({ agent: 'a', file: 'list.csv' });
    expect(result).toMatchObject({ status: 'completed', agent: 'a', total: 4, done: 2, failed: 2, running: 0 });
    const lines = linesOf(root, result);
    expect(lines.map(({ reason }) => reason)).toEqual(['answered', 'model_error', 'invalid_input', 'answered']);
    expect(lines.flatMap(({ files }) => files).map((file) => readFileSync(join(root, file), 'utf8'))).toEqual([
      'Note 007',
      'Note 10',
    ]);
    const table = readFileSync(join(root, result.files[1]!), 'utf8');
    expect(table).toMatch(/^\ufeffitem,id,input\.status,Task,status,reason,answer/);
    expect(table).toContain("4,10,'=1+1,");
  });

  test('takes JSON Lines with their types, and a glob as one item a file', async (t) => {
    const { batches, root } = await stage(t, {
      files: {
        'list.jsonl': '{"n": [1, {"a": true}]}\n\n{"n": \n{"n": 9007199254740993}\n',
        ...Object.fromEntries(['10.txt', '2.txt', 'x.md', '.env.txt'].map((name) => [`data/${name}`, ''])),
      },
      script: ({ task }) => answer(task),
    });
    const [typed, globbed] = await Promise.all([
      batches.run({ agent: 'a', file: 'list.jsonl', task: '{{n}}' }),
      batches.run({ agent: 'a', file: 'data/*.txt', task: 'Read {{file}}' }),
    ]);
    expect(linesOf(root, typed)).toMatchObject([
      { answer: expect.stringContaining('[1,{"a":true}]') },
      { message: expect.stringContaining('Line 3 is not one JSON object') },
      { message: expect.stringContaining('Put it in quotes') },
    ]);
    expect(linesOf(root, globbed).map((line) => line.answer)).toEqual(['Read data/2.txt', 'Read data/10.txt']);
  });

  test('that cannot begin fails at once and says why', async (t) => {
    const { client, taskQueue, model } = await stage(t, {
      files: { '.env': 'A=1', 'ids.csv': 'Order ID\n1\n', 'none.csv': 'task\n', 'plain.txt': 'apple\npear\n' },
      agent: { task: 'Look up {{order}}' },
      script: [],
    });
    const cases: [unknown, string][] = [
      ['ids.csv', 'one JSON object'],
      [{ agent: 'a' }, 'one of file'],
      [{ agent: 'b', file: 'ids.csv' }, 'no agent "b"'],
      [{ agent: 'a', file: 'ids.csv', concurency: 2 }, 'Did you mean "concurrency"'],
      [{ agent: 'a', file: 'ids.csv' }, 'with the fields Order ID: The task of the agent "a" needs the input order'],
      [{ agent: 'a', file: 'ids.csv', maxCostUsd: 1 }, 'price'],
      [{ agent: 'a', file: 'none.csv' }, 'no items'],
      [{ agent: 'a', file: 'plain.txt' }, 'no row of column names'],
      [{ agent: 'a', file: '.env' }, 'private'],
      [{ agent: 'a', file: '../other.csv' }, 'outside'],
      [{ agent: 'a', file: '../*.csv' }, 'outside'],
      [{ agent: 'a', file: '*.pdf' }, 'matches no file'],
      [{ retry: 'never' }, 'no batch "never"'],
    ];
    await Promise.all(
      cases.map(async ([input, why], at) => {
        const ending = client.temporal.workflow.execute('batch', { workflowId: `bad-${at}`, taskQueue, args: [input] });
        const cause = { type: 'invalid_input', message: expect.stringContaining(why) };
        await expect(ending).rejects.toMatchObject({ cause });
      }),
    );
    expect(model.requests).toEqual([]);
  });

  test('climbs from one to its cap, and goes through new histories and a new worker with each item once', async (t) => {
    const [first, straggler, open] = [latch(), latch(), gauge()];
    const { batches, root, model, handle, stop, addWorker, progressWhen } = await stage(t, {
      files: { 'list.csv': csvOf(24) },
      script: ({ task }) =>
        open.during(async () => {
          await ({ 1: first.promise, 2: straggler.promise }[numberOf(task)] ?? sleep(30));
          return answer(task);
        }),
    });
    const { id } = await batches.start({ agent: 'a', file: 'list.csv', concurrency: 3 });
    expect(await progressWhen(id, ({ running }) => running)).toMatchObject({ total: 24, running: 1, concurrency: 1 });
    const { runId } = await handle(id).describe();
    writeFileSync(join(root, 'list.csv'), 'task\nChanged\n');
    first.resolve();

    expect(await progressWhen(id, ({ done }) => done === 23)).toMatchObject({ running: 1, concurrency: 3 });
    expect((await handle(id).describe()).runId).not.toBe(runId);
    expect(model.requests).toHaveLength(24);
    expect(open.most).toBeLessThanOrEqual(3);
    await addWorker();
    straggler.resolve();
    await stop();
    const answers = linesOf(root, await batches.result(id)).map((line) => line.answer);
    expect(answers).toEqual(csvOf(24).trimEnd().split('\n').slice(1));
  });

  test('goes on past a first item that waits for a person', async (t) => {
    const { batches, client, pending, progressWhen } = await stage(t, {
      tools: [tool('pay', 'write')],
      script: ({ task, step }) => (task === 'Pay' && step === 1 ? call('pay', {}) : answer('Done.')),
    });
    const { id } = await batches.start({ agent: 'a', items: [{ task: 'Pay' }, { task: 'Look' }] });
    const [runId] = (await progressWhen(id, ({ done }) => done === 1)).oldest;
    await client.decide(runId, { action: 'approve', id: (await pending(runId))[0]!.id, by: 'finance' });
    expect(await batches.result(id)).toMatchObject({ done: 2, failed: 0 });
  });

  test('stops at its cost cap, and a retry runs only the rest', async (t) => {
    const { batches, root, model } = await stage(t, {
      files: { 'list.csv': csvOf(5) },
      settings: { models: { default: { model: 'scripted', price: { input: 1, output: 1 } } } },
      script: () => ({ ...answer('Done.'), usage: { inputTokens: 900_000, outputTokens: 100_000 } }),
    });
    const capped = await batches.run({ agent: 'a', file: 'list.csv', maxCostUsd: 3 }, { id: 'capped' });
    expect(capped).toMatchObject({ status: 'failed', reason: 'budget', done: 3, failed: 0, costUsd: 3 });
    expect(linesOf(root, capped).slice(3)).toMatchObject([{ status: 'skipped' }, { status: 'skipped' }]);
    expect(await batches.run({ retry: 'capped' })).toMatchObject({ status: 'completed', done: 5, costUsd: 2 });
    expect(model.requests).toHaveLength(5);
  });

  test('retries failed items, but never repeats a write unasked, even when retried twice', async (t) => {
    let broken = true;
    const pay = tool('pay', 'write', undefined, { approval: false });
    const { batches, root } = await stage(t, {
      tools: [pay],
      agent: { tools: ['pay', 'write_file'] },
      script: ({ task, step }) => {
        if (task === 'Draft' && step === 1) return call('write_file', { path: 'a.txt', content: 'x' });
        if (broken && task === 'Pay later') return REFUSED;
        if (step === 1) return call('pay', { task });
        return broken && task !== 'Pay' ? REFUSED : answer('Done.');
      },
    });
    const items = ['Pay', 'Pay, then fail', 'Pay later', 'Draft'].map((task) => ({ task }));
    expect(await batches.run({ agent: 'a', items }, { id: 'pay' })).toMatchObject({ done: 1, failed: 3 });
    broken = false;
    for (const id of ['pay-2', 'pay-3']) {
      const retried = await batches.run({ retry: 'pay' }, { id });
      expect(retried).toMatchObject({ total: 4, done: 3, failed: 1, held: 1 });
      expect(linesOf(root, retried)[1].held).toContain('pay (done)');
    }
    expect(pay.calls.map(({ args }) => args.task)).toEqual(['Pay', 'Pay, then fail', 'Pay later']);
    expect(await batches.run({ retry: 'pay-2', repeatWrites: true })).toMatchObject({ done: 4, held: 0 });
    expect(pay.calls).toHaveLength(4);
  });

  test('when cancelled keeps whole results, with the write of the item that it cut short', async (t) => {
    const pay = tool('pay', 'write', undefined, { approval: false });
    const { batches, client, root, model } = await stage(t, {
      tools: [pay],
      script: ({ task, step }) => {
        if (task !== 'Pay') return answer('Done.');
        return step === 1 ? call('pay', {}) : { ...answer('Late.'), delayMs: 60_000 };
      },
    });
    const { id } = await batches.start({ agent: 'a', items: [{ task: 'Pay' }, { task: 'Look' }], concurrency: 1 });
    await until(() => model.requests.length === 2);
    await client.cancel(id);
    expect(linesOf(root, await batches.result(id))).toMatchObject([
      { status: 'cancelled', effects: [{ tool: 'pay', outcome: 'done' }] },
      { status: 'skipped' },
    ]);
    expect(await batches.run({ retry: id })).toMatchObject({ done: 1, held: 1 });
    expect(pay.calls).toHaveLength(1);
  });

  test('that was paused and then terminated is retried without running any item again', async (t) => {
    const first = latch();
    const { batches, client, handle, model, progressWhen } = await stage(t, {
      files: { 'list.csv': csvOf(3) },
      script: () => first.promise.then(() => answer('Done.')),
    });
    const { id } = await batches.start({ agent: 'a', file: 'list.csv', concurrency: 1 });
    await until(() => model.requests.length === 1);
    await client.pause(id);
    first.resolve();
    expect(await progressWhen(id, ({ done }) => done === 1)).toMatchObject({ status: 'paused', running: 0 });
    await handle(id).terminate();
    expect(await batches.run({ retry: id })).toMatchObject({ status: 'completed', done: 3 });
    expect(model.requests).toHaveLength(3);
  });
});
