import { ApplicationFailure, workflowInfo } from '@temporalio/workflow';
import type { Ending } from '../core/history.js';
import { limitReached, type Stopped } from '../core/limits.js';
import { checkAnswer } from './answer.js';
import { askModel } from './ask-model.js';
import { begin } from './begin.js';
import { runCalls } from './calls.js';
import { compactIfNeeded } from './compact.js';
import { yieldToFreshHistory } from './continuation.js';
import { listen } from './handlers.js';
import { takeInMessages } from './messages.js';
import type { Progress } from './progress.js';
import { Run } from './run.js';
import { statusOf } from './status.js';
import { supervise } from './supervise.js';

/** One run of one agent. `carried` is the run's own state, and counts only when Temporal reports a continuation. */
export async function agent(input: unknown, carried?: Progress): Promise<Ending> {
  const continued = workflowInfo().continuedFromExecutionRunId !== undefined && carried?.setupHash !== undefined;
  const run = new Run(continued ? carried : await begin(input));
  listen(run);
  const result = await supervise(run, loop);
  const { agent, user, step, note, plan, ignored } = statusOf(run);
  // With this, the last event alone gives the run's status, and no worker has to replay it.
  const ending: Ending = { ...result, closing: { agent, user, step, note, plan, ignored } };
  if (result.status === 'completed') return ending;
  throw ApplicationFailure.nonRetryable(result.message, result.reason, ending);
}

/** Returns why the run stopped, or nothing once it has a checked answer. */
async function loop(run: Run): Promise<Stopped | undefined> {
  const { progress, setup } = run;
  for (;;) {
    run.lap();
    // Calls come first, since the run may have continued as new while they waited.
    const looping = await runCalls(run);
    if (looping) return looping;

    if ((await takeInMessages(run)) === 'ended') return undefined;

    const limit = limitReached(setup.limits, { ...progress, steps: progress.step - progress.turnStart });
    if (limit) return limit;

    const room = await compactIfNeeded(run);
    if (room === 'compacted') continue;
    if (room !== 'enough') return room;
    await yieldToFreshHistory(run);

    const decision = await askModel(run);
    if (decision.kind === 'stop') return decision.stopped;
    if (decision.kind !== 'answer') continue;

    const verdict = await checkAnswer(run, decision.claims);
    if (verdict === 'again') continue;
    if (verdict !== 'passed') return verdict;
    if (setup.chat) {
      run.note({ type: 'answer', text: progress.draft }, 'Answer');
      progress.listening = true;
    } else if (progress.inbox.length === 0) return undefined;
  }
}
