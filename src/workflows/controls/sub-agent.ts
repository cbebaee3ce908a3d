import {
  ChildWorkflowCancellationType,
  executeChild,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  workflowInfo,
} from '@temporalio/workflow';
import { isRecord, type JsonObject } from '../../core/json.js';
import { STILL_IN_DOUBT } from '../../core/notices.js';
import { type ChildReport, WORKFLOW_TYPE } from '../../core/protocol.js';
import type { DecideReply, Decision } from '../../core/requests.js';
import { emptyResult, type LimitsInput, type RunInput, type RunResult } from '../../core/run.js';
import { summaryLine } from '../../core/text.js';
import { totalTokens } from '../../core/usage.js';
import { announceRequests } from '../announce.js';
import { keepEffects, keepFiles } from '../effects.js';
import { endWith } from '../end-call.js';
import { causeOf, resultIn } from '../invoke.js';
import type { Slot } from '../progress.js';
import { type Run, rethrowCancellation } from '../run.js';

const CHILD_REPLY_MS = 30_000;

/** What is left of the parent's budget, shared among the step's sub-agents that have not ended. */
function budgetOf({ setup: { limits, tools }, progress: { usage, timeMs, slots } }: Run): LimitsInput {
  const share = slots.filter(
    (slot) => !slot.ended && tools.some((tool) => tool.name === slot.call.name && tool.control === 'agent'),
  ).length;
  return {
    time: `${Math.max(1, Math.round(limits.timeMs - timeMs))}ms`,
    tokens: limits.tokens && Math.max(1, Math.floor((limits.tokens - totalTokens(usage)) / share)),
    costUsd: limits.costUsd && Math.max(1e-9, (limits.costUsd - (usage.costUsd ?? 0)) / share),
  };
}

export async function runSubAgent(run: Run, slot: Slot): Promise<void> {
  const { setup, progress } = run;
  const { name: agent, id: callId, arguments: args } = slot.call;
  if (setup.limits.depth <= 0)
    return endWith(run, slot, false, 'Sub-agents may not be nested deeper (limits.depth). Do the work yourself.');
  const runId = `${setup.run.key}.${progress.step}-${slot.index + 1}`;
  const input: RunInput = {
    agent,
    task: typeof args.task === 'string' ? args.task : undefined,
    inputs: isRecord(args.inputs) ? (args.inputs as JsonObject) : undefined,
    user: setup.run.user,
    limits: budgetOf(run),
    priority: setup.priority,
    eval: setup.rehearsal?.ref,
    delegation: { depth: setup.limits.depth - 1 },
  };
  run.children.set(runId, { runId, pending: [] });
  run.note({ type: 'child', callId, agent, childId: runId }, `Start ${agent}`);

  let result: RunResult;
  let failure: unknown;
  try {
    result = await run.track(
      executeChild<(input: RunInput) => Promise<RunResult>>(WORKFLOW_TYPE, {
        workflowId: runId,
        args: [input],
        staticSummary: summaryLine(`${agent}: ${input.task ?? ''}`),
        workflowTaskTimeout: workflowInfo().taskTimeoutMs,
        cancellationType: ChildWorkflowCancellationType.WAIT_CANCELLATION_COMPLETED,
        parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
      }),
    );
  } catch (error) {
    failure = error;
    result = resultIn(error) ?? run.children.get(runId)?.result ?? lostResult(slot, causeOf(error));
  }
  run.children.delete(runId);
  announceRequests(run);
  charge(run, runId, result);
  // A child that somebody cancelled by itself is only a failed call.
  if (run.scope.consideredCancelled) rethrowCancellation(failure);
  return endWith(run, slot, result.status === 'completed', JSON.stringify(report(agent, result)));
}

/** A terminated child says nothing of what it did, so the call itself stands as an effect in doubt. */
function lostResult({ call }: Slot, cause: string): RunResult {
  const result = emptyResult('failed', 'terminated', `${cause}. ${STILL_IN_DOUBT}`);
  return { ...result, effects: [{ tool: call.name, arguments: call.arguments, outcome: 'unknown', by: null }] };
}

function charge(run: Run, runId: string, { usage, timeMs, effects, effectsOmitted, files, faults }: RunResult): void {
  const { progress } = run;
  run.charge({ ms: timeMs, usage });
  progress.usage.toolCalls += usage.toolCalls;
  progress.faults.total += faults.total;
  progress.faults.rateLimits += faults.rateLimits;
  progress.effectsOmitted += effectsOmitted ?? 0;
  for (const effect of effects) keepEffects(progress, [{ runId, ...effect }]);
  keepFiles(progress, files);
}

function report(
  agent: string,
  { status, reason, message, answer, output, verified, checks, files, effects }: RunResult,
): object {
  const troubled = effects
    .filter(({ outcome }) => outcome !== 'done')
    .map(({ tool, outcome }) => `${tool}: ${outcome}`);
  const stopped = status === 'completed' ? undefined : { stopped: reason, message };
  const grounded = status === 'completed' && checks.some(({ name, passed }) => name === 'grounding' && passed);
  return {
    agent,
    ...stopped,
    answer,
    output,
    verified,
    grounded,
    files,
    notDone: troubled.length > 0 ? troubled : undefined,
  };
}

/** Passes a decision to the sub-agent whose request it names, and waits to hear whether it was taken. */
export async function decideForChild(run: Run, { action, ...decision }: Decision): Promise<DecideReply> {
  const holds = (runId: string): boolean =>
    run.children.get(runId)?.pending.some(({ id }) => id === decision.id) === true;
  const runId = [...run.children.keys()].find(holds);
  if (runId === undefined) return { accepted: false, reason: `Request ${decision.id} is no longer open.` };
  let reply: DecideReply | undefined;
  const hear = ({ closed, refused }: ChildReport): void => {
    if (refused?.id === decision.id) reply ??= { accepted: false, reason: refused.reason };
    if (closed?.id !== decision.id) return;
    const ours = closed.action === action && closed.by === decision.by;
    reply ??= ours
      ? { accepted: true }
      : { accepted: false, reason: `Request ${decision.id} was closed first (${closed.action}).` };
  };
  run.passedOn.add(hear);
  try {
    await run.track(getExternalWorkflowHandle(runId).signal(action, decision));
    await run.wait({
      summary: 'Passing a decision on',
      until: () => reply !== undefined || !run.children.has(runId),
      at: Date.now() + CHILD_REPLY_MS,
    });
    return (
      reply ?? { accepted: false, reason: 'The sub-agent has not answered. See whether the request is still open.' }
    );
  } catch (error) {
    return { accepted: false, reason: `The sub-agent could not be reached: ${causeOf(error)}` };
  } finally {
    run.passedOn.delete(hear);
  }
}
