import { patched } from '@temporalio/workflow';
import type { Stopped } from '../core/limits.js';
import { failedChecks, repairRequest, stepCritique } from '../core/notices.js';
import type { Checked, CheckInput } from '../core/records.js';
import { workingModel } from './ask-model.js';
import { causeOf, invoke } from './invoke.js';
import { type Run, rethrowCancellation } from './run.js';

const CHECK_TIMEOUT_MS = 30 * 60_000;

async function check(run: Run, of: CheckInput['of']): Promise<Checked> {
  const { step, archive } = run.progress;
  const input = {
    ...run.transcriptRef,
    step,
    of,
    archive,
    turn: run.setup.chat ? run.progress.goal : undefined,
    model: workingModel(run).name,
  };
  // Long enough to ride out a two-minute outage of a model that judges.
  const retry = {
    initialInterval: run.setup.retryDelaysMs[0] ?? 1000,
    maximumInterval: 30_000,
    maximumAttempts: of === 'answer' ? 10 : 2,
  };
  const checked = await run.track(
    invoke('check', [input], { summary: `Step ${step}: check the ${of}`, timeoutMs: CHECK_TIMEOUT_MS, retry }),
  );
  run.charge(checked);
  return checked;
}

/** Whether even an answer that claims nothing has something to be held against. */
function needsChecks({ progress, setup }: Run): boolean {
  if (setup.checks.length + setup.acceptance.length > 0 || setup.output || setup.critique?.of === 'answer') return true;
  if (!setup.grounding) return false;
  if (progress.files.length + progress.effects.length + progress.effectsOmitted > 0) return true;
  const everyCallFailed = progress.usage.toolCalls > 0 && Object.keys(progress.callCounts).length === 0;
  return everyCallFailed && patched('check-after-failures');
}

/** Failed checks go back to the model in their exact words, a limited number of times. */
export async function checkAnswer(run: Run, claims: boolean): Promise<'passed' | 'again' | Stopped> {
  const { progress, setup } = run;
  Object.assign(progress, { verified: false, checks: [], output: undefined });
  if (!claims && !needsChecks(run)) return 'passed';

  let checked: Checked;
  try {
    checked = await check(run, 'answer');
  } catch (error) {
    rethrowCancellation(error);
    return { reason: 'unverified', message: `The checks could not run: ${causeOf(error)}` };
  }
  const { passed, verified, checks, output } = checked;
  Object.assign(progress, { verified, checks, output });
  if (passed) return 'passed';
  if (progress.repairs >= setup.limits.repairs) {
    return { reason: 'unverified', message: `The answer did not pass its checks:\n${failedChecks(checks)}` };
  }
  progress.repairs += 1;
  run.setBack();
  if (checks.some(({ name, passed }) => name === 'grounding' && !passed)) run.unlock('calculate');
  run.tell(repairRequest(checks, !patched('each-failure-once')));
  return 'again';
}

/** A step's critique is advice, so the run goes on without one that cannot be had. */
export async function critiqueStep(run: Run): Promise<void> {
  const checked = await check(run, 'step').catch(rethrowCancellation);
  if (!checked || checked.passed) return;
  run.setBack();
  run.tell(stepCritique(checked.checks));
}
