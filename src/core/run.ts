import type { Json, JsonObject } from './json.js';
import type { IgnoredSignal, PendingRequest } from './requests.js';
import { noUsage, type Usage } from './usage.js';

export interface Brief {
  goal: string;
  input?: string | string[];
  output?: string | string[];
  constraints?: string | string[];
  acceptance?: string | string[];
}

/** Durations are text with a unit, such as `15m`. `deadline` may also be a date and time. */
export interface LimitsInput {
  steps?: number;
  time?: string;
  failures?: number;
  tokens?: number;
  costUsd?: number;
  deadline?: string;
}

export interface RunInput {
  agent: string;
  task?: string | Brief;
  inputs?: JsonObject;
  user?: string;
  /** Only tightens the agent's own limits. */
  limits?: LimitsInput;
  /** After each answer the run waits for the next `say`, until the signal `end`. */
  chat?: boolean;
  /** Starts from another run's transcript as it stood after `step`. */
  fork?: { runId: string; step: number; say?: string };
  /** Runs one case of `evals/SUITE.yaml`, with no real effect. */
  eval?: { suite: string; case: string; replay?: boolean };
  /** A `batch` run yields model capacity to the others. */
  priority?: 'batch';
  /** Set by a run that calls this one as a tool, and refused from anybody else. */
  delegation?: { depth: number };
}

export const FAILURE_REASONS = [
  'invalid_input',
  'max_steps',
  'timeout',
  'budget',
  'loop',
  'repeated_failures',
  'unverified',
  'refused',
  'model_error',
  'tool_error',
] as const;

export type FailureReason = (typeof FAILURE_REASONS)[number];

export interface CheckResult {
  name: string;
  passed: boolean;
  by: 'code' | 'model';
  /** For a failure, the exact words that go back to the model. */
  message?: string;
}

/** A figure, identifier or quotation of the answer or a report, and the step that gave it (0 is the task). */
export interface Citation {
  claim: string;
  /** `answer`, or the name of an output file. */
  where: string;
  step: number;
  /** A tool's name, `task` or `person`. */
  source: string;
}

export interface Effect {
  tool: string;
  arguments: JsonObject;
  outcome: 'done' | 'failed' | 'rejected' | 'unknown';
  /** Who approved or rejected it; null when nobody was asked. */
  by: string | null;
  /** What that person said. */
  note?: string;
  /** Set when a sub-agent's run made the call. */
  runId?: string;
}

export interface PlanItem {
  text: string;
  done: boolean;
}

export interface RunResult {
  status: 'completed' | 'failed' | 'cancelled';
  /** `terminated` is Temporal's own termination or time-out, which the workflow never sees. */
  reason: 'answered' | 'cancelled' | 'terminated' | FailureReason;
  /** Why a run that did not complete stopped, and what to do. */
  message?: string;
  /** The answer; the last draft when the run did not complete. */
  answer: string;
  output?: Json;
  /** True only when code examined something and it passed. */
  verified: boolean;
  checks: CheckResult[];
  /** Output files, as paths from the project folder. */
  files: string[];
  effects: Effect[];
  /** How many early effects are in the trace only, since a result must fit one payload. */
  effectsOmitted?: number;
  /** How many values of each sensitive class were masked in the answer. */
  masked?: Record<string, number>;
  usage: Usage;
  /** The working time that counts toward `limits.time`. */
  timeMs: number;
  /** How many attempts of a model or tool failed, and how many of those were rate limits. */
  faults: { total: number; rateLimits: number };
}

/** The result of a run that stopped before it did anything. */
export function emptyResult(status: RunResult['status'], reason: RunResult['reason'], message: string): RunResult {
  const nothing = { answer: '', verified: false, checks: [], files: [], effects: [] };
  return { status, reason, message, ...nothing, usage: noUsage(), timeMs: 0, faults: { total: 0, rateLimits: 0 } };
}

/** `pending` is a run that no worker has taken. */
export type RunState = 'pending' | 'running' | 'retrying' | 'waiting' | 'paused' | 'completed' | 'failed' | 'cancelled';

export interface RunStatus {
  agent: string;
  user?: string;
  state: RunState;
  step: number;
  pending: PendingRequest[];
  usage: Usage;
  /** One line: what is done and what is next. */
  note: string;
  plan?: PlanItem[];
  /** What a `retrying` or `waiting` run waits for, or why a run stopped. */
  detail?: string;
  ignored: IgnoredSignal[];
  /** Set once the run has ended. */
  result?: RunResult;
}

export interface RunSummary {
  id: string;
  agent: string;
  state: RunState;
  startedAt: string;
  closedAt?: string;
}

/** Names one run across its whole chain. `key` is safe as a folder name and differs when an id is used twice. */
export interface RunRef {
  id: string;
  key: string;
  agent: string;
  user?: string;
}
