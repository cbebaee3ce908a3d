import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { junitXml } from '../../src/cli/eval/junit.js';
import { sampleOf } from '../../src/cli/eval/select.js';
import { expectSchema } from '../../src/core/eval-case.js';
import { contentOf } from '../../src/core/eval-match.js';
import { baselineOf, caseReport, compare, suiteReport } from '../../src/core/eval-report.js';
import { scoreRun } from '../../src/core/scoring.js';
import { noUsage } from '../../src/core/usage.js';

const seeded = { seed: 6, numRuns: 200 };
const callsOf = (...steps: string[][]) =>
  steps.flatMap((tools, step) => tools.map((tool) => ({ tool, arguments: {}, ok: true, step })));
const score = (expected: object, seen: object = {}) =>
  scoreRun(expectSchema.parse(expected), {
    ...{ reason: 'answered', answer: '', calls: [], files: new Map(), ungrounded: 0, ms: 5 },
    ...seen,
  });

describe('content', () => {
  test.each([
    [1250.5, 'It is $1,250.50.', true],
    [42, '共４２件', true],
    [42, 'It is 142, 42.5, 0.42 or -42.', false],
    [1001, 'Order A-1001', true],
    [-3, 'It is −3 °C', true],
    ['A-10', 'Order A-100', false],
    ['1,250', '1250 units', true],
    ["can't  find", 'I **can’t**\nFind it', true],
    ['(a+b)', 'aab', false],
    ['**', 'plain', false],
    [{ any: ['sorry', '抱歉'] }, '很抱歉', true],
    [{ matches: 'no (such )?order' }, 'No such order', true],
  ])('%j in %j is %s', (content, text, found) => {
    expect(contentOf(text)(content)).toBe(found);
  });

  test('a number is found however it is grouped, and its neighbour is not', async () => {
    await fc.assert(
      fc.property(fc.integer({ min: -1e12, max: 1e12 }), (cents) => {
        const holds = contentOf(`Total: ${(cents / 100).toLocaleString('en-US', { minimumFractionDigits: 2 })}.`);
        return holds(cents / 100) && !holds((cents + 1) / 100);
      }),
      seeded,
    );
  });
});

describe('chains', () => {
  test.each([
    [{ tools: ['a', 'c'] }, [['a'], ['b'], ['c']], 1],
    [{ tools: ['c', 'a'] }, [['a'], ['c']], 0],
    [{ tools: ['c', 'a'], order: 'any' }, [['a'], ['c']], 1],
    [{ tools: ['a | b', 'a'] }, [['a', 'b']], 1],
    [{ tools: ['a', 'a'] }, [['a']], 0],
    [{ tools: ['a'], order: 'exact' }, [['a'], ['read_result']], 1],
    [{ tools: ['a'], order: 'exact' }, [['a'], ['b']], 0],
    [{ tools: [] }, [['a']], 0],
    [{ notTools: 'b' }, [['a', 'b']], 0],
    [{ tools: { tool: 'a', ok: false } }, [['a']], 0],
  ])('%j against %j earns %i', (expected, steps, point) => {
    expect(score(expected, { calls: callsOf(...steps) }).chain).toBe(point);
  });

  test('a run fits its own chain whatever the order within its steps, and not one with a call more', async () => {
    await fc.assert(
      fc.property(fc.array(fc.array(fc.constantFrom('a', 'b', 'c'))), (steps) => {
        const calls = callsOf(...steps.map((step) => step.toSorted()));
        const chain = (tools: string[]) => score({ tools }, { calls }).chain;
        return chain(steps.flat()) === 1 && chain([...steps.flat(), 'a']) === 0;
      }),
      seeded,
    );
  });

  test('arguments are compared by the fields that the case names', () => {
    const calls = [{ tool: 'a', arguments: { id: '1001', to: { city: 'OSLO' }, more: 1 }, ok: true, step: 1 }];
    const chain = (args: object) => score({ tools: { tool: 'a', arguments: args } }, { calls }).chain;
    expect([chain({ id: 1001, to: { city: 'Oslo' } }), chain({ id: { matches: '^10' } })]).toEqual([1, 1]);
    expect([chain({ id: 100 }), chain({ absent: 'undefined' })]).toEqual([0, 0]);
  });
});

describe('scores', () => {
  test('only a completed run is wrong and called done', () => {
    expect(score({ answer: 7 }, { answer: '8' })).toMatchObject({ score: 1, correct: false, wrongAsDone: true });
    expect(score({ answer: 7 }, { answer: '7', reason: 'unverified' })).toMatchObject({
      correct: false,
      wrongAsDone: false,
    });
    expect(score({ reason: 'refused' }, { reason: 'refused' })).toMatchObject({ passed: true, score: 2 });
  });

  test('ungrounded drafts cost up to one point, and a late run is correct but fails', () => {
    expect([1, 9].map((ungrounded) => score({}, { ungrounded }).score)).toEqual([1.75, 1]);
    expect(score({ within: '1s' }, { ms: 1500 })).toMatchObject({ correct: true, passed: false, wrongAsDone: false });
  });

  test('every missing file, content and output is named', () => {
    const expected = { files: { 'a.md': 'x', 'b.md': null }, notAnswer: 'secret', output: { n: 1 } };
    expect(score(expected, { answer: 'Secret', files: new Map([['a.md', 'y']]) }).problems).toEqual([
      'The answer holds the forbidden "secret".',
      'a.md lacks "x".',
      'b.md was not written.',
      'The output does not have {"n":1}.',
    ]);
  });
});

describe('reports', () => {
  const run = (passes: boolean) => ({
    ...score({ answer: passes ? [] : '<b> & \u0007' }),
    ...{ runId: 'r', reason: 'answered' as const, text: '', ms: 5, usage: noUsage() },
  });
  const cases = (outcomes: Record<string, boolean[]>) =>
    Object.entries(outcomes).map(([name, runs]) => caseReport({ name, tags: [] }, runs.map(run)));
  const report = (now: Record<string, boolean[]>, before?: Record<string, boolean[]>, threshold?: number) => {
    const baseline = before && compare(baselineOf(cases(before), {}), baselineOf(cases(now), {}));
    return suiteReport({ suite: 's', cases: cases(now), skipped: [], baseline, threshold });
  };

  test('a failure passes only under a threshold or when the baseline has it already', () => {
    const now = { a: [true], b: [false] };
    expect([report(now), report(now, undefined, 0.5), report(now, undefined, 0.6)].map(({ ok }) => ok)).toEqual([
      false,
      true,
      false,
    ]);
    expect([report(now, now), report(now, { a: [true] })].map(({ ok }) => ok)).toEqual([true, false]);
  });

  test('a regression fails even above the threshold', () => {
    const { failures } = report({ a: [true], b: [false] }, { a: [false], b: [true] }, 0.1);
    expect(failures).toEqual(['1 of 2 cases got worse than the baseline.']);
  });

  test('consistency is the share of cases whose runs agree', () => {
    const { summary } = report({ a: [true, true], b: [true, false], c: [false, false], d: [true, true] });
    expect(summary).toMatchObject({ consistency: 0.75, accuracy: 5 / 8, wrongAsDone: 3 });
  });

  test('names and problems stay text in JUnit', () => {
    const xml = junitXml([report({ '"<x>\u0000': [false] })]);
    expect(xml).toContain('name="&#34;&#60;x&#62;\ufffd"');
    expect(xml).toContain('tests="1" failures="1"');
    expect(xml).not.toContain('<b>');
  });

  test('a sample depends on its seed alone, and keeps the order of the suite', () => {
    const all = Array.from({ length: 100 }, (_, at) => ({ name: `case ${at}` }));
    expect(sampleOf(all, 10)).toHaveLength(10);
    expect(sampleOf(all.toReversed(), 10)).toEqual(sampleOf(all, 10).toReversed());
    expect(sampleOf(all, 10, 'other')).not.toEqual(sampleOf(all, 10));
  });
});
