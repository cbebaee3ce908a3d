import type { ModelRequest } from './model.js';
import type { DecideReply, Decision } from './requests.js';
import type { RunInput, RunResult, RunState, RunStatus, RunSummary } from './run.js';
import type { RunEvent } from './trace.js';

export const RUN_STATES = [
  'pending',
  'running',
  'retrying',
  'waiting',
  'paused',
  'completed',
  'failed',
  'cancelled',
] as const satisfies RunState[];

export interface ListFilter {
  agent?: string;
  state?: RunState;
  /** The default is 50. */
  limit?: number;
}

/** What every face can do with runs. A refusal is a `RunError`. */
export interface RunClient {
  /**
   * Without an id, one is made from the agent's name. An id that is still running is a `conflict`, unless `once` is
   * set: then an id that was ever used starts nothing, and `started` is false.
   */
  start(input: RunInput, options?: { id?: string; once?: boolean }): Promise<{ id: string; started: boolean }>;
  /** Waits for the end. A failed or cancelled run resolves too, with its result so far. */
  result(id: string): Promise<RunResult>;
  run(input: RunInput, options?: { id?: string }): Promise<RunResult>;
  /** Asks an open run itself when a worker answers, and otherwise reads its history. */
  status(id: string): Promise<RunStatus>;
  /** Newest first, one row for each chain, from Temporal's visibility store. */
  list(filter?: ListFilter): Promise<RunSummary[]>;
  /** Reads history alone. With `follow` it goes on until the run ends or `signal` aborts, and outlasts a server restart. */
  events(id: string, options?: { follow?: boolean; after?: number; signal?: AbortSignal }): AsyncIterable<RunEvent>;
  /** All events so far. A sub-agent's events come after its `child` event, under their own `runId`. */
  trace(id: string): Promise<RunEvent[]>;
  /** What the model was sent at `step`, and the model that answered. */
  prompt(id: string, step: number): Promise<ModelRequest & { model: string }>;
  decide(id: string, decision: Decision): Promise<DecideReply>;
  say(id: string, text: string, by?: string): Promise<void>;
  pause(id: string): Promise<void>;
  resume(id: string): Promise<void>;
  /** Ends a chat after its current turn. */
  end(id: string): Promise<void>;
  cancel(id: string): Promise<void>;
  fork(id: string, options: { step: number; say?: string; id?: string }): Promise<{ id: string }>;
  close(): Promise<void>;
}
