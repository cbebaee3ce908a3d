import { spawn } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { buildArguments } from '../../../src/tools/commands/arguments.js';
import { commandsSchema } from '../../../src/tools/commands/config.js';
import { commandTools } from '../../../src/tools/commands/index.js';
import { caller, failed, folder, serve, variable } from './project.js';

const ECHO = 'console.log(JSON.stringify(process.argv.slice(2)))';
const COPY = 'require("fs").copyFileSync(process.argv[2], process.argv[3])';
const parse = (config) =>
  commandsSchema.parse({ job: { description: 'A job.', command: process.execPath, ...config } });

function job(script, { args = [], ...config }: any = {}, env = {}) {
  const root = folder({ 'job.cjs': script, 'data/in.txt': 'hello', 'private.txt': 'no' });
  const tools = commandTools(parse({ args: ['job.cjs', ...args], ...config }), { ...process.env, ...env });
  const { run, inspect } = caller(root, tools, { commands: ['job'], read: ['data'], write: ['site'] });
  return { root, run: run.bind(null, 'job'), inspect: inspect.bind(null, 'job') };
}

test('parameters become arguments, with no shell between', async () => {
  const { run } = job(ECHO, {
    args: ['{{text}}', '--count={{count}}', ['--author', '{{author}}'], '{{verbose}}', '--tag={{tags}}'],
    parameters: {
      text: 'string',
      count: { type: 'integer', default: 5, max: 9 },
      author: { optional: true },
      verbose: { type: 'boolean', flag: '-v', optional: true },
      tags: { list: true, optional: true },
    },
  });
  const argv = async (args) => JSON.parse((await run(args)).value.stdout);
  const text = '$(echo a); "b" * {{count}} $& 茶';
  expect(await argv({ text, verbose: false })).toEqual([text, '--count=5']);
  expect(await argv({ text: '', author: 'A B', verbose: true, tags: ['x', '-y'] })).toEqual([
    '',
    '--count=5',
    '--author',
    'A B',
    '-v',
    '--tag=x',
    '--tag=-y',
  ]);
  expect(await run({ text, count: 10 })).toMatchObject(failed('count'));
  expect(await run({ text: '--help' })).toMatchObject(failed('as an option'));
  expect(await run({ text: '@private.txt' })).toMatchObject(failed('as an option'));
  expect(await run({ text: 'a\0b' })).toMatchObject(failed('NUL'));
});

test('no values make an option or change the number of arguments', async () => {
  const config = parse({ args: ['{{a}}{{b}}', '{{a}}-x'], parameters: { a: 'string', b: 'string' } }).job!;
  const text = fc.string({ unit: fc.constantFrom('-', '@', ' ', 'a', '{{b}}', '\n'), maxLength: 3 });
  await fc.assert(
    fc.property(text, text, (a, b) => {
      const build = () => buildArguments(config, new Map(Object.entries({ a: [a], b: [b] })));
      if (/^\s*[-@]/.test(`${a}-x`)) expect(build).toThrow('option');
      else expect(build()).toEqual([a + b, `${a}-x`]);
    }),
    { seed: 1 },
  );
});

test.each([
  [{ args: ['{{x}}'] }, 'not declared'],
  [{ parameters: { x: 'string' } }, 'never used'],
  [{ args: ['--{{x}}'], parameters: { x: 'string' } }, 'choose an option'],
  [{ command: 'bash', args: ['-lc', 'echo {{x}}'], parameters: { x: 'string' } }, 'run as code'],
  [{ args: ['{{x}}'], parameters: { x: { type: 'integer', default: 'a' } } }, 'default does not fit'],
  [{ args: ['{{x}}'], parameters: { x: { pattern: '(' } } }, 'Invalid regular expression'],
  [{ args: [{ '{ x }': null }] }, 'put quotes around'],
  [{ timeout: 30 }, 'with its unit'],
])('the declaration %j is refused: %s', (config, message) => {
  expect(() => parse(config)).toThrow(message);
});

test('a command is a write that needs approval and its name in allow.commands', async () => {
  const { root, run, inspect } = job('require("fs").writeFileSync("ran", "")');
  expect(await inspect()).toEqual({ kind: 'valid', effect: 'write', approval: true });
  expect(await inspect({}, { allow: {} })).toMatchObject({ kind: 'invalid' });
  expect(await run({}, { allow: { commands: ['other'] } })).toMatchObject(failed('allow.commands'));
  expect(existsSync(join(root, 'ran'))).toBe(false);
});

test('paths are confined, and an output outside the run folder always needs approval', async () => {
  const { root, run, inspect } = job(COPY, {
    args: ['{{from}}', '{{to}}'],
    parameters: { from: 'path', to: 'output' },
    approval: false,
  });
  const { value, files } = await run({ from: 'data/in.txt', to: 'copies/-out.txt' });
  expect([value.files, files]).toEqual([['output/r1/copies/-out.txt'], ['copies/-out.txt']]);
  expect(readFileSync(join(root, value.files[0]), 'utf8')).toBe('hello');
  symlinkSync(join(root, 'private.txt'), join(root, 'data/link.txt'));
  for (const from of ['private.txt', 'data/../private.txt', 'data/link.txt']) {
    expect(await run({ from, to: 'a.txt' })).toMatchObject(failed('outside'));
  }
  expect(await run({ from: 'data/in.txt', to: '../a.txt' })).toMatchObject(failed('outside'));
  expect((await inspect({ from: 'data/in.txt', to: 'a.txt' })).approval).toBe(false);
  expect((await inspect({ from: 'data/in.txt', to: 'site/a.txt' })).approval).toBe(true);
});

test('the environment holds only what was declared, and its secrets are redacted', async () => {
  const { run } = job(
    'console.log(JSON.stringify(process.env))',
    { env: { CI: 1, TOKEN: variable('MINE') } },
    { MINE: 'mine-1234567', OTHER_KEY: 'x' },
  );
  const seen = JSON.parse((await run()).value.stdout);
  expect(seen).toMatchObject({ CI: '1', TOKEN: expect.not.stringContaining('1234567') });
  expect(Object.keys(seen).filter((name) => /OTHER_KEY|MINE|VITEST/.test(name))).toEqual([]);
});

test('a failing program gives its exit code, and both ends of a long output', async () => {
  const script =
    'process.stdin.pipe(process.stderr); console.log("first\\n" + "茶茶\\n".repeat(5e5) + "last"); process.exitCode = 3';
  const { value } = await job(script, { stdin: '{{text}}', parameters: { text: 'string' } }).run({ text: '-input' });
  expect(value).toMatchObject({ exitCode: 3, stderr: '-input' });
  expect(value.stdout.replaceAll('茶茶\n', '')).toMatch(/^first\n\[about \d+ bytes left out\]\nlast\n$/);
});

test('a program that is missing did nothing; one that was killed may have', async () => {
  expect(await job('', { command: './missing' }).run()).toMatchObject(failed('could not be started'));
  expect((await job('process.kill(process.pid, "SIGKILL")').run()).kind).toBe('unknown');
});

/** Three processes that ignore SIGTERM, one in a group of its own. Each holds a request open while it lives. */
const TREE = `
  const [, script, url, child] = process.argv;
  process.on('SIGTERM', () => {});
  require('http').get(url);
  if (!child) for (const detached of [false, true]) require('child_process').spawn(process.execPath, [script, url, 'child'], { detached });`;

test('the whole process tree ends on a cancel', async () => {
  const cancel = new AbortController();
  let alive = 0;
  const site = await serve((_request, response) => {
    response.on('close', () => alive--);
    if (++alive === 3) cancel.abort();
  });
  await expect(job(TREE, { args: [site.url] }).run({}, cancel)).rejects.toThrow();
  await expect.poll(() => alive, { timeout: 20_000 }).toBe(0);
});

test.skipIf(process.platform === 'win32')('a program ends with a worker that is killed', async () => {
  let ended = false;
  const site = await serve((_request, response) => {
    response.on('close', () => {
      ended = true;
    });
    worker.kill('SIGKILL');
  });
  const args = ['-e', `require('http').get('${site.url}')`];
  const launch = JSON.stringify({ command: process.execPath, args, cwd: '.', env: {}, stdin: '' });
  const built = new URL('../../../dist/tools/commands/process.js', import.meta.url);
  const script = `import('${built}').then(({ runProcess }) => runProcess(${launch}, new AbortController().signal))`;
  const worker = spawn(process.execPath, ['-e', script], { stdio: 'ignore' });
  onTestFinished(() => void worker.kill());
  await expect.poll(() => ended, { timeout: 20_000 }).toBe(true);
});

test('a time-out leaves the outcome unknown', async () => {
  expect((await job('setInterval(() => {}, 1000)', { timeout: '300ms' }).run()).kind).toBe('unknown');
});

test('a service that the program leaves running neither holds the call nor is ended', async () => {
  const site = await serve(() => {});
  const service = `require('http').get('${site.url}').on('error', () => {})`;
  const start = `require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(service)}], { stdio: 'inherit' }).unref()`;
  expect((await job(start).run()).value.exitCode).toBe(0);
  await expect.poll(() => site.requests.length, { timeout: 20_000 }).toBe(1);
});
