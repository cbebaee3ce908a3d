import type { SuiteReport } from '../../core/eval-report.js';

/** XML 1.0 has no way to write most control characters or half a surrogate pair. */
function xml(text: string): string {
  return text
    .replace(/(?![\t\n\r])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

function suiteXml({ suite, cases, skipped, baseline }: SuiteReport): string {
  const worse = new Set(baseline?.worse.map(({ name }) => name));
  const testcase = (name: string, ms: number, body: string): string =>
    `    <testcase classname="${xml(suite)}" name="${xml(name)}" time="${ms / 1000}">${body}</testcase>`;
  let [failures, total] = [0, 0];
  const lines = cases.map(({ name, runs }) => {
    const ms = runs.reduce((sum, run) => sum + run.ms, 0);
    const problems = runs.flatMap((run) => run.problems.map((problem) => `${problem} (run ${run.runId})`));
    if (worse.has(name)) problems.push('It got worse than the baseline.');
    const [first] = problems;
    total += ms;
    if (first) failures += 1;
    return testcase(name, ms, first ? `<failure message="${xml(first)}">${xml(problems.join('\n'))}</failure>` : '');
  });
  const counts = `tests="${cases.length + skipped.length}" failures="${failures}" errors="0" skipped="${skipped.length}"`;
  return [
    `  <testsuite name="${xml(suite)}" ${counts} time="${total / 1000}">`,
    ...lines,
    ...skipped.map((name) => testcase(name, 0, '<skipped message="No recorded replies"/>')),
    '  </testsuite>',
  ].join('\n');
}

/** One test for each case, which fails when any of its runs did. */
export function junitXml(suites: SuiteReport[]): string {
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n${suites.map(suiteXml).join('\n')}\n</testsuites>\n`;
}
