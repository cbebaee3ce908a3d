import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readTaskFile } from '../../src/project/brief.js';
import { loadEnv } from '../../src/project/env.js';
import { loadProject } from '../../src/project/project.js';
import { taskOf } from '../../src/project/task.js';
import { tempFolder } from '../support/harness.js';

const AGENT = 'instructions: Help.\n';
const toolFile = (name: string, more = '') =>
  `import { defineTool, z } from 'errand';
   export default defineTool({ name: '${name}', description: 'Doubles.', effect: 'read', ${more}
     input: z.object({ n: z.number() }), run: ({ n }: { n: number }) => n * 2 });`;

async function load(t: any, files: Record<string, string | Uint8Array>, options?: { data: string }) {
  const project = await loadProject(tempFolder(t, files), {}, options);
  t.onTestFinished(() => project.close());
  return project;
}

describe('a project folder', () => {
  test("needs no install for its tools to import 'errand', and no model to call one", async (t) => {
    const project = await load(t, { 'tools/double.ts': toolFile('double'), 'agents/a.yaml': `${AGENT}tools: double` });
    expect(await project.callTool('double', { n: 4 }, { agent: 'a' })).toEqual({ ok: true, result: 8 });
    expect(() => project.requireModels()).toThrow('No model is set');
  });

  test('gives tools one copy of a module that they share, and an edited file when it is loaded again', async (t) => {
    const plain = (name: string, run: string) =>
      `export default { name: '${name}', description: 'Counts.', effect: 'read', input: { type: 'object' }, run: () => ${run} };`;
    const counter = (name: string) => `import { seen } from './_shared.js';\n${plain(name, '++seen.calls')}`;
    const project = await load(t, {
      'tools/_shared.ts': 'export const seen = { calls: 0 };',
      'tools/one.ts': counter('one'),
      'tools/two.ts': counter('two'),
      'tools/three.mjs': plain('three', '3'),
    });
    await project.callTool('one', {});
    expect(await project.callTool('two', {})).toEqual({ ok: true, result: 2 });

    writeFileSync(`${project.root}/tools/three.mjs`, plain('three', '4'));
    const again = await loadProject(project.root, {}, { again: true });
    t.onTestFinished(() => again.close());
    expect(await again.callTool('three', {})).toEqual({ ok: true, result: 4 });
  });

  test.for([
    [{ 'agents/a.yaml': `${AGENT}limits:\n  stpes: 3` }, /a\.yaml:3: limits\.stpes.*"steps"/],
    [{ 'agents/a.yaml': 'instruction: Help.' }, /a\.yaml:1.*"instructions"/],
    [{ 'agents/a.yaml': `${AGENT}tools:\n  - list_files\n  - raed_file` }, /a\.yaml:4.*"read_file"/],
    [{ 'agents/a.yaml': `${AGENT}tools: [read_file]\napproval: { require: [read_flie] }` }, /a\.yaml:3.*"read_file"/],
    [{ 'agents/a.yaml': `${AGENT}limits: { time: 30 }` }, /a\.yaml:2.*unit/],
    [{ 'agents/a.yaml': `${AGENT}task:\n  goal: Go.\n  ouput: x` }, /a\.yaml:4.*"output"/],
    [{ 'agents/a.yaml': `${AGENT}allow:\n\tread: [data]` }, /a\.yaml:3: not valid YAML/],
    [{ 'agents/a.yaml': `${AGENT}${AGENT}` }, /a\.yaml:2: not valid YAML/],
    [{ 'agents/a.yaml': 'instructions: gone.md' }, /a\.yaml:1.*no file gone\.md/],
    [{ 'agents/a.yaml': `${AGENT}allow: { commands: [git] }` }, /a\.yaml:2.*no "git" under commands/],
    [{ 'agents/a.yaml': AGENT, 'agents/a.yml': AGENT }, /agent "a" already/],
    [
      { 'errand.yaml': 'models:\n  default:\n    model: m\n    baseURL: http://localhost' },
      /errand\.yaml:4.*"baseUrl"/,
    ],
    [
      { 'tools/a.ts': toolFile('twin'), 'tools/b.ts': toolFile('twin') },
      /tools\/b\.ts.*"twin" is taken by tools\/a\.ts/,
    ],
    [{ 'tools/a.ts': toolFile('read_file') }, /taken by a built-in tool/],
    [{ 'tools/a.ts': toolFile('a', "fallback: 'write_file',") }, /must be a read/],
    [{ 'tools/a.ts': 'export default {' }, /tools\/a\.ts could not be loaded/],
  ] as const)('is refused with the place and the likely name: %#', async ([files, message], t) => {
    await expect(load(t, files)).rejects.toMatchObject({
      name: 'ConfigError',
      message: expect.stringMatching(message),
    });
  });

  test('reads the same as Windows saves it', async (t) => {
    const yaml = 'instructions: |\r\n  Résumé 你好\r\n  Go.\r\nlimits:\r\ntools: read_file\r\n';
    const { agents } = await load(t, {
      'agents/a.yaml': `\ufeff${yaml}`,
      'agents/b.yaml': Buffer.from(`\ufeff${yaml}`, 'utf16le'),
    });
    for (const agent of agents.values())
      expect(agent).toMatchObject({ instructions: 'Résumé 你好\nGo.', tools: ['read_file'] });
    const root = tempFolder(t, {
      '.env': Buffer.from('\ufeffA=1\r\nexport B = "two words" # note\r\nC=file\r\n', 'utf16le'),
    });
    expect(await loadEnv(root, { C: 'shell' })).toEqual({ A: '1', B: 'two words', C: 'shell' });
  });

  test('reads the same as it is pasted from a page', async (t) => {
    const { agents } = await load(t, {
      'agents/a.yaml': '```yaml\ninstructions:\u00a0Go.\ntools:\n\u00a0\u00a0-\u00a0read_file\n```\n',
    });
    expect(agents.get('a')).toMatchObject({ instructions: 'Go.', tools: ['read_file'] });
  });

  test('takes tools and task templates from a package, and instructions from a file', async (t) => {
    const project = await load(t, {
      'errand.yaml': 'packages: [shared-kit]',
      'node_modules/shared-kit/package.json': '{"name": "shared-kit", "type": "module", "main": "index.js"}',
      'node_modules/shared-kit/index.js': `export const templates = { audit: { goal: 'Audit {{what}}.' } };
        export default [{ name: 'ping', description: 'Pings.', effect: 'read', input: { type: 'object' }, run: () => 'pong' }];`,
      'agents/a.yaml': 'instructions: a.md\ntemplate: audit\ntools: [ping]',
      'agents/a.md': 'Audit well.\n',
    });
    const agent = project.agents.get('a')!;
    expect(agent.instructions).toBe('Audit well.');
    expect(taskOf(agent, { inputs: { what: 'stock' }, chat: false }).text).toBe('Audit stock.');
    expect(await project.callTool('ping', {})).toEqual({ ok: true, result: 'pong' });
  });

  test('lets another folder stand in for data', async (t) => {
    const data = tempFolder(t, { 'theirs.txt': 'Theirs.' });
    const project = await load(
      t,
      { 'data/ours.txt': 'Ours.', 'agents/a.yaml': `${AGENT}tools: [list_files, read_file]\nallow: { read: data }` },
      { data },
    );
    const listed = JSON.stringify(await project.callTool('list_files', { path: 'data' }, { agent: 'a' }));
    expect(listed).toContain('data/theirs.txt');
    expect(listed).not.toContain('ours.txt');
    expect(JSON.stringify(await project.callTool('read_file', { path: 'data/theirs.txt' }, { agent: 'a' }))).toContain(
      'Theirs.',
    );
  });
});

test('a task file is a brief in YAML, where a line with a colon stays text, or plain text', async (t) => {
  const root = tempFolder(t, {
    'a.yaml': 'goal: Go.\nconstraints:\n  - Format: Markdown\n  - 2031\n',
    'a.md': '# Go\n',
  });
  expect(await readTaskFile(`${root}/a.yaml`)).toEqual({ goal: 'Go.', constraints: ['Format: Markdown', '2031'] });
  expect(await readTaskFile(`${root}/a.md`)).toBe('# Go');
});
