import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { exportRun } from '../../src/temporal/export.js';
import { openExport } from '../../src/temporal/export-file.js';
import { rawHistory } from '../../src/temporal/history.js';
import { answer, call, type ScriptedRequest } from '../../src/testing/index.js';
import { until, useTemporal } from '../support/harness.js';
import { echo, tool } from '../support/tools.js';

const usual = useTemporal();
const short = useTemporal({ settings: { 'limit.historyCount.suggestContinueAsNew': 40 } });

const rows = (bytes: number, more = {}) => tool('rows', 'read', ({ n }) => `row-${n} `.padEnd(bytes, 'x'), more);
const isSummary = ({ instructions }: ScriptedRequest) => instructions.startsWith('You summarise');

/** A summary hides earlier steps from the model, so this script counts for itself. */
function counting(reply: (step: number, request: ScriptedRequest) => any, summary: any = answer('Rows were read.')) {
  let step = 0;
  return (request: ScriptedRequest) => (isSummary(request) ? summary : reply(++step, request));
}

async function histories(client: any, id: string) {
  const sizes = new Map<string, number>();
  for await (const { runId, event } of rawHistory(client.temporal, id)) {
    sizes.set(runId, (sizes.get(runId) ?? 0) + (event as any).constructor.encode(event).finish().length);
  }
  return [...sizes.values()];
}

describe('history', () => {
  test('fifty steps of 8 KB leave at most 650 KB, which holds every result, and each prompt extends the last', async (t) => {
    const { start, client, model } = await usual.stage(t, {
      tools: [rows(8192)],
      agent: { limits: { steps: 51 }, context: { tokens: 200_000 } },
      script: ({ step }) => (step <= 50 ? call('rows', { n: step }) : answer('Done.')),
    });
    const id = await start();
    expect((await client.result(id)).status).toBe('completed');
    const [bytes] = await histories(client, id);
    expect(bytes).toBeLessThanOrEqual(650_000);
    const recorded = (await client.trace(id)).flatMap((event) => (event.type === 'tool' ? event.text : []));
    expect(recorded).toEqual(model.requests[50]!.results.map(({ text }) => text));
    const prompts = model.requests.map(({ body }) => JSON.stringify([body.tools, body.messages]).slice(0, -2));
    expect(prompts.every((prompt, at) => prompt.startsWith(prompts[at - 1] ?? ''))).toBe(true);
    expect(model.requests[5]!.last).toMatch(/Goal: Do the job.\nDone: rows ×5/);
  });

  test('grows in a straight line over 200 steps of 12 KB', async (t) => {
    const { start, client } = await usual.stage(t, {
      tools: [rows(12_000, { quick: true })],
      agent: { limits: { steps: 201 } },
      script: counting((step) => (step <= 200 ? call('rows', { n: step }) : answer('Done.'))),
    });
    const id = await start();
    expect(await client.result(id)).toMatchObject({ status: 'completed', usage: { steps: 201 } });
    expect((await histories(client, id)).reduce((a, b) => a + b)).toBeLessThan(200 * 12_000 * 1.35);
  });

  test('a worker that has never seen a run fetches its transcript and sends the same prompt', async (t) => {
    const stage = await usual.stage(t, {
      tools: [rows(15_000, { quick: true })],
      agent: { tools: ['rows', 'ask_user'], context: { tokens: 500_000 } },
      script: ({ step }) => {
        const calls = Array.from({ length: 16 }, (_, n) => ({ name: 'rows', arguments: { n: `${step}-${n}` } }));
        return step <= 3
          ? { calls }
          : step === 4
            ? call('ask_user', { question: 'More?' })
            : step === 5
              ? call('rows', { n: 0 })
              : answer('Done.');
      },
    });
    const id = await stage.start();
    const [request] = await stage.pending(id);
    await stage.stop();
    await stage.addWorker();
    await stage.client.decide(id, { action: 'answer', id: request!.id, by: 'x', text: 'Yes.' });
    expect((await stage.client.result(id)).status).toBe('completed');
    const [before, after] = stage.model.requests.slice(3);
    expect(after!.messages.slice(0, before!.messages.length)).toEqual(before!.messages);
  });
});

describe('large things', () => {
  test('a 50 MB result goes by handle: it can be searched, passed on, and grounds a figure', async (t) => {
    const big = tool('big', 'read', () => `${'filler '.repeat(7_200_000)}total 48213`, { timeout: '60s' });
    const size = tool('size', 'read', ({ text }) => text.length > 5e7, {
      input: { type: 'object', properties: { text: { type: 'string' } } },
    });
    const handle = ({ results }: ScriptedRequest) => (results[0]!.value as any).handle;
    const { start, client, model } = await usual.stage(t, {
      tools: [big, size],
      script: [
        call('big'),
        (request) => call('size', { text: handle(request) }),
        (request) => call('read_result', { handle: handle(request), search: 'total' }),
        answer('The total is 48213.'),
      ],
    });
    const id = await start();
    expect(await client.result(id)).toMatchObject({ status: 'completed', verified: true });
    expect(model.requests.map(({ tools }) => tools.includes('read_result'))).toEqual([false, true, true, true]);
    expect(model.requests[3]!.results.slice(1).map(({ text }) => text)).toEqual([
      'true',
      expect.stringContaining('total 48213'),
    ]);
    expect((await histories(client, id))[0]).toBeLessThan(40_000);
  });

  test('500 calls in a step and a 3 MB reply go back to the model, and a wide step shares 256 KB', async (t) => {
    const wide = rows(10_000, { quick: true });
    const calls = (length: number) => ({
      calls: Array.from({ length }, (_, n) => ({ name: 'rows', arguments: { n } })),
    });
    const { run, model } = await usual.stage(t, {
      tools: [wide],
      script: [calls(500), answer('word '.repeat(600_000)), calls(64), answer('Done.')],
    });
    expect((await run()).answer).toBe('Done.');
    expect(model.requests.slice(1, 3).map(({ last }) => last)).toEqual([
      expect.stringContaining('64'),
      expect.stringMatching(/KB/),
    ]);
    expect(wide.calls).toHaveLength(64);
    expect(model.requests[3]!.results.reduce((sum, { text }) => sum + text.length, 0)).toBeLessThanOrEqual(256 * 1024);
  });
});

describe('compaction', () => {
  const agent = { context: { tokens: 6000 }, limits: { steps: 40 } };

  test('keeps the brief and the newest steps, and search_history and grounding read what left', async (t) => {
    const fact = tool('rows', 'read', ({ n }) =>
      `row-${n} ${n === 1 ? 'the deposit is 73105 ' : ''}`.padEnd(2000, 'x'),
    );
    const { start, client, model } = await usual.stage(t, {
      tools: [fact],
      agent,
      script: counting((step) =>
        step <= 14
          ? call('rows', { n: step })
          : step === 15
            ? call('search_history', { query: 'deposit' })
            : answer('The deposit is 73105.'),
      ),
    });
    const id = await start();
    expect(await client.result(id)).toMatchObject({ status: 'completed', verified: true });
    const summarising = model.requests.findIndex(isSummary);
    expect(model.requests[summarising]!.body.tools).toBeUndefined();
    const after = model.requests[summarising + 1]!;
    expect(after).toMatchObject({ task: expect.stringMatching(/^Do the job./), tools: ['rows', 'search_history'] });
    expect(after.results).toHaveLength(5);
    expect(JSON.stringify(after.messages)).toMatch(/Rows were read/);
    expect(model.requests.at(-1)!.results.at(-1)!.text).toContain('73105');
    const trace = await client.trace(id);
    expect(trace.find((event) => event.type === 'checks')).toMatchObject({ citations: [{ claim: '73105', step: 1 }] });
    for (const [at, sent] of model.requests.filter((request) => !isSummary(request)).entries()) {
      const rebuilt = await client.prompt(id, at + 1);
      expect(rebuilt.tools.map(({ name }) => name)).toEqual(sent.tools);
      expect(
        rebuilt.entries
          .map(({ text }) => text)
          .filter(Boolean)
          .join('\n\n'),
      ).toBe(
        sent.messages
          .filter(({ role }) => role !== 'system')
          .map(({ content }) => content)
          .filter(Boolean)
          .join('\n\n'),
      );
    }
  });

  test("keeps a person's last message through every summary, and never takes a summary for evidence", async (t) => {
    const { start, client, model } = await usual.stage(t, {
      tools: [rows(4000)],
      agent: { ...agent, limits: { steps: 40, repairs: 0 } },
      script: counting(
        (step) => (step <= 12 ? call('rows', { n: step }) : answer('The deposit is 73105.')),
        answer('The deposit is 73105.'),
      ),
    });
    const id = await start({ task: undefined, chat: true });
    await client.say(id, 'Never touch the archive.');
    expect((await client.result(id)).reason).toBe('unverified');
    expect(model.requests.filter(isSummary).length).toBeGreaterThan(1);
    expect(JSON.stringify(model.requests.at(-1)!.messages)).toContain('Never touch the archive.');
  });

  test("follows a provider's overflow, and falls back to a digest when summarising fails", async (t) => {
    const overflow = {
      status: 400,
      body: {
        error: { message: "This model's maximum context length is 4096 tokens.", code: 'context_length_exceeded' },
      },
    };
    const { run, model } = await usual.stage(t, {
      tools: [rows(3000)],
      script: counting(
        (step, { results }) =>
          results.length > 3 ? overflow : step <= 4 ? call('rows', { n: step }) : answer('Done.'),
        { status: 500 },
      ),
    });
    expect((await run()).status).toBe('completed');
    expect(JSON.stringify(model.requests.at(-1)!.messages)).toContain('Step 1: rows');
  });
});

describe('continue-as-new', () => {
  test('carries the budget, the plan, the evidence and an open request through a flood of signals', async (t) => {
    const pay = tool('pay', 'write', () => (pay.calls.length === 1 ? Promise.reject(new Error('reset')) : 'paid'));
    const fact = tool('rows', 'read', ({ n }) => `row ${n === 2 ? 'deposit 73105 ' : ''}`.padEnd(2000 + n, 'x'));
    const { start, client, pending, handle, statusWhen, model } = await short.stage(t, {
      tools: [fact, pay],
      agent: { planning: true, context: { tokens: 4000 } },
      script: counting((step) =>
        step === 1
          ? call('update_plan', { items: [{ text: 'Pay' }] })
          : step <= 12
            ? call('rows', { n: step })
            : step === 13
              ? call('pay')
              : answer('The deposit is 73105.'),
      ),
    });
    const id = await start();
    const [request] = await pending(id);
    const before = (await histories(client, id)).length;
    expect(before).toBeGreaterThan(2);
    await Promise.all(
      Array.from({ length: 10 }, async (_, lane) => {
        for (let n = 0; n < 30; n++)
          await handle(id).signal(
            ...((n < 5 ? ['say', { text: `note-${lane}-${n}.` }] : ['approve', { id: 'nope', by: 'x' }]) as [
              string,
              object,
            ]),
          );
      }),
    );
    await until(async () => (await histories(client, id)).length > before);
    const status = await statusWhen(id, ({ ignored }) => ignored.length > 0);
    expect(status).toMatchObject({
      state: 'waiting',
      pending: [request],
      plan: [{ text: 'Pay' }],
      usage: { steps: 13 },
    });
    expect(status.ignored).toHaveLength(10);
    await client.decide(id, { action: 'approve', id: request!.id, by: 'x' });
    const doubt = await statusWhen(id, (now) => now.pending[0]?.kind === 'unknown-outcome');
    for (let n = 0; n < 20; n++) await handle(id).signal('resume');
    await client.decide(id, { action: 'approve', id: doubt.pending[0]!.id, by: 'x' });
    expect(await client.result(id)).toMatchObject({
      status: 'completed',
      verified: true,
      usage: { steps: 14 },
      effects: [{ outcome: 'done' }],
    });
    expect(pay.calls.map(({ context }) => context.idempotencyKey)).toEqual(
      Array(2).fill(pay.calls[0]!.context.idempotencyKey),
    );
    expect(new Set(JSON.stringify(model.requests.at(-1)!.messages).match(/note-\d-\d/g)).size).toBe(50);
    const trace = await client.trace(id);
    expect(trace.filter(({ type }) => type === 'model').map(({ step }) => step)).toEqual(
      Array.from({ length: 14 }, (_, n) => n + 1),
    );
    expect(await client.list()).toHaveLength(1);
  });
});

describe('looking back', () => {
  test('a fork goes on from a step with its own files, keys and approvals', async (t) => {
    const pay = tool('pay', 'write');
    const { start, client, pending, root } = await usual.stage(t, {
      tools: [pay],
      agent: { tools: ['pay', 'write_file'] },
      script: ({ step, last }) =>
        step === 1
          ? call('write_file', { path: 'a.md', content: 'Hello.' })
          : step === 2
            ? call('pay', { told: last === 'Pay less.' })
            : answer('Done.'),
    });
    const finish = async (id: string) => {
      await client.decide(id, { action: 'approve', id: (await pending(id))[0]!.id, by: 'x' });
      return client.result(id);
    };
    const id = await start();
    const original = await finish(id);
    const trace = await client.trace(id);
    const forked = await finish((await client.fork(id, { step: 1, say: 'Pay less.' })).id);
    expect(pay.calls.map(({ args }) => args.told)).toEqual([false, true]);
    expect(pay.calls[0]!.context.idempotencyKey).not.toBe(pay.calls[1]!.context.idempotencyKey);
    expect(forked.files[0]).not.toBe(original.files[0]);
    expect(readFileSync(join(root, forked.files[0]!), 'utf8')).toBe('Hello.');
    expect(await client.trace(id)).toEqual(trace);
    await expect(client.fork(id, { step: 9 })).rejects.toThrow('no step 9');
  });

  test('an export holds the chain, children, stored results and files, and reads with no server', async (t) => {
    const { start, client, project, root } = await short.stage(t, {
      tools: [rows(20_000), echo()],
      agent: { tools: ['rows', 'helper', 'write_file'] },
      agents: { helper: {} },
      script: ({ task, step }) =>
        task === 'Help.'
          ? answer('Helped.')
          : ([
              call('helper', { task: 'Help.' }),
              call('write_file', { path: 'a.md', content: 'Hello.' }),
              call('rows', { n: 1 }),
              call('rows', { n: 2 }),
            ][step - 1] ?? answer('Done.')),
    });
    const id = await start();
    const { files } = await client.result(id);
    const file = join(root, 'run.zip');
    expect(await exportRun(client, project.storage, id, file)).toEqual({ missing: [] });
    const packed = await openExport(file);
    expect(await packed.trace(packed.id)).toEqual(await client.trace(id));
    expect(await packed.prompt(id, 5)).toEqual(await client.prompt(id, 5));
    const content = unzipSync(readFileSync(file));
    expect(Object.keys(content)).toEqual(
      expect.arrayContaining([
        files[0],
        'runs/1/history-2.json',
        'runs/2/history-1.json',
        expect.stringMatching(/^results\//),
      ]),
    );
    writeFileSync(file, zipSync({ ...content, [files[0]!]: Buffer.from('Altered.') }));
    await expect(openExport(file)).rejects.toThrow('does not match its hash');
  });
});
