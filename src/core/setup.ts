import type { Json, JsonObject } from './json.js';
import type { RunInput, RunRef } from './run.js';
import type { Allow } from './schemas.js';
import type { ToolEffect } from './tool.js';
import type { ToolSpec } from './transcript.js';

/** Tools that are signals, timers, state or children, and so run in the workflow. */
export type Control = 'ask_user' | 'hand_off' | 'wait' | 'update_plan' | 'load_tools' | 'agent';

export interface RecordedTool extends ToolSpec {
  effect: ToolEffect;
  /** `depends` when the tool decides from its arguments. */
  approval: boolean | 'depends';
  timeoutMs: number;
  quick?: boolean;
  /** The tool tells each call's effect from its arguments. */
  narrows?: boolean;
  control?: Control;
  /** The tool is offered only once the run has unlocked this name. */
  unlockedBy?: string;
}

export interface Limits {
  steps: number;
  timeMs: number;
  failures: number;
  /** How often failed checks go back to the model. */
  repairs: number;
  /** How many levels of sub-agents may still start below this run. */
  depth: number;
  tokens?: number;
  costUsd?: number;
  deadlineAt?: number;
}

export interface ModelChoice {
  name: string;
  maxTimeMs: number;
}

export interface Approvers {
  approvers: string[];
  notRequester: boolean;
}

/** A person's part in an eval. It answers the first open request that it fits. */
export interface ScriptedReply {
  action: 'approve' | 'reject' | 'answer';
  tool?: string;
  text?: string;
  arguments?: JsonObject;
}

/** What makes a run an eval case. Its effects are never performed. */
export interface Rehearsal {
  ref: NonNullable<RunInput['eval']>;
  replies: ScriptedReply[];
  /** The case's stubs and recorded replies, which only activities read. */
  script: Json;
}

/** The agent as a run recorded it at its start. The run keeps it to its end. */
export interface Setup {
  run: RunRef;
  /** The same for every run of an unchanged agent. */
  definition: string;
  instructions: string;
  inputs: JsonObject;
  tools: RecordedTool[];
  allow: Allow;
  models: ModelChoice[];
  escalate?: { model: ModelChoice; after: number };
  limits: Limits;
  retryDelaysMs: number[];
  contextTokens: number;
  parallelCalls: boolean;
  approval: Approvers & { timeoutMs: number };
  planning: boolean;
  checks: Json[];
  output?: JsonObject;
  acceptance: string[];
  critique?: JsonObject;
  grounding: boolean;
  reveal: string[];
  chat: boolean;
  notify: boolean;
  /** Whether the namespace had Errand's search attributes. Upserting a missing one would leave the run stuck. */
  searchable: boolean;
  priority?: 'batch';
  /** The run that called this one as a tool. */
  parent?: string;
  rehearsal?: Rehearsal;
}

export function offeredTools(setup: Setup, unlocked: readonly string[]): RecordedTool[] {
  return setup.tools.filter((tool) => tool.unlockedBy === undefined || unlocked.includes(tool.unlockedBy));
}
