// Finds, starts and reads runs for a caller. Whose a run is comes from its history, never from the index, which lags.
import { createHash } from 'node:crypto';
import { WorkflowNotFoundError } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { jsonBytes } from '../core/compaction.js';
import { ConfigError } from '../core/errors.js';
import { canonicalJson, isRecord } from '../core/json.js';
import { mask, maskEvent } from '../core/masking.js';
import { MAX_INPUT_BYTES, WORKFLOW_TYPE } from '../core/protocol.js';
import type { RunInput, RunRef, RunStatus } from '../core/run.js';
import { runKey } from '../core/run-key.js';
import { messageOf } from '../core/text.js';
import type { Project } from '../project/project.js';
import { findAgent, parseInput, taskOf } from '../project/task.js';
import type { ErrandClient } from '../starter.js';
import { isQueueOf } from '../temporal/connection.js';
import { readHistory } from '../temporal/history.js';
import { type Caller, mayRead } from './access.js';
import { goalOf } from './agents.js';
import { ApiError, invalid } from './errors.js';

interface Origin extends RunRef {
  startedAt: string;
  inputHash: string;
  reveal: string[];
  /** The task, for as long as no worker has loaded the agent. */
  untaken?: string;
}

export interface FoundRun extends Origin {
  closedAt?: string;
  /** Changes whenever anything happens in the run. */
  version: string;
}

function hashOf(value: unknown): string {
  return createHash('sha256')
    .update(canonicalJson(value ?? null))
    .digest('hex');
}

function blaming<Value>(field: string, attempt: () => Value): Value {
  try {
    return attempt();
  } catch (error) {
    throw error instanceof ConfigError ? invalid(field, error.message) : error;
  }
}

function noSuchRun(id: string): ApiError {
  return new ApiError('not_found', `id: there is no run "${id}" that this caller may see.`, 'id');
}

export class Runs {
  private readonly origins = new LRUCache<string, Origin>({ max: 20_000 });
  private readonly statuses = new LRUCache<string, { version: string; status: RunStatus }>({
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: jsonBytes,
  });

  constructor(
    private readonly project: Project,
    private readonly client: ErrandClient,
  ) {}

  /** Undefined also for any other workflow of the namespace, which is none of this server's business. */
  async find(id: string): Promise<FoundRun | undefined> {
    const { temporal, taskQueue } = this.client;
    const info = await temporal.workflow
      .getHandle(id)
      .describe()
      .catch((error) => (error instanceof WorkflowNotFoundError ? undefined : Promise.reject(error)));
    if (info?.type !== WORKFLOW_TYPE || !isQueueOf(taskQueue, info.taskQueue)) return undefined;
    const firstRunId = info.raw.workflowExecutionInfo?.firstRunId || info.runId;
    const origin = this.origins.get(firstRunId) ?? (await this.readOrigin(id, firstRunId));
    if (origin.untaken === undefined) this.origins.set(firstRunId, origin);
    return { ...origin, closedAt: info.closeTime?.toISOString(), version: `${info.runId} ${info.historyLength}` };
  }

  /** A run that the caller may not read is as absent as one that never was. */
  async readable(caller: Caller, id: string): Promise<FoundRun> {
    const run = await this.find(id);
    if (!run || !mayRead(caller, run)) throw noSuchRun(id);
    return run;
  }

  /** Masked as the run's events are, except for `pending`, which `showRequest` masks for each caller. */
  async status({ id, key, reveal, version }: FoundRun): Promise<RunStatus> {
    // A status follows from the history, so no worker is asked again until that has grown.
    const known = this.statuses.get(key);
    if (known?.version === version) return known.status;
    const { plan, result, ...rest } = await this.client.status(id);
    const moment = { at: '', step: 0 };
    const status = {
      ...rest,
      note: mask(rest.note, reveal).text,
      detail: rest.detail && mask(rest.detail, reveal).text,
      plan: plan && maskEvent({ type: 'plan', ...moment, plan }, reveal).plan,
      result: result && maskEvent({ type: 'ended', ...moment, result }, reveal).result,
    };
    this.statuses.set(key, { version, status });
    return status;
  }

  /** With a key, the same user and agent start one run however often they ask. Projects may share a namespace. */
  async start(input: RunInput, key?: string): Promise<{ id: string; started: boolean }> {
    this.check(input);
    const scope = [this.client.taskQueue, input.agent, input.user];
    const id = key && `${input.agent.slice(0, 40)}-${hashOf([...scope, key]).slice(0, 24)}`;
    const outcome = await this.client.start(input, { id, once: id !== undefined });
    // The run has started whatever happens here; what is missed, the next comparison with Temporal finds.
    if (outcome.started)
      await this.find(outcome.id)
        .then((run) => run && this.indexUntaken(run))
        .catch(() => undefined);
    return outcome;
  }

  async wasStartedWith(id: string, input: RunInput): Promise<boolean> {
    return (await this.find(id))?.inputHash === hashOf(input);
  }

  /** Lists a run that no worker has taken. Whatever a worker reports later wins. */
  async indexUntaken(run: FoundRun): Promise<void> {
    const { agent, user, key, startedAt: at, untaken: task } = run;
    const { index } = this.project.storage;
    if (task === undefined || (await index.run(run.id))?.key === key) return;
    index.apply(run, { type: 'started', at, step: 0, agent, user, key, task, definition: '' });
    index.apply(run, { type: 'state', at, step: 0, state: 'pending' });
  }

  /** Refuses, by field, the input that the run would fail on. */
  private check(input: RunInput): void {
    const { agent: name, task, inputs, limits } = input;
    if (jsonBytes(input) > MAX_INPUT_BYTES) {
      const field = jsonBytes(task ?? '') > jsonBytes(inputs ?? {}) ? 'task' : 'inputs';
      throw new ApiError('too_large', `${field}: a run's input is at most 256 KB. Put the data in a file.`, field);
    }
    const agent = blaming('agent', () => findAgent(this.project.agents, name));
    blaming('task', () => parseInput({ agent: name, task }));
    blaming('limits', () => parseInput({ agent: name, limits }));
    blaming(task || goalOf(agent) ? 'inputs' : 'task', () => taskOf(agent, parseInput(input)));
  }

  private async readOrigin(id: string, firstRunId: string): Promise<Origin> {
    let input: unknown;
    let startedAt = '';
    for await (const item of readHistory(this.client.temporal, id)) {
      if (item.kind === 'input') ({ input, at: startedAt } = item);
      if (item.kind !== 'record' || item.record.type !== 'resolved') continue;
      const { run, reveal } = item.record.setup;
      return { ...run, startedAt, inputHash: hashOf(input), reveal };
    }
    const named = (field: string): string | undefined =>
      isRecord(input) && typeof input[field] === 'string' ? input[field].slice(0, 256) : undefined;
    const run = { id, key: runKey(id, firstRunId), agent: named('agent') ?? '', user: named('user') };
    return { ...run, startedAt, inputHash: hashOf(input), reveal: [], untaken: this.taskText(input) };
  }

  private taskText(input: unknown): string {
    const { agents, redactor } = this.project;
    try {
      const parsed = parseInput(input);
      return redactor.text(taskOf(findAgent(agents, parsed.agent), parsed).text);
    } catch (error) {
      return redactor.text(messageOf(error));
    }
  }
}
