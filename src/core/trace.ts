import type { JsonObject } from './json.js';
import type { ModelFault } from './model.js';
import type { Identity, PendingRequest } from './requests.js';
import type { CheckResult, Citation, PlanItem, RunResult, RunState } from './run.js';
import type { StoredResult } from './transcript.js';
import type { TokenUsage } from './usage.js';

export type TraceDetail =
  | {
      type: 'started';
      agent: string;
      user?: string;
      task: string;
      /** The run's key, which names its output folder. */
      key: string;
      /** Hash of the instructions and tool schemas. */
      definition: string;
      parent?: string;
      chat?: boolean;
      /** Set for an eval case, which statistics leave out. */
      eval?: boolean;
      /** The sensitive classes that this agent shows unmasked. */
      reveal?: string[];
    }
  | {
      type: 'model';
      outcome: 'reply' | 'mistake' | 'refusal';
      model: string;
      text: string;
      calls: { id: string; name: string; arguments: JsonObject }[];
      usage: TokenUsage;
      contextTokens: number;
      ms: number;
    }
  | {
      type: 'tool';
      callId: string;
      tool: string;
      ok: boolean;
      text: string;
      stored?: StoredResult;
      ms: number;
    }
  /** One failed attempt of a model (by its name in the settings) or a tool. */
  | { type: 'fault'; of: 'model' | 'tool'; name: string; kind: ModelFault['kind']; attempt: number; message: string }
  | { type: 'request'; request: PendingRequest }
  | {
      type: 'decision';
      id: string;
      /** `withdrawn`: the run or its sub-agent closed the request. */
      action: 'approve' | 'reject' | 'answer' | 'expired' | 'withdrawn';
      by?: string;
      identity?: Identity;
      tool?: string;
      /** The exact arguments decided on, after any edit. */
      arguments?: JsonObject;
      edited?: boolean;
      /** The reason, or the answer. */
      text?: string;
    }
  | { type: 'said'; text: string; by?: string }
  | { type: 'state'; state: RunState; detail?: string }
  | { type: 'plan'; plan: PlanItem[] }
  | { type: 'child'; callId: string; agent: string; childId: string }
  | { type: 'summary'; text: string; replaced: number; by: 'model' | 'digest'; usage?: TokenUsage }
  | {
      type: 'checks';
      passed: boolean;
      checks: CheckResult[];
      citations: Citation[];
      ungrounded?: number;
      usage?: TokenUsage;
    }
  /** The checked answer of one turn of a chat. */
  | { type: 'answer'; text: string }
  | { type: 'ended'; result: RunResult };

/** One thing that happened in a run. The terminal, `trace`, the console, statistics and evals all read these. */
export type TraceEvent = TraceDetail & { at: string; step: number };

/** An event read back from history. `seq` counts from 1 within its run's whole chain, and never changes. */
export type RunEvent = TraceEvent & { runId: string; seq: number };
