import { jsonBytes, type Size, sizeOf } from '../core/compaction.js';
import type { Json } from '../core/json.js';
import { freshLoopWatch, type LoopWatch } from '../core/loops.js';
import type { ModelHealth } from '../core/model-health.js';
import type { CallEnded, Resolved } from '../core/records.js';
import type { Decision, IgnoredSignal, PendingRequest } from '../core/requests.js';
import type { CheckResult, Effect, PlanItem, RunResult } from '../core/run.js';
import { offeredTools, type Setup } from '../core/setup.js';
import type { Message } from '../core/signals.js';
import { clip } from '../core/text.js';
import type { Inspection } from '../core/tool.js';
import { briefOf, type Entry, type ToolCall } from '../core/transcript.js';
import { noUsage, type Usage } from '../core/usage.js';

/** How much of the task, or of a person's message, is kept to be repeated. */
export const GOAL_CHARS = 4000;

export type Verdict = Decision | { action: 'expired' };

/** One call of the current step. It holds all that is needed to go on with the call after continue-as-new. */
export interface Slot {
  index: number;
  /** With the approver's arguments, once they are edited. */
  call: Pick<ToolCall, 'id' | 'name' | 'arguments'>;
  inspection: Inspection;
  attempt: number;
  request?: PendingRequest;
  /** The decision on `request`, until the call takes it. */
  verdict?: Verdict;
  approvedBy?: string;
  edited?: boolean;
  wakeAt?: number;
  ticket?: string;
  /** Why an attempt may have taken effect unseen, until a person has been asked. */
  doubt?: string;
  /** Some attempt was in doubt, so a later failure does not prove that nothing happened. */
  doubted?: boolean;
  /** No further attempt is made unasked. */
  exhausted?: boolean;
  unclaimed?: number;
  ended?: Pick<CallEnded, 'entry' | 'hash' | 'fingerprint'>;
}

/** All of a run's state, as plain JSON. Continue-as-new carries it whole. */
export interface Progress {
  setup: Setup;
  setupHash: string;

  entries: Entry[];
  /** See `TranscriptRef`. */
  base: string;
  tail: (string | Entry)[];
  size: Size;
  /** The setting, until a provider reports an overflow below it. */
  contextTokens: number;
  overflow?: string;
  archive?: string;
  unlocked: string[];

  step: number;
  /** The step at which this turn of a chat, or this fork, began. */
  turnStart: number;
  goal: string;
  lastSaid?: string;
  slots: Slot[];
  usage: Usage;
  timeMs: number;
  failures: number;
  lastFailure: string;
  repairs: number;
  /** Mistakes and failed checks, toward `escalate.after`. */
  setbacks: number;
  faults: RunResult['faults'];
  health: ModelHealth;
  /** The fault that the next model call is a retry of. */
  retrying?: string;
  deferred?: { model: string; ticket: string; until: number };
  loops: LoopWatch;

  inbox: Message[];
  ignored: IgnoredSignal[];
  paused: boolean;
  /** A chat between turns. */
  listening: boolean;
  chatEnded: boolean;
  plan?: PlanItem[];
  callCounts: Record<string, number>;

  draft: string;
  masked?: Record<string, number>;
  output?: Json;
  verified: boolean;
  checks: CheckResult[];
  files: string[];
  effects: Effect[];
  effectsBytes: number;
  effectsOmitted: number;
}

/** An estimate of the part of every prompt that is not transcript. */
export function preambleTokens(setup: Setup, unlocked: string[]): number {
  return Math.ceil((jsonBytes(setup.instructions) + jsonBytes(offeredTools(setup, unlocked))) / 4);
}

export function firstProgress({ setup, hash, entries, head, inherited }: Resolved): Progress {
  const step = inherited?.step ?? 0;
  const unlocked = inherited?.unlocked ?? [];
  const size = sizeOf(entries);
  return {
    setup,
    setupHash: hash,
    entries,
    base: head,
    tail: [],
    size: { bytes: size.bytes, tokens: size.tokens + preambleTokens(setup, unlocked) },
    contextTokens: setup.contextTokens,
    archive: inherited?.archive,
    unlocked,
    step,
    turnStart: step,
    goal: clip(briefOf(entries), GOAL_CHARS),
    slots: [],
    usage: noUsage(),
    timeMs: 0,
    failures: 0,
    lastFailure: '',
    repairs: 0,
    setbacks: 0,
    faults: { total: 0, rateLimits: 0 },
    health: {},
    loops: freshLoopWatch(),
    inbox: [],
    ignored: [],
    paused: false,
    listening: setup.chat && !entries.some((entry) => entry.role === 'user' && entry.kind !== 'memory'),
    chatEnded: false,
    plan: inherited?.plan,
    callCounts: {},
    draft: '',
    verified: false,
    checks: [],
    files: inherited?.files ?? [],
    effects: [],
    effectsBytes: 0,
    effectsOmitted: 0,
  };
}
