import { expect, it } from 'vitest';
import { answer, call, type ScriptedRequest } from '../../src/testing/index.js';
import { lastResult, resultsOf, useExample } from './support.js';

const open = useExample('anomalies');

const detect = (path: string, period = {}) => ({
  name: 'detect_anomalies',
  arguments: { path, method: 'iqr', threshold: 3, limit: 5, ...period },
});

/** One line for each outlier, and one for each problem. */
function findingsOf({ results }: ScriptedRequest) {
  return results
    .filter(({ tool }) => tool === 'detect_anomalies')
    .flatMap(({ arguments: { path }, value, text }: any) => {
      if (!value.columns) return [`- ${path}: ${text.split('\n')[0]}`];
      const rows = value.columns.flatMap(({ name, outliers = [] }: any) =>
        outliers.map(({ date, value, label }: any) => `| ${path} | ${date} | ${name} | ${value} | ${label} |`),
      );
      return [...rows, ...(value.notes ?? []).map((note: string) => `- ${path}: ${note}`)];
    });
}

function report(lines: string[]) {
  const starting = (mark: string) => lines.filter((line) => line.startsWith(mark)).join('\n');
  const table = `| File | Date | Column | Value | Note |\n|---|---|---|---|---|\n${starting('|')}`;
  const content = `## Summary\nSome values stand out.\n## Outliers\n${table}\n## Likely causes\nSee the notes.\n## Problems\n${starting('-')}\n`;
  return call('write_file', { path: 'report.md', content });
}

const scan = (period = {}) => [
  call('list_files'),
  (request: ScriptedRequest) => ({
    calls: lastResult(request, 'list_files').files.map(({ path }: any) => detect(path, period)),
  }),
];

it('reports the outliers of every table, and is sent back for one that it left out', async (context) => {
  const { run, outputs, model } = await open(context, {
    script: [
      ...scan(),
      (request) => report(findingsOf(request).filter((line) => !line.includes('9450'))),
      answer('Some values stand out.'),
      (request) => report(findingsOf(request)),
      answer('Some values stand out.'),
    ],
  });
  expect(await run()).toMatchObject({ status: 'completed', verified: true });
  expect(model.requests[4]!.last).toContain('Add the outlier 9450');
  const [text] = outputs('report.md');
  expect(text).toContain('| 2026-03-19 | 冷库温度 | -4.6 |');
  expect(text).toContain('| 2026-03-05 | Amt. (EUR) #2 | 9450 |');
  expect(text).toMatch(/## Problems[\s\S]*pending[\s\S]*returns.csv is empty/);
});

it('keeps to a date range', async (context) => {
  const { run, outputs, model } = await open(context, {
    script: [...scan({ from: '2026-03', to: '2026-03' }), (request) => report(findingsOf(request)), answer('Done.')],
  });
  expect(await run({ inputs: { period: 'March 2026' } })).toMatchObject({ verified: true });
  expect(model.requests[0]!.task).toContain('March 2026');
  expect(outputs('report.md')[0]).toContain('spring sale');
  expect(outputs('report.md')[0]).not.toContain('checkout down');
});

it('splits the job among a collector, analysts and a writer', async (context) => {
  const { run, outputs } = await open(context, {
    script(request) {
      const { step, task, tools } = request;
      if (tools.includes('collector')) {
        const answers = (agent: string) => resultsOf(request, agent).map((result) => result.answer);
        if (step === 1) return call('collector', { task: 'Which tables are there?' });
        const paths: string[] = answers('collector')[0].split('\n');
        if (step === 2) return { calls: paths.map((path) => ({ name: 'analyst', arguments: { task: path } })) };
        return step === 3 ? call('writer', { task: answers('analyst').join('\n') }) : answer(answers('writer')[0]);
      }
      if (tools.includes('list_files')) {
        const listed = lastResult(request, 'list_files');
        return listed ? answer(listed.files.map(({ path }: any) => path).join('\n')) : call('list_files');
      }
      if (tools.includes('detect_anomalies'))
        return step === 1 ? { calls: [detect(/data\/\S+/.exec(task)![0])] } : answer(findingsOf(request).join('\n'));
      return step === 1 ? report(task.split('\n')) : answer('Some values stand out.');
    },
  });
  const result = await run({ agent: 'team' });
  expect(result).toMatchObject({ status: 'completed', verified: true, files: [expect.stringMatching(/report.md$/)] });
  for (const found of ['-4.6', '9450', '14935.6', 'returns.csv']) expect(outputs('report.md')[0]).toContain(found);
});
