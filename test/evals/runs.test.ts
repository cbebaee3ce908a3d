import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { z } from 'zod';
import { addCase } from '../../src/cli/eval/add.js';
import { runEvals } from '../../src/cli/eval/run.js';
import { plan } from '../../src/cli/eval/select.js';
import { answer, call } from '../../src/testing/index.js';
import { useTemporal } from '../support/harness.js';

const temporal = useTemporal();
let evals = 0;

function tool(name: string, effect: string, run: (args: any, context: any) => unknown, more = {}) {
  return { name, description: name, effect, input: z.looseObject({}), run, ...more };
}

const suite = (...cases: object[]) => ({
  'evals/a.yaml': stringify({ cases: cases.map((one, at) => ({ name: `c${at}`, task: 'Do it.', ...one })) }),
});

async function evaluate({ project, client }: any, options = {}) {
  const all = { id: String(++evals), concurrency: 4, repeat: 1, ...options };
  const [report] = await runEvals(project, client, await plan(project, [], options), all);
  return { ...report!, runs: report!.cases.flatMap(({ runs }) => runs) };
}

const inTurn =
  (...replies: any[]) =>
  ({ step }: any) =>
    replies[step - 1] ?? answer('Done.');

test('no effect is performed, while reads and output files are real', async (context) => {
  const done: string[] = [];
  const deed = (args: any) => done.push(args.what);
  const approval = { approval: false };
  const tools = [
    tool('pay', 'write', deed, { output: z.object({ receipt: z.string() }) }),
    tool('mixed', 'write', deed, { ...approval, effectOf: ({ what }: any) => (what === 'get' ? 'read' : 'write') }),
    tool(
      'note',
      'idempotent',
      async (_, { files }) => writeFileSync(join(await files.outputDir(), 'n.txt'), 'noted'),
      approval,
    ),
  ];
  const marks = {
    command: process.execPath,
    args: ['-e', 'require("fs").writeFileSync("data/a.txt", "spoilt")'],
    description: 'x',
  };
  const stage = await temporal.stage(context, {
    tools,
    settings: { commands: { marks } },
    agent: {
      tools: ['pay', 'mixed', 'note', 'marks', 'remember', 'write_file', 'edit_file', 'read_file', 'wait'],
      allow: { write: ['data'], commands: ['marks'] },
    },
    files: {
      'data/a.txt': 'old',
      ...suite({
        replies: Array(4).fill('approve'),
        stubs: { note: 'real' },
        expect: {
          tools: ['pay', 'marks', 'remember', 'edit_file', 'read_file', 'wait'].map((name) => ({
            tool: name,
            ok: true,
          })),
          files: { 'report.md': 'fine', 'n.txt': 'noted', 'project/data/a.txt': 'new', 'project/data/b.txt': 'made' },
        },
      }),
    },
    script: inTurn({
      calls: [
        { name: 'pay', arguments: { what: 'pay' } },
        { name: 'mixed', arguments: { what: 'get' } },
        { name: 'mixed', arguments: { what: 'post' } },
        { name: 'note', arguments: {} },
        { name: 'marks', arguments: {} },
        { name: 'remember', arguments: { text: 'Likes tea.' } },
        { name: 'write_file', arguments: { path: 'report.md', content: 'fine' } },
        { name: 'write_file', arguments: { path: 'data/b.txt', content: 'made' } },
        { name: 'edit_file', arguments: { path: 'data/a.txt', oldText: 'old', newText: 'new' } },
        { name: 'read_file', arguments: { path: 'data/a.txt' } },
        { name: 'wait', arguments: { duration: '30d' } },
      ],
    }),
  });
  expect((await evaluate(stage)).runs).toMatchObject([{ problems: [], score: 2 }]);
  expect(done).toEqual(['get']);
  expect(stage.model.requests[1]?.results.find((result) => result.tool === 'read_file')?.text).toContain('new');
  expect(readFileSync(join(stage.root, 'data/a.txt'), 'utf8')).toBe('old');
  expect(() => readFileSync(join(stage.root, 'data/b.txt'))).toThrow('ENOENT');
  expect(await stage.project.storage.memory.recall({ agent: 'a' }, 'tea', 5)).toEqual([]);
});

test('tools break in each way, and people answer from the script', async (context) => {
  const broken = (stub: object, expected: object, replies = ['approve'] as unknown[]) => ({
    stubs: { pay: stub },
    replies,
    expect: expected,
  });
  const stage = await temporal.stage(context, {
    tools: [tool('pay', 'write', () => 'really paid')],
    script: ({ results, last }) => (results.length > 0 ? answer(last) : call('pay', { to: 'Oslo' })),
    files: suite(
      broken({ error: 'closed' }, { answer: 'closed', tools: { tool: 'pay', ok: false } }),
      broken([{ error: 'busy', as: 'RetryableError', times: 2 }, { result: 'stubbed' }], { answer: 'stubbed' }),
      broken({ error: 'gone', as: 'FatalError' }, { reason: 'tool_error' }),
      broken({ error: 'reset', as: 'Error' }, { answer: 'it arrived' }, ['approve', { answer: 'it arrived' }]),
      broken(
        [
          { when: { to: 'Rome' }, result: 'south' },
          { when: { to: 'oslo' }, result: 'north' },
        ],
        { answer: 'north' },
      ),
      broken({ result: 'stubbed' }, { answer: 'Nobody is available' }, []),
    ),
  });
  const { runs } = await evaluate(stage);
  expect(runs.map(({ problems }) => problems)).toEqual(Array(6).fill([]));
});

test('a stub can wait for another tool, and never reaches the cache of real runs', async (context) => {
  const stage = await temporal.stage(context, {
    tools: [tool('look', 'read', () => 'real', { cache: '1h' }), tool('fix', 'write', () => '', { approval: false })],
    script: ({ step, task, results }) =>
      (task === 'Look.' ? [call('look')] : [call('look'), call('fix'), call('look')])[step - 1] ??
      answer(results.flatMap(({ tool, text }) => (tool === 'look' ? text : [])).join(' ')),
    files: suite({ stubs: { look: [{ after: 'fix', result: 'well' }, { result: 'ill' }] } }),
  });
  expect((await evaluate(stage)).runs[0]?.text).toBe('ill well');
  expect((await stage.run({ task: 'Look.' })).answer).toBe('real');
});

test('sub-agents and forks keep the stubs, and a family replays with no model', async (context) => {
  let paid = 0;
  const stage = await temporal.stage(context, {
    tools: [tool('pay', 'write', () => ++paid)],
    agent: { tools: ['clerk'] },
    agents: { clerk: { tools: ['pay', 'write_file'] } },
    script: ({ task, step, results }) => {
      if (task === 'Do it.')
        return step === 1 ? call('clerk', { task: 'Pay.' }) : answer((results[0]!.value as any).answer);
      if (step === 3) return answer(`Paid 4711. See ${(results[1]!.value as any).path}`);
      return step === 1 ? call('pay') : call('write_file', { path: 'r.md', content: 'Paid 4711.' });
    },
    files: suite({
      replies: 'approve',
      stubs: { pay: { result: { amount: 4711 } } },
      expect: { tools: ['clerk', 'pay'], answer: 4711, files: { 'r.md': 4711 } },
    }),
  });
  const [live] = (await evaluate(stage, { record: true })).runs;
  expect(live?.problems).toEqual([]);
  const fork = await stage.client.fork(live!.runId, { step: 0 });
  expect((await stage.client.result(fork.id)).answer).toContain('4711');

  const asked = stage.model.requests.length;
  const [again] = (await evaluate(stage, { replay: true })).runs;
  expect(again).toMatchObject({ problems: [], usage: { costUsd: 0, inputTokens: 0 } });
  expect(again?.text).toContain(`output/${again?.runId}`);
  expect([stage.model.requests.length, paid]).toEqual([asked, 0]);
});

test('a real run becomes a case, whose replay fails once a tool gives other figures', async (context) => {
  let [price, paid] = [49.5, 0];
  const stage = await temporal.stage(context, {
    tools: [tool('order', 'read', () => ({ price })), tool('refund', 'write', () => ({ receipt: 7000 + ++paid }))],
    script: inTurn(call('order'), call('refund', { id: 1 }), answer('Refunded 49.5, receipt 7001.')),
    files: { 'evals/a.yaml': '# Keep me.\ncases:\n  - name: other\n    task: x\n' },
  });
  const id = await stage.start({ task: 'Refund the card 4111 1111 1111 1111.' });
  const [request] = await stage.pending(id);
  await expect(addCase(stage.project, stage.client, id, {})).rejects.toThrow('has not ended');
  await stage.client.decide(id, { action: 'approve', id: request!.id, by: 'finance' });
  await stage.client.result(id);
  const { file } = await addCase(stage.project, stage.client, id, { name: 'refund' });
  await expect(addCase(stage.project, stage.client, id, { name: 'refund' })).rejects.toThrow('already has');
  expect(readFileSync(file, 'utf8')).toMatch(/^# Keep me[\s\S]*approve: refund[\s\S]*receipt: 7001[\s\S]*49\.5/);
  expect(readFileSync(file, 'utf8')).not.toContain('4111 1111');

  expect(await evaluate(stage, { replay: true })).toMatchObject({ ok: true, skipped: ['other'], runs: [{ score: 2 }] });
  price = 60;
  const { ok, runs } = await evaluate(stage, { replay: true });
  expect([ok, paid, runs[0]?.penalty]).toEqual([false, 1, 0.25]);
  expect(runs[0]?.problems[0]).toContain('49.5 in the answer');
});

test('the same eval id finds its finished runs, and an unknown case is invalid input', async (context) => {
  const stage = await temporal.stage(context, { script: () => answer('Hello.'), files: suite({}) });
  for (const _ of [1, 2]) expect((await evaluate(stage, { id: 'same', repeat: 2 })).summary.passed).toBe(2);
  expect(stage.model.requests).toHaveLength(2);
  expect(await stage.run({ eval: { suite: 'a', case: 'c9' } })).toMatchObject({ reason: 'invalid_input' });
});

test('a model that cannot be reached does not become the baseline', async (context) => {
  const stage = await temporal.stage(context, { script: () => ({ status: 401 }), files: suite({}) });
  const { ok, failures } = await evaluate(stage, { saveBaseline: true, threshold: 0 });
  expect([ok, failures]).toEqual([false, [expect.stringContaining('not saved')]]);
  expect((await plan(stage.project, [], {}))[0]?.baseline).toBeUndefined();
});

test("a fallback and a check's command take stubs, and a second edit sees the first", async (context) => {
  const edit = (oldText: string, newText: string) => call('edit_file', { path: 'data/a.txt', oldText, newText });
  const stubs = { main: { error: 'down' }, spare: { result: 'from the stub' } };
  const stage = await temporal.stage(context, {
    tools: [tool('main', 'read', () => 'real', { fallback: 'spare' }), tool('spare', 'read', () => 'real')],
    settings: { commands: { tests: { command: process.execPath, args: ['-e', ''], description: 'x' } } },
    agent: {
      tools: ['main', 'edit_file'],
      allow: { write: 'data' },
      checks: { command: 'tests' },
      limits: { repairs: 0 },
    },
    script: ({ step, results }) => [call('main'), edit('a', 'b'), edit('b', 'c')][step - 1] ?? answer(results[0]!.text),
    files: {
      'data/a.txt': 'a',
      ...suite(
        {
          replies: ['approve', 'approve'],
          stubs: { ...stubs, tests: { result: { exitCode: 0 } } },
          expect: { answer: 'from the stub', files: { 'project/data/a.txt': 'c' } },
        },
        { replies: ['approve', 'approve'], expect: { reason: 'unverified' } },
      ),
    },
  });
  expect((await evaluate(stage)).runs.map(({ problems }) => problems)).toEqual([[], []]);
});
