import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { answer } from '../../src/testing/index.js';
import { makeProject } from '../cli/support.js';

test('the command saves a baseline, then names what changed and exits 1 on the regression', async () => {
  const project = await makeProject(
    {
      'agents/greeter.yaml': 'instructions: Be polite.',
      'evals/greeter.yaml': 'threshold: 0%\ncases:\n  - {name: greets, task: Hi, expect: {answer: hello}}',
    },
    ({ instructions }) => answer(instructions.includes('polite') ? 'Hello.' : 'Go away.'),
  );
  const saved = await project.json('eval', '--save-baseline');
  expect(saved.suites[0].cases[0].runs).toMatchObject([{ correct: true, wrongAsDone: false }]);

  project.write('agents/greeter.yaml', 'instructions: Be brief.');
  const { stdout, exitCode } = await project.errand('eval', 'evals/greeter.yaml', '--junit', 'reports/evals.xml');
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/The answer lacks "hello"[\s\S]*- Be polite\.\n.*\+ Be brief\.\nWorse: greets/);
  expect(readFileSync(join(project.root, 'reports/evals.xml'), 'utf8')).toContain('failures="1"');
});
