import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hasClaims } from '../../src/core/grounding/claims.js';
import { calculateTool } from '../../src/tools/calculate.js';
import { storeResult } from '../../src/tools/results.js';
import { corpus, measure } from './corpus.js';
import { complaints, said, used, verdictOf } from './run.js';

const sales = used('get_sales', {}, { north: 1204, south: 987, revenue: 482310.55 });

async function calculated(expression: string) {
  return used('calculate', { expression }, await calculateTool.run({ expression }, {} as never));
}

function child(answer: string, files: string[] = []) {
  return { agent: 'helper', answer, verified: true, files };
}

describe('evidence', () => {
  test('each figure is linked to the step that gave it', async () => {
    const steps = [sales, used('ask_user', { question: 'Target?' }, 'It is 1500')];
    const verdict = await verdictOf('In 2026 North had 1,204 of 1,500.', { task: 'Report on 2026.', steps });
    expect(verdict).toMatchObject({ passed: true, verified: true, grounded: true, ungrounded: 0 });
    expect(verdict.citations).toEqual([
      { claim: '2026', where: 'answer', step: 0, source: 'task' },
      { claim: '1,204', where: 'answer', step: 1, source: 'get_sales' },
      { claim: '1,500', where: 'answer', step: 2, source: 'person' },
    ]);
  });

  test('an answer with nothing to examine passes unverified', async () => {
    expect(await verdictOf('All is well.', { steps: [sales] })).toMatchObject({
      passed: true,
      verified: false,
      checks: [],
    });
  });

  test('with grounding off, figures are neither traced nor vouched for', async () => {
    expect(await verdictOf('It is 7,315.', { grounding: false })).toMatchObject({
      passed: true,
      verified: false,
      grounded: false,
    });
  });

  test.each([
    ['an echoed argument', [used('lookup', { amount: 7315 }, { amount: 7315 })]],
    ['an argument in an error', [used('query', { sql: 'SELECT a WHERE b = 7315' }, 'bad: b = 7315', { ok: false })]],
    [
      'a query repeated in its result',
      [used('query', { sql: 'SELECT a WHERE b = 7315' }, { sql: 'SELECT a WHERE b = 7315' })],
    ],
    ['a quoted literal', [used('query', { sql: 'SELECT "7315" AS a' }, { rows: [{ a: 7315 }] })]],
    ['a summary, a notice or a memory', [said('summary', '7315'), said('notice', '7315'), said('memory', '7315')]],
    ['history and recalled memories', [used('search_history', {}, '7315'), used('recall', {}, '7315')]],
    ['an unverified sub-agent', [used('helper', {}, { agent: 'a', answer: '7315', verified: false, files: [] })]],
    ['a sub-agent that was verified but not grounded', [used('helper', {}, { ...child('7315'), grounded: false })]],
    ['what a sub-agent computes from an invented figure', [used('helper', { task: 'Halve 14630.' }, child('7315'))]],
    ['a sub-agent’s rounding of an invented figure', [used('helper', { inputs: { n: 7315.2 } }, child('7315'))]],
    ['a number in a fetched address', [used('fetch_url', { url: 'https://a.example/p/7315' }, 'Welcome')]],
    ['a search term that a page repeats', [used('fetch_url', { url: 'https://a.example/?q=7315' }, 'None for 7315')]],
    ['a number dressed as a date', [used('get', { day: '7315-01-01' }, { day: '7315-01-01' })]],
    ['a number in a file’s name', [used('read_file', { path: 'in/7315.txt' }, { title: '7315', text: 'Hello' })]],
    ['a search that its result repeats', [used('search', { query: 'sales of 7315' }, 'Top for "Sales of 7315": a')]],
    ['a word of a search that found nothing', [used('search', { query: 'sales of 7315' }, 'No results for 7315')]],
    ['a user’s own calculator', [used('multiply', { a: 1463, b: 5 }, 7315)]],
    [
      'a table saved from invented literals',
      [
        used('query_table', { sql: 'SELECT 7000 + 315 AS a', saveAs: 't.csv' }, { rows: [] }),
        used('read_table', { path: 'output/run/t.csv' }, { preview: [{ a: 7315 }] }),
      ],
    ],
  ])('%s is no evidence', async (_name, steps) => {
    expect(await complaints('It is 7,315.', { steps })).toContain('- 7,315 in the answer');
  });

  test.each([
    [{ seconds: 6840 }, 'It took 1 h 54 min, or 1小时54分.'],
    [{ amount: 12999 }, 'It cost $129.99.'],
    [{ card: '4111111111111881' }, 'Your card ending in 1881.'],
    [{ phone: '+1 415 555 2671' }, 'Call 415-555-2671.'],
    [{ day: 20260814 }, 'On August 14.'],
    ['after the thirty-sixth month', 'After month 36.'],
    ['批了6万5，鸡蛋8.64元', '批了65,000元，鸡蛋8块6毛4。'],
    ['4月12日周会：18号前完成', '4月18日前完成。'],
    [{ van: 'LK70 PNB' }, 'It was LK70PNB.'],
  ])('%j stands behind %j', async (result, answer) => {
    expect(await verdictOf(answer, { steps: [used('get', {}, result)] })).toMatchObject({ verified: true });
  });

  test.each([
    [{ url: 'https://a.example/p/731' }, 'Hello', 'See https://a.example/p/731.', 'It has 731 parts.'],
    [{ day: '1987-03-12' }, { day: '1987-03-12' }, 'It was on 12 March 1987.', 'It cost $1,987.'],
    [{ sql: 'SELECT a WHERE b > 8700' }, { rows: [] }, 'No orders over $8,700.', 'Revenue was over $8,700.'],
    [{ sql: 'SELECT a LIMIT 5000' }, { rows: [] }, 'None in the first 5000.', 'We have orders over 5000.'],
    [{ days: 73 }, { period: 73 }, 'Nothing in the last 73 days.', 'It took over 73 days.'],
    [{ limit: 73 }, 'Showing 73 at most', 'I read the top 73.', 'Churn is 73%.'],
  ])('the arguments %j may be named, but give no figure', async (args, result, named, laundered) => {
    const steps = [used('look', args, result)];
    expect(await complaints(named, { steps })).toBe('');
    expect(await complaints(laundered, { steps })).toContain('in the answer');
  });

  test.each([
    [{ path: '2025年报.pdf' }, '2025年共有2025名员工', '2025年有2025人。'],
    [{ query: '45 day returns' }, 'Returns are free for 45 days.', 'You have 45 days.'],
  ])('a result may hold the same number as %j', async (args, result, answer) => {
    expect(await complaints(answer, { steps: [used('look', args, result)] })).toBe('');
  });

  test('a code may be named when a tool worked on it, but not when it found nothing or only kept it', async () => {
    const named = (args: object, result: object) =>
      complaints('It is db-417.', { steps: [used('look', args, result)] });
    expect(await named({ host: 'db-417' }, { host: 'db-417', up: true })).toBe('');
    expect(await named({ host: 'db-417' }, { host: 'db-417', found: false })).toContain('- db-417 in');
    expect(await named({ note: 'db-417' }, { note: 'db-417' })).toContain('- db-417 in');
  });

  test('a small count may be drawn from several results, but not exceed them', async () => {
    const steps = [used('a', {}, ['p', 'q', 'r', 's']), used('b', {}, ['t', 'u', 'v'])];
    expect(await complaints('I found 7 files.', { steps })).toBe('');
    expect(await complaints('I found 9 files.', { steps })).toContain('- 9 in');
  });

  test.each([
    ['I suggest an alert at 80%.', 'I suggest an alert, as it reached 80%.'],
    ['Try again in 15 minutes.', 'I suggest a refund of $15.'],
    ['It is a "cold cache at start" problem.', 'The log says "cold cache at start".'],
    ['Do this: 1. look; 2. fix; 3. test; 4. ship.', 'The count is 4.'],
  ])('%j states no fact, and %j does', async (wording, claim) => {
    expect(await complaints(wording)).toBe('');
    expect(await complaints(claim)).toContain('in the answer');
  });

  test('a result may hold the same small number as a setting', async () => {
    const steps = [used('search', { limit: 14 }, { results: ['Returns take 14 days.'] })];
    expect(await complaints('Returns take 14 days.', { steps })).toBe('');
  });

  test('a sub-agent that was told only traced figures and directions is evidence, as are its files', async () => {
    const task = 'North had 1,204. Forecast 2027 from the last 90 days in 200 words, and flag changes above 15%.';
    const steps = [sales, used('helper', { task }, child('7315', ['output/run-41.2-1/report.md']))];
    expect(await complaints('It is 7,315. Files: output/run-41.2-1/report.md', { steps })).toBe('');
  });

  test('a figure that was first made up counts once a tool really gives it', async () => {
    const steps = [sales, used('write_file', { path: 'a.md', content: '2191' }, {}), await calculated('1204+987')];
    expect(await complaints('It is 2,191.', { steps })).toBe('');
  });

  test('a calculation with an untraced operand is named', async () => {
    const message = await complaints('Next year: 1,408.68.', { steps: [sales, await calculated('1204*1.17')] });
    expect(message).toContain('nothing gave you 1.17');
  });

  test('an input file that shares its name with an output file is still evidence', async () => {
    const steps = [
      used('write_file', { path: 'sales.csv', content: 'a\n555' }, {}),
      used('read_table', { path: 'data/sales.csv' }, { rowCount: 7315 }),
    ];
    expect(await complaints('It has 7,315 rows.', { steps })).toBe('');
  });

  test('a stored result is read whole, while other work goes on', async () => {
    const kept = new Map<string, Buffer>();
    const blobs = {
      put: async (key: string, bytes: Uint8Array) => void kept.set(key, Buffer.from(bytes)),
      get: async (key: string) => kept.get(key),
    };
    const rows = Array.from({ length: 60_000 }, (_, id) => ({ id, note: 'nothing of note' }));
    const { text, stored } = await storeResult(
      blobs,
      JSON.stringify([...rows, { id: 91827364, note: 'the very last row here' }]),
      4000,
    );
    let turns = 0;
    const entries = async function* () {
      yield* used('dump', {}, text, { stored });
    };
    const get = (key: string) => {
      setImmediate(() => turns++);
      return blobs.get(key);
    };
    const verdict = await verdictOf('Row 91827364 says "the very last row here".', {
      entries,
      blobs: { ...blobs, get },
    });
    expect(verdict.citations).toHaveLength(2);
    expect(turns).toBe(1);
  });

  test('a cancelled check stops', async () => {
    await expect(verdictOf('It is 55.', { steps: [sales], signal: AbortSignal.abort() })).rejects.toThrow();
  });
});

describe('reports', () => {
  test.each([
    ['report.md', '# Sales\n\nNorth had **1,240** orders.'],
    ['report.csv', 'region,orders\nNorth,"1,240"\n'],
    ['report.json', '{"north": "1,240"}'],
    ['report.html', '<p style="width: 600px">North had 1,240 orders.</p>'],
  ])('an invented figure in %s is sent back', async (name, text) => {
    const verdict = await verdictOf('Done.', { steps: [sales], files: { [name]: text } });
    expect(verdict.ungrounded).toBe(1);
    expect(verdict.checks[0]?.message).toContain(`- 1,240 in ${name}`);
  });

  test('thousands of claims give a verdict that fits a payload', async () => {
    const numbers = Array.from({ length: 4000 }, (_, index) => 10_001 + index * 7);
    const verdict = await verdictOf(numbers.join('; '), { steps: [used('list', {}, numbers.slice(0, 2000))] });
    expect(verdict.ungrounded).toBeGreaterThan(1900);
    expect(JSON.stringify(verdict).length).toBeLessThan(200_000);
  });
});

describe('with no checks and no grounding', () => {
  const off = { grounding: false };

  test.each([
    'I wrote the report to report.md.',
    'Done. See [the report](report.md).',
    'report.md has been saved with no errors.',
    'Files created:\n- report.md',
    '报告已保存到report.md。',
  ])('%j needs the file', async (answer) => {
    expect(await complaints(answer, off)).toContain('says that report.md was written, but it was not');
    expect(await verdictOf(answer, { ...off, files: { 'report.md': 'Text.' } })).toMatchObject({ verified: true });
  });

  test.each([
    'I could not write report.md.',
    'Shall I put it in report.md?',
    'I created this from sales.csv.',
    'See package.json.',
  ])('%j claims no file', async (answer) => {
    expect(await complaints(answer, off)).toBe('');
  });

  test('a file whose write was rejected was not written, though it was read', async () => {
    const steps = [
      used('read_file', { path: 'app.yaml' }, 'a: b'),
      used('write_file', { path: 'app.yaml', content: 'a: c' }, 'Rejected.', { ok: false }),
    ];
    expect(await complaints('I updated app.yaml.', { ...off, steps })).toContain('app.yaml was written, but');
  });

  test('a file that a tool says it made exists', async () => {
    expect(
      await complaints('I exported out.pdf.', { ...off, steps: [used('export', {}, { made: '/srv/out.pdf' })] }),
    ).toBe('');
  });

  test.each([
    '| Team | N |\n|---|---|\n| A | 120 |\n| B | 85 |\n| Total | TOTAL |',
    '- A: 120\n- B: 85\n- Total: TOTAL',
    'A has 120 and B has 85, TOTAL in total.',
    '120 + 85 = TOTAL',
    'The total is TOTAL (120 + 85).',
    '甲120件，乙85件，合计TOTAL件。',
  ])('the total in %j must add up', async (text) => {
    expect(await complaints(text.replace('TOTAL', '215'), off)).toContain('adds up to 205');
    expect(await complaints(text.replace('TOTAL', '205'), off)).toBe('');
  });

  test('a total from a tool may exceed rows only when they are said to be some of them', async () => {
    const steps = [used('count', {}, { a: 120, b: 85, all: 300 })];
    const table = '| Team | N |\n|---|---|\n| A | 120 |\n| B | 85 |\n| Total | 300 |';
    expect(await complaints(table, { steps })).toContain('adds up to 205');
    expect(await complaints(`The largest teams:\n\n${table}`, { steps })).toBe('');
  });

  test('a total vouches neither for its only part nor for digits that its parts lack', async () => {
    expect(await complaints('Team|N\n-|-\nA|777\nTotal|777')).toContain('- 777 in');
    const steps = [used('count', {}, [1e6, 2e6])];
    expect(await complaints('- A: 1M\n- B: 2M\n- Total: 3,345,678', { steps })).toContain('- 3,345,678 in');
  });

  test('subtotals, refunds and averages are understood', async () => {
    const rows = ['A|100|4.5', 'B|50|3.5', 'Subtotal|150|', 'Refund|-20|', 'Tax|35|', 'Total|165|4.0'];
    expect(await complaints(`Item|Sum|Avg\n-|-|-\n${rows.join('\n')}`, off)).toBe('');
  });
});

describe('rules', () => {
  const amounts = fc.integer({ min: 1_000_000, max: 9_000_000_000 }).map((cents) => cents / 100);
  const styles = fc.constantFrom<(value: number) => string>(
    (value) => value.toLocaleString('en-US', { style: 'currency', currency: 'USD' }),
    (value) => value.toLocaleString('de-DE', { minimumFractionDigits: 2 }),
    (value) => value.toLocaleString('fr-FR', { minimumFractionDigits: 2 }),
    (value) => value.toLocaleString('en-IN'),
    (value) => value.toLocaleString('en-US', { notation: 'compact' }),
    (value) => value.toLocaleString('zh-CN', { notation: 'compact' }),
    (value) => value.toLocaleString('zh-CN-u-nu-fullwide'),
  );

  test('a figure traces however it is written, and one a third larger does not', async () => {
    const property = fc.property(amounts, styles, async (value, write) => {
      const steps = [used('get', {}, { value })];
      expect(await complaints(`It was ${write(value)} then.`, { steps })).toBe('');
      expect(await complaints(`It was ${write(Math.round(value * 1.33))} then.`, { steps })).not.toBe('');
    });
    await fc.assert(property, { seed: 6, numRuns: 150 });
  });

  test('hasClaims never skips an answer that the checks would send back', async () => {
    const words = [
      'saved',
      'a.md',
      'B.CSV',
      'twenty',
      'one',
      'percent',
      '三',
      '十',
      '百',
      '成',
      '月',
      '日',
      '点',
      '下午',
      '"',
      '>',
      '\n',
      ' ',
      'so it is',
    ];
    const property = fc.property(fc.array(fc.constantFrom(...words), { maxLength: 7 }), async (pieces) => {
      const answer = pieces.join(pieces.length % 2 ? ' ' : '');
      if (!hasClaims(answer)) expect(await complaints(answer)).toBe('');
    });
    await fc.assert(property, { seed: 6, numRuns: 500 });
  });

  test('the tuning part of the corpus keeps its rates', async () => {
    const { honest, sentBack, invented, missed, mental, mentalSentBack } = await measure(corpus('tuning'));
    expect(missed.length / invented).toBeLessThanOrEqual(0.05);
    expect(sentBack.length / honest).toBeLessThanOrEqual(0.02);
    expect(mentalSentBack).toBe(mental);
  });

  // Only on request, and only counts, so that nobody tunes the checker on it by accident.
  test.runIf(process.env.ERRAND_MEASURE)('the part set aside gives its rates', async () => {
    const { honest, sentBack, invented, missed } = await measure(corpus('set-aside'));
    console.info(`caught ${invented - missed.length} of ${invented}, sent back ${sentBack.length} of ${honest}`);
    expect(missed.length / invented).toBeLessThanOrEqual(0.05);
    expect(sentBack.length / honest).toBeLessThanOrEqual(0.02);
  });
});
