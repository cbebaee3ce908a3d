import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { BatchStore } from '../../src/activities/batch/store.js';
import { itemResult } from '../../src/core/batch.js';
import { afterItem, isStrained, type Window } from '../../src/core/batch-window.js';
import { emptyResult } from '../../src/core/run.js';

const SEEDED = { seed: 7, numRuns: 40 };

test('concurrency stays between one and its cap, and grows only on a clean item', async () => {
  const ends = fc.array(fc.record({ strained: fc.boolean(), ms: fc.nat(50) }), { maxLength: 300, size: 'max' });
  const property = fc.property(fc.integer({ min: 1, max: 40 }), ends, (cap, items) => {
    let window: Window = { size: 1 };
    for (const [now, { strained, ms }] of items.entries()) {
      const { size } = window;
      window = afterItem(window, cap, strained, now - ms, now);
      if (window.size < 1 || window.size > (strained ? size : Math.min(cap, size + 1))) return false;
    }
    return true;
  });
  await fc.assert(property, SEEDED);
});

test('one burst of rate limits steps back once, and the climb after it is slow', () => {
  let window: Window = { size: 20 };
  for (let now = 100; now < 110; now++) window = afterItem(window, 20, true, 0, now);
  expect(window.size).toBe(14);
  for (let now = 200; now < 215; now++) window = afterItem(window, 20, false, 150, now);
  expect(Math.floor(window.size)).toBe(15);
});

test("rate limits and time-outs tell of load, and an item's own failure does not", () => {
  const strained = (reason: any, total = 0, rateLimits = 0) => isStrained({ reason, faults: { total, rateLimits } });
  expect([strained('answered', 1, 1), strained('answered', 1), strained('timeout')]).toEqual([true, true, true]);
  expect([strained('unverified'), strained('model_error', 1)]).toEqual([false, false]);
});

test('results come back in the order of the list, however they arrived', async () => {
  const all = Array.from({ length: 230 }, (_, at) => at + 1);
  const property = fc.property(fc.shuffledSubarray(all), fc.integer({ min: 1, max: 60 }), async (ended, size) => {
    const blobs = new Map<string, Buffer>();
    const store = new BatchStore({
      put: async (key, bytes) => void blobs.set(key, Buffer.from(bytes)),
      get: async (key) => blobs.get(key),
    });
    const entries = all.map((n) => ({ fields: { n } }));
    const snapshot = await store.putSnapshot(entries, []);
    const results = ended.map((item) => itemResult(item, `run-${item}`, emptyResult('failed', 'loop', '')));
    for (let part = 0; results.length > 0; part++) await store.putPart('key', part, results.splice(0, size));
    const seen = [];
    for await (const [item, { fields, result }] of store.outcomes({ plan: { key: 'key' }, snapshot } as any))
      seen.push([item, fields.n, result?.runId]);
    expect(seen).toEqual(all.map((n) => [n, n, ended.includes(n) ? `run-${n}` : undefined]));
  });
  await fc.assert(property, SEEDED);
});
