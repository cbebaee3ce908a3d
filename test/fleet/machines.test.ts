import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { createClient } from '../../src/starter.js';
import { answer, call, type ScriptedRequest, startScriptedModel } from '../../src/testing/index.js';
import { CLEAN_ENV, MAIN } from '../cli/support.js';
import { newSite } from '../storage/support.js';
import { tempFolder, until, useTemporal } from '../support/harness.js';
import { csvOf } from './support.js';

const { ERRAND_TEST_POSTGRES, ERRAND_TEST_S3, ERRAND_TEST_S3_ACCESS_KEY, ERRAND_TEST_S3_SECRET_KEY } = process.env;

const PROJECT = {
  'agents/a.yaml': `
instructions: Report the total.
tools: [export_orders, query_table, write_file, read_file, where, ask_user]
checks: [{ file: report.md }]`,
  'tools/own.mjs': `
const tool = (name, run) => ({ name, description: name, input: { type: 'object' }, effect: 'read', run });
export default [
  tool('where', () => process.cwd()),
  tool('export_orders', () => Array.from({ length: 2000 }, (_, at) => ({ order: at + 1, amount: 2 }))),
];`,
};

/** Each question is a point at which the test ends the worker that has the run. */
function script({ step, results }: ScriptedRequest) {
  const of = (name: string) => results.find(({ tool }) => tool === name)!.text;
  const steps = [
    () => call('export_orders', {}),
    () => call('write_file', { path: 'report.md', content: '# Orders' }),
    () => call('where', { step }),
    () => call('ask_user', { question: `Go on from step ${step}?` }),
    () => call('read_file', { path: 'report.md' }),
    () =>
      call('query_table', { path: /result:[\w-]+/.exec(of('export_orders'))![0], sql: 'select sum(amount) from data' }),
    () => call('write_file', { path: 'total.txt', content: /4000/.exec(of('query_table'))![0] }),
    () => call('where', { step }),
    () => call('ask_user', { question: `Go on from step ${step}?` }),
    () => call('where', { step }),
    () => answer(of('read_file').includes('# Orders') ? 'The total is 4000.' : 'The report is lost.'),
  ];
  return steps[step - 1]!();
}

if (!ERRAND_TEST_POSTGRES || !ERRAND_TEST_S3) {
  test.skip('workers that share no folder (set ERRAND_TEST_POSTGRES and ERRAND_TEST_S3 to run this)', () => {});
} else {
  const temporal = useTemporal();

  test('a run and a batch move through three workers that share no folder, with files, checks and handles', async (t) => {
    const site = await newSite('Postgres');
    const model = await startScriptedModel((request) => (request.tools.length > 0 ? script(request) : answer('Done.')));
    const client = await createClient({ connection: { address: temporal.server.address }, env: {} });
    t.onTestFinished(() => Promise.all([model.close(), client.close()]).then(() => {}));
    Object.assign(site.env, {
      ERRAND_S3_ENDPOINT: ERRAND_TEST_S3,
      ERRAND_S3_BUCKET: 'errand-fleet-tests',
      ERRAND_S3_CREATE_BUCKET: 'true',
      ERRAND_S3_PREFIX: `${randomUUID()}/`,
      AWS_ACCESS_KEY_ID: ERRAND_TEST_S3_ACCESS_KEY,
      AWS_SECRET_ACCESS_KEY: ERRAND_TEST_S3_SECRET_KEY,
    });
    const env = { ...CLEAN_ENV, ...model.env, ...site.env, TEMPORAL_ADDRESS: temporal.server.address };
    const machine = (files = {}) => {
      const cwd = tempFolder(t, { ...PROJECT, 'agents/b.yaml': 'instructions: Answer.', ...files });
      const worker = execa(process.execPath, [MAIN, 'worker'], { cwd, env, extendEnv: false, reject: false });
      const destroy = async () => {
        worker.kill('SIGKILL');
        await worker;
        rmSync(cwd, { recursive: true, force: true });
      };
      t.onTestFinished(destroy);
      return { cwd, destroy };
    };
    const { batches } = client;
    const question = (last?: string) =>
      until(async () => (await client.status('run')).pending.find(({ id }) => id !== last)?.id, 60_000);
    const goOn = (id?: string) =>
      client.temporal.workflow.getHandle('run').signal('answer', { id, by: 'test', text: 'Yes.' });

    const first = machine({ 'list.csv': csvOf(5) });
    await client.start({ agent: 'a', task: 'Total the orders.' }, { id: 'run' });
    await batches.start({ agent: 'b', file: 'list.csv' }, { id: 'batch' });
    await client.pause('batch');
    const asked = await question();
    await until(async () => (await batches.progress('batch')).total === 5);
    await first.destroy();

    const second = machine();
    await Promise.all([goOn(asked), client.resume('batch')]);
    const askedAgain = await question(asked);
    const batch = await batches.result('batch');
    await second.destroy();

    const third = machine();
    await goOn(askedAgain);
    const result = await client.result('run');
    expect(result).toMatchObject({ status: 'completed', answer: 'The total is 4000.', verified: true });
    const places = model.requests.at(-1)!.results.filter(({ tool }) => tool === 'where');
    expect(places.map(({ value }) => value)).toEqual([first.cwd, second.cwd, third.cwd]);

    const storage = site.open();
    const read = async (path: string) => String(await storage.output(path.split('/')[1]!).read(path.split('/')[2]!));
    expect(await Promise.all(result.files.map(read))).toEqual(['# Orders', '4000']);
    expect(batch).toMatchObject({ status: 'completed', done: 5 });
    expect((await read(batch.files[0]!)).trimEnd().split('\n')).toHaveLength(5);
  }, 120_000);
}
