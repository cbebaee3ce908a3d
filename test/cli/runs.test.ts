import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findTemporalCli } from '../../src/temporal/embedded/binary.js';
import { callHttpApi } from '../../src/temporal/embedded/dev-server.js';
import { answer, call, type Responder } from '../../src/testing/index.js';
import { eventually, isAlive, MAIN, makeProject, type TestProject } from './support.js';

const FILES = {
  'agents/payer.yaml': 'instructions: Pay.\ntools: [pay, read_file]\nallow: { read: [data] }\ngrounding: false',
  'tools/pay.mjs': `
    import { appendFileSync } from 'node:fs';
    export default {
      name: 'pay', description: 'Pay.', effect: 'write',
      input: { type: 'object', properties: { amount: { type: 'number' } }, required: ['amount'] },
      run({ amount }) { console.log('a tool logs'); appendFileSync('paid.txt', amount + '\\n'); return { paid: amount }; },
    };`,
};
const pays: Responder = ({ step, last }) => (step === 1 ? call('pay', { amount: 5 }) : answer(last));

function paid({ root }: TestProject) {
  return existsSync(join(root, 'paid.txt')) ? readFileSync(join(root, 'paid.txt'), 'utf8') : '';
}

function requestOf(project: TestProject, id: string) {
  return eventually(async () => (await project.json('status', id)).pending[0].id as string);
}

test('a run with no terminal waits for another command to approve it, and then nothing is left', async () => {
  const project = await makeProject(FILES, pays);
  const run = project.errand('run', 'payer', 'Pay', '--id', 'r', '--json');
  await eventually(() => expect(run.seen.stderr).toContain('errand approve r '));
  const { pid, server } = project.state();

  expect((await project.errand('approve', 'r', '--arguments', '{"amount": "many"}')).exitCode).toBe(1);
  expect((await project.errand('approve', 'r', '--arguments', '{"amount": 3}', '--by', 'finance')).exitCode).toBe(0);
  const { stdout, exitCode } = await run;
  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout).effects).toEqual([
    { tool: 'pay', arguments: { amount: 3 }, outcome: 'done', by: 'finance' },
  ]);
  expect(paid(project)).toBe('3\n');
  await eventually(() => expect([isAlive(pid), isAlive(server.pid)]).toEqual([false, false]));

  expect((await project.errand('export', 'r', '-o', 'r.zip')).exitCode).toBe(0);
  const trace = await project.errand('trace', 'r.zip');
  expect(trace.stdout).toMatch(/approved by finance.*edited arguments/);
  expect((await project.json('trace', 'r.zip', '--step', '2', '--prompt')).entries.at(-1).text).toContain('3');
});

test('a detached run survives a reboot, and approving it brings back what it needs', async () => {
  const project = await makeProject(FILES, pays);
  expect(await project.json('run', 'payer', 'Pay', '--id', 'r', '--detach')).toEqual({ id: 'r' });
  await requestOf(project, 'r');
  const { pid, server } = project.state();
  for (const each of [pid, server.pid]) process.kill(each, 'SIGKILL');

  expect((await project.errand('approve', 'r')).exitCode).toBe(0);
  await eventually(async () => expect(await project.json('list')).toMatchObject([{ id: 'r', state: 'completed' }]));
  expect(paid(project)).toBe('5\n');
  const after = project.state().server.pid;
  expect((await project.errand('stop')).stderr).toContain('Stopped');
  expect([isAlive(after), project.isUp()]).toEqual([false, false]);
});

test('after its command was killed, an approved run goes on to its end, and then nothing is left', async () => {
  const id = "it's/a run";
  const project = await makeProject(FILES, ({ step }) =>
    step === 1
      ? call('pay', { amount: 5 })
      : step === 2
        ? { ...call('read_file', { path: 'data' }), delayMs: 2000 }
        : answer('Paid.'),
  );
  const run = project.errand('run', 'payer', 'Pay', '--id', id);
  await eventually(() => expect(run.seen.stderr).toContain('errand approve '));
  run.kill('SIGKILL');
  await eventually(() => expect(project.isUp()).toBe(false));

  expect((await project.errand('approve', id)).stderr).toContain('goes on in the background');
  await eventually(() => expect(project.isUp()).toBe(false));
  expect((await project.json('status', id)).result).toMatchObject({
    status: 'completed',
    effects: [{ outcome: 'done' }],
  });
});

test("a killed run is resumed and forked with its own --data folder, and another command's worker leaves it alone", async () => {
  let hang = true;
  const files = { ...FILES, 'data/a.txt': 'the project', 'elsewhere/a.txt': 'the other folder' };
  const project = await makeProject(files, ({ step, last }) => {
    if (step === 2) return answer(last);
    return { ...call('read_file', { path: 'data/a.txt' }), delayMs: hang ? 60_000 : 0 };
  });
  const run = project.errand('run', 'payer', 'Read', '--id', 'r', '--data', 'elsewhere');
  await eventually(() => expect(project.model.requests).toHaveLength(1));
  hang = false;
  run.kill('SIGKILL');

  expect((await project.json('run', 'payer', 'Read')).answer).toContain('the project');
  expect((await project.json('resume', 'r')).answer).toContain('the other folder');
  expect((await project.json('fork', 'r', '--step', '0')).answer).toContain('the other folder');
});

test("Temporal's own CLI and HTTP API each start a run, see it wait, approve it and read its result", async () => {
  const project = await makeProject(FILES, pays);
  const worker = project.errand('worker');
  await eventually(() => expect(worker.seen.stderr).toContain('Worker ready'));
  const { port, httpPort } = project.state().server;
  const input = { agent: 'payer', task: 'Pay' };

  const cli = await findTemporalCli();
  const temporal = async (...args: string[]) => {
    const done = await project.start(cli, [
      'workflow',
      ...args,
      '-w',
      'cli',
      '--address',
      `127.0.0.1:${port}`,
      '-o',
      'json',
    ]);
    expect(done.exitCode, done.stderr).toBe(0);
    return JSON.parse(done.stdout || '{}');
  };
  await temporal('start', '-t', 'errand', '--type', 'agent', '-i', JSON.stringify(input));
  const id = await eventually(async () => (await temporal('query', '--name', 'status')).queryResult[0].pending[0].id);
  await temporal('signal', '--name', 'approve', '-i', JSON.stringify({ id, by: 'cli' }));
  expect((await temporal('result')).result).toMatchObject({ status: 'completed', effects: [{ by: 'cli' }] });

  const http = async (path: string, body?: object) =>
    (await callHttpApi<any>(httpPort, `/api/v1/namespaces/default/workflows/http${path}`, body))?.body;
  await http('', { workflowType: { name: 'agent' }, taskQueue: { name: 'errand' }, input: [input] });
  const second = await eventually(async () => (await http('/query/status', {})).queryResult[0].pending[0].id);
  await http('/signal/approve', { input: [{ id: second, by: 'http' }] });
  const ended = await eventually(
    async () => (await http('/history')).history.events.at(-1).workflowExecutionCompletedEventAttributes.result[0],
  );
  expect(ended).toMatchObject({ status: 'completed', effects: [{ by: 'http' }] });

  worker.kill('SIGTERM');
  expect((await worker).exitCode).toBe(0);
  expect(project.isUp()).toBe(false);
});

test('a chat can be left and joined again, and its answers cannot drive the terminal', async () => {
  const project = await makeProject(FILES, ({ step }) => answer(`\x1b[2Jturn ${step}`));
  const chat = (lines: string) => project.start(process.execPath, [MAIN, 'chat', 'payer', '--id', 'c'], lines);
  const first = await chat('Hello\nAgain\n');
  expect(first.stdout, first.stderr).toBe('\\u001b[2Jturn 1\n\\u001b[2Jturn 2');
  expect(first.stderr).not.toContain('\x1b');
  const second = await chat('Once more\n/end\n');
  expect([second.exitCode, second.stdout], second.stderr).toEqual([0, '\\u001b[2Jturn 3']);
});

test('bad usage exits 2 and names the cause, and a failed run exits 1', async () => {
  const project = await makeProject(FILES, () => ({ status: 401, body: { error: { message: 'Bad key' } } }));
  const cases = [
    [2, /payer/, 'run', 'payr', 'Pay'],
    [2, /KEY=VALUE/, 'run', 'payer', '--input', 'folder'],
    [2, /too large to keep/, 'approve', 'r', '--arguments', '{"order": 12345678901234567891}'],
    [2, /nobody/, 'approve', 'nobody'],
    [2, /Did you mean.*status/, 'statsu'],
    [1, /model_error.*Bad key/s, 'run', 'payer', 'Pay'],
  ] as const;
  for (const [code, words, ...args] of cases) {
    const { exitCode, stdout, stderr } = await project.errand(...args);
    expect([exitCode, stdout], stderr).toEqual([code, '']);
    expect(stderr).toMatch(words);
  }
  expect(project.isUp()).toBe(false);
});

test('every command has help with an example', async () => {
  const { errand } = await makeProject();
  const names = (await errand('--help')).stdout.match(/(?<=^ {2})[a-z]+(?= {2})/gm) ?? [];
  expect(names).toContain('approve');
  for (const name of names) expect((await errand(name, '--help')).stdout, name).toMatch(/Examples?:\n.*errand /);
});
