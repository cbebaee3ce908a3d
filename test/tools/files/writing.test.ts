import { chmodSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { project } from './project.js';

const allow = { write: ['docs'] };

describe('write_file', () => {
  test('saves to the output folder with no approval, and the run reads it back by any of its names', async () => {
    const { inspect, run, value, text } = project();
    const args = { path: 'report.md', content: '# 报告' };
    expect(await inspect('write_file', args)).toEqual({ kind: 'valid', effect: 'idempotent', approval: false });
    expect((await run('write_file', args)).files).toEqual(['report.md']);
    expect(text('output/run-1/report.md')).toBe('# 报告');
    const { files } = await value('read_file', { paths: ['report.md', 'output/report.md', 'output/run-1/report.md'] });
    expect(files.map((file) => file.text)).toEqual(Array(3).fill('# 报告'));
    expect((await value('list_files')).files).toEqual([{ path: 'output/run-1/report.md', bytes: 8 }]);
  });

  test('asks with a diff under allow.write, and changes nothing until it runs', async () => {
    const { inspect, value, text } = project({ 'docs/a.md': 'one\ntwo\n' }, allow);
    const args = { path: 'docs/a.md', content: 'one\n2\n' };
    expect(await inspect('write_file', args)).toMatchObject({
      approval: true,
      diff: '--- docs/a.md\n+++ docs/a.md\n@@ -1,2 +1,2 @@\n one\n-two\n+2',
    });
    expect((await inspect('write_file', { path: 'docs/new/b.md', content: 'x\ny' })).diff).toBe(
      '--- /dev/null\n+++ docs/new/b.md\n+x\n+y',
    );
    expect(text('docs/a.md')).toBe('one\ntwo\n');
    expect(await value('write_file', args)).toEqual({ path: 'docs/a.md', bytes: 6 });
    expect(text('docs/a.md')).toBe('one\n2\n');
  });

  test('writes at the same time leave one whole file', async () => {
    const { run, text, root } = project();
    const contents = ['a', 'b', 'c'].map((letter) => letter.repeat(200_000));
    await Promise.all(contents.map((content) => run('write_file', { path: 'a.txt', content })));
    expect(contents).toContain(text('output/run-1/a.txt'));
    expect(readdirSync(join(root, 'output/run-1'))).toEqual(['a.txt']);
  });

  test('a write that could not start is a plain failure', async () => {
    const { refusal } = project({ 'docs/sub/a.md': 'x' }, allow);
    expect(await refusal('write_file', { path: 'docs/sub', content: 'x' })).toContain('not written');
    expect(await refusal('write_file', { path: 'docs/sub/a.md/b.md', content: 'x' })).toContain('not written');
    expect(await refusal('write_file', { path: 'report.pdf', content: 'x' })).toContain('broken file');
  });

  test('a CSV in the output folder may hold numbers and dashes, but no formula', async () => {
    const { refusal, value } = project();
    await value('write_file', { path: 'a.csv', content: 'a,b\n-12.5,+49 (30) 1234\n-,"x,=y"\n@name,- late (twice)\n' });
    for (const cell of ['=1+1', '"=SUM(A1,A2)"', '@SUM(A1)', '-1+SUM(A1)']) {
      expect(await refusal('write_file', { path: 'a.csv', content: `a,b\n1,${cell}\n` })).toContain('would run');
    }
  });
});

describe('edit_file', () => {
  test('asks with a diff, takes the new text as it is, and keeps the mode', async () => {
    const { inspect, value, text, root } = project({ 'docs/a.sh': 'echo one\n' }, allow);
    chmodSync(join(root, 'docs/a.sh'), 0o755);
    const { mode } = statSync(join(root, 'docs/a.sh'));
    const args = { path: 'docs/a.sh', oldText: 'one', newText: '$& 中文' };
    expect(await inspect('edit_file', args)).toMatchObject({
      effect: 'write',
      approval: true,
      diff: expect.stringContaining('+echo $& 中文'),
    });
    await value('edit_file', args);
    expect([text('docs/a.sh'), statSync(join(root, 'docs/a.sh')).mode]).toEqual(['echo $& 中文\n', mode]);
  });

  test.each([
    ['utf-8', true],
    ['utf-16le', true],
    ['utf-16be', true],
    ['gbk', false],
  ])('keeps %s, its mark and its line endings', async (encoding, addBOM) => {
    const saved = (text: string) => iconv.encode(text, encoding, { addBOM });
    const { value, bytes } = project({ 'docs/a.txt': saved('退款太慢了，\r\n客服也不回复。\r\n') }, allow);
    await value('edit_file', { path: 'docs/a.txt', oldText: '慢了，\n客服', newText: '快了，\n商家' });
    expect(bytes('docs/a.txt')).toEqual(saved('退款太快了，\r\n商家也不回复。\r\n'));
  });

  test('changes nothing when the text is absent, ambiguous or cannot be saved in the encoding', async () => {
    const original = iconv.encode('Café olé, café crème', 'windows-1252');
    const { refusal, bytes } = project({ 'docs/a.txt': original }, allow);
    const edit = (oldText: string, newText: string) => refusal('edit_file', { path: 'docs/a.txt', oldText, newText });
    expect(await edit('tea', 'x')).toContain('is not in');
    expect(await edit('af', 'x')).toContain('2 times');
    expect(await edit('Caf', '茶')).toContain('lose characters');
    expect(bytes('docs/a.txt')).toEqual(original);
  });

  test("edits the run's own file with no approval, and no file that may only be read", async () => {
    const { inspect, value, refusal, text } = project({ 'output/run-1/a.md': 'x x', 'data/a.md': 'x' });
    const args = { path: 'a.md', oldText: 'x', newText: 'y', all: true };
    expect((await inspect('edit_file', args)).approval).toBe(false);
    expect((await value('edit_file', args)).replaced).toBe(2);
    expect(text('output/run-1/a.md')).toBe('y y');
    expect(await refusal('edit_file', { ...args, path: 'data/a.md' })).toContain('outside');
  });
});
