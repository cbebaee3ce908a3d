import { Context } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import { SETUP_QUERY, TRANSCRIPT_QUERY } from '../core/protocol.js';
import { eventsOf } from '../core/record-events.js';
import type { Inherited, Recorded, SetupRef, TranscriptRef } from '../core/records.js';
import type { RunRef } from '../core/run.js';
import type { Setup } from '../core/setup.js';
import { messageOf } from '../core/text.js';
import type { TraceEvent } from '../core/trace.js';
import type { Entry } from '../core/transcript.js';
import type { Project } from '../project/project.js';
import type { Chain, TranscriptSource, Transcripts } from './transcripts.js';

const HEARTBEAT_MS = 1000;
const QUERY_DEADLINE_MS = 3000;

/** Another run as it stood after a step. */
export interface ForkPoint extends Inherited {
  setup: Setup;
  entries: Entry[];
}

export interface Dependencies {
  project: Project;
  transcripts: Transcripts;
  /** Whether the namespace has Errand's search attributes. */
  searchable: boolean;
  observe(run: RunRef, event: TraceEvent): void;
  forkPoint(runId: string, step: number): Promise<ForkPoint>;
}

/** Tells observers what a result means, and hands it back to be returned. */
export function reported<Result extends Recorded>({ observe }: Dependencies, run: RunRef, result: Result): Result {
  for (const event of eventsOf(result, new Date().toISOString())) observe(run, event);
  return result;
}

export function stopwatch(): () => number {
  const start = performance.now();
  return () => Math.round(performance.now() - start);
}

async function queryOwnRun<Reply>(name: string, ...args: unknown[]): Promise<Reply> {
  const { client, info } = Context.current();
  const handle = client.workflow.getHandle(info.workflowExecution?.workflowId ?? '', info.workflowExecution?.runId);
  const ask = (): Promise<Reply> =>
    client.withDeadline(Date.now() + QUERY_DEADLINE_MS, () => handle.query<Reply, unknown[]>(name, ...args));
  // The first query may have gone to a dead worker's sticky queue.
  return ask().catch(ask);
}

const OWN_RUN: TranscriptSource = {
  setup: () => queryOwnRun(SETUP_QUERY),
  page: (from, to) => queryOwnRun(TRANSCRIPT_QUERY, from, to),
};

export function setupOf({ transcripts }: Dependencies, ref: SetupRef): Promise<Setup> {
  return transcripts.setup(ref, OWN_RUN);
}

export function transcriptOf(dependencies: Dependencies, ref: TranscriptRef): Promise<[Setup, Chain]> {
  return Promise.all([setupOf(dependencies, ref), dependencies.transcripts.chain(ref, OWN_RUN)]);
}

/** Beats on a timer while `work` runs, so that a silent call is not taken for a dead worker. */
export async function alive<Result>(
  { project }: Dependencies,
  work: (signal: AbortSignal) => Promise<Result>,
  ownBeat?: () => void,
): Promise<Result> {
  const context = Context.current();
  const beat = context.info.isLocal ? undefined : setInterval(ownBeat ?? (() => context.heartbeat()), HEARTBEAT_MS);
  try {
    return await work(context.cancellationSignal);
  } catch (error) {
    if (context.cancellationDetails?.cancelRequested) throw new CancelledFailure('Cancelled');
    // Anything else that aborts an activity, such as a shutdown, is no cancel: the call is to be made again.
    const nonRetryable = error instanceof ApplicationFailure && error.nonRetryable === true;
    throw ApplicationFailure.create({
      message: project.redactor.text(messageOf(error)),
      type: error instanceof Error ? error.name : 'Error',
      nonRetryable,
    });
  } finally {
    clearInterval(beat);
  }
}
