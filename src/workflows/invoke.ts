import {
  ActivityCancellationType,
  type ActivityOptions,
  ApplicationFailure,
  type LocalActivityOptions,
  scheduleActivity,
  scheduleLocalActivity,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import type { RunResult } from '../core/run.js';
import { messageOf, summaryLine } from '../core/text.js';

/** A shorter one repeats work after a brief stall; a longer one delays resuming after a crash. */
const HEARTBEAT_TIMEOUT_MS = 5000;
/** An activity holds its own time limit, so that it can report. Temporal's comes this much later. */
const GRACE_MS = 10_000;

/** Temporal retries only what an activity could not report: a dead worker, or a fault of Errand's own. */
const AFTER_A_CRASH: ActivityOptions['retry'] = { initialInterval: 100, maximumInterval: 5000, maximumAttempts: 6 };

/** Rides out a quarter of an hour without the result store. */
export const PATIENTLY: ActivityOptions['retry'] = {
  initialInterval: 200,
  maximumInterval: 30_000,
  maximumAttempts: 38,
};

type Name = keyof Activities;
export type Result<Activity extends Name> = Awaited<ReturnType<Activities[Activity]>>;

export interface Invocation {
  summary: string;
  timeoutMs: number;
  retry?: ActivityOptions['retry'];
  /** On cancellation, wait to hear how the activity ended. */
  awaitEnd?: boolean;
  /** Temporal's UI shows a local activity's name and not its summary. The worker ignores what follows the colon. */
  label?: string;
}

export function invoke<Activity extends Name>(
  name: Activity,
  args: Parameters<Activities[Activity]>,
  { summary, timeoutMs, retry = AFTER_A_CRASH, awaitEnd }: Invocation,
): Promise<Result<Activity>> {
  return scheduleActivity(name, args, {
    summary: summaryLine(summary),
    startToCloseTimeout: timeoutMs + GRACE_MS,
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry,
    cancellationType: awaitEnd
      ? ActivityCancellationType.WAIT_CANCELLATION_COMPLETED
      : ActivityCancellationType.TRY_CANCEL,
  });
}

export function invokeLocal<Activity extends Name>(
  name: Activity,
  args: Parameters<Activities[Activity]>,
  { summary, timeoutMs, label }: Invocation,
): Promise<Result<Activity>> {
  const options: LocalActivityOptions = {
    summary: summaryLine(summary),
    startToCloseTimeout: timeoutMs + GRACE_MS,
    retry: AFTER_A_CRASH,
  };
  return scheduleLocalActivity(label ? `${name}: ${label}` : name, args, options);
}

/** The result that a failed run's failure carries. */
export function resultIn(error: unknown): RunResult | undefined {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause instanceof ApplicationFailure ? (cause.details?.[0] as RunResult | undefined) : undefined;
}

/** The words of the failure that an activity's or child's failure wraps. */
export function causeOf(error: unknown): string {
  return messageOf(error instanceof Error && error.cause ? error.cause : error);
}
