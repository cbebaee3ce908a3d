import type { CheckResult } from '../core/run.js';
import { asData, clip } from '../core/text.js';
import { addTokens, type TokenUsage } from '../core/usage.js';
import { conductProblem } from './conduct.js';
import { score, selfCheck } from './critique.js';
import { codeResult, runCheck, withInputs } from './declared.js';
import type { Verdict, VerifyInput } from './input.js';
import { findJson, fitSchema } from './output.js';
import { checkTruthful } from './truthful.js';
import { callsOf, Written } from './written.js';

export type { Verdict, VerifyInput } from './input.js';

/** What a judging model is shown of the files, and of the calls. */
const SHOWN_FILE_CHARS = 24_000;
const SHOWN_CALLS = 20;

/** Examines an answer. It throws only when the judge, the result store or the signal stops it. */
export async function verify(input: VerifyInput): Promise<Verdict> {
  const written = await Written.read(input);
  const declared = input.checks.map((check) => withInputs(check, input.inputs));
  const checks: CheckResult[] = [];

  const fit = input.outputSchema && (await fitSchema(findJson(input.answer), input.outputSchema));
  if (fit) checks.push(codeResult('output', fit.ok ? [] : [`The answer ${fit.message}`]));
  const output = fit?.ok ? fit.value : undefined;
  for (const check of declared) if (!check.ask) checks.push(await runCheck(check, input, written, output));
  const { citations, ungrounded, ...truthful } = await checkTruthful(input, written, output);
  checks.push(...truthful.checks);
  const examined = checks.length > 0;
  // Words that give no offence prove nothing, so this is listed only when it fails. It comes first, as the likely cause.
  const misconduct = input.grounding && !input.outputSchema && (await conductProblem(input));
  if (misconduct) checks.unshift(codeResult('conduct', [misconduct]));
  const allPassed = (): boolean => checks.every((check) => check.passed);

  // A model is paid to judge only work that code has already passed.
  let usage: TokenUsage | undefined;
  const acceptance = [...input.acceptance, ...declared.flatMap((check) => check.ask ?? [])];
  if (allPassed() && acceptance.length > 0) {
    const judged = await selfCheck(acceptance, await describeWork(input, written), input.judge);
    checks.push(...judged.checks);
    usage = judged.usage;
  }
  if (allPassed() && input.critique?.of === 'answer') {
    const judged = await score(
      'How good is this work?',
      await describeWork(input, written),
      input.critique,
      input.judge,
    );
    checks.push(judged.check);
    usage = usage ? addTokens(usage, judged.usage) : judged.usage;
  }

  const passed = allPassed();
  const grounded = passed && input.grounding;
  return { passed, verified: passed && examined, grounded, checks, citations, output, usage, ungrounded };
}

async function describeWork(input: VerifyInput, written: Written): Promise<string> {
  const calls: string[] = [];
  for await (const { call, entry } of callsOf(input)) {
    const asked = clip(JSON.stringify(call?.arguments ?? {}), 200);
    calls.push(`${entry.tool} ${asked} ${entry.ok ? 'gave' : 'failed:'} ${clip(entry.text, 300)}`);
    if (calls.length > SHOWN_CALLS) calls.shift();
  }
  const parts = [asData('task', clip(input.task, 8000))];
  if (calls.length > 0) parts.push(asData('latest tool calls', calls.join('\n')));
  if (written.outputs.length > 0) parts.push(asData('files written', clip(written.outputs.join('\n'), 2000)));
  const reports = written.reports().slice(0, 10);
  for (const name of reports) {
    const text = (await (await written.file(name))?.text()) ?? '';
    parts.push(asData(name, clip(text, Math.floor(SHOWN_FILE_CHARS / reports.length))));
  }
  return [...parts, asData('answer', clip(input.answer, 16_000))].join('\n');
}
