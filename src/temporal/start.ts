// What runs, batches and schedules share when they start a workflow or wait for one.
import { type Client, isGrpcServiceError, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { RunError } from '../core/errors.js';
import { AGENT_ATTRIBUTE } from '../core/protocol.js';
import { summaryLine } from '../core/text.js';

/** How long a run waits after its worker dies in a workflow task. It leaves room for a quick tool and a replay. */
export const WORKFLOW_TASK_TIMEOUT_MS = 5000;
const MAX_ID_BYTES = 200;
const UNAVAILABLE = 14;

export interface Start {
  type: string;
  id: string;
  agent: string;
  input: unknown;
  /** What it is for, in Temporal's UI. */
  about?: string;
  /** An id that was ever used starts nothing. */
  once?: boolean;
}

/** False when `once` kept it from starting. */
export async function startWorkflow(
  { temporal, taskQueue }: { temporal: Client; taskQueue: string },
  { type, id, agent, input, about, once }: Start,
): Promise<boolean> {
  if (id === '' || Buffer.byteLength(id) > MAX_ID_BYTES)
    throw new RunError('invalid', `An id has 1 to ${MAX_ID_BYTES} bytes.`);
  try {
    await temporal.workflow.start(type, {
      workflowId: id,
      taskQueue,
      args: [input],
      memo: { [AGENT_ATTRIBUTE]: agent },
      staticSummary: summaryLine(about ? `${agent}: ${about}` : agent),
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
      workflowIdReusePolicy: once ? 'REJECT_DUPLICATE' : 'ALLOW_DUPLICATE',
    });
    return true;
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    if (once) return false;
    throw new RunError('conflict', `"${id}" is still open. Resume or cancel it, or choose another id.`);
  }
}

export function causedBy(error: unknown, test: (error: unknown) => boolean): boolean {
  return test(error) || (error instanceof Error && causedBy(error.cause, test));
}

/** A workflow outlasts a server's restart, and so does waiting for it. The connection itself pauses between tries. */
export async function despiteRestarts<Value>(wait: () => Promise<Value>): Promise<Value> {
  for (;;) {
    try {
      return await wait();
    } catch (error) {
      if (!causedBy(error, (cause) => isGrpcServiceError(cause) && cause.code === UNAVAILABLE)) throw error;
    }
  }
}
