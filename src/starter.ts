// The typed client. Every face reaches runs through here.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  Connection,
  isGrpcDeadlineError,
  WorkflowFailedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
} from '@temporalio/client';
import type { ListFilter, RunClient } from './core/client.js';
import { jsonBytes } from './core/compaction.js';
import { RunError } from './core/errors.js';
import { forkPointFrom, promptFrom, statusFrom } from './core/history.js';
import type { ModelRequest } from './core/model.js';
import { MAX_INPUT_BYTES, WORKFLOW_TYPE } from './core/protocol.js';
import type { DecideReply, Decision } from './core/requests.js';
import type { RunInput, RunResult, RunStatus, RunSummary } from './core/run.js';
import { parseMessage } from './core/signals.js';
import type { RunEvent } from './core/trace.js';
import { Batches } from './temporal/batches.js';
import { type ConnectionSettings, connectionOrDefault, taskQueueOf, unreachable } from './temporal/connection.js';
import { dataConverterOf } from './temporal/converter.js';
import { notFound, readHistory, resultOfFailure } from './temporal/history.js';
import { listRuns } from './temporal/runs.js';
import { Schedules } from './temporal/schedules.js';
import { causedBy, despiteRestarts, startWorkflow } from './temporal/start.js';
import { familyTrace, shownEvents } from './temporal/trace.js';

const QUERY_DEADLINE_MS = 10_000;
const QUERY_PATIENCE_MS = 1500;
const DECIDE_DEADLINE_MS = 45_000;
/** A live worker polls again within this time. */
const POLL_SECONDS = 90;

export interface ClientOptions {
  /** Settings, or a Temporal client of your own. The default is Temporal's client configuration. */
  connection?: ConnectionSettings | Client;
  taskQueue?: string;
  env?: NodeJS.ProcessEnv;
}

export class ErrandClient implements RunClient {
  readonly batches: Batches = new Batches(this);
  readonly schedules: Schedules = new Schedules(this);

  constructor(
    readonly temporal: Client,
    readonly taskQueue: string,
    private readonly ownsConnection: boolean,
  ) {}

  async start(
    input: RunInput,
    { id, once = false }: { id?: string; once?: boolean } = {},
  ): Promise<{ id: string; started: boolean }> {
    const agent = String(input?.agent).slice(0, 64);
    const workflowId = id ?? `${agent}-${randomBytes(5).toString('hex')}`;
    if (jsonBytes(input) > MAX_INPUT_BYTES)
      throw new RunError('invalid', 'The input is larger than 256 KB. Put the data in a file that the agent may read.');
    const about = typeof input.task === 'string' ? input.task : input.task?.goal;
    return {
      id: workflowId,
      started: await startWorkflow(this, { type: WORKFLOW_TYPE, id: workflowId, agent, input, about, once }),
    };
  }

  async result(id: string): Promise<RunResult> {
    try {
      return (await despiteRestarts(() => this.temporal.workflow.getHandle(id).result())) as RunResult;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) throw notFound(id);
      if (!(error instanceof WorkflowFailedError)) throw error;
      // Only a run's own failure carries its result.
      return (
        resultOfFailure(error.cause) ??
        ((await statusFrom(id, (runId) => readHistory(this.temporal, runId))).result as RunResult)
      );
    }
  }

  async run(input: RunInput, options?: { id?: string }): Promise<RunResult> {
    return this.result((await this.start(input, options)).id);
  }

  async status(id: string): Promise<RunStatus> {
    const handle = this.temporal.workflow.getHandle(id);
    const { status, historyLength, taskQueue, runId, raw } = await this.describe(handle);
    const taken = historyLength > 2 || raw.workflowExecutionInfo?.firstRunId !== runId;
    // A terminated workflow would still answer that it is running.
    const askable = !['TERMINATED', 'TIMED_OUT'].includes(status.name) && taken && (await this.isPolled(taskQueue));
    const fromHistory = (): Promise<RunStatus> =>
      statusFrom(id, (runId) => readHistory(this.temporal, runId, { signal: done.signal }));
    const done = new AbortController();
    if (!askable) return fromHistory();
    // Temporal lists a dead worker for minutes, so the history is read too when the answer is slow to come.
    const live = this.temporal.withAbortSignal(done.signal, () =>
      this.temporal.withDeadline(Date.now() + QUERY_DEADLINE_MS, () => handle.query<RunStatus>('status')),
    );
    const stored = sleep(QUERY_PATIENCE_MS, undefined, { signal: done.signal }).then(fromHistory);
    return Promise.any([live, stored])
      .catch(() => stored)
      .finally(() => done.abort());
  }

  list(filter: ListFilter = {}): Promise<RunSummary[]> {
    return listRuns(this.temporal, this.taskQueue, filter);
  }

  events(
    id: string,
    { after, ...options }: { follow?: boolean; after?: number; signal?: AbortSignal } = {},
  ): AsyncIterable<RunEvent> {
    return shownEvents(id, readHistory(this.temporal, id, options), after);
  }

  trace(id: string): Promise<RunEvent[]> {
    return familyTrace(id, (runId) => readHistory(this.temporal, runId));
  }

  prompt(id: string, step: number): Promise<ModelRequest & { model: string }> {
    return promptFrom(readHistory(this.temporal, id), step);
  }

  decide(id: string, decision: Decision): Promise<DecideReply> {
    return this.act(id, async (handle) => {
      try {
        return await this.temporal.withDeadline(Date.now() + DECIDE_DEADLINE_MS, () =>
          handle.executeUpdate<DecideReply, [Decision]>('decide', { args: [decision] }),
        );
      } catch (error) {
        if (!causedBy(error, isGrpcDeadlineError)) throw error;
        throw new RunError(
          'no_worker',
          `No worker answered for "${id}". Start one, then see whether the request is still open.`,
        );
      }
    });
  }

  async say(id: string, text: string, by?: string): Promise<void> {
    const message = parseMessage({ text, by });
    if (!message.ok) throw new RunError('invalid', message.reason);
    await this.act(id, (handle) => handle.signal('say', message.value));
  }

  pause(id: string): Promise<void> {
    return this.act(id, (handle) => handle.signal('pause'));
  }

  resume(id: string): Promise<void> {
    return this.act(id, (handle) => handle.signal('resume'));
  }

  end(id: string): Promise<void> {
    return this.act(id, (handle) => handle.signal('end'));
  }

  cancel(id: string): Promise<void> {
    return this.act(id, async (handle) => {
      // Temporal accepts a cancellation of a closed workflow in silence.
      if ((await handle.describe()).status.name !== 'RUNNING') throw new WorkflowNotFoundError('closed', id, undefined);
      await handle.cancel();
    });
  }

  async fork(
    id: string,
    { step, say, id: forkId }: { step: number; say?: string; id?: string },
  ): Promise<{ id: string }> {
    const { setup } = await forkPointFrom(readHistory(this.temporal, id), step);
    return this.start({ agent: setup.run.agent, fork: { runId: id, step, say } }, { id: forkId });
  }

  async close(): Promise<void> {
    if (this.ownsConnection) await this.temporal.connection.close();
  }

  private async describe(handle: WorkflowHandle): ReturnType<WorkflowHandle['describe']> {
    try {
      return await handle.describe();
    } catch (error) {
      throw error instanceof WorkflowNotFoundError ? notFound(handle.workflowId) : error;
    }
  }

  private async isPolled(name: string): Promise<boolean> {
    const request = { namespace: this.temporal.options.namespace, taskQueue: { name }, taskQueueType: 1 };
    const { pollers } = await this.temporal.workflowService.describeTaskQueue(request);
    return pollers.some(({ lastAccessTime }) => Date.now() / 1000 - Number(lastAccessTime?.seconds) < POLL_SECONDS);
  }

  /** Temporal gives the same error for a run that has ended as for one that never was. */
  private async act<Reply>(id: string, action: (handle: WorkflowHandle) => Promise<Reply>): Promise<Reply> {
    const handle = this.temporal.workflow.getHandle(id);
    try {
      return await action(handle);
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
      throw new RunError(
        'closed',
        `The run "${id}" has ended (${(await this.describe(handle)).status.name.toLowerCase()}).`,
      );
    }
  }
}

export async function createClient({
  connection: given,
  taskQueue,
  env = process.env,
}: ClientOptions = {}): Promise<ErrandClient> {
  const queue = taskQueue ?? taskQueueOf(env);
  if (given && 'workflow' in given) return new ErrandClient(given, queue, false);
  const { namespace, ...settings } = await connectionOrDefault(given, env);
  const [connection, dataConverter] = await Promise.all([
    // A server that restarts is found again within a second, not after gRPC's growing pause.
    Connection.connect({
      ...settings,
      channelArgs: { 'grpc.initial_reconnect_backoff_ms': 200, 'grpc.max_reconnect_backoff_ms': 1000 },
    }).catch((error: unknown) => Promise.reject(unreachable(settings, error))),
    dataConverterOf(env),
  ]);
  return new ErrandClient(new Client({ connection, namespace, dataConverter }), queue, true);
}
