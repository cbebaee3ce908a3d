import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Chain, hashOf, Transcripts } from '../../src/activities/transcripts.js';
import { jsonBytes, planCompaction } from '../../src/core/compaction.js';
import { parseDuration } from '../../src/core/duration.js';
import { freshLoopWatch, watchForLoop } from '../../src/core/loops.js';
import { afterFault, type ModelHealth, nextModel } from '../../src/core/model-health.js';
import { runKey } from '../../src/core/run-key.js';
import { parseDecision, parseMessage } from '../../src/core/signals.js';
import { asData, fence } from '../../src/core/text.js';
import type { Entry } from '../../src/core/transcript.js';

fc.configureGlobal({ seed: 20_301, numRuns: 200 });

const transcripts = fc.array(fc.array(fc.nat(3000), { maxLength: 3 }), { maxLength: 12 }).map((steps): Entry[] => [
  { role: 'user', kind: 'brief', step: 0, text: 'Go.' },
  ...steps.flatMap((sizes, step): Entry[] => [
    {
      role: 'assistant',
      step,
      text: '',
      calls: sizes.map((_, n) => ({ id: `${step}-${n}`, name: 't', arguments: {} })),
    },
    ...sizes.map(
      (size, n): Entry => ({
        role: 'tool',
        step,
        callId: `${step}-${n}`,
        tool: 't',
        ok: true,
        text: 'x'.repeat(size),
      }),
    ),
  ]),
]);

describe('compaction', () => {
  test('keeps the brief, at most five steps, and every call with its result', async () => {
    await fc.assert(
      fc.property(transcripts, fc.nat(10_000), fc.boolean(), (entries, budget, force) => {
        const range = planCompaction(entries, budget, force);
        const steps = (some: Entry[]) => some.filter(({ role }) => role === 'assistant').length;
        if (!range) return void expect(steps(entries)).toBeLessThan(force ? 1 : 2);
        expect(range.from).toBe(1);
        expect(entries[range.to]?.role).not.toBe('tool');
        expect(steps(entries.slice(range.from, range.to))).toBeGreaterThan(0);
        expect(steps(entries.slice(range.to))).toBeLessThanOrEqual(5);
      }),
    );
  });

  test('never underestimates a size', async () => {
    await fc.assert(
      fc.property(fc.string({ unit: 'binary' }), (text) => jsonBytes(text) >= Buffer.byteLength(JSON.stringify(text))),
    );
  });
});

test("a worker's cache gives exactly the workflow's transcript, whatever it held before", async () => {
  await fc.assert(
    fc.property(
      transcripts,
      transcripts,
      fc.nat(),
      fc.nat(),
      fc.boolean(),
      async (entries, other, cut, had, related) => {
        const count = cut % (entries.length + 1);
        const cache = new Transcripts();
        cache.keepChain('run', new Chain().with((related ? entries : other).slice(0, had % 40)));
        for (const entry of other) cache.keepEntry('run', hashOf(entry), entry);
        const tail = entries.slice(count).map((entry) => (entry.role === 'tool' ? hashOf(entry) : entry));
        const ref = { key: 'run', setup: '', base: new Chain().with(entries.slice(0, count)).head, count, tail };
        const source = {
          setup: () => Promise.reject(),
          page: async (from: number, to: number) => entries.slice(from, Math.min(to, from + 3)),
        };
        expect((await cache.chain(ref, source)).entries).toEqual(entries);
      },
    ),
  );
});

describe('retries', () => {
  const models = [{ name: 'a' }, { name: 'b' }];
  const delays = [1000, 2000, 4000];

  test('come after 1, 2 and 4 s, then go to the next model, then slow down', () => {
    const health: ModelHealth = {};
    const tries: string[] = [];
    for (let now = 0; tries.length < 5;) {
      const { model, waitMs } = nextModel(models, health, 3, now)!;
      now += waitMs;
      tries.push(`${model.name}@${now}`);
      health[model.name] = afterFault(health[model.name], { kind: 'transient', message: '' }, delays, now);
    }
    expect(tries).toEqual(['a@0', 'a@1000', 'a@3000', 'a@7000', 'b@7000']);
    expect(health.a!.readyAt).toBe(15_000);
  });

  test('are never sooner than Retry-After, and never follow a permanent fault', async () => {
    const faults = fc.record({
      kind: fc.constantFrom('transient', 'rate_limit', 'permanent'),
      retryAfterMs: fc.option(fc.nat(1e7), { nil: undefined }),
      message: fc.constant(''),
    });
    await fc.assert(
      fc.property(fc.array(faults, { maxLength: 30 }), (sequence) => {
        const health: ModelHealth = {};
        const allowed: Record<string, number> = { a: 0, b: 0 };
        let now = 0;
        for (const fault of sequence) {
          const next = nextModel(models, health, 3, now);
          if (!next) return void expect(allowed).toEqual({ a: Infinity, b: Infinity });
          now += next.waitMs;
          expect(now).toBeGreaterThanOrEqual(allowed[next.model.name]!);
          allowed[next.model.name] =
            fault.kind === 'permanent' ? Infinity : now + Math.max(1000, fault.retryAfterMs ?? 0);
          health[next.model.name] = afterFault(health[next.model.name], fault as any, delays, now);
        }
      }),
    );
  });
});

test('two calls that take turns are a loop, and the same test after each new edit is not', () => {
  const verdicts = (steps: string[]) => {
    let watch = freshLoopWatch();
    return steps.map((step) => {
      const seen = watchForLoop(watch, [step]);
      watch = seen.watch;
      return seen.verdict;
    });
  };
  expect(verdicts(['a', 'b', 'a', 'b', 'a'])).toEqual(['fine', 'fine', 'warn', 'warn', 'stop']);
  expect(verdicts(['test', 'e1', 'test', 'e2', 'test', 'e3', 'test', 'e4', 'test'])).not.toContain('stop');
});

test('any payload gives a decision with an id and a name, or a reason', async () => {
  const near = fc.record(
    { id: fc.jsonValue(), by: fc.jsonValue(), text: fc.jsonValue(), arguments: fc.jsonValue() },
    { requiredKeys: [] },
  );
  await fc.assert(
    fc.property(
      fc.oneof(fc.anything(), near),
      fc.constantFrom('approve', 'reject', 'answer', undefined),
      (payload, action) => {
        const parsed = parseDecision(payload, action as any);
        expect(parsed.ok ? [parsed.value.id, parsed.value.by] : [parsed.reason, parsed.reason]).toEqual([
          expect.any(String),
          expect.any(String),
        ]);
        expect(parseMessage(payload)).toHaveProperty('ok');
      },
    ),
  );
});

test('durations are read as people write them, and nothing else is', () => {
  expect(['500ms', '1.5s', '1h30m', '10 minutes', '7D', '1mo'].map(parseDuration)).toEqual([
    500, 1500, 5_400_000, 600_000, 604_800_000, 2_592_000_000,
  ]);
  expect(['', '30', '-5s', '5 parsecs', '0s', '2031-01-02T10:00:00Z'].map(parseDuration)).toEqual(
    Array(6).fill(undefined),
  );
});

test('no text leaves its fence, its data tag or its folder', async () => {
  const tricky = fc
    .array(fc.oneof(fc.constantFrom('`', '```', '</data>', '<DATA', '\n', '../', '\\'), fc.string()))
    .map((parts) => parts.join(''));
  await fc.assert(
    fc.property(tricky, (text) => {
      expect(text).not.toContain(fence(text).split('\n')[0]);
      expect(asData('x', text).match(/<\/?data\b/gi)).toHaveLength(2);
      expect(runKey(text, crypto.randomUUID())).toMatch(/^[\w-]{13,73}$/);
    }),
  );
});
