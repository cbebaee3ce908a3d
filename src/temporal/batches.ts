// Batches, for the typed client and the command.
import { randomBytes } from 'node:crypto';
import {
  ApplicationFailure,
  CancelledFailure,
  type Client,
  isGrpcServiceError,
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
} from '@temporalio/client';
import {
  BATCH_TYPE,
  type BatchInput,
  type BatchProgress,
  type BatchResult,
  noProgress,
  PROGRESS_QUERY,
} from '../core/batch.js';
import { jsonBytes } from '../core/compaction.js';
import { RunError } from '../core/errors.js';
import { AGENT_ATTRIBUTE } from '../core/protocol.js';
import { messageOf } from '../core/text.js';

/** How long a batch or a run waits after its worker dies in a workflow task. */
export const WORKFLOW_TASK_TIMEOUT_MS = 5000;
const QUERY_DEADLINE_MS = 8000;
const MAX_INPUT_BYTES = 1024 * 1024;
const MAX_ID_BYTES = 200;
const UNAVAILABLE = 14;

export class Batches {
  constructor(private readonly client: { temporal: Client; taskQueue: string }) {}

  /** Without an id, one is made from the agent's name; a retry takes the id of its batch. */
  async start(input: BatchInput, options: { id?: string } = {}): Promise<{ id: string }> {
    const agent = String(input.agent ?? '').slice(0, 30);
    const id = options.id ?? input.retry ?? `${agent}-batch-${randomBytes(4).toString('hex')}`;
    if (id === '' || Buffer.byteLength(id) > MAX_ID_BYTES)
      throw new RunError('invalid', `A batch's id has 1 to ${MAX_ID_BYTES} bytes.`);
    if (jsonBytes(input) > MAX_INPUT_BYTES)
      throw new RunError('invalid', 'The input is larger than 1 MB. Put the items in a file.');
    try {
      await this.client.temporal.workflow.start(BATCH_TYPE, {
        workflowId: id,
        taskQueue: this.client.taskQueue,
        args: [input],
        memo: { [AGENT_ATTRIBUTE]: input.agent ?? '' },
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
      });
      return { id };
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      throw new RunError('conflict', `"${id}" is still open. Let it end, cancel it, or choose another id.`);
    }
  }

  /** Undefined when there is no batch with this id. */
  async find(id: string): Promise<{ open: boolean } | undefined> {
    try {
      const { type, status } = await this.handle(id).describe();
      return type === BATCH_TYPE ? { open: status.name === 'RUNNING' } : undefined;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw error;
    }
  }

  /** An open batch answers only through a worker. */
  async progress(id: string): Promise<BatchProgress> {
    return (await this.need(id)).open ? this.ask(id) : this.result(id);
  }

  /** Waits for the end. A batch that failed or was cancelled resolves too. */
  async result(id: string): Promise<BatchResult> {
    await this.need(id);
    for (;;) {
      try {
        return (await this.handle(id).result()) as BatchResult;
      } catch (error) {
        const { cause } = error as Error;
        if (isGrpcServiceError(cause) && cause.code === UNAVAILABLE) continue;
        if (!(error instanceof WorkflowFailedError)) throw error;
        if (cause instanceof ApplicationFailure && cause.details?.[0]) return cause.details[0] as BatchResult;
        const last = await this.ask(id).catch(() => noProgress(''));
        return cause instanceof CancelledFailure
          ? { ...last, status: 'cancelled', reason: 'cancelled', message: 'The batch was cancelled.' }
          : {
              ...last,
              status: 'failed',
              reason: 'terminated',
              message: `Temporal ended the batch: ${messageOf(cause)}`,
            };
      }
    }
  }

  async run(input: BatchInput, options?: { id?: string }): Promise<BatchResult> {
    return this.result((await this.start(input, options)).id);
  }

  private handle(id: string): WorkflowHandle {
    return this.client.temporal.workflow.getHandle(id);
  }

  private async need(id: string): Promise<{ open: boolean }> {
    const found = await this.find(id);
    if (!found) throw new RunError('not_found', `There is no batch "${id}".`);
    return found;
  }

  private ask(id: string): Promise<BatchProgress> {
    return this.client.temporal
      .withDeadline(Date.now() + QUERY_DEADLINE_MS, () => this.handle(id).query<BatchProgress>(PROGRESS_QUERY))
      .catch((error: unknown) => {
        throw new RunError('no_worker', `No worker answered for the batch "${id}". (${messageOf(error)})`);
      });
  }
}
