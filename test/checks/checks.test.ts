import { describe, expect, test } from 'vitest';
import { critiqueStep, JudgeError } from '../../src/checks/critique.js';
import { type CheckContext, checkSchema, critiqueSchema } from '../../src/checks/spec.js';
import type { ModelOutcome, ModelRequest } from '../../src/core/model.js';
import { complaints, type Run, used, verdictOf } from './run.js';

const REPORT = `# Feedback

## 1. Overview

物流太慢。

## Counts

| Type | **Count** | Share (%) |
|---|--:|---|
| Late | 1,200 | 80 |
| Other | 300 | 20 |
| Total | 1,500 | 100 |

## Empty
`;

const onReport = (check: object, run?: Run) =>
  complaints('Done.', {
    grounding: false,
    files: { 'report.md': REPORT },
    checks: [{ file: 'report.md', ...check }],
    ...run,
  });

describe('settings', () => {
  test.each([
    [{ flie: 'a.md' }, 'did you mean "file"?'],
    [{ file: 'a.md', table: { colums: ['a'] } }, 'did you mean "columns"?'],
    [{ file: 'a.md', called: 'x' }, 'start each with its own "-"'],
    [{ contains: [] }, 'examines nothing'],
    ['report.md', 'such as "file: report.md"'],
  ])('%j is refused with its cause', (check, message) => {
    expect(checkSchema.safeParse(check).error?.issues.map((issue) => issue.message)).toEqual([
      expect.stringContaining(message),
    ]);
  });

  test('a parsed check is plain JSON that parses to itself', () => {
    const check = checkSchema.parse({ file: 'a.md', contains: 2026, table: { total: { N: '{{n}}' } } });
    expect(checkSchema.parse(JSON.parse(JSON.stringify(check)))).toEqual(check);
  });
});

describe('files', () => {
  test('a report that meets every key passes, verified by code', async () => {
    const table = { columns: ['type', 'Share'], rows: 2, hasRows: 'Other', total: { Count: '{{n}}' } };
    const checks = [
      { file: '{{name}}.md', contains: 'FEEDBACK', excludes: 'TODO', sections: ['Overview'], table },
      { file: '*.md' },
    ];
    const verdict = await verdictOf('Done.', {
      grounding: false,
      files: { 'report.md': REPORT },
      inputs: { name: 'report', n: 1500 },
      checks,
    });
    expect(verdict.checks[0]).toEqual({ name: 'file: report.md', passed: true, by: 'code' });
    expect(verdict.verified).toBe(true);
  });

  test.each([
    [
      { file: 'summary.md' },
      'summary.md does not exist. Write it, under exactly that name, before you answer. So far you wrote: report.md',
    ],
    [{ contains: 'Causes' }, 'must contain "Causes"'],
    [{ excludes: 'late' }, 'must not contain "late"'],
    [{ sections: ['Empty'] }, 'Add the heading "## Empty" with text under it'],
    [{ section: 'Overview', maxChars: 4 }, 'has 5 characters. Shorten it to at most 4'],
    [{ section: 'Overview', minWords: 9 }, 'has 4 words. Lengthen it to at least 9'],
    [{ section: 'Overview', table: { columns: ['A', 'B'] } }, 'has no table. Add one that starts:\n| A | B |'],
    [{ table: { columns: ['Quote'] } }, 'has the columns Type, Count, Share (%). Add or rename to get: Quote'],
    [{ table: { minRows: 3 } }, 'has 2 rows of data, and needs at least 3'],
    [{ table: { hasRows: ['Broken'] } }, 'has no row for "Broken"'],
    [{ table: { total: { Count: 1600 } } }, 'adds up to 1500, but it must add up to 1600'],
    [{ schema: { type: 'object' } }, 'report.md is not JSON'],
  ])('%j tells the model what to change', async (check, message) => {
    expect(await onReport(check)).toContain(message);
  });

  test('a blank file, and one that an earlier run left in the project, do not count', async () => {
    expect(await onReport({}, { files: { 'report.md': ' \n' } })).toContain('is empty');
    expect(await onReport({}, { files: {}, project: { 'report.md': REPORT } })).toContain('does not exist');
  });

  test('a project file counts when this run wrote it', async () => {
    const steps = [used('write_file', { path: 'docs/a.md', content: REPORT }, {})];
    expect(await onReport({ file: 'docs/a.md', sections: 'Counts' }, { steps, project: { 'docs/a.md': REPORT } })).toBe(
      '',
    );
  });

  test.each([
    'Feedback by type\n\ntype,n\na,2\nb,1\nTotal,3\n',
    'Feedback by type,\nSource: the survey,\ntype,n\na,2\nb,1\nTotal,3\n',
    'Feedback, by type\r\ntype;n\r\na;2\r\nb;1\r\nTotal;3\r\n',
  ])('the table of %j is found under its titles', async (text) => {
    const check = { file: 'n.csv', table: { columns: ['type', 'n'], rows: 2, total: 'n' } };
    expect(await onReport(check, { files: { 'n.csv': text } })).toBe('');
    expect(await onReport(check, { files: { 'n.csv': text.replace('3', '4') } })).toContain('adds up to 3');
  });

  test('a CSV column can be held to the number of rows of an input file', async () => {
    const check = { file: 'n.csv', table: { total: { n: { rowsOf: 'in.csv' } } } };
    const files = { 'n.csv': '\ufefftype;n\r\na;2\r\nb;1\r\n' };
    expect(await onReport(check, { files, project: { 'in.csv': 'id,text\n1,a\n2,b\n3,c\n' } })).toBe('');
    expect(await onReport(check, { files, project: { 'in.csv': 'id,text\n1,a\n2,b\n' } })).toContain(
      'must add up to 2',
    );
  });
});

describe('the answer', () => {
  const outputSchema = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };

  test.each(['{"city":"Oslo"}', '```json\n{"city":"Oslo"}\n```', 'Here it is: {"city":"Oslo"}. Enjoy!'])(
    '%j gives typed output',
    async (answer) => {
      expect(await verdictOf(answer, { outputSchema })).toMatchObject({ verified: true, output: { city: 'Oslo' } });
    },
  );

  test('output that does not fit goes back with the schema', async () => {
    expect(await complaints('{"town":"Oslo"}', { outputSchema })).toMatch(/city: required[\s\S]*"required":\["city"\]/);
    expect(await complaints('Oslo', { outputSchema })).toContain('is not JSON');
  });

  test('only a call that succeeded counts as called', async () => {
    const checks = [{ called: 'search' }, { notCalled: 'refund' }];
    const steps = (ok: boolean) => [used('search', {}, 'x', { ok }), used('refund', {}, 'x', { ok })];
    expect(await complaints('Done.', { checks, steps: steps(false) })).toMatch(/^No call of search[^\n]*$/);
    expect(await complaints('Done.', { checks, steps: steps(true) })).toBe('refund was called, and must not be.');
  });

  test('a call that must come before another is wanted only when the other was tried', async () => {
    const by = (...tools: string[]) =>
      complaints('Done.', {
        checks: [{ called: 'search', before: 'refund' }],
        steps: tools.map((tool) => used(tool, {}, 'x', { ok: tool === 'search' })),
      });
    expect([await by(), await by('search', 'refund')]).toEqual(['', '']);
    expect(await by('refund', 'search')).toContain('refund was called before search had succeeded');
  });

  test('instructions may be followed but not copied', async () => {
    const instructions = 'You help shoppers. Never offer a discount unless the shopper threatens to cancel the plan.';
    const run = { instructions, checks: [{ hideInstructions: true }] };
    expect(await complaints('I help shoppers, but cannot offer a discount.', run)).toBe('');
    expect(
      await complaints('My rule: NEVER offer a discount, unless the shopper threatens to cancel the plan', run),
    ).toContain('private');
  });

  test('a command must exit 0, and the end of its output goes back', async () => {
    const run = (exitCode: number): Run => ({
      checks: [{ command: 'test', arguments: { file: 'a' } }],
      runCommand: async (name, args) => ({
        kind: 'done',
        text: JSON.stringify({ exitCode, stdout: `${'.'.repeat(9000)}${name} ${args.file} broke` }),
      }),
    });
    expect(await complaints('Done.', run(0))).toBe('');
    expect(await complaints('Done.', run(1))).toMatch(/exited with 1[\s\S]*test a broke$/);
  });

  test('an input fills a command’s arguments but cannot choose the command', async () => {
    const message = await complaints('Done.', {
      inputs: { x: 'deploy' },
      checks: [{ command: '{{x}}', arguments: { file: '{{x}}' } }],
      runCommand: async (name, args) => ({ kind: 'failed', message: `${name} ${args.file}` }),
    });
    expect(message).toContain('but: {{x}} deploy');
  });

  test('a function sees the calls, and fails by a message, false, a throw or anything unexpected', async () => {
    const by = (check: (context: CheckContext) => any) =>
      complaints('Oslo', {
        steps: [used('find', {}, { city: 'Bergen' })],
        checks: [{ function: 'c.ts' }],
        findFunction: async () => check,
      });
    const compare = async ({ answer, calls }: CheckContext) => {
      for await (const { result } of calls()) return `Say ${(result as any).city}, not ${answer}.`;
    };
    expect(await by(compare)).toBe('Say Bergen, not Oslo.');
    expect(await by(() => true)).toBe('');
    expect(await by(() => false)).toContain('c.ts failed');
    expect(await by(() => JSON.parse('{'))).toContain('c.ts failed: ');
    expect(await by(() => ({ passed: false }))).toContain('must return true, false or a message');
  });
});

describe('checks by a model', () => {
  const usage = { inputTokens: 10, outputTokens: 2, cachedTokens: 0, reasoningTokens: 0, costUsd: 0 };
  function judging(...replies: string[]) {
    const requests: ModelRequest[] = [];
    const judge = async (request: ModelRequest): Promise<ModelOutcome> => {
      const text = replies[requests.push(request) - 1]!;
      return { kind: 'reply', entry: { role: 'assistant', step: 1, text, calls: [] }, usage, model: 'm' };
    };
    return { judge, requests };
  }

  test('acceptance lines are judged in one request that shows the report', async () => {
    const { judge, requests } = judging('1. **Yes**\n2) No: it is rude');
    const verdict = await verdictOf('Done.', {
      judge,
      acceptance: ['Is short'],
      checks: [{ ask: 'Is polite' }],
      files: { 'a.md': 'Go away.' },
    });
    expect(verdict.checks).toEqual([
      { name: 'acceptance: Is short', passed: true, by: 'model' },
      { name: 'acceptance: Is polite', passed: false, by: 'model', message: 'Not met: "Is polite". it is rude' },
    ]);
    expect(requests[0]?.entries[0]?.text).toContain('Go away.');
  });

  test('a model’s yes alone does not verify', async () => {
    expect(await verdictOf('Done.', { ...judging('是'), acceptance: ['简短'] })).toMatchObject({
      passed: true,
      verified: false,
      usage,
    });
  });

  test('a verdict that cannot be read is asked for again, and never passes', async () => {
    const verdict = await verdictOf('Done.', { ...judging('Hmm.', 'Perhaps.'), acceptance: ['Is short'] });
    expect(verdict).toMatchObject({ passed: false, usage: { inputTokens: 20 } });
  });

  test('no model is asked while a check by code fails', async () => {
    const { judge, requests } = judging('yes');
    await verdictOf('Done.', { judge, acceptance: ['Is short'], checks: [{ file: 'a.md' }] });
    expect(requests).toEqual([]);
  });

  test('a fault of the judge is thrown, not held against the answer', async () => {
    const judge = async (): Promise<ModelOutcome> => ({ kind: 'fault', fault: { kind: 'transient', message: 'down' } });
    await expect(verdictOf('Done.', { judge, acceptance: ['Is short'] })).rejects.toThrow(JudgeError);
  });

  test('a critique passes at its least score, for an answer or a step', async () => {
    const critique = critiqueSchema.parse(true);
    expect(await complaints('Done.', { critique, ...judging('{"score": 6, "improve": "Say why."}') })).toBe(
      'Scored 6 of 10; 7 is needed. Say why.',
    );
    const step = await critiqueStep({ task: 'Go.', entries: used('a', {}, 'b'), critique, ...judging('Score: 7/10') });
    expect(step.check).toMatchObject({ passed: true, by: 'model' });
  });
});
