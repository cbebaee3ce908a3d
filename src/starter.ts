// The typed client. Every face reaches runs through here.
import { randomBytes } from 'node:crypto';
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
import { type Ending, forkPointFrom, promptFrom } from './core/history.js';
import type { ModelRequest } from './core/model.js';
import { MAX_INPUT_BYTES, WORKFLOW_TYPE } from './core/protocol.js';
import type { DecideReply, Decision } from './core/requests.js';
import type { RunInput, RunResult, RunStatus, RunSummary } from './core/run.js';
import { parseMessage } from './core/signals.js';
import type { RunEvent } from './core/trace.js';
import { Batches } from './temporal/batches.js';
import { type ConnectionSettings, connectionOrDefault, taskQueueOf, unreachable } from './temporal/connection.js';
import { dataConverterOf } from './temporal/converter.js';
import { endingOfFailure, notFound, readHistory, resultOf } from './temporal/history.js';
import { listRuns } from './temporal/runs.js';
import { Schedules } from './temporal/schedules.js';
import { causedBy, despiteRestarts, startWorkflow } from './temporal/start.js';
import { describeRun, statusOf, storedStatus } from './temporal/status.js';
import { familyTrace, shownEvents } from './temporal/trace.js';

const DECIDE_DEADLINE_MS = 45_000;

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
      return resultOf((await despiteRestarts(() => this.temporal.workflow.getHandle(id).result())) as Ending);
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) throw notFound(id);
      if (!(error instanceof WorkflowFailedError)) throw error;
      // Only a run's own failure carries its result.
      return resultOf(endingOfFailure(error.cause) ?? ((await storedStatus(this.temporal, id)).result as RunResult));
    }
  }

  async run(input: RunInput, options?: { id?: string }): Promise<RunResult> {
    return this.result((await this.start(input, options)).id);
  }

  status(id: string): Promise<RunStatus> {
    return statusOf(this.temporal, id);
  }

  list(filter: ListFilter = {}): Promise<RunSummary[]> {
    return listRuns(this, filter);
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

  /** Temporal gives the same error for a run that has ended as for one that never was. */
  private async act<Reply>(id: string, action: (handle: WorkflowHandle) => Promise<Reply>): Promise<Reply> {
    const handle = this.temporal.workflow.getHandle(id);
    try {
      return await action(handle);
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
      throw new RunError(
        'closed',
        `The run "${id}" has ended (${(await describeRun(this.temporal, id)).status.name.toLowerCase()}).`,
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
