// Reads a run's chain of histories, with no worker, as the few things that a trace is made from.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, isGrpcServiceError } from '@temporalio/client';
import { ApplicationFailure, type Payload } from '@temporalio/common';
import type { temporal } from '@temporalio/proto';
import { RunError } from '../core/errors.js';
import type { Carried, Ending, HistoryItem } from '../core/history.js';
import { isRecord } from '../core/json.js';
import type { ModelInput, Recorded } from '../core/records.js';
import { emptyResult, type RunResult } from '../core/run.js';
import { clip } from '../core/text.js';

export type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

export interface ReadOptions {
  follow?: boolean;
  signal?: AbortSignal;
}

const NOT_FOUND = 5;
const CLOSE_EVENT_ONLY = 2;
/** Cancelled, deadline exceeded, resource exhausted, unavailable. */
const PASSING = [1, 4, 8, 14];

export function notFound(id: string): RunError {
  return new RunError('not_found', `There is no run "${id}". \`errand list\` shows the runs.`);
}

async function* eventsOfRun(
  client: Client,
  workflowId: string,
  runId: string | undefined,
  { follow, signal, only }: ReadOptions & { only?: 'first' | 'close' },
): AsyncIterable<HistoryEvent> {
  const request = {
    namespace: client.options.namespace,
    execution: { workflowId, runId },
    waitNewEvent: follow,
    maximumPageSize: only && 1,
    historyEventFilterType: only === 'close' ? CLOSE_EVENT_ONLY : undefined,
  };
  let nextPageToken: Uint8Array | undefined;
  while (!signal?.aborted) {
    const get = (): Promise<temporal.api.workflowservice.v1.GetWorkflowExecutionHistoryResponse> =>
      client.workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken });
    // The SDK leaves a listener on a signal for every call, so each page gets a signal of its own.
    const own = new AbortController();
    const abort = (): void => own.abort();
    signal?.addEventListener('abort', abort);
    try {
      const page = await client
        .withAbortSignal(own.signal, get)
        .finally(() => signal?.removeEventListener('abort', abort));
      yield* page.history?.events ?? [];
      if (page.nextPageToken.length === 0) return;
      nextPageToken = page.nextPageToken;
    } catch (error) {
      if (signal?.aborted) return;
      if (isGrpcServiceError(error) && error.code === NOT_FOUND) throw notFound(workflowId);
      if (!follow || !isGrpcServiceError(error) || !PASSING.includes(error.code)) throw error;
      await sleep(300);
    }
  }
}

async function eventOfRun(
  client: Client,
  workflowId: string,
  runId: string | undefined,
  only: 'first' | 'close',
): Promise<HistoryEvent | undefined> {
  for await (const event of eventsOfRun(client, workflowId, runId, { only })) return event;
  return undefined;
}

/** What a run continued as new with. A retry or a cron run also names the run before it, but starts afresh. */
function carriedPayloads(first: HistoryEvent | undefined): Payload[] {
  const started = first?.workflowExecutionStartedEventAttributes;
  return (started?.continuedExecutionRunId && started.input?.payloads?.slice(1)) || [];
}

/** The run ids of the newest chain under this id, oldest first. It walks back, so that after a reset it finds the new branch. */
async function chainOf(client: Client, workflowId: string): Promise<string[]> {
  const { workflowExecutionInfo: info } = await client.workflowService
    .describeWorkflowExecution({ namespace: client.options.namespace, execution: { workflowId } })
    .catch((error: unknown) =>
      Promise.reject(isGrpcServiceError(error) && error.code === NOT_FOUND ? notFound(workflowId) : error),
    );
  const runs = [info?.execution?.runId ?? ''];
  while (runs[0] !== info?.firstRunId) {
    const first = await eventOfRun(client, workflowId, runs[0], 'first').catch((error: unknown) => {
      if (!(error instanceof RunError) || runs.length === 1) throw error;
      const why = "Temporal has deleted its early history, at the end of the namespace's retention";
      throw new RunError('not_found', `The run "${workflowId}" cannot be read whole: ${why}. Its status still can.`);
    });
    if (carriedPayloads(first).length === 0) break;
    runs.unshift(first?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId ?? '');
  }
  return runs;
}

/** Every event of the chain, with the id of the run that holds it. */
export async function* rawHistory(
  client: Client,
  workflowId: string,
  options: ReadOptions = {},
): AsyncIterable<{ runId: string; event: HistoryEvent }> {
  const runs = await chainOf(client, workflowId);
  for (const runId of runs) {
    for await (const event of eventsOfRun(client, workflowId, runId, options)) {
      yield { runId, event };
      const next = event.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
      if (next && !runs.includes(next)) runs.push(next);
    }
  }
}

async function decode(client: Client, payloads: Payload[] | null | undefined): Promise<unknown> {
  const { payloadCodecs, payloadConverter } = client.options.loadedDataConverter;
  let decoded = payloads?.slice(0, 1) ?? [];
  for (const codec of payloadCodecs.toReversed()) decoded = await codec.decode(decoded);
  if (Buffer.from(decoded[0]?.metadata?.encoding ?? []).toString() === 'binary/encrypted') {
    throw new RunError('invalid', 'This run is encrypted. Set ERRAND_ENCRYPTION_KEYS to read it.');
  }
  return decoded[0] && payloadConverter.fromPayload(decoded[0]);
}

function asEnding(detail: unknown): Ending | undefined {
  return isRecord(detail) && isRecord(detail.usage) ? (detail as unknown as Ending) : undefined;
}

export function resultOf({ closing: _closing, ...result }: Ending): RunResult {
  return result;
}

export function endingOfFailure(failure: unknown): Ending | undefined {
  return failure instanceof ApplicationFailure ? asEnding(failure.details?.[0]) : undefined;
}

async function endOf(client: Client, event: HistoryEvent): Promise<Ending | undefined> {
  if (event.workflowExecutionCompletedEventAttributes)
    return (await decode(client, event.workflowExecutionCompletedEventAttributes.result?.payloads)) as Ending;
  if (event.workflowExecutionCanceledEventAttributes)
    return emptyResult('cancelled', 'cancelled', 'The run was cancelled.');
  if (event.workflowExecutionTimedOutEventAttributes)
    return emptyResult('failed', 'terminated', 'Temporal ended the run at its workflow time-out.');
  if (event.workflowExecutionTerminatedEventAttributes) {
    return emptyResult(
      'failed',
      'terminated',
      `The run was terminated. ${event.workflowExecutionTerminatedEventAttributes.reason ?? ''}`.trim(),
    );
  }
  const failure = event.workflowExecutionFailedEventAttributes?.failure;
  if (!failure) return undefined;
  const result = await decode(client, failure.applicationFailureInfo?.details?.payloads);
  return asEnding(result) ?? emptyResult('failed', 'terminated', failure.message ?? '');
}

/** How a workflow that has closed ended, from its last event alone. */
export async function readEnding(client: Client, id: string, runId: string): Promise<Ending | undefined> {
  const event = await eventOfRun(client, id, runId, 'close');
  return event && endOf(client, event);
}

export async function* itemsOf(
  client: Client,
  events: AsyncIterable<{ event: HistoryEvent }> | Iterable<{ event: HistoryEvent }>,
): AsyncIterable<HistoryItem> {
  const scheduled = new Map<string, { name: string; input?: Payload[] | null }>();
  let first = true;
  for await (const { event } of events) {
    const at = new Date(
      Number(event.eventTime?.seconds ?? 0) * 1000 + Math.floor((event.eventTime?.nanos ?? 0) / 1e6),
    ).toISOString();
    const {
      activityTaskScheduledEventAttributes: schedule,
      activityTaskStartedEventAttributes: start,
      activityTaskCompletedEventAttributes: done,
    } = event;
    if (first) {
      first = false;
      const input = await decode(client, event.workflowExecutionStartedEventAttributes?.input?.payloads).catch(
        () => undefined,
      );
      const carried = (await decode(client, carriedPayloads(event))) as Carried | null | undefined;
      yield { at, kind: 'input', input, carried: Array.isArray(carried?.slots) ? carried : undefined };
    } else if (schedule) {
      scheduled.set(String(event.eventId), {
        name: schedule.activityType?.name ?? '',
        input: schedule.input?.payloads,
      });
    } else if (start?.lastFailure) {
      const { name, input } = scheduled.get(String(start.scheduledEventId)) ?? {};
      if (name !== 'callModel' && name !== 'callTool') continue;
      const { model, call } = (await decode(client, input)) as { model?: string; call?: { name: string } };
      const message = start.lastFailure.timeoutFailureInfo
        ? 'Its worker stopped answering, so it was made again.'
        : clip(start.lastFailure.message ?? '', 1000);
      yield {
        at,
        kind: 'lost',
        of: call ? 'tool' : 'model',
        name: call?.name ?? model ?? '',
        attempts: (start.attempt ?? 2) - 1,
        message,
      };
    } else if (done || event.markerRecordedEventAttributes) {
      const activity = done && scheduled.get(String(done.scheduledEventId));
      if (done) scheduled.delete(String(done.scheduledEventId));
      const record = await decode(
        client,
        done ? done.result?.payloads : event.markerRecordedEventAttributes?.details?.result?.payloads,
      );
      if (!isRecord(record) || typeof record.type !== 'string') continue;
      const named = activity?.name === 'callModel' || activity?.name === 'compact';
      yield {
        at,
        kind: 'record',
        record: record as unknown as Recorded,
        input: named ? ((await decode(client, activity.input)) as ModelInput) : undefined,
      };
    } else {
      const ending = await endOf(client, event);
      if (ending) yield { at, kind: 'end', result: resultOf(ending) };
    }
  }
}

export function readHistory(client: Client, id: string, options?: ReadOptions): AsyncIterable<HistoryItem> {
  return itemsOf(client, rawHistory(client, id, options));
}

/** The newest history of the chain alone, which is all that a status needs, however long the run is. */
export function readLatestHistory(client: Client, id: string, signal?: AbortSignal): AsyncIterable<HistoryItem> {
  async function* events(): AsyncIterable<{ event: HistoryEvent }> {
    for await (const event of eventsOfRun(client, id, undefined, { signal })) yield { event };
  }
  return itemsOf(client, events());
}
