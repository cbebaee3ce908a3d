// Names that clients, workers and workflows must agree on.
import type { PendingRequest } from './requests.js';
import type { RunResult } from './run.js';

export const WORKFLOW_TYPE = 'agent';
export const MAX_INPUT_BYTES = 256 * 1024;
export const AGENT_ATTRIBUTE = 'ErrandAgent';
export const STATE_ATTRIBUTE = 'ErrandState';

/** Queries by which a worker fills its cache. */
export const SETUP_QUERY = 'errand:setup';
export const TRANSCRIPT_QUERY = 'errand:transcript';

export const CHILD_SIGNAL = 'errand:child';

/** What a sub-agent's run tells its parent. */
export interface ChildReport {
  runId: string;
  pending: PendingRequest[];
  /** A decision that came through the parent and was not taken. */
  refused?: { id: string; reason: string };
  /** The request that has just closed, and how. */
  closed?: { id: string; action: string; by?: string };
  /** Sent on cancellation, which carries no result. */
  result?: RunResult;
}

/** Set on the bundle's global object by a worker that encrypts payloads. */
export const SEALED_FLAG = '__errandSealed';
