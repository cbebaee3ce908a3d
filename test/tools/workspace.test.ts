import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { allowSchema } from '../../src/core/schemas.js';
import { intersectAllow } from '../../src/tools/workspace.js';
import { project } from './files/project.js';

function guarded(allow: object = { read: ['data'], write: ['docs'] }) {
  const hidden = [
    '../outside.txt',
    'data-private/a.txt',
    '.env',
    'data/.env',
    'data/.env.local',
    'data/.git/config',
    '.errand/db',
    'output/run-2/a.txt',
  ];
  const made = project(
    { 'data/a.txt': 'open', 'docs/a.md': 'doc', ...Object.fromEntries(hidden.map((name) => [name, 'hidden'])) },
    allow,
  );
  const link = (target: string, name: string) => symlinkSync(join(made.root, target), join(made.root, name));
  link('../outside.txt', 'data/out.txt');
  link('..', 'data/up');
  link('.env', 'data/settings.txt');
  link('data', 'data/loop');
  link('output/run-2', 'data/other-run');
  link('..', 'docs/up');
  link('../nowhere.txt', 'docs/broken.txt');
  return made;
}

describe('reading', () => {
  const alwaysRefused = [
    '../outside.txt',
    'data/../../outside.txt',
    'data/out.txt',
    'data/up/outside.txt',
    '.env',
    'data/.env',
    'data/.ENV',
    'data/.env.local',
    'data/settings.txt',
    'data/.git/config',
    '.errand/db',
    'output/run-2/a.txt',
    '../run-2/a.txt',
    'output/../output/run-2/a.txt',
    'data/other-run/a.txt',
    'data/a.txt\0',
  ];

  test.each([['data'], ['.']])('with %s allowed, nothing private or outside can be read', async (entry) => {
    const { refusal, root } = guarded({ read: [entry] });
    for (const path of [...alwaysRefused, join(root, '../outside.txt')]) {
      expect(await refusal('read_file', { path }), path).toMatch(/outside what|private|not a path/);
    }
  });

  test('a sibling that shares the start of its name is outside, and looks the same as a missing file', async () => {
    const { refusal } = guarded();
    const [there, absent] = await Promise.all(
      ['a', 'b'].map((name) => refusal('read_file', { path: `data-private/${name}.txt` })),
    );
    expect(there).toContain('outside');
    expect(there.replace('a.txt', 'b.txt')).toBe(absent);
  });

  test('.env stays private when allow names it', async () => {
    expect(await guarded({ read: ['.env'] }).refusal('read_file', { path: '.env' })).toContain('private');
  });

  test('listings, searches and counts hold only what may be read', async () => {
    const { value } = guarded();
    expect((await value('list_files')).files.map((file) => file.path)).toEqual(['data/a.txt', 'docs/a.md']);
    expect((await value('search_files', { query: 'hidden' })).total).toBe(0);
    const all = { allow: { read: ['.'] } };
    expect((await value('search_files', { query: 'hidden' }, all)).matches.map((match) => match.path)).toEqual([
      'data-private/a.txt',
    ]);
    expect((await value('count_keywords', { paths: ['data'], keywords: ['hidden', 'open'] })).counts).toEqual({
      hidden: 0,
      open: 1,
    });
  });

  test("another run's output can be read when allow names it", async () => {
    const { files } = await guarded({ read: ['output'] }).value('read_file', { path: 'output/run-2/a.txt' });
    expect(files[0].text).toBe('hidden');
  });

  test('an allowed folder may be a link, or lie outside the project', async () => {
    const { value, root } = project({ '../shared/a.txt': 'far' });
    symlinkSync(join(root, '../shared'), join(root, 'data'));
    const { files } = await value('list_files', { path: 'data' });
    expect((await value('read_file', { paths: [files[0].path, 'data/a.txt'] })).files.map((file) => file.text)).toEqual(
      ['far', 'far'],
    );
  });

  test('a misspelt name gets the nearest one, but never a private one', async () => {
    const { refusal } = guarded();
    expect(await refusal('read_file', { path: 'data/a.text' })).toContain('Did you mean "a.txt"');
    expect(await refusal('read_file', { path: 'data/env.local' })).not.toContain('.env');
  });
});

describe('writing', () => {
  test('nothing lands outside allow.write or the output folder, and nothing pretends to', async () => {
    const { refusal, inspect, root } = guarded();
    const paths = [
      '../new.txt',
      join(root, 'new.txt'),
      'data/a.txt',
      'data/new.txt',
      'data-private/a.txt',
      'docs/up/new.txt',
      'docs/broken.txt',
      'docs/../data/a.txt',
      'docs/.env',
      '.git/hooks/pre-commit',
      'output/run-2/a.txt',
      '../run-2/a.txt',
      '.',
      'output',
    ];
    for (const path of paths) {
      expect((await inspect('write_file', { path, content: 'x' })).kind, path).toBe('invalid');
      await refusal('write_file', { path, content: 'x' });
    }
    expect(readdirSync(join(root, '..')).sort()).toEqual(['outside.txt', 'project']);
    expect(existsSync(join(root, 'output/run-1'))).toBe(false);
  });

  test('a project file that may only be read is not shadowed by a write', async () => {
    const { refusal, value } = project({ 'README.md': 'old' }, { read: ['.'] });
    expect(await refusal('write_file', { path: 'README.md', content: 'new' })).toContain('output/README.md');
    expect((await value('write_file', { path: 'output/README.md', content: 'new' })).path).toBe(
      'output/run-1/README.md',
    );
    expect((await value('read_file', { path: 'README.md' })).files[0].text).toBe('old');
  });

  test('a link in the output folder leads nowhere', async () => {
    const { refusal, write, root } = guarded();
    write('output/run-1/a.md', 'x');
    symlinkSync(join(root, 'data-private'), join(root, 'output/run-1/link'));
    for (const path of ['link/a.txt', 'output/run-1/link/a.txt']) {
      await refusal('read_file', { path });
      await refusal('write_file', { path, content: 'x' });
    }
  });

  test("allow.write of . does not reach other runs' output", async () => {
    expect(
      await guarded({ write: ['.'] }).refusal('write_file', { path: 'output/run-2/a.txt', content: 'x' }),
    ).toContain('outside');
  });

  test('no path made of these parts reads a hidden file', async () => {
    const { run } = guarded();
    const parts = fc.constantFrom(
      '..',
      '.',
      'data',
      'up',
      'loop',
      'project',
      'output',
      'run-2',
      'data-private',
      'other-run',
    );
    const names = fc.constantFrom('a.txt', 'outside.txt', '.env', 'settings.txt');
    const confined = fc.property(fc.array(parts, { maxLength: 4 }), names, async (folders, name) => {
      expect(JSON.stringify(await run('read_file', { path: [...folders, name].join('/') }))).not.toContain('hidden');
    });
    await fc.assert(confined, { seed: 1, numRuns: 200 });
  });
});

test.each([
  [['data'], ['data/2026', 'docs'], ['data/2026']],
  [['./data/'], ['data'], ['./data/', 'data']],
  [['data'], ['data-private'], []],
  [['.'], ['data', '../up', '/abs', 'output'], ['data']],
  [['output'], ['output/run-1'], ['output/run-1']],
])('the permissions %j and %j share %j', (a, b, shared) => {
  const both = intersectAllow(
    allowSchema.parse({ read: a, hosts: ['x', 'y'] }),
    allowSchema.parse({ read: b, hosts: ['y'] }),
  );
  expect(both).toMatchObject({ read: shared, hosts: ['y'] });
});

test.each([
  ['hosts', ['*'], ['*.example.com'], ['*.example.com']],
  ['hosts', ['Example.com'], ['https://example.com:8443'], ['https://example.com:8443']],
  ['hosts', ['example.com:80'], ['example.com:81'], []],
  ['hosts', ['*'], ['intranet'], []],
  ['databases', ['shop'], ['shop.my_orders', 'shops.all'], ['shop.my_orders']],
])('narrowed %s %j and %j share %j', (kind, a, b, shared) => {
  const [first, second] = [allowSchema.parse({ [kind]: a }), allowSchema.parse({ [kind]: b })];
  expect([intersectAllow(first, second)[kind], intersectAllow(second, first)[kind]]).toEqual([shared, shared]);
});

test.each([
  ['data/march', 'data'],
  ['../elsewhere', 'data'],
  ['../elsewhere', '.'],
])('the stand-in %s is read whole, and alone, under %s', async (data, entry) => {
  const contents = {
    [`${data}/a.txt`]: 'a',
    [`${data}/week/b.txt`]: 'b',
    [`${data}/.env`]: 'x',
    [`${data}/../old.txt`]: 'x',
  };
  const { value, refusal } = project(contents, { read: [entry] }, data);
  const { files } = await value('list_files', { path: 'data' });
  expect(files.map(({ path }) => path)).toEqual(['data/a.txt', 'data/week/b.txt']);
  expect(await refusal('read_file', { path: `${data}/../old.txt` })).toMatch(/outside|does not exist/);
  expect(await refusal('write_file', { path: 'data/a.txt', content: 'x' })).toContain(
    'outside what this agent may write',
  );
});
