import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { plan } from '../../src/cli/eval/select.js';
import { readSuite } from '../../src/project/eval-suite.js';
import { defineProject, loadProject } from '../../src/project/project.js';
import { tempFolder } from '../support/harness.js';

test("a case's settings go over the suite's", async (context) => {
  const root = tempFolder(context, {
    'evals/a.yml': `
user: 7
within: 10s
threshold: 57%
inputs: {x: 1, y: 1}
replies: reject
stubs: {calculate: {result: 1}}
cases:
  - name: 1
    task:
    inputs: {y: 2}
    replies: [{answer: 1001}]
    stubs: {calculate: {error: no}}
    expect:
`,
  });
  const { threshold, cases } = await readSuite(root, 'a');
  expect(threshold).toBe(0.57);
  expect(cases[0]).toMatchObject({
    ...{ name: '1', agent: 'a', user: '7', inputs: { x: 1, y: 2 }, expect: { within: 10_000 } },
    replies: [{ action: 'answer', text: '1001' }, { action: 'reject' }],
    stubs: { calculate: [{ error: 'no' }, { result: 1 }] },
  });
});

test.for([
  ['expect: {anwser: x}', /a\.yaml:4: .*Did you mean "answer"/],
  ['expect: {notTools: calculat}', /a\.yaml:4: .*Did you mean "calculate"/],
  ['expect: {answer: {matches: "("}}', /not a regular expression/],
  ['expect: {tools: {tool: calculate, arguments: {a: {matches: "("}}}}', /not a regular expression/],
  ['expect: {answer: 123456789012345678901}', /in quotes/],
  ['expect: {within: 10}', /with its unit/],
  ['stubs: {calculate: {times: 1}}', /one of result, error and real/],
  ['stubs: {ask_user: {result: x}}', /Use replies/],
  ['stubs: {remember: real}', /cannot be "real"/],
  ['replies: [yes]', /expected approve, reject or/],
  ['agent: nobody', /no agent "nobody"/],
  ['tags: x\n  - {name: one, task: y}', /a\.yaml:5: another case is already named/],
] as const)('%s is refused before any run', async ([line, message], context) => {
  const root = tempFolder(context, { 'evals/a.yaml': `cases:\n  - name: one\n    task: x\n    ${line}\n` });
  const project = await defineProject({ root, agents: { a: { instructions: 'x' } } }, {});
  context.onTestFinished(() => project.close());
  await expect(plan(project, [], {})).rejects.toThrow(message);
});

test('a suite is found only in the evals folder', async (context) => {
  const root = tempFolder(context, { 'other.yaml': 'cases: [{name: x}]' });
  await expect(readSuite(root, '../other')).rejects.toThrow('There is no eval suite');
});

test.for(['starter', 'feedback'])(
  'the cases of the example %s fit its project, and filter by name',
  async (name, context) => {
    const project = await loadProject(fileURLToPath(new URL(`../../examples/${name}`, import.meta.url)), {});
    context.onTestFinished(() => project.close());
    expect((await plan(project, [], {}))[0]?.cases).toHaveLength(4);
    expect((await plan(project, [], { case: ['WHEN'] }))[0]?.cases).toHaveLength(2);
  },
);
