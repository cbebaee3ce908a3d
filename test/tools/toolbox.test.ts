import { createHash } from 'node:crypto';
import { existsSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { REDACTION_MARK } from '../../src/core/secrets.js';
import { FatalError, RetryableError, ToolError } from '../../src/tools/errors.js';
import { loadResult } from '../../src/tools/results.js';
import { project, SECRET, tool } from './files/project.js';

const throwing = (error: unknown) => () => {
  throw error;
};
const never = () => new Promise(() => {});

describe('outcomes', () => {
  test.each([
    ['read', new Error('boom'), 'failed'],
    ['write', new Error('boom'), 'unknown'],
    ['idempotent', new Error('boom'), 'unknown'],
    ['write', 'boom', 'unknown'],
    ['write', { code: 'boom' }, 'unknown'],
    ['write', new ToolError('boom'), 'failed'],
    ['write', Object.assign(new Error('boom'), { name: 'ToolError' }), 'failed'],
    ['write', new RetryableError('boom'), 'retry'],
    ['write', new FatalError('boom'), 'fatal'],
  ])('a %s that throws %o is %s', async (effect, error, kind) => {
    const outcome = await project().run(tool({ effect, run: throwing(error) }));
    expect(outcome).toEqual({ kind, message: expect.stringContaining('boom') });
  });

  test('a time-out is unknown, even when the tool answers the signal with a ToolError or ignores it', async () => {
    const heeds = (_args, { signal }) =>
      new Promise((_, reject) => signal.addEventListener('abort', () => reject(new ToolError('stopped'))));
    for (const run of [heeds, never]) {
      const outcome = await project().run(tool({ effect: 'write', timeout: '20ms', run }));
      expect(outcome).toEqual({ kind: 'unknown', message: expect.stringContaining('20 ms') });
    }
  });

  test('an effect never starts after its time ran out in validation', async () => {
    const run = vi.fn();
    const input = z.object({}).refine(() => sleep(40, true));
    expect((await project().run(tool({ effect: 'write', timeout: '10ms', input, run }))).kind).toBe('retry');
    await sleep(60);
    expect(run).not.toHaveBeenCalled();
  });

  test('a cancel throws at once, and a cancelled call never starts', async () => {
    const controller = new AbortController();
    const run = vi.fn(() => {
      controller.abort(new Error('cancelled'));
      return never();
    });
    for (const _ of [1, 2]) {
      await expect(project().run(tool({ run }), {}, { signal: controller.signal })).rejects.toThrow('cancelled');
    }
    expect(run).toHaveBeenCalledOnce();
  });

  const circular: any = {};
  circular.self = circular;
  test.each([
    ['breaks its output schema', { output: z.object({ id: z.number() }), run: () => ({ id: 'x' }) }],
    ['breaks its JSON Schema', { output: { type: 'object', required: ['id'] }, run: () => ({}) }],
    ['has a schema that throws', { output: z.any().refine(throwing(new RetryableError('no'))) }],
    ['has a schema that hangs', { output: z.any().refine(never), timeout: '20ms' }],
    ['cannot be serialised', { run: () => circular }],
    ['is past the size limit', { run: () => 'x'.repeat(65 * 2 ** 20) }],
    ['cannot be stored', { run: () => 'x '.repeat(20_000) }],
  ])('an effect whose result %s is still done, and such a read is not', async (_name, fields) => {
    const { run, blobs } = project();
    blobs.put = throwing(new Error('disk full'));
    const outcome = await run(tool({ ...fields, effect: 'write' }));
    expect(outcome).toEqual({ kind: 'done', text: expect.stringContaining('was carried out') });
    expect((await run(tool(fields))).kind).not.toBe('done');
  });

  test('a file that was written but could not be shared is still done', async () => {
    const output = { push: throwing(new Error('store is down')) };
    const outcome = await project().run('write_file', { path: 'a.md', content: 'x' }, { output });
    expect(outcome).toMatchObject({ kind: 'done', text: expect.stringContaining('store is down'), files: ['a.md'] });
  });

  test('nothing is written when the output folder cannot be fetched first', async () => {
    const { run, root } = project();
    const output = { pull: () => Promise.reject(new Error('store is down')) };
    expect((await run('write_file', { path: 'a.md', content: 'x' }, { output })).kind).toBe('retry');
    expect(existsSync(join(root, 'output'))).toBe(false);
  });

  test('a tool that asks for no file causes no work on the output folder', async () => {
    const output = { pull: vi.fn(), push: vi.fn(), list: vi.fn() };
    const { inspect, run } = project();
    expect(await inspect(tool({}), {}, { output })).toEqual({ kind: 'valid', effect: 'read', approval: false });
    expect(await run(tool({}), {}, { output })).toEqual({ kind: 'done', text: 'ok' });
    for (const spy of Object.values(output)) expect(spy).not.toHaveBeenCalled();
  });

  test.each([[undefined], [null], [''], [[]], [{}]])('the result %j is said to be empty', async (value) => {
    expect((await project().run(tool({ run: () => value }))).text).toContain('empty');
  });

  test('values that JSON would drop keep their content, and 0 is not empty', async () => {
    const { value } = project();
    const result = { big: 2n ** 64n, map: new Map([['a', 1]]), set: new Set([1]), nan: Number.NaN };
    expect(await value(tool({ run: () => result }))).toEqual({
      big: '18446744073709551616',
      map: { a: 1 },
      set: [1],
      nan: 'NaN',
    });
    expect(await value(tool({ run: () => 0 }))).toBe(0);
  });
});

describe('inspection', () => {
  test('approval follows the effect unless the tool decides', async () => {
    const { inspect } = project();
    const input = z.object({ amount: z.number() });
    const refund = tool({ input, effect: 'write', approval: ({ amount }) => amount > 100 });
    expect((await inspect(tool({ effect: 'idempotent' }))).approval).toBe(true);
    expect((await inspect(tool({ effect: 'write', approval: () => undefined }))).approval).toBe(true);
    expect((await inspect(refund, { amount: 5 })).approval).toBe(false);
    expect((await inspect(refund, { amount: 500 })).approval).toBe(true);
    expect(await inspect(tool({ effect: 'write', effectOf: () => 'read' }))).toMatchObject({
      effect: 'read',
      approval: false,
    });
  });

  test('a hook that throws or hangs makes the call invalid', async () => {
    for (const approval of [throwing(new Error('bug')), never]) {
      expect((await project().inspect(tool({ effect: 'write', approval, timeout: '20ms' }))).kind).toBe('invalid');
    }
  });
});

describe('secrets', () => {
  test('are removed from results, stored results, errors and diffs', async () => {
    const { run, inspect, blobs } = project();
    const large = await run(tool({ run: () => `${SECRET} `.repeat(5000) }));
    const seen = [
      await run(tool({ run: () => ({ key: SECRET }) })),
      await run(tool({ run: throwing(new Error(`bad key ${SECRET}`)) })),
      await inspect(tool({ preview: () => `+${SECRET}` })),
      large,
      await loadResult(blobs, large.stored.handle),
    ];
    for (const item of seen.map((part) => JSON.stringify(part))) {
      expect(item).toContain(REDACTION_MARK);
      expect(item).not.toContain(SECRET);
    }
  });

  test('a write that holds a redaction mark is refused, also behind a handle', async () => {
    const { run, refusal, inspect } = project();
    const { stored } = await run(tool({ run: () => `${SECRET} `.repeat(5000) }));
    for (const content of [`KEY=${REDACTION_MARK}`, stored.handle]) {
      expect((await inspect('write_file', { path: 'a.txt', content })).kind).toBe('invalid');
      expect(await refusal('write_file', { path: 'a.txt', content })).toContain('redacted');
    }
  });
});

describe('fallback', () => {
  const failing = tool({ fallback: 'spare', timeout: '1s', run: throwing(new Error('down')) });

  test('answers when the first tool fails, and says that it did', async () => {
    const { run, tools, toolbox } = project();
    tools.push(tool({ name: 'spare', timeout: '2s', fallback: 'spare', run: () => 'from the spare' }));
    expect((await run(failing)).text).toBe('probe failed, so this result is from spare:\nfrom the spare');
    expect(toolbox.timeoutOf(failing)).toBe(3000);
  });

  test.each([{ effect: 'write' }, { approval: true }, { approval: () => true }])(
    'is never a tool with %o',
    async (fields) => {
      const { refusal, tools } = project();
      const run = vi.fn();
      tools.push(tool({ name: 'spare', run, ...fields }));
      expect(await refusal(failing)).toContain('down');
      expect(run).not.toHaveBeenCalled();
    },
  );

  test('reports both failures', async () => {
    const { refusal, tools } = project();
    tools.push(tool({ name: 'spare', run: throwing(new Error('also out')) }));
    expect(await refusal(failing)).toMatch(/down.*also out/s);
  });
});

describe('cache', () => {
  const input = z.object({ path: z.string() });
  const viaWorkspace = async ({ path }, { files }) => readFileSync(await files.readable(path), 'utf8');

  test('is shared between runs, and kept apart by user and permissions', async () => {
    const { value } = project();
    let calls = 0;
    const counter = tool({ cache: '1m', run: () => ++calls });
    const scopes = [{}, { key: 'run-2' }, { user: 'a' }, { user: 'b' }, { user: 'a' }, { allow: { read: ['.'] } }];
    const results = [];
    for (const options of scopes) results.push(await value(counter, {}, options));
    expect(results).toEqual([1, 1, 2, 3, 2, 4]);
  });

  test('expires, and keeps no failure', async () => {
    const { run } = project();
    const answers = vi.fn().mockRejectedValueOnce(new Error('x')).mockReturnValueOnce('a').mockReturnValueOnce('b');
    const cached = tool({ cache: '20ms', run: answers });
    expect([(await run(cached)).kind, (await run(cached)).text]).toEqual(['failed', 'a']);
    await sleep(40);
    expect((await run(cached)).text).toBe('b');
  });

  test.each([
    ['the workspace', viaWorkspace],
    ['a path of its own', (_args, context) => viaWorkspace({ path: 'data/a.txt' }, context)],
    ['fs directly', ({ path }, { root }) => readFileSync(join(root, path), 'utf8')],
  ])('is never stale for a file read through %s', async (_name, read) => {
    const { run, write, root } = project();
    const spy = vi.fn(read);
    const cached = tool({ input, cache: '1h', run: spy });
    for (const content of ['one', 'two']) {
      write('data/a.txt', content);
      utimesSync(join(root, 'data/a.txt'), 1000, 1000);
      for (const _ of [1, 2]) expect((await run(cached, { path: 'data/a.txt' })).text).toBe(content);
    }
    expect(spy).toHaveBeenCalledTimes(2);
  });

  test("never gives one run's output to another", async () => {
    const { run, refusal } = project({ 'output/run-1/notes.md': 'mine' });
    const cached = tool({ input, cache: '1h', run: viaWorkspace });
    expect((await run(cached, { path: 'notes.md' })).text).toBe('mine');
    expect(await refusal(cached, { path: 'notes.md' }, { key: 'run-2' })).toContain('outside');
  });
});

describe('large results', () => {
  const rows = Array.from({ length: 2000 }, (_, id) => ({ id, name: `名前 "${id}" 😀` }));
  const large = tool({ run: () => rows });

  test.each([600, 4096, 16_384])('a preview with handle and hash fits %i bytes', async (inlineBytes) => {
    const { text, stored } = await project().run(large, {}, { inlineBytes });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(inlineBytes);
    expect(stored.sha256).toBe(createHash('sha256').update(JSON.stringify(rows)).digest('hex'));
    expect(JSON.parse(text)).toMatchObject({ ...stored, preview: expect.stringContaining('[{"id":0') });
  });

  test('50 MB is stored, and its end can be found', async () => {
    const { run, value } = project();
    const { text, stored } = await run(tool({ run: () => `${'some log line\n'.repeat(3_750_000)}the Needle` }));
    expect(text.length).toBeLessThan(4096);
    expect(stored.bytes).toBe(52_500_010);
    const { matches } = await value('read_result', { handle: stored.handle, search: 'needle' });
    expect(matches).toEqual([{ offset: 52_500_004, text: 'the Needle' }]);
  });

  test('pages add up to the whole result', async () => {
    const { run, value } = project();
    const { handle } = (await run(large)).stored;
    let whole = '';
    for (let offset = 0; offset !== undefined;) {
      const page = await value('read_result', { handle, offset });
      whole += page.text;
      offset = page.nextOffset;
    }
    expect(JSON.parse(whole)).toEqual(rows);
  });

  test('a handle stands for text, for JSON, or for a file that is removed afterwards', async () => {
    const { run, value, text } = project();
    const { handle } = (await run(large)).stored;
    await run('write_file', { path: 'rows.json', content: handle });
    expect(JSON.parse(text('output/run-1/rows.json'))).toEqual(rows);
    const count = tool({ input: z.object({ rows: z.array(z.any()) }), run: (args) => args.rows.length });
    expect(await value(count, { rows: handle })).toBe(2000);
    expect((await value('count_keywords', { paths: [handle], keywords: ['名前'] })).counts).toEqual({ 名前: 2000 });
    const file = (await run(tool({ run: (_args, { files }) => files.readable(handle) }))).text;
    expect([file.endsWith('.json'), existsSync(file)]).toEqual([true, false]);
  });

  test('an unknown handle is refused before anything runs', async () => {
    const content = `result:${'0'.repeat(24)}`;
    expect(await project().refusal('write_file', { path: 'a.md', content })).toContain('no stored result');
    expect(await project().refusal('read_result', { handle: 'result:../x' })).toContain('no stored result');
  });
});

test('a declared read cannot turn into a write, which would be repeated after a crash', async () => {
  const run = vi.fn();
  expect(await project().refusal(tool({ effectOf: () => 'write', run }))).toContain("declare effect: 'write'");
  expect(run).not.toHaveBeenCalled();
});
