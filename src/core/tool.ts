import type { StoredResult } from './transcript.js';

export type ToolEffect = 'read' | 'idempotent' | 'write';

/** A larger result is stored outside history. */
export const MAX_INLINE_RESULT_BYTES = 16 * 1024;
export const MAX_STEP_RESULT_BYTES = 256 * 1024;

const CAUTION: ToolEffect[] = ['read', 'idempotent', 'write'];

export function stricterEffect(a: ToolEffect, b: ToolEffect): ToolEffect {
  return CAUTION.indexOf(a) > CAUTION.indexOf(b) ? a : b;
}

/** What is known of a call before it runs. */
export type Inspection =
  | { kind: 'valid'; effect: ToolEffect; approval: boolean; diff?: string }
  /** `message` is written for the model. */
  | { kind: 'invalid'; message: string };

/** How one attempt of a call ended. */
export type ToolOutcome =
  | { kind: 'done'; text: string; stored?: StoredResult }
  /** Nothing happened, and `message` goes to the model. */
  | { kind: 'failed'; message: string }
  /** Nothing happened, and trying again may help. */
  | { kind: 'retry'; message: string }
  /** Nothing happened, and the run ends. */
  | { kind: 'fatal'; message: string }
  /** A time-out, or an effect's unexpected throw: the deed may or may not be done. */
  | { kind: 'unknown'; message: string };
