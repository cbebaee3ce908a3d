// What a batch's workflow, activities and clients agree on.
import type { JsonObject } from './json.js';
import type { Brief, Effect, LimitsInput, RunInput, RunResult } from './run.js';

export const BATCH_TYPE = 'batch';
export const PROGRESS_QUERY = 'progress';

/** The items come from one of `file`, `files`, `items`, `snapshot` and `retry`. */
export interface BatchInput {
  agent?: string;
  /** A table, a JSON Lines file or a glob, from the project folder. */
  file?: string;
  /** Each is one item, with the input `file`. */
  files?: string[];
  items?: JsonObject[];
  /** Items that a command has already put in the result store. */
  snapshot?: string;
  /** The id of an ended batch, whose items that did not complete run again. It gives the defaults for the rest. */
  retry?: string;
  /** With `retry`, also runs the items that have changed something, or may have. */
  repeatWrites?: boolean;
  /** For items that have none of their own. */
  task?: string | Brief;
  inputs?: JsonObject;
  user?: string;
  /** For each item's run. */
  limits?: LimitsInput;
  /** The most items at once. The default is 20. */
  concurrency?: number;
  maxCostUsd?: number;
}

export interface BatchProgress {
  status: 'preparing' | 'running' | 'paused' | RunResult['status'];
  /** Why the batch stopped before its last item. */
  reason?: 'invalid_input' | 'budget' | 'cancelled' | 'terminated' | 'tool_error';
  message?: string;
  agent: string;
  total: number;
  /** Items that completed. */
  done: number;
  /** Items that ended in any other way. */
  failed: number;
  /** Of the failed, those that a retry left alone, since it would repeat what they changed. */
  held: number;
  running: number;
  concurrency: number;
  /** Null when a price is unknown. */
  costUsd: number | null;
  etaMs: number | null;
  /** The runs of the oldest items in flight. */
  oldest: string[];
  /** Rows of the file that were not taken for items. */
  notes: string[];
  /** The results files, as paths from the project folder, once the batch has ended. */
  files: string[];
}

export type BatchResult = BatchProgress & { status: RunResult['status'] };

/** How one item ended. `item` counts from 1. */
export interface ItemResult
  extends Pick<RunResult, 'message' | 'answer' | 'output' | 'verified' | 'files' | 'effectsOmitted' | 'usage'> {
  item: number;
  runId?: string;
  /** `skipped`: the batch stopped before it. */
  status: RunResult['status'] | 'skipped';
  reason: RunResult['reason'];
  effects: Omit<Effect, 'arguments' | 'by' | 'note'>[];
  /** Why a retry did not run it again. */
  held?: string;
}

/** What the first activity settles. */
export interface BatchPlan extends Pick<BatchProgress, 'agent' | 'total' | 'done' | 'failed' | 'held' | 'notes'> {
  /** Names the batch's output folder and its place in the result store. */
  key: string;
  cap: number;
  maxCostUsd?: number;
}

export interface ItemStart {
  item: number;
  runId: string;
  input: RunInput;
}

export function itemResult(item: number, runId: string | undefined, result: RunResult): ItemResult {
  const { status, reason, message, answer, output, verified, files, effectsOmitted, usage } = result;
  const effects = result.effects.map(({ tool, outcome, runId: by }) => ({ tool, outcome, runId: by }));
  return { item, runId, status, reason, message, answer, output, verified, files, effects, effectsOmitted, usage };
}

export function noProgress(agent: string): BatchProgress {
  const counts = { total: 0, done: 0, failed: 0, held: 0, running: 0, concurrency: 0, costUsd: 0 };
  return { status: 'preparing', agent, ...counts, etaMs: null, oldest: [], notes: [], files: [] };
}
