import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ask, type Caller, type Gate, gateAt, LEASE_MS, leave, renew } from '../../src/storage/limiter/gate.js';
import type { Limits } from '../../src/storage/limiter/types.js';
import { newSite, onBothDatabases } from './support.js';

type Provider = (now: number) => boolean;

function slidingWindow(limit: number, ms = 1000): Provider {
  const taken: number[] = [];
  return (now) => (taken.at(-limit) ?? -Infinity) <= now - ms && taken.push(now) > 0;
}

function fixedWindow(limit: number): Provider {
  const counts = new Map<number, number>();
  return (now) => {
    const second = Math.floor(now / 1000);
    counts.set(second, (counts.get(second) ?? 0) + 1);
    return counts.get(second)! <= limit;
  };
}

function tokenBucket(limit: number): Provider {
  let fullAt = 0;
  return (now) => {
    const after = Math.max(fullAt, now) + 1000 / limit;
    if (after - now > 1000) return false;
    fullAt = after;
    return true;
  };
}

interface Scene {
  limits?: Limits;
  provider?: Provider;
  runs: Caller['priority'][];
  seconds: number;
  callMs?: number;
  tokens?: number;
}

const random = await fc.sample(fc.noBias(fc.nat(999)), { seed: 7, numRuns: 997 });

/** Runs call without pause on a simulated clock. Timers are up to a second late, and requests up to 30 ms. */
function simulate({ limits = {}, provider = () => true, runs, seconds, callMs = 200, tokens = 0 }: Scene) {
  let draws = 0;
  const upTo = (ms: number) => (ms * random[draws++ % random.length]) / 1000;
  const start = 1e9;
  let now = start;
  let saved: Gate | undefined;
  const gate = () => (saved = gateAt(saved, now));
  const calls: { at: number; ok: boolean; waited: number; priority: string }[] = [];

  function* run(priority: Caller['priority'], name: number) {
    yield priority === 'interactive' ? 3000 : name * 20;
    for (let n = 0; ; n++) {
      const caller = { id: `${name}.${n}`, priority, since: now, tokens };
      let turn = ask(gate(), limits, caller, now);
      for (; turn.kind !== 'go'; turn = ask(gate(), limits, caller, now)) {
        yield turn.kind === 'soon' ? 25 : turn.ms + upTo(1000);
      }
      yield turn.at - now + upTo(30);
      const ok = provider(now);
      calls.push({ at: now - start, ok, waited: now - caller.since, priority });
      yield ok ? callMs : 10;
      leave(gate(), limits, caller, turn.at, { throttled: !ok, retryAfterMs: 1000 }, now);
      yield ok ? 50 : 1000 + upTo(1000);
    }
  }

  const threads = runs.map((priority, name) => ({ due: now, steps: run(priority, name) }));
  while (now < start + seconds * 1000) {
    const next = threads.reduce((a, b) => (b.due < a.due ? b : a));
    now = next.due;
    next.due += next.steps.next().value as number;
  }
  const taken = calls.filter(({ ok }) => ok);
  return { calls, taken, rate: taken.length / seconds, refused: 1 - taken.length / calls.length };
}

const batch = (count: number) => Array<'batch'>(count).fill('batch');

describe.each([
  ['sliding window', slidingWindow],
  ['fixed window', fixedWindow],
  ['token bucket', tokenBucket],
])('a batch against a %s of 10 requests a second', (_name, providerOf) => {
  test('reaches 90% of it with under 1% refused when the limit is configured', () => {
    const limits = { requestsPerMinute: 600 };
    const { rate, refused } = simulate({ limits, provider: providerOf(10), runs: batch(50), seconds: 60 });
    expect(rate).toBeGreaterThan(9);
    expect(refused).toBeLessThan(0.01);
  });

  test.each([6, 20, 50])('learns nine tenths of it, with under a tenth refused, at %i runs at once', (count) => {
    const { rate, refused } = simulate({ provider: providerOf(10), runs: batch(count), seconds: 60 });
    expect(rate).toBeGreaterThan(9);
    expect(refused).toBeLessThan(0.1);
  });
});

describe('the rules', () => {
  test('a batch learns a limit that is counted by the minute', () => {
    const { rate, refused } = simulate({ provider: slidingWindow(60, 60_000), runs: batch(10), seconds: 900 });
    expect(rate).toBeGreaterThan(0.8);
    expect(refused).toBeLessThan(0.2);
  });

  test.each([1, 30])('one stray refusal, of call %i, does not hold a batch back for long', (stray) => {
    let count = 0;
    const { taken } = simulate({ provider: () => ++count !== stray, runs: batch(10), seconds: 30 });
    expect(taken.filter(({ at }) => at > 25_000).length / 5).toBeGreaterThan(30);
  });

  test.each([
    [{ requestsPerMinute: 600 }, 2000],
    [{ requestsPerMinute: 12 }, 8000],
    [{ concurrency: 2 }, 2000],
    [{ tokensPerMinute: 60_000 }, 8000],
  ])('an interactive run passes a long batch under %j', (limits, longest) => {
    const { calls } = simulate({ limits, runs: [...batch(60), 'interactive'], seconds: 40, tokens: 500 });
    const waits = calls.filter(({ priority }) => priority === 'interactive').map(({ waited }) => waited);
    expect(waits.length).toBeGreaterThan(4);
    expect(Math.max(...waits)).toBeLessThan(longest);
  });

  test('no minute holds more tokens or requests than the limits, and most of the tighter one is used', async () => {
    const scene = fc.record({
      tokensPerMinute: fc.integer({ min: 10_000, max: 40_000 }),
      requestsPerMinute: fc.integer({ min: 10, max: 60 }),
      runs: fc.array(fc.constantFrom('batch' as const, 'interactive' as const), { minLength: 4, maxLength: 8 }),
    });
    const property = fc.property(scene, ({ runs, ...limits }) => {
      const most = Math.min(limits.requestsPerMinute, Math.floor(limits.tokensPerMinute / 700));
      const { refused, rate } = simulate({
        limits,
        runs,
        provider: slidingWindow(most, 59_950),
        seconds: 240,
        tokens: 700,
      });
      expect(refused).toBe(0);
      expect(rate * 60).toBeGreaterThan(most * 0.85);
    });
    await fc.assert(property, { seed: 7, numRuns: 15 });
  });

  test('places at once stay busy although timers are late', () => {
    const { rate } = simulate({ limits: { concurrency: 3 }, runs: batch(40), seconds: 30, callMs: 300 });
    expect(rate).toBeGreaterThan(8);
    expect(rate).toBeLessThanOrEqual(10);
  });

  test("a dead worker's place comes free, and a renewed one does not", () => {
    const limits = { concurrency: 2 };
    const caller = (id: string): Caller => ({ id, priority: 'interactive', since: 0, tokens: 0 });
    const gate = gateAt(undefined, 0);
    for (const id of ['dead', 'alive']) ask(gate, limits, caller(id), 0);
    renew(gate, 'alive', LEASE_MS / 2);
    const later = gateAt(gate, LEASE_MS);
    expect(['a', 'b'].map((id) => ask(later, limits, caller(id), LEASE_MS).kind)).toEqual(['go', 'soon']);
  });

  test('tokens that were used beyond the estimate are counted', () => {
    const limits = { tokensPerMinute: 1000 };
    const caller: Caller = { id: 'a', priority: 'interactive', since: 5, tokens: 10 };
    const gate = gateAt(undefined, 5);
    ask(gate, limits, caller, 5);
    leave(gate, limits, caller, 5, { tokens: 1000 }, 100);
    expect(ask(gate, limits, caller, 100).kind).toBe('wait');
  });
});

const call = { key: 'model:m', tokens: 0, priority: 'interactive', holdMs: 60_000 } as const;

onBothDatabases('the limiter', (site) => {
  test('keeps three workers to the calls at once that are allowed', async () => {
    const place = await site();
    const limiters = [0, 1, 2].map(() => place.open().limiter);
    const seen = { now: 0, most: 0, done: 0 };
    const work = async (n: number, ticket?: string): Promise<void> => {
      const turn = await limiters[n % 3].enter({ ...call, limits: { concurrency: 2 }, ticket });
      if (turn.kind === 'wait') return sleep(Math.min(turn.ms, 50)).then(() => work(n, turn.ticket));
      seen.most = Math.max(seen.most, ++seen.now);
      await sleep(60);
      Object.assign(seen, { now: seen.now - 1, done: seen.done + 1 });
      turn.leave({});
    };
    await Promise.all(Array.from({ length: 9 }, (_, n) => work(n)));
    expect(seen).toEqual({ now: 0, most: 2, done: 9 });
    expect(place.errors).toEqual([]);
  });

  test('shares a rate between workers, and keeps keys apart', async () => {
    const place = await site();
    const enter = (key: string) => place.open().limiter.enter({ ...call, key, limits: { requestsPerMinute: 1 } });
    const turns = await Promise.all(['model:a', 'model:a', 'model:b'].map(enter));
    expect(turns.map(({ kind }) => kind).sort()).toEqual(['go', 'go', 'wait']);
  });
});

test('with the database away, a limited call waits and a batch with no limits goes on', async () => {
  const place = await newSite();
  writeFileSync(join(place.root, '.errand'), '');
  const { limiter } = place.open();
  expect((await limiter.enter({ ...call, limits: { concurrency: 1 } })).kind).toBe('wait');
  expect((await limiter.enter({ ...call, limits: {}, priority: 'batch' })).kind).toBe('go');
  expect(place.errors).toHaveLength(2);
});
