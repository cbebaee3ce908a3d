import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { scaffold } from '../../src/cli/scaffold.js';
import { PROVIDERS } from '../../src/models/providers.js';
import { answer, call } from '../../src/testing/index.js';
import { makeProject, REPOSITORY } from './support.js';

const read = (root: string, path: string) => readFileSync(join(root, path), 'utf8');

test('a new project runs with no npm install, and leaves no process behind', async () => {
  const project = await makeProject({}, ({ step, last }) =>
    step === 1
      ? call('read_file', { path: 'data/todo.md' })
      : answer(last.includes('Write an agent') ? 'Three are open.' : 'No list.'),
  );
  expect((await project.errand('init')).exitCode).toBe(0);
  const { stdout, stderr, exitCode } = await project.errand('run', 'assistant', 'What is open?');
  expect([exitCode, stdout], stderr).toEqual([0, 'Three are open.']);
  expect(stderr).toContain('read_file');
  expect(project.isUp()).toBe(false);
});

test("each provider's address comes with its own key variable, in a .env that git ignores", async () => {
  for (const [provider, { baseUrl, model, apiKeyEnv }] of Object.entries(PROVIDERS)) {
    const { root } = await makeProject();
    await scaffold(root, { provider });
    expect(parse(read(root, 'errand.yaml')).models.default).toEqual({ provider, baseUrl, model, apiKeyEnv });
    expect(read(root, '.env').match(/^\w+(?==)/gm) ?? []).toEqual(apiKeyEnv ? [apiKeyEnv] : []);
    expect(read(root, '.gitignore').split('\n')).toContain('.env');
  }
});

test("init keeps a folder's own files, and writes nothing when one is in the way", async () => {
  const own = {
    '.env': 'DEEPSEEK_API_KEY=mine',
    '.gitignore': 'build',
    'README.md': 'Mine',
    'errand.yaml': '# Mine\nmodels:\n',
  };
  const { root } = await makeProject(own);
  await scaffold(root, { provider: 'deepseek' });
  expect([read(root, '.env'), read(root, 'README.md')]).toEqual(['DEEPSEEK_API_KEY=mine', 'Mine']);
  expect(read(root, '.gitignore')).toMatch(/^build\n\.env\n/);
  expect(read(root, 'errand.yaml')).toMatch(/^# Mine\n.*deepseek/s);
  await expect(scaffold(root, { provider: 'openai' })).rejects.toThrow(/already has a default model/);

  const busy = await makeProject({ 'data/todo.md': 'Mine' });
  await expect(scaffold(busy.root, {})).rejects.toThrow(/already has data\/todo.md/);
  expect(readdirSync(busy.root)).toEqual(['data']);
});

test("the demo's report is checked, and follows the files", async () => {
  const project = await makeProject();
  await scaffold(project.root, { example: 'feedback' });
  project.write('data/new.txt', 'The coupon did not work.\r\n\r\n优惠券用不了。\r\nThe chocolate is lovely.\r\n');
  const { stdout, stderr, exitCode } = await project.start(process.execPath, [
    join(REPOSITORY, 'dist/cli/demo.js'),
    '.',
  ]);
  expect(exitCode, stderr).toBe(0);
  expect(stderr).toMatch(/scripted stand-in.*Completed and checked.* ui feedback-/s);
  expect(stdout).toContain('| Coupons | 3 | 9.1% | “The coupon did not work.” | data/new.txt:1 |');
  expect(stdout).toContain('| Total | 33 | 100% |');
  expect(project.isUp()).toBe(false);
});
