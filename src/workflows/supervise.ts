import {
  allHandlersFinished,
  CancellationScope,
  CancelledFailure,
  condition,
  isCancellation,
  proxySinks,
  type Sinks,
  sleep,
  TemporalFailure,
} from '@temporalio/workflow';
import type { Stopped } from '../core/limits.js';
import type { RunRef, RunResult } from '../core/run.js';
import type { TraceEvent } from '../core/trace.js';
import { announce, announceRequests, reportToParent } from './announce.js';
import { continueWhenDue } from './continuation.js';
import { addEffect } from './effects.js';
import { causeOf } from './invoke.js';
import { close, notify } from './requests.js';
import type { Run } from './run.js';
import { pendingOf } from './status.js';

export interface ErrandSinks extends Sinks {
  errand: { ended(run: RunRef, event: TraceEvent): void };
}

/** Tells the worker's observers. History needs no event for it: the workflow's own end holds the result. */
export function reportEnd(run: RunRef, step: number, result: RunResult): void {
  proxySinks<ErrandSinks>().errand.ended(run, { type: 'ended', at: new Date().toISOString(), step, result });
}

/** Runs the loop under the deadline, continues as new when it is due, and winds the run up however it ends. */
export async function supervise(run: Run, loop: (run: Run) => Promise<Stopped | undefined>): Promise<RunResult> {
  announce(run);
  if (pendingOf(run).length > 0) announceRequests(run);
  const ending = await Promise.race([work(run, loop), continueWhenDue(run)]);
  const result = await CancellationScope.nonCancellable(() => windUp(run, ending));
  if (ending === 'cancelled') throw new CancelledFailure('The run was cancelled.');
  return result;
}

type Ending = Stopped | 'answered' | 'cancelled';

async function work(run: Run, loop: (run: Run) => Promise<Stopped | undefined>): Promise<Ending> {
  try {
    const stopped = await run.scope.run(() => {
      watchDeadline(run);
      return loop(run);
    });
    return stopped ?? 'answered';
  } catch (error) {
    if (isCancellation(error)) return run.halted ?? 'cancelled';
    // Any other error is a fault in this code. Temporal then holds the run until a mended worker takes it.
    if (!(error instanceof TemporalFailure)) throw error;
    return { reason: 'tool_error', message: `An activity kept failing: ${causeOf(error)}` };
  }
}

function watchDeadline(run: Run): void {
  const { deadlineAt } = run.setup.limits;
  if (deadlineAt === undefined) return;
  const message = `The run passed its deadline of ${new Date(deadlineAt).toISOString()} (limits.deadline).`;
  if (deadlineAt <= Date.now()) run.halt({ reason: 'timeout', message });
  else {
    sleep(deadlineAt - Date.now(), { summary: 'Deadline' }).then(
      () => run.halt({ reason: 'timeout', message }),
      () => undefined,
    );
  }
}

async function windUp(run: Run, ending: Ending): Promise<RunResult> {
  const { progress } = run;
  for (const slot of progress.slots) if (slot.doubted && !slot.ended) addEffect(run, slot, 'unknown');
  const result = resultOf(run, ending);
  run.result = result;
  for (const slot of progress.slots) close(run, slot, { action: 'withdrawn' });
  announce(run);
  if (ending === 'cancelled') {
    // Temporal's cancellation carries no result.
    run.note({ type: 'ended', result }, 'Cancelled');
    reportToParent(run, { result });
  }
  if (run.setup.parent === undefined && run.setup.priority !== 'batch') notify(run, { type: 'ended', result });
  if (run.busy > 0 || !allHandlersFinished()) await condition(() => run.busy === 0 && allHandlersFinished());
  reportEnd(run.setup.run, progress.step, result);
  return result;
}

function resultOf({ progress }: Run, ending: Ending): RunResult {
  const { draft, output, verified, checks, files, effects, effectsOmitted, masked, usage, timeMs, faults } = progress;
  const outcome: Pick<RunResult, 'status' | 'reason' | 'message'> =
    ending === 'answered'
      ? { status: 'completed', reason: 'answered' }
      : ending === 'cancelled'
        ? { status: 'cancelled', reason: 'cancelled', message: 'The run was cancelled.' }
        : { status: 'failed', ...ending };
  const done = ending === 'answered';
  return {
    ...outcome,
    answer: draft,
    output: done ? output : undefined,
    verified: done && verified,
    checks,
    files,
    effects,
    effectsOmitted: effectsOmitted || undefined,
    masked,
    usage,
    timeMs: Math.round(timeMs),
    faults,
  };
}
