// Batches, for the typed client and the command.
import { randomBytes } from 'node:crypto';
import {
  ApplicationFailure,
  CancelledFailure,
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
import { messageOf } from '../core/text.js';
import type { Holder } from './connection.js';
import { despiteRestarts, startWorkflow } from './start.js';

const QUERY_DEADLINE_MS = 8000;
const MAX_INPUT_BYTES = 1024 * 1024;

export class Batches {
  constructor(private readonly client: Holder) {}

  /** Without an id, one is made from the agent's name; a retry takes the id of its batch. */
  async start(input: BatchInput, options: { id?: string } = {}): Promise<{ id: string }> {
    const agent = String(input.agent ?? '').slice(0, 64);
    const id = options.id ?? input.retry ?? `${agent.slice(0, 24)}-batch-${randomBytes(4).toString('hex')}`;
    if (jsonBytes(input) > MAX_INPUT_BYTES)
      throw new RunError('invalid', 'The input is larger than 1 MB. Put the items in a file.');
    await startWorkflow(this.client, { type: BATCH_TYPE, id, agent, input, about: input.file });
    return { id };
  }

  /** Undefined when there is no batch with this id. */
  async find(id: string): Promise<{ open: boolean; closedAt?: Date } | undefined> {
    try {
      const { type, status, closeTime } = await this.handle(id).describe();
      return type === BATCH_TYPE ? { open: status.name === 'RUNNING', closedAt: closeTime } : undefined;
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
    try {
      return (await despiteRestarts(() => this.handle(id).result())) as BatchResult;
    } catch (error) {
      if (!(error instanceof WorkflowFailedError)) throw error;
      const { cause } = error;
      if (cause instanceof ApplicationFailure && cause.details?.[0]) return cause.details[0] as BatchResult;
      const last = await this.ask(id).catch(() => noProgress(''));
      return cause instanceof CancelledFailure
        ? { ...last, status: 'cancelled', reason: 'cancelled', message: 'The batch was cancelled.' }
        : { ...last, status: 'failed', reason: 'terminated', message: `Temporal ended the batch: ${messageOf(cause)}` };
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
