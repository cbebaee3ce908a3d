import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { answer, call } from '../../src/testing/index.js';
import { useTemporal } from '../support/harness.js';
import { eventually, MAIN, makeProject } from './support.js';

const temporal = useTemporal();
const CARD = '4242 4242 4242 4242';
const FILES = {
  'agents/boss.yaml': 'instructions: Delegate.\ntools: [payer]\ngrounding: false',
  'agents/payer.yaml': 'description: Pays.\ninstructions: Pay.\ntools: [pay]\ngrounding: false',
  'tools/pay.mjs': `
    import { appendFileSync } from 'node:fs';
    export default {
      name: 'pay', description: 'Pay.', effect: 'write',
      input: { type: 'object', properties: { card: { type: 'string' } } },
      run: ({ card }) => appendFileSync('paid.txt', card) ?? 'Paid.',
    };`,
};
/** Makes a command take its pipes for a terminal. */
const AS_TERMINAL =
  'data:text/javascript,process.stdin.isTTY=process.stderr.isTTY=true;process.stdin.setRawMode=()=>{}';

async function payments() {
  const project = await makeProject(FILES, ({ step, tools }) => {
    if (step > 1) return answer('Done.');
    return tools.includes('pay') ? call('pay', { card: CARD }) : call('payer', { task: 'Pay' });
  });
  project.env.TEMPORAL_ADDRESS = temporal.server.address;
  project.env.ERRAND_TASK_QUEUE = project.root;
  return { ...project, paid: () => readFileSync(join(project.root, 'paid.txt'), 'utf8') };
}

test("a sub-agent's steps and request show live and after joining, and masked arguments cannot be approved", async () => {
  const { errand, paid } = await payments();
  const run = errand('run', 'boss', 'Pay', '--id', 'family', '--worker');
  await eventually(() => expect(run.seen.stderr).toMatch(/ {8}→ pay .*Approval needed.*errand approve family /s));
  const joined = errand('resume', 'family');
  await eventually(() => expect(joined.seen.stderr).toMatch(/Approval needed.*errand approve family /s));

  const starred = await errand('approve', 'family', '--arguments', '{"card": "**** **** **** 4242"}');
  expect([starred.exitCode, starred.stderr]).toEqual([2, expect.stringContaining('masked')]);
  expect((await errand('approve', 'family')).exitCode).toBe(0);
  expect([(await run).exitCode, (await joined).exitCode, paid()]).toEqual([0, 0, CARD]);
});

test('an edit at the prompt starts from the exact arguments', async () => {
  const { start, paid } = await payments();
  const keys = new PassThrough();
  const run = start(process.execPath, ['--import', AS_TERMINAL, MAIN, 'run', 'boss', 'Pay', '--worker'], keys);
  await eventually(() => expect(run.seen.stderr).toContain('Edit the arguments'));
  keys.write('\x1b[A\r');
  await eventually(() => expect(run.seen.stderr).toMatch(/Edit the arguments.*Arguments/s));
  keys.end('\r');
  expect([(await run).exitCode, paid()], run.seen.stderr).toEqual([0, CARD]);
});

test("a command leaves alone another project's queue and other workflows, and tells a batch from a run", async (context) => {
  const { errand, json, write } = await payments();
  const { client } = await temporal.stage(context, { script: () => answer('Done.') });
  const idle = { taskQueue: 'another-project', args: [{ agent: 'payer', task: 'Pay' }] };
  await client.temporal.workflow.start('agent', { ...idle, workflowId: 'theirs' });
  await client.temporal.workflow.start('payroll', { ...idle, workflowId: 'payroll' });
  write('items.jsonl', '{"task": "Pay"}\n');
  const batch = errand('batch', 'payer', 'items.jsonl', '--id', 'many', '--worker');
  await eventually(() => expect(batch.seen.stderr).toContain('errand approve'));

  const cases = [
    [/another project's runs/, 'resume', 'theirs', '--worker'],
    [/not one of Errand's runs/, 'cancel', 'payroll'],
    [/is a batch/, 'trace', 'many'],
  ] as const;
  for (const [words, ...args] of cases) {
    const { exitCode, stderr } = await errand(...args);
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(words)]);
  }
  const worker = errand('worker');
  await eventually(() => expect(worker.seen.stderr).toContain('Worker ready'));
  expect(await json('cancel', 'many')).toMatchObject({ status: 'cancelled', total: 1 });
});
