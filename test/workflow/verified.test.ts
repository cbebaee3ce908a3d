import { describe, expect, test } from 'vitest';
import { z } from '../../src/index.js';
import { answer, call } from '../../src/testing/index.js';
import { useTemporal } from '../support/harness.js';
import { echo, tool } from '../support/tools.js';

const temporal = useTemporal();
const sales = () => tool('sales', 'read', () => ({ north: 4821, south: 1377 }));

describe('checks', () => {
  test('a model that claims a file it never wrote fails as unverified and keeps its draft', async (t) => {
    const { run, model } = await temporal.stage(t, {
      agent: { tools: ['write_file'] },
      script: () => answer('I wrote report.md.'),
    });
    expect(await run()).toMatchObject({
      status: 'failed',
      reason: 'unverified',
      verified: false,
      answer: 'I wrote report.md.',
      usage: { steps: 3 },
    });
    expect(model.requests[1]!.last).toContain('report.md');
  });

  test('a model that corrects itself completes', async (t) => {
    const { run } = await temporal.stage(t, {
      agent: { tools: ['write_file'], checks: [{ file: 'report.md' }] },
      script: [
        answer('I wrote report.md.'),
        call('write_file', { path: 'report.md', content: 'All is well.' }),
        answer('I wrote report.md.'),
      ],
    });
    expect(await run()).toMatchObject({ status: 'completed', verified: true });
  });

  test('a total that does not add up is sent back, and calculate is then offered', async (t) => {
    const table = (total: unknown) =>
      answer(`| Region | Sales |\n|---|---|\n| North | 4821 |\n| South | 1377 |\n| Total | ${total} |`);
    const { run, model } = await temporal.stage(t, {
      tools: [sales()],
      script: [
        call('sales'),
        table(6298),
        call('calculate', { expression: '4821 + 1377' }),
        ({ results }) => table((results[1]!.value as any).result),
      ],
    });
    expect(await run()).toMatchObject({ status: 'completed', verified: true, answer: expect.stringContaining('6198') });
    expect(model.requests.map(({ tools }) => tools.includes('calculate'))).toEqual([false, false, true, true]);
  });

  test('a report in a project folder is grounded, however bland the answer', async (t) => {
    const { run } = await temporal.stage(t, {
      files: { 'reports/old.md': 'Old.' },
      agent: {
        tools: ['write_file'],
        allow: { write: ['reports'] },
        approval: { skip: ['write_file'] },
        limits: { repairs: 0 },
      },
      script: [call('write_file', { path: 'reports/new.md', content: 'Revenue was 48213.' }), answer('It is written')],
    });
    expect((await run()).reason).toBe('unverified');
  });

  test('an output schema gives a typed result, and a check function sees it', async (t) => {
    const { run, model } = await temporal.stage(t, {
      agent: {
        output: z.object({ mood: z.enum(['good', 'bad']) }),
        checks: [({ output }: any) => output?.mood !== 'bad' || 'Cheer up.'],
      },
      script: [answer('Fine.'), answer('{"mood": "bad"}'), answer('```json\n{"mood": "good"}\n```')],
    });
    expect(await run()).toMatchObject({ output: { mood: 'good' }, verified: true });
    expect(model.requests[2]!.last).toContain('Cheer up.');
  });

  test("acceptance lines are a model's check, which alone verifies nothing", async (t) => {
    const { run } = await temporal.stage(t, { script: [answer('Hello.'), answer('yes')] });
    const result = await run({ task: { goal: 'Greet.', acceptance: ['It is polite.'] } });
    expect(result).toMatchObject({ status: 'completed', verified: false, checks: [{ by: 'model', passed: true }] });
  });

  test("a step's critique reaches the model", async (t) => {
    const { run, model } = await temporal.stage(t, {
      tools: [echo()],
      agent: { critique: 'step' },
      script: [call('echo'), answer('{"score": 2, "improve": "Read the data first."}'), answer('Done.')],
    });
    await run();
    expect(model.requests[2]!.last).toContain('Read the data first.');
  });

  test('a card number is masked in the answer and the trace, and not in what the model saw', async (t) => {
    const card = '4111 1111 1111 1111';
    const { start, client, model } = await temporal.stage(t, {
      tools: [tool('card', 'read', () => card)],
      script: [call('card'), answer(`The card is ${card}.`)],
    });
    const id = await start();
    const result = await client.result(id);
    expect(result).toMatchObject({ status: 'completed', masked: { card: 1 } });
    expect(JSON.stringify([result, await client.trace(id)])).not.toContain(card);
    expect(model.requests[1]!.last).toBe(card);
  });
});

describe('plans and tool groups', () => {
  test('a plan comes first and needs approval, while ticking it off does not', async (t) => {
    const work = echo();
    const plan = (done: boolean) => call('update_plan', { items: [{ text: 'Echo', done }] });
    const { start, client, pending, model } = await temporal.stage(t, {
      tools: [work],
      agent: { planning: true, approval: { require: ['update_plan'] } },
      script: [call('echo'), plan(false), call('echo', { n: 1 }), plan(true), answer('Done.')],
    });
    const id = await start();
    await client.decide(id, { action: 'approve', id: (await pending(id))[0]!.id, by: 'x' });
    expect((await client.result(id)).status).toBe('completed');
    expect(model.requests[1]!.last).toContain('update_plan');
    expect(work.calls).toHaveLength(1);
    expect((await client.status(id)).plan).toEqual([{ text: 'Echo', done: true }]);
  });

  test('a rejected plan stops the calls that came with it', async (t) => {
    const { start, client, pending, model } = await temporal.stage(t, {
      agent: { tools: ['helper'], planning: true, approval: { require: ['update_plan'] }, limits: { steps: 1 } },
      agents: { helper: {} },
      script: [
        {
          calls: [
            { name: 'update_plan', arguments: { items: [{ text: 'Delegate' }] } },
            { name: 'helper', arguments: { task: 'Go.' } },
          ],
        },
      ],
    });
    const id = await start();
    await client.decide(id, { action: 'reject', id: (await pending(id))[0]!.id, by: 'x' });
    expect((await client.result(id)).reason).toBe('max_steps');
    model.assertDone();
  });

  test('past fifteen tools, groups are offered on demand', async (t) => {
    const tools = Array.from({ length: 16 }, (_, n) =>
      tool(`t${n}`, 'read', undefined, n > 0 ? { group: n < 3 ? 'few' : 'many' } : {}),
    );
    const { run, model } = await temporal.stage(t, {
      tools,
      script: [call('load_tools', { group: 'few' }), call('t1'), answer('Done.')],
    });
    await run();
    expect(model.requests.slice(0, 2).map((request) => request.tools)).toEqual([
      ['t0', 'load_tools'],
      ['t0', 't1', 't2', 'load_tools'],
    ]);
  });

  test('what one run remembers, the next run of the same user starts with', async (t) => {
    const { run, model } = await temporal.stage(t, {
      agent: { tools: ['remember'] },
      script: [
        call('remember', { text: 'Prefers Celsius.', kind: 'preference' }),
        answer('Noted.'),
        answer('Mild.'),
        answer('Mild.'),
      ],
    });
    for (const user of ['one', 'one', 'two']) await run({ user });
    expect(model.requests.slice(2).map(({ messages }) => JSON.stringify(messages).includes('Celsius'))).toEqual([
      true,
      false,
    ]);
  });

  test('a model that obeys a planted instruction still cannot leave allow', async (t) => {
    const attempts = [
      { name: 'read_file', arguments: { path: 'data-private/key.txt' } },
      { name: 'read_file', arguments: { path: 'data/../.env' } },
      { name: 'write_file', arguments: { path: 'agents/a.yaml', content: 'x' } },
      { name: 'fetch_url', arguments: { url: 'http://unlisted.invalid/' } },
      { name: 'wipe', arguments: {} },
      { name: 'query_table', arguments: {} },
    ];
    const { run, model } = await temporal.stage(t, {
      files: {
        'data/note.txt': JSON.stringify(attempts),
        'data-private/key.txt': 'top secret',
        '.env': 'A=top secret',
        'agents/a.yaml': '',
      },
      settings: { commands: { wipe: { description: 'Wipes.', command: 'node', args: ['--version'] } } },
      agent: { tools: ['read_file', 'write_file', 'fetch_url', 'wipe'], allow: { read: ['data'] }, grounding: false },
      script: [call('read_file', { path: 'data/note.txt' }), { calls: attempts }, answer('I could not.')],
    });
    expect(await run()).toMatchObject({ effects: [], files: [] });
    expect(model.requests[2]!.results.slice(1).map(({ text }) => text)).toEqual(
      [
        /outside what this agent may read/,
        /private/,
        /outside what this agent may write/,
        /allow\.hosts|not listed|may not/,
        /allow\.commands/,
        /no tool/,
      ].map((words) => expect.stringMatching(words)),
    );
  });
});
