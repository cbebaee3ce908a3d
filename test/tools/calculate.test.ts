import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { evaluate } from '../../src/tools/arithmetic.js';
import { calculateTool } from '../../src/tools/calculate.js';
import { currentTimeTool } from '../../src/tools/current-time.js';
import { project } from './files/project.js';

afterEach(() => vi.useRealTimers());

test.each([
  ['0.1 + 0.2', 0.3],
  ['round(1.005, 2)', 1.01],
  ['round(-2.5)', -3],
  ['round(1250, -2)', 1300],
  ['round(1.5, 400)', 1.5],
  ['-2^2', -4],
  ['2 ** 3 ** 2', 512],
  ['2^-1', 0.5],
  ['10 - 4 - 3', 3],
  ['1 / 3 * 3 - 1', 0],
  ['floor(1 / 3 * 3)', 1],
  ['sum(100,200,300)', 600],
  ['mean(1, 2, 6) × （４ − 2）', 6],
  ['9007199254740992 + 1', '9007199254740993'],
])('%s is exactly %s', async (expression, result) => {
  expect(await project().value(calculateTool, { expression })).toEqual({ expression, result });
});

test('a result that does not end is marked as rounded', () => {
  expect(evaluate('2 / 3')).toEqual({ result: 0.666666666666667, rounded: true });
});

test.each([
  ['1 / 0', /division by zero/],
  ['9^9^9^9', /no value/],
  ['exp(1e300)', /no value/],
  ['1,234.50 + 1', /thousands separators/],
  ['sum(1,200, 3,400)', /thousands separators/],
  ['15% - 3', /0\.15/],
  ['2²', /not expected/],
  ['1 000 + 1', /not expected/],
  ['process.exit()', /not known/],
  ['constructor(1)', /not known/],
  ['(1 + 2', /ends too early/],
  ['('.repeat(1000), /nests/],
])('%s is refused with its cause', async (expression, message) => {
  expect(await project().refusal(calculateTool, { expression })).toMatch(message);
});

test('sums of money match whole cents', async () => {
  const sums = fc.property(fc.array(fc.integer(), { minLength: 1 }), (cents) => {
    const expression = cents.map((amount) => (amount / 100).toFixed(2)).join(' + ');
    expect(evaluate(expression).result).toBe(cents.reduce((a, b) => a + b) / 100);
  });
  await fc.assert(sums, { seed: 1 });
});

test('the time is given in the zone that was asked for', async () => {
  vi.useFakeTimers({ now: new Date('2026-03-01T18:30:05Z'), toFake: ['Date'] });
  const { value, refusal } = project();
  expect(await value(currentTimeTool, { timeZone: 'Asia/Kolkata' })).toMatchObject({
    iso: '2026-03-02T00:00:05+05:30',
    weekday: 'Monday',
  });
  expect((await value(currentTimeTool, { timeZone: 'UTC' })).iso).toBe('2026-03-01T18:30:05+00:00');
  expect(await refusal(currentTimeTool, { timeZone: 'Berlin' })).toContain('Europe/Berlin');
});
