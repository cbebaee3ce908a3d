import type { JsonObject } from './json.js';

export type RequestKind = 'approval' | 'question' | 'handoff' | 'unknown-outcome';

/** Something that a run waits for a person to decide. */
export interface PendingRequest {
  id: string;
  kind: RequestKind;
  step: number;
  tool?: string;
  arguments?: JsonObject;
  question?: string;
  /** The readings of the goal that a question offers. */
  options?: string[];
  /** What the model said when it asked for the call. */
  why?: string;
  /** A unified diff, when the call changes a file. */
  diff?: string;
  /** Set when the request belongs to a sub-agent's run. */
  runId?: string;
  openedAt: string;
  /** Null when the request never expires. */
  expiresAt: string | null;
}

interface Decided {
  id: string;
  by: string;
  /** Set by the HTTP API, which knows who `by` is. */
  signature?: string;
}

export type Decision =
  | (Decided & { action: 'approve'; arguments?: JsonObject; reason?: string })
  | (Decided & { action: 'reject'; reason?: string })
  | (Decided & { action: 'answer'; text: string });

/** `field` is set when the edited arguments were at fault. */
export type DecideReply = { accepted: true } | { accepted: false; reason: string; field?: 'arguments' };

export type Identity = 'verified' | 'self-declared';

export interface IgnoredSignal {
  signal: string;
  reason: string;
  at: string;
}
