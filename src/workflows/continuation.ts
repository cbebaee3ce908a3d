import {
  allHandlersFinished,
  CancellationScope,
  condition,
  makeContinueAsNewFunc,
  workflowInfo,
} from '@temporalio/workflow';
import { jsonBytes } from '../core/compaction.js';
import type { Run } from './run.js';

/** A payload may be 2 MiB. A larger state waits for the next compaction. */
const MAX_CARRIED_BYTES = 2_000_000;
/** Room for the messages that may still arrive while the loop stands by. */
const MARGIN_BYTES = 200_000;

function due(run: Run, maxBytes: number): boolean {
  return workflowInfo().continueAsNewSuggested && !run.scope.consideredCancelled && jsonBytes(run.progress) <= maxBytes;
}

/** Nothing is in flight and no wait is about to end, so `progress` is the whole run. */
function still(run: Run): boolean {
  return (
    run.busy === 0 && run.waits.size > 0 && allHandlersFinished() && ![...run.waits].some((wait) => wait.until?.())
  );
}

/** Never resolves. */
export async function continueWhenDue(run: Run): Promise<never> {
  await CancellationScope.nonCancellable(() =>
    condition(() => !run.result && still(run) && due(run, MAX_CARRIED_BYTES)),
  );
  const { agent, user } = run.setup.run;
  // Lists show when the chain began, not its latest run.
  const { memo, startTime } = workflowInfo();
  const next = makeContinueAsNewFunc({ memo: { startedAt: startTime.toISOString(), ...memo } });
  return next({ agent, user }, run.progress);
}

/** A busy run never waits by itself, so it stands by between two steps. */
export async function yieldToFreshHistory(run: Run): Promise<void> {
  if (due(run, MAX_CARRIED_BYTES - MARGIN_BYTES)) await run.wait({ summary: 'Continuing with a fresh history' });
}
