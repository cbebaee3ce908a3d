import { ApplicationFailure, isCancellation, workflowInfo } from '@temporalio/workflow';
import type { ResolveInput } from '../activities/load-agent.js';
import { isRecord, isTooDeep, MAX_DEPTH } from '../core/json.js';
import type { ResolveResult } from '../core/records.js';
import { emptyResult, type FailureReason, type RunResult, type RunStatus } from '../core/run.js';
import { runKey } from '../core/run-key.js';
import { noUsage } from '../core/usage.js';
import { listenEarly } from './handlers.js';
import { causeOf, invoke, invokeLocal } from './invoke.js';
import { firstProgress, type Progress } from './progress.js';
import { rethrowCancellation } from './run.js';
import { reportEnd } from './supervise.js';

/** The first activity validates the input and records the agent. A run that cannot begin fails at once. */
export async function begin(input: unknown): Promise<Progress> {
  const { workflowId, runId, parent } = workflowInfo();
  const named = (field: string): string | undefined =>
    isRecord(input) && typeof input[field] === 'string' ? input[field].slice(0, 256) : undefined;
  const [agent, user] = [named('agent') ?? '', named('user')];
  let result: RunResult | undefined;
  listenEarly((): RunStatus => {
    const state = result?.status ?? 'running';
    return {
      agent,
      user,
      state,
      detail: result?.message,
      step: 0,
      pending: [],
      usage: noUsage(),
      note: '',
      ignored: [],
      result,
    };
  });

  const end = (ending: RunResult): void => {
    result = ending;
    reportEnd({ id: workflowId, key: runKey(workflowId, runId), agent, user }, 0, result);
  };
  const fail = (reason: FailureReason, message: string): ApplicationFailure => {
    end(emptyResult('failed', reason, message));
    return ApplicationFailure.nonRetryable(message, reason, result);
  };

  if (isTooDeep(input)) throw fail('invalid_input', `The input is nested deeper than ${MAX_DEPTH} levels.`);
  const request: ResolveInput = {
    input,
    id: workflowId,
    firstRunId: runId,
    parent: parent?.workflowId,
    now: Date.now(),
  };
  const summary = `Load the agent ${agent}`;
  let resolved: ResolveResult;
  try {
    resolved = await invokeLocal('loadAgent', [{ ...request, quickly: true }], { summary, timeoutMs: 20_000 });
    if (resolved.type === 'slow') {
      const retry = { initialInterval: 1000, maximumAttempts: 4 };
      resolved = await invoke('loadAgent', [request], { summary, timeoutMs: 300_000, retry });
    }
  } catch (error) {
    if (isCancellation(error)) end(emptyResult('cancelled', 'cancelled', 'The run was cancelled.'));
    rethrowCancellation(error);
    throw fail('tool_error', `The agent could not be loaded: ${causeOf(error)}`);
  }
  if (resolved.type === 'resolved') return firstProgress(resolved);
  throw fail('invalid_input', resolved.type === 'invalid' ? resolved.message : 'The agent could not be loaded.');
}
