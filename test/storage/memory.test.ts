import { mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { allowSchema } from '../../src/core/schemas.js';
import { locateStorage } from '../../src/storage/config.js';
import { lazyDatabase } from '../../src/storage/database/database.js';
import { createSeal } from '../../src/storage/database/seal.js';
import { splitPassages } from '../../src/storage/search/passages.js';
import { Sketches, sketchOf } from '../../src/storage/search/sketches.js';
import { memoryTools } from '../../src/tools/memory/index.js';
import { createWorkspace } from '../../src/tools/workspace.js';
import { newSite, onBothDatabases } from './support.js';

const kim = { agent: 'a', user: 'kim' };
const facts = (...texts: string[]) => texts.map((text) => ({ kind: 'fact' as const, text }));
const texts = (found: { text: string }[]) => found.map(({ text }) => text);

/** A scripted embeddings model with one dimension for each topic. */
function embedder(id = 'topics') {
  const topics = [/car|vehicle/, /dog|puppy/, /tea|drink/];
  const model = {
    id,
    secrets: [],
    down: false,
    seen: [] as string[],
    async embed(inputs: string[]) {
      if (model.down) throw new Error('The endpoint is down.');
      if (inputs.some((text) => text.length > 500)) throw new Error('The input is too long.');
      model.seen.push(...inputs);
      return inputs.map((text) => Float32Array.from([...topics.map((topic) => Number(topic.test(text))), 0.01]));
    },
  };
  return model;
}

function write(root: string, files: Record<string, string | Buffer>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
}

function caller(storage: any, root: string, read: string[] = [], user = 'kim') {
  return async (name: string, args: object): Promise<any> => {
    const allow = allowSchema.parse({ read });
    const files = createWorkspace({ root, allow, output: storage.output('run'), blobs: storage.blobs });
    const tool: any = memoryTools(storage).find((one) => one.name === name);
    const { signal } = new AbortController();
    return tool.run(tool.input.parse(args), { agent: 'a', user, runId: 'run-1', root, allow, files, signal });
  };
}

test('a SQLite file that a release wrote opens whole, and takes more', async () => {
  const place = await newSite();
  const released = readFileSync(new URL('released/schema-1.db.gz', import.meta.url));
  write(place.root, { '.errand/errand.db': gunzipSync(released) });
  const model = embedder();
  const { memory, index } = place.open({ embedder: model });
  expect(texts(await memory.recall(kim, 'vehicle', 3))).toEqual(['The car is blue']);
  expect(texts(await memory.recall(kim, 'señor', 1))).toEqual(['The dog is called Señor']);
  expect(model.seen).toEqual(['vehicle', 'señor']);
  expect(await index.inbox()).toMatchObject([{ run: { id: 'r1', state: 'waiting' }, request: { id: 'q1' } }]);
  await memory.add(kim, ...facts('Green tea is best'));
  expect(texts(await memory.recall(kim, 'drink', 3))).toEqual(['Green tea is best']);
  expect(place.errors).toEqual([]);
});

onBothDatabases('memory', (site) => {
  test('is kept apart by agent and user, and remembering or forgetting twice is harmless', async () => {
    const place = await site();
    const storage = place.open();
    const [call, other] = ['kim', 'lee'].map((user) => caller(storage, place.root, [], user));
    const note = { text: 'Invoices go to accounts', kind: 'preference' };
    const [{ id }, again] = await Promise.all([
      call('remember', note),
      caller(place.open(), place.root)('remember', note),
    ]);
    expect(again.id).toBe(id);
    expect(await call('recall', { query: 'invoice' })).toMatchObject({ memories: [{ ...note, id, runId: 'run-1' }] });
    for (const scope of [{ agent: 'a' }, { agent: 'a', user: 'lee' }, { agent: 'b', user: 'kim' }]) {
      expect(await storage.memory.recall(scope, 'invoice', 5)).toEqual([]);
    }
    expect((await other('forget', { id })).forgotten).toBe(false);
    expect((await call('forget', { id })).forgotten).toBe(true);
    expect((await call('forget', { id })).forgotten).toBe(false);
    expect(await call('recall', { query: 'invoice' })).toEqual({ memories: [] });
  });

  test('is found by stems, Chinese words and rare terms, and any query is only text', async () => {
    const { memory } = (await site()).open();
    const filler = Array.from({ length: 200 }, (_, n) => `Order ${n} was shipped`);
    const notes = ['Zoë is running the café', '用户养了一只猫', '季度报告用人民币计价', 'Order A-7731 was lost'];
    await memory.add(kim, ...facts(...notes, ...filler));
    const best = async (query: string) => (await memory.recall(kim, query, 1))[0]?.text;
    expect(await best('who runs the CAFE?')).toBe(notes[0]);
    expect(await best('我的猫叫什么')).toBe(notes[1]);
    expect(await best('报告的货币')).toBe(notes[2]);
    expect(await best('was order ａ-７７３１ shipped')).toBe(notes[3]);
    for (const query of ['天气怎么样', 'what is the', `"*' OR NEAR( \0 \ud800`, ''])
      expect(await best(query)).toBeUndefined();
  });

  test('starts a run with preferences and what matches the task', async () => {
    const { memory } = (await site()).open();
    await memory.add(kim, { kind: 'preference', text: 'Answer in French' }, ...facts('Sales fell', 'Rain is due'));
    expect(texts(await memory.forTask(kim, 'Report on sales', 5))).toEqual(['Answer in French', 'Sales fell']);
  });

  test("joins vectors with full text, follows another worker's changes, and outlasts the endpoint", async () => {
    const place = await site();
    const model = embedder();
    const [one, two] = [0, 1].map(() => place.open({ embedder: model }).memory);
    await one.add(kim, ...facts('Has a red car', 'Likes green tea'));
    expect(texts(await two.recall(kim, 'green vehicle', 5)).sort()).toEqual(['Has a red car', 'Likes green tea']);
    model.down = true;
    const [id] = await one.add(kim, ...facts('Walks the dog'));
    expect(texts(await two.recall(kim, 'dog', 5))).toEqual(['Walks the dog']);
    expect(String(place.errors[0])).toMatch(/down/);
    model.down = false;
    expect(texts(await two.recall(kim, 'puppy', 5))).toEqual(['Walks the dog']);
    await one.forget(kim, id);
    expect(await two.recall(kim, 'puppy', 5)).toEqual([]);
    const changed = place.open({ embedder: embedder('newer') }).memory;
    expect(await changed.embedAll()).toBe(2);
    expect(texts(await changed.recall(kim, 'drink', 5))).toEqual(['Likes green tea']);
  });
});

onBothDatabases('knowledge', (site) => {
  test('is read again only where files changed, even when two workers index at once', async () => {
    const place = await site();
    const long = Array.from({ length: 120 }, (_, n) => `Clause${n} ${'applies here. '.repeat(60)}`).join('\n\n');
    write(place.root, { 'a.md': 'Refunds take ten days', 'b.md': long, 'c.md': 'Refunds need a receipt' });
    const search = (names: string[], query: string, storage = place.open()) =>
      storage.knowledge.search({
        query,
        limit: 5,
        documents: new Map(names.map((name) => [name, join(place.root, name)])),
        isGone: async (name) => name === 'c.md',
        read: async (path) => readFileSync(path, 'utf8'),
        signal: new AbortController().signal,
      });
    const all = ['a.md', 'b.md', 'c.md'];
    for (const { passages } of await Promise.all([search(all, 'clause119'), search(all, 'clause119')])) {
      expect(passages).toMatchObject([{ source: 'b.md', part: 120, parts: 120 }]);
    }
    write(place.root, { 'a.md': 'Refunds take two days' });
    utimesSync(join(place.root, 'b.md'), 1, 1);
    expect(await search(['a.md', 'b.md'], 'refund')).toMatchObject({
      indexed: 1,
      passages: [{ text: 'Refunds take two days' }],
    });
    expect((await search(all, 'receipt')).indexed).toBe(1);
  });

  test('writes and removes short, empty and long documents together, and leaves no posting behind', async () => {
    const place = await site();
    const { knowledge } = place.open();
    const long = Array.from({ length: 700 }, (_, at) => `word${at} ${'filler '.repeat(130)}`).join('\n\n');
    const files = { short: 'word699 apples', empty: '', long, last: 'pears' };
    write(place.root, files);
    const search = async (query: string, names: string[]) => {
      const documents = new Map(names.map((name) => [name, join(place.root, name)]));
      const read = async (path: string) => readFileSync(path, 'utf8');
      const { signal } = new AbortController();
      const { passages, indexed } = await knowledge.search({
        query,
        limit: 5,
        documents,
        read,
        signal,
        isGone: async () => true,
      });
      return [indexed, ...passages.map(({ source, part }) => `${source} ${part}`).sort()];
    };
    expect(await search('word699 word300 pears', Object.keys(files))).toEqual([
      4,
      'last 1',
      'long 301',
      'long 700',
      'short 1',
    ]);
    expect(await search('word699', ['short'])).toEqual([0, 'short 1']);
    const database = lazyDatabase(locateStorage({}, place.root, place.env).database, createSeal(undefined));
    const { db } = await database.get();
    expect(await db.selectFrom('errand_postings').select('term').execute().finally(database.close)).toHaveLength(2);
  });

  test('names the encoding that it guessed for a source', async () => {
    const place = await site();
    write(place.root, { 'docs/menu.txt': Buffer.from('Un café à la crème, et une crêpe', 'latin1') });
    const found = await caller(place.open(), place.root, ['docs'])('search_knowledge', { query: 'creme' });
    expect(found.guessedEncodings).toEqual(['windows-1252']);
  });

  test('never gives an agent a document that it may not read, though another agent indexed it', async () => {
    const place = await site();
    const model = embedder();
    const storage = place.open({ embedder: model });
    write(place.root, {
      'docs/cars.md': 'The company car policy',
      'docs/.env': 'car password',
      'docs/broken.txt': Buffer.from([0, 1, 2, 0, 0, 0, 0, 255, 3, 0]),
      'hr/pay.md': 'The car of the director',
      'output/run/draft.md': 'My own draft about a car',
    });
    symlinkSync(join(place.root, 'hr'), join(place.root, 'docs/link'), 'junction');
    const search = (read: string[], args = {}) =>
      caller(storage, place.root, read)('search_knowledge', { query: 'vehicle director', ...args });
    const sources = ({ passages }: any) => passages.map(({ source }: any) => source).sort();
    expect(sources(await search(['.']))).toEqual(['docs/cars.md', 'hr/pay.md']);
    const narrow = await search(['docs']);
    expect(sources(narrow)).toEqual(['docs/cars.md']);
    expect(narrow.skipped).toMatchObject([{ path: 'docs/broken.txt' }]);
    expect(model.seen.filter((text) => text.includes('policy'))).toHaveLength(1);
    await expect(search(['docs'], { folder: 'hr' })).rejects.toThrow(/outside what this agent may read/);
    rmSync(join(place.root, 'hr/pay.md'));
    expect(sources(await search(['.']))).toEqual(['docs/cars.md']);
  });
});

test('a text that is too long for the embeddings model is found by its start', async () => {
  const { memory } = (await newSite()).open({ embedder: embedder() });
  await memory.add(kim, ...facts(`The dog ${'barks '.repeat(200)}`));
  expect(await memory.recall(kim, 'puppy', 5)).toHaveLength(1);
});

test('a conclusion that is later verified becomes a fact of the later run', async () => {
  const { memory } = (await newSite()).open();
  await memory.add(kim, { kind: 'conclusion', text: 'Sales fell', runId: 'one' });
  await memory.add(kim, { kind: 'fact', text: 'Sales  fell ', runId: 'two' });
  expect(await memory.list()).toMatchObject([{ kind: 'fact', runId: 'two' }]);
});

test('a memory that is empty or too long is refused', async () => {
  const { memory } = (await newSite()).open();
  for (const text of [' ', 'x'.repeat(2001)])
    await expect(memory.add(kim, ...facts(text))).rejects.toThrow(/1 to 2000/);
});

test('passages are short, whole characters, and lose nothing but white space', async () => {
  const piece = fc.constantFrom('word ', '句子。', '\n\n', '\n# ', '😀'.repeat(300), 'x'.repeat(333), '\r\n');
  const property = fc.property(fc.array(piece, { maxLength: 200, size: 'max' }), (pieces) => {
    const passages = splitPassages(pieces.join(''));
    expect(passages.join('').replace(/\s/g, '')).toBe(pieces.join('').replace(/\s/g, ''));
    expect(passages.filter((text) => text.length > 1000 || /\p{Surrogate}/u.test(text))).toEqual([]);
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});

test('the shortlist holds the allowed vectors whose signs differ least', async () => {
  const vector = fc
    .array(fc.constantFrom(-1, 1), { minLength: 40, maxLength: 40 })
    .map((signs) => Float32Array.from(signs));
  const property = fc.property(fc.array(vector, { minLength: 1, maxLength: 40, size: 'max' }), vector, (all, query) => {
    const sketches = new Sketches();
    for (const [n, one] of all.entries()) sketches.add([n], sketchOf(one));
    const distance = (n: number) => all[n].filter((sign, at) => sign !== query[at]).length;
    const allowed = (n: number) => n % 3 !== 0;
    const expected = [...all.keys()]
      .filter(allowed)
      .map(distance)
      .sort((a, b) => a - b);
    expect(sketches.nearest(query, 5, allowed).map(distance)).toEqual(expected.slice(0, 5));
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});
