import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { noUsage } from '../../src/core/usage.js';
import { cipherFromEnv } from '../../src/storage/cipher.js';
import { rebuildIndex } from '../../src/storage/runs/rebuild.js';
import { newSite, onBothDatabases } from './support.js';

const T0 = Date.UTC(2030, 0, 1);
const at = (ms: number) => new Date(T0 + ms).toISOString();
const ref = (id: string, more = {}) => ({ id, key: `${id}-key`, agent: 'a', ...more });
const usage = (inputTokens: number, costUsd: number | null = 0.5) => ({ ...noUsage(), inputTokens, costUsd });
const event = (ms: number, type: string, more = {}): any => ({ type, at: at(ms), step: 1, ...more });
const started = (ms: number, more = {}) => event(ms, 'started', { task: 'Check the data', step: 0, ...more });
const model = (ms: number, step: number, used = usage(10)) =>
  event(ms, 'model', { step, outcome: 'reply', usage: used });
const tool = (ms: number, callId: string, ok: boolean) => event(ms, 'tool', { callId, tool: 'pay', ok, ms });
const request = (ms: number, id: string, more = {}) =>
  event(ms, 'request', { request: { id, kind: 'approval', step: 1, openedAt: at(ms), expiresAt: null, ...more } });
const ended = (ms: number, status = 'completed', reason = 'answered', used = usage(100)) =>
  event(ms, 'ended', { result: { status, reason, verified: status === 'completed', usage: used } });

onBothDatabases('the run index', (site) => {
  test('gives the same run whatever the order, repeats and workers of its events', async () => {
    const place = await site();
    const workers = [place.open().index, place.open().index];
    const events = [
      started(0, { parent: 'batch' }),
      model(1, 1),
      event(2, 'state', { state: 'retrying' }),
      tool(3, 'c1', true),
      request(4, 'decided'),
      event(5, 'decision', { id: 'decided' }),
      model(6, 2),
      request(7, 'open'),
      event(8, 'state', { state: 'waiting', detail: 'for approval' }),
    ];
    const deliveries = fc.shuffledSubarray([...events, ...events], { minLength: events.length * 2 });
    const routes = fc.iterator(fc.record({ worker: fc.nat(1), flush: fc.boolean() }), { minLength: Infinity });
    let count = 0;
    const property = fc.property(deliveries, routes, async (order, route) => {
      const run = ref(`r${count++}`, { user: `u${count}` });
      for (const one of order) {
        const { worker, flush } = route.next().value;
        workers[worker].apply(run, one);
        if (flush) await workers[worker].flush();
      }
      await workers[1].flush();
      expect(await workers[0].run(run.id)).toMatchObject({
        state: 'waiting',
        detail: 'for approval',
        parent: 'batch',
        task: 'Check the data',
        startedAt: at(0),
        usage: { steps: 2, toolCalls: 1, inputTokens: 20, costUsd: 1 },
      });
      expect((await workers[0].inbox({ user: run.user })).map((item) => item.request.id)).toEqual(['open']);
    });
    await fc.assert(property, { seed: 7, numRuns: 15 });
    expect(place.errors).toEqual([]);
  });

  test('shows a request to another process with no flush, once for a family, until the run ends', async () => {
    const place = await site();
    const [worker, reader] = [place.open().index, place.open().index];
    worker.apply(ref('parent'), started(0));
    worker.apply(ref('child'), request(5, 'q'));
    worker.apply(ref('parent'), request(6, 'q', { runId: 'child' }));
    worker.apply(ref('old'), request(1, 'x', { expiresAt: '2001-01-01T00:00:00Z' }));
    await vi.waitFor(async () => expect(await reader.inbox()).toMatchObject([{ run: { id: 'parent' } }]), 5000);
    for (const id of ['parent', 'child']) worker.apply(ref(id), ended(9, 'cancelled', 'cancelled'));
    await worker.flush();
    worker.apply(ref('parent'), event(99, 'state', { state: 'running' }));
    expect(await worker.inbox()).toEqual([]);
    expect(await worker.run('parent')).toMatchObject({ state: 'cancelled', usage: { inputTokens: 100 } });
    expect((await worker.open()).map(({ id }) => id)).toEqual(['old']);
  });

  test('goes on past an event that the database refuses', async () => {
    const place = await site();
    const { index } = place.open();
    index.apply(ref('bad'), event(1, 'fault', { of: 'tool', name: null }));
    index.apply(ref('good'), started(0));
    expect((await index.runs()).map(({ id }) => id)).toEqual(['good']);
    expect(place.errors).toHaveLength(1);
  });

  test('keeps a run pending only until a worker reports', async () => {
    const place = await site();
    const [server, worker] = [place.open().index, place.open().index];
    const announce = () => {
      server.apply(ref('r'), started(50));
      server.apply(ref('r'), event(50, 'state', { state: 'pending', step: 0 }));
      return server.run('r');
    };
    expect((await announce())?.state).toBe('pending');
    worker.apply(ref('r'), started(10));
    await worker.flush();
    expect((await announce())?.state).toBe('running');
  });

  test('pages runs of one millisecond, filters them, and means the newest by an id', async () => {
    const { index } = (await site()).open();
    for (const id of ['a', 'b', 'c']) index.apply(ref(id), started(5));
    index.apply(ref('a', { key: 'a-again', user: 'kim' }), started(9, { task: "100% of 报告\0 \ud800 '; --" }));
    const first = await index.runs({ limit: 2 });
    const second = await index.runs({ before: first[1].cursor });
    expect([...first, ...second].map(({ key }) => key)).toEqual(['a-again', 'c-key', 'b-key']);
    for (const filter of [{ user: 'kim' }, { search: '%' }, { search: '报告' }, { search: "'; --" }]) {
      expect(await index.runs(filter)).toMatchObject([{ key: 'a-again' }]);
    }
    expect(await index.runs({ search: 'CHECK THE', state: 'running', agent: 'a' })).toHaveLength(2);
    await expect(index.runs({ before: 'yesterday' })).rejects.toMatchObject({ code: 'invalid' });
    await index.forget('a-again');
    expect((await index.run('a'))?.key).toBe('a-key');
  });

  test("counts rates, percentiles, failures and retries, and a sub-agent's tokens once", async () => {
    const { index } = (await site()).open();
    const hour = 3_600_000;
    const fault = (of: string, name: string) => event(hour + 1, 'fault', { of, name, kind: 'transient', attempt: 1 });
    const runs: [any, any[]][] = [
      [ref('parent'), [started(0), tool(10, 'c1', true), ended(1000)]],
      [
        ref('child', { agent: 'b' }),
        [started(1, { parent: 'parent' }), ended(201, 'completed', 'answered', usage(40))],
      ],
      [
        ref('bad'),
        [started(hour), fault('model', 'default'), fault('tool', 'pay'), ended(hour + 3000, 'failed', 'loop')],
      ],
      [ref('open'), [started(hour), model(hour, 1, usage(7, null)), { ...tool(30, 'c1', false), at: at(hour) }]],
    ];
    for (const [run, events] of runs) for (const one of events) index.apply(run, one);
    expect(await index.stats()).toMatchObject({
      ...{ runs: 4, open: 1, completed: 2, failed: 1, verified: 2, completionRate: 2 / 3, retries: 2 },
      ...{ inputTokens: 207, costUsd: 1, unpriced: 1, durationMs: { p50: 1000, p95: 3000 } },
      reasons: [{ reason: 'loop', runs: 1 }],
      tools: [{ tool: 'pay', calls: 2, failures: 1, retries: 1, meanMs: 20 }],
      agents: [
        { agent: 'a', runs: 3, failed: 1 },
        { agent: 'b', inputTokens: 40 },
      ],
      hours: [
        { hour: at(0), runs: 2, failed: 0 },
        { hour: at(hour), failed: 1, retries: 2 },
      ],
    });
    expect((await index.stats({ since: at(hour) })).runs).toBe(2);
    expect(await index.stats({ agent: 'none' })).toMatchObject({ runs: 0, completionRate: null, durationMs: null });
  });
});

test('a rebuild mends runs from history, and keeps those whose history is gone', async () => {
  const { index } = (await newSite()).open();
  index.apply(ref('expired'), ended(1));
  index.apply(ref('r'), tool(1, 'lost', false));
  const client: any = {
    list: async () => [{ id: 'r' }],
    events: () => [started(0, { key: 'r-key', agent: 'a' }), ended(5)].map((one) => ({ ...one, runId: 'r' })),
  };
  expect(await rebuildIndex(index, client)).toBe(1);
  expect(await index.stats()).toMatchObject({ runs: 2, completed: 2, tools: [] });
});

test("a rebuild does not count an open run's retries again", async () => {
  const { index } = (await newSite()).open();
  const fault = (ms: number) => event(ms, 'fault', { of: 'model', name: 'default', kind: 'transient', attempt: 1 });
  index.apply(ref('r'), fault(1));
  const history = [started(0, { key: 'r-key', agent: 'a' }), fault(3)].map((one) => ({ ...one, runId: 'r' }));
  await rebuildIndex(index, { list: async () => [{ id: 'r' }], events: () => history } as any);
  expect(await index.stats()).toMatchObject({ open: 1, retries: 1 });
});

test('with a cipher, tasks and requests are not in the database as text', async () => {
  const place = await newSite();
  const { index } = place.open({ cipher: cipherFromEnv({ ERRAND_ENCRYPTION_KEYS: 'a'.repeat(64) }) });
  index.apply(ref('r'), started(0, { task: 'Raise the salaries' }));
  index.apply(ref('r'), request(1, 'q', { arguments: { what: 'salaries' } }));
  expect(await index.inbox()).toMatchObject([{ run: { task: 'Raise the salaries' }, request: { arguments: {} } }]);
  await expect(place.open().index.runs()).rejects.toThrow(/ERRAND_ENCRYPTION_KEYS/);
  const log = readFileSync(join(place.root, '.errand/errand.db-wal'), 'latin1');
  expect([log.includes('r-key'), log.includes('salaries')]).toEqual([true, false]);
});

test('a full buffer drops statistics before ends, and says so', async () => {
  const place = await newSite();
  const { index } = place.open();
  const state = event(1, 'plan');
  for (let n = 0; n < 50_010; n++) index.apply(ref('r'), state);
  index.apply(ref('r'), ended(2));
  expect((await index.run('r'))?.state).toBe('completed');
  expect(String(place.errors)).toMatch(/missed 10 events.*--rebuild/);
});

onBothDatabases('token streams', (site) => {
  test('reach listeners here and elsewhere once and in order, until they stop', async () => {
    const place = await site();
    const [worker, server] = [place.open().streams, place.open().streams];
    const heard = { here: '', there: '', probe: '' };
    worker.subscribe('r', ({ text }) => (heard.here += text));
    const stop = server.subscribe('r', ({ text }) => (heard.there += text));
    server.subscribe('probe', ({ text }) => (heard.probe += text));
    const roundTrip = (mark: string) =>
      vi.waitFor(() => {
        worker.publish('probe', 1, mark);
        expect(heard.probe).toContain(mark);
      }, 5000);
    await roundTrip('a');
    for (const [step, text] of ['你好', '\0 ', 'world'].entries()) worker.publish('r', step, text);
    worker.publish('other', 1, 'unheard');
    await roundTrip('b');
    stop();
    worker.publish('r', 3, '!');
    await roundTrip('c');
    expect(heard).toMatchObject({ here: '你好\0 world!', there: '你好\0 world' });
    expect(place.errors).toEqual([]);
  });
});
