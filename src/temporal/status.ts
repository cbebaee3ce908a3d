// Where a run stands, from the quickest source that is exact: its last event, its worker, or its newest history.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, type WorkflowExecutionDescription, WorkflowNotFoundError } from '@temporalio/client';
import { statusFrom } from '../core/history.js';
import type { RunStatus } from '../core/run.js';
import { notFound, readEnding, readLatestHistory, resultOf } from './history.js';

const QUERY_DEADLINE_MS = 10_000;
const QUERY_PATIENCE_MS = 1500;
/** A poll lasts up to a minute, and Temporal lists a worker for five minutes after its last. */
const POLLING_WITHIN_S = 75;
const QUEUE_TYPES = { workflow: 1, activity: 2 } as const;

export function describeRun(client: Client, id: string): Promise<WorkflowExecutionDescription> {
  return client.workflow
    .getHandle(id)
    .describe()
    .catch((error: unknown) => Promise.reject(error instanceof WorkflowNotFoundError ? notFound(id) : error));
}

/** The workers that have polled a task queue of late. */
export async function recentPollers(client: Client, name: string, type: keyof typeof QUEUE_TYPES): Promise<string[]> {
  const request = { namespace: client.options.namespace, taskQueue: { name }, taskQueueType: QUEUE_TYPES[type] };
  const { pollers } = await client.workflowService.describeTaskQueue(request);
  return pollers
    .filter(({ lastAccessTime }) => Date.now() / 1000 - Number(lastAccessTime?.seconds) < POLLING_WITHIN_S)
    .map(({ identity }) => identity ?? '');
}

export function storedStatus(client: Client, id: string, signal?: AbortSignal): Promise<RunStatus> {
  return statusFrom(id, (runId) => readLatestHistory(client, runId, signal));
}

export async function statusOf(client: Client, id: string): Promise<RunStatus> {
  const { status, historyLength, taskQueue, runId, raw } = await describeRun(client, id);
  const ending = ['COMPLETED', 'FAILED'].includes(status.name) ? await readEnding(client, id, runId) : undefined;
  if (ending?.closing) {
    const { status: state, message: detail, usage } = ending;
    return { ...ending.closing, state, detail, pending: [], usage, result: resultOf(ending) };
  }
  const taken = historyLength > 2 || raw.workflowExecutionInfo?.firstRunId !== runId;
  // A terminated workflow would still answer that it is running.
  const askable = taken && !['TERMINATED', 'TIMED_OUT'].includes(status.name);
  if (!askable || (await recentPollers(client, taskQueue, 'workflow')).length === 0) return storedStatus(client, id);

  // Temporal lists a dead worker for minutes, so the history is read too when the answer is slow to come.
  const done = new AbortController();
  const { signal } = done;
  const live = client.withAbortSignal(signal, () =>
    client.withDeadline(Date.now() + QUERY_DEADLINE_MS, () => client.workflow.getHandle(id).query<RunStatus>('status')),
  );
  const stored = sleep(QUERY_PATIENCE_MS, undefined, { signal }).then(() => storedStatus(client, id, signal));
  return Promise.any([live, stored])
    .catch(() => stored)
    .finally(() => done.abort());
}
