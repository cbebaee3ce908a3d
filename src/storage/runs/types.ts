import type { PendingRequest } from '../../core/requests.js';
import type { RunRef, RunResult, RunState, RunSummary } from '../../core/run.js';
import type { TraceEvent } from '../../core/trace.js';
import type { Usage } from '../../core/usage.js';

export interface IndexedRun extends RunSummary, RunRef {
  /** The id of the run or batch that started this one. */
  parent?: string;
  /** The start of the task, on one line. */
  task: string;
  step: number;
  /** What the run waits for, or why it stopped. */
  detail?: string;
  reason?: RunResult['reason'];
  verified?: boolean;
  usage: Usage;
  /** Pass the last run's cursor as `before` to get the next page. */
  cursor: string;
}

export interface RunFilter {
  agent?: string;
  state?: RunState;
  user?: string;
  parent?: string;
  /** Text that the id or, unless it is encrypted, the task holds. */
  search?: string;
  /** A run's `cursor`, or a date and time. */
  before?: string;
  /** The default is 50, and the most 1,000. */
  limit?: number;
}

export interface InboxItem {
  run: IndexedRun;
  request: PendingRequest;
}

export interface StatsFilter {
  /** Runs that started at or after this time. */
  since?: Date | string;
  agent?: string;
  user?: string;
}

/** The figures of one group of runs. */
export interface Figures {
  runs: number;
  open: number;
  completed: number;
  failed: number;
  cancelled: number;
  verified: number;
  /** Completed runs as a share of those that ended, from 0 to 1; null when none has ended. */
  completionRate: number | null;
  /** From start to end, waits included; null when no run has ended. */
  durationMs: { p50: number; p90: number; p95: number; p99: number; max: number } | null;
  /** Failed attempts of models and tools. */
  retries: number;
  steps: number;
  toolCalls: number;
  inputTokens: number;
  outputTokens: number;
  /** The cost of the runs whose price is known. */
  costUsd: number;
  /** How many runs are left out of `costUsd`. */
  unpriced: number;
}

export interface Stats extends Figures {
  /** Failed runs, the commonest reason first. */
  reasons: { reason: string; runs: number }[];
  agents: (Figures & { agent: string })[];
  tools: { tool: string; calls: number; failures: number; retries: number; meanMs: number }[];
  /** Failed attempts by their cause. */
  faults: { of: 'model' | 'tool'; name: string; kind: string; count: number }[];
  /** By the UTC hour in which runs started, oldest first. Hours with no run are left out. */
  hours: (Figures & { hour: string })[];
}

/** Where an id was used more than once, only `stats` sees any run but the newest. */
export interface RunIndex {
  /** Buffers the event, and never throws. Events may come twice and in any order. They are stored as given. */
  apply(run: RunRef, event: TraceEvent): void;
  /** Writes what is buffered. A failure goes to `onError`, and the events are kept for the next try. */
  flush(): Promise<void>;
  /** Newest first. */
  runs(filter?: RunFilter): Promise<IndexedRun[]>;
  run(id: string): Promise<IndexedRun | undefined>;
  /** Open requests, oldest first. A sub-agent's request is listed once, at the topmost run that shows it. */
  inbox(filter?: { user?: string }): Promise<InboxItem[]>;
  stats(filter?: StatsFilter): Promise<Stats>;
  /** Runs that have not ended. */
  open(): Promise<IndexedRun[]>;
  forget(key: string): Promise<void>;
}
