import type { AssistantEntry, Entry, ToolSpec } from './transcript.js';
import type { TokenUsage } from './usage.js';

/** A reply's text, arguments and opaque fields together. A larger one is a mistake, and is not read to its end. */
export const MAX_REPLY_BYTES = 256 * 1024;
export const MAX_CALLS_PER_STEP = 64;

export interface ModelRequest {
  instructions: string;
  entries: readonly Entry[];
  /** Empty means that the request offers no tools at all. */
  tools: readonly ToolSpec[];
  parallelCalls: boolean;
  /** The step that the reply will belong to. */
  step: number;
}

export type FaultKind =
  /** May pass: time-outs, stalls, 5xx, broken connections. */
  | 'transient'
  | 'rate_limit'
  /** Asking again cannot help: a bad key, an unknown model, a spent quota, a refused setting. */
  | 'permanent'
  /** The prompt does not fit the model. */
  | 'overflow';

export interface ModelFault {
  kind: FaultKind;
  /** The provider's words and what to do, free of credentials. */
  message: string;
  status?: number;
  retryAfterMs?: number;
}

/** `model` is the provider's name for the model that answered. */
export type ModelOutcome =
  | { kind: 'reply'; entry: AssistantEntry; usage: TokenUsage; model: string }
  /** Cut off, empty, unparsable or too large. Nothing of it is kept or run; `message` tells the model why. */
  | { kind: 'mistake'; message: string; usage: TokenUsage; model: string }
  | { kind: 'refusal'; message: string; usage: TokenUsage; model: string }
  | { kind: 'fault'; fault: ModelFault };
