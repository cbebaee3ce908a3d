// What activities take and return. The results are the run's history, so each is enough to tell its part of the trace.
import type { JsonObject } from './json.js';
import type { ModelFault } from './model.js';
import type { CheckResult, Citation, PlanItem } from './run.js';
import type { Setup } from './setup.js';
import type { Inspection, ToolEffect } from './tool.js';
import type { TraceEvent } from './trace.js';
import type { AssistantEntry, Entry, ToolCall, ToolEntry, UserEntry } from './transcript.js';
import type { TokenUsage } from './usage.js';

/** Names a run's recorded setup, which a worker has cached or can ask the workflow for. */
export interface SetupRef {
  key: string;
  setup: string;
}

/** Names a transcript without holding it. */
export interface TranscriptRef extends SetupRef {
  /** The chained hash of the first `count` entries. */
  base: string;
  count: number;
  /** The entries after those: a content hash for one that an activity made, the entry itself for any other. */
  tail: (string | Entry)[];
}

/** A limiter had no room. The workflow comes back after `ms` with the ticket. */
export interface Deferred {
  type: 'deferred';
  ms: number;
  ticket: string;
}

export interface Resolved {
  type: 'resolved';
  setup: Setup;
  hash: string;
  entries: Entry[];
  head: string;
  /** What a fork takes over beside the transcript. */
  inherited?: Inherited;
}

export interface Inherited {
  step: number;
  unlocked: string[];
  files: string[];
  archive?: string;
  plan?: PlanItem[];
}

/** `slow` asks for a regular activity: the agent needs a server or another run's history. */
export type ResolveResult = Resolved | { type: 'invalid'; message: string } | { type: 'slow' };

export interface ModelInput extends TranscriptRef {
  step: number;
  model: string;
  attempt: number;
  unlocked: string[];
  ticket?: string;
}

interface Answered {
  step: number;
  /** The provider's name for the model. */
  model: string;
  usage: TokenUsage;
  ms: number;
}

export interface Replied extends Answered {
  type: 'reply';
  entry: AssistantEntry;
  /** The chained hash up to and including `entry`. */
  head: string;
  /** One for each call; null for a plain read, which is validated when it runs. */
  inspections: (Inspection | null)[];
  /** For a reply with no calls: whether grounding has anything to look at. */
  claims?: boolean;
  /** Set when the text holds sensitive values. */
  masked?: { text: string; masked: Record<string, number> };
}

export interface Faulted {
  type: 'fault';
  step: number;
  name: string;
  attempt: number;
  fault: ModelFault;
  ms: number;
}

export type ModelResult = Replied | (Answered & { type: 'mistake' | 'refusal'; message: string }) | Faulted | Deferred;

export interface ToolInput extends SetupRef {
  step: number;
  index: number;
  call: Pick<ToolCall, 'id' | 'name' | 'arguments'>;
  /** What the workflow took the call for. The activity runs nothing stricter. */
  effect: ToolEffect;
  attempt: number;
  inlineBytes: number;
  approvedBy?: string;
  /** The change that the approver saw. */
  approvedDiff?: string;
  archive?: string;
  ticket?: string;
}

export interface CallEnded {
  type: 'result';
  entry: ToolEntry;
  hash: string;
  /** Equal for the same call with the same result. */
  fingerprint: string;
  ms: number;
  files?: string[];
}

export interface CallFaulted {
  type: 'tool-fault';
  kind: 'retry' | 'fatal' | 'unknown';
  step: number;
  name: string;
  attempt: number;
  message: string;
  ms: number;
  /** The activity never reported. */
  lost?: boolean;
}

/** Nothing ran: today's settings ask for more care than the workflow gave the call. */
export interface Reinspected {
  type: 'stricter';
  inspection: Inspection & { kind: 'valid' };
  /** The file changed after its diff was approved. */
  stale: boolean;
}

export type ToolResult = CallEnded | CallFaulted | Reinspected | Deferred;

/** The heartbeat that a `write` has had accepted before it starts. */
export const CLAIM = 'claimed';

export interface CompactInput extends TranscriptRef {
  step: number;
  from: number;
  to: number;
  model: string;
  budgetTokens: number;
  lastSaid?: string;
  archive?: string;
  plan?: PlanItem[];
}

export interface Compacted {
  type: 'compacted';
  /** Stands for entries `from` up to `to`. */
  entry: UserEntry;
  from: number;
  to: number;
  head: string;
  archive: string;
  by: 'model' | 'digest';
  usage?: TokenUsage;
  ms: number;
}

export interface CheckInput extends TranscriptRef {
  step: number;
  /** The final answer, or only the last step. */
  of: 'answer' | 'step';
  /** In a chat, the message that began this turn. */
  turn?: string;
  model: string;
  archive?: string;
}

export interface Checked {
  type: 'checked';
  step: number;
  passed: boolean;
  verified: boolean;
  checks: CheckResult[];
  citations: Citation[];
  /** How many figures, identifiers and quotations did not trace. */
  ungrounded?: number;
  output?: JsonObject[string];
  usage?: TokenUsage;
  ms: number;
}

/** Events that the workflow itself made. */
export interface Noted {
  type: 'noted';
  events: TraceEvent[];
}

export type Recorded = ResolveResult | ModelResult | ToolResult | Compacted | Checked | Noted;
