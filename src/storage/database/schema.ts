import type { Generated } from 'kysely';
import type { RunResult, RunState } from '../../core/run.js';

// Times are milliseconds since 1970, flags are 0 or 1, and JSON is text, so that both databases give the same values.

export interface RunRow {
  key: string;
  id: string;
  agent: string;
  user_name: string | null;
  parent: string | null;
  is_eval: number | null;
  task: string | null;
  state: RunState;
  /** Orders reports of the state, so that a late one changes nothing. */
  state_at: number;
  detail: string | null;
  step: number;
  started_at: number;
  closed_at: number | null;
  reason: RunResult['reason'] | null;
  verified: number | null;
  /** The final `Usage`. */
  usage: string | null;
}

/** One model call, tool call or failed attempt. */
export interface FactRow {
  key: string;
  /** The same whenever the same event comes again. */
  id: string;
  type: 'model' | 'tool' | 'model-fault' | 'tool-fault';
  name: string;
  /** `ok`, `failed`, or the kind of a fault. */
  outcome: string;
  ms?: number;
  input_tokens?: number;
  output_tokens?: number;
  cached_tokens?: number;
  reasoning_tokens?: number;
  cost?: number | null;
}

export interface RequestRow {
  key: string;
  id: string;
  /** The `PendingRequest`; null once it is decided. */
  body: string | null;
}

export interface PassageRow {
  shelf: number;
  /** Counts up within the shelf, and is never used again. */
  n: number;
  /** A memory's id, or a document's name. */
  source: string;
  text: string;
  /** The embedding model that made its vector; empty when it has none. */
  model: string;
}

export interface MemoryRow {
  id: string;
  shelf: number;
  n: number;
  agent: string;
  user_name: string | null;
  kind: 'preference' | 'conclusion' | 'fact';
  run_id: string | null;
  created_at: number;
}

export interface DocumentRow {
  name: string;
  /** Size and time of change, which spare reading the file. */
  stamp: string;
  hash: string;
  /** Its passages are `first_n` and the `parts - 1` after it. */
  first_n: number;
  parts: number;
}

export interface Tables {
  errand_migrations: { version: number };
  errand_runs: RunRow;
  errand_facts: FactRow;
  errand_requests: RequestRow;
  errand_watches: { run_id: string; watcher: string; expires_at: number };
  errand_chunks: { id: Generated<number>; watcher: string; chunks: string };
  errand_limits: { key: string; state: string };
  errand_shelves: { id: Generated<number>; name: string; counter: number; size: number };
  errand_passages: PassageRow;
  errand_postings: { shelf: number; term: string; n: number };
  errand_vectors: { shelf: number; n: number; model: string; serial: number; sketch: string; embedding: unknown };
  errand_memories: MemoryRow;
  errand_documents: DocumentRow;
}
