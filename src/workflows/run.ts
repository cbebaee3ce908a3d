import { CancellationScope, condition, isCancellation, workflowInfo } from '@temporalio/workflow';
import { sizeOf } from '../core/compaction.js';
import type { Stopped } from '../core/limits.js';
import type { ChildReport } from '../core/protocol.js';
import type { SetupRef, TranscriptRef } from '../core/records.js';
import type { RunResult } from '../core/run.js';
import type { Setup } from '../core/setup.js';
import { summaryLine } from '../core/text.js';
import type { TraceDetail, TraceEvent } from '../core/trace.js';
import type { Entry, UserKind } from '../core/transcript.js';
import { addTokens, type TokenUsage } from '../core/usage.js';
import { announce } from './announce.js';
import { invokeLocal } from './invoke.js';
import type { Progress } from './progress.js';

const MAX_LAPS = 100_000;

export interface Wait {
  /** What is waited for, in a line. */
  summary: string;
  until?: () => boolean;
  /** An absolute time, so that it survives continue-as-new. */
  at?: number;
  /** The run shows as `waiting`. */
  idle?: boolean;
}

/** One run's progress, and the bookkeeping that every part of the workflow shares. */
export class Run {
  /** The loop runs in this scope, so that a deadline or a fatal error can end it. */
  readonly scope = new CancellationScope();
  readonly waits = new Set<Wait>();
  /** The latest report of each sub-agent in flight. */
  readonly children = new Map<string, ChildReport>();
  /** Decisions that were passed to a sub-agent listen here for what became of them. */
  readonly passedOn = new Set<(report: ChildReport) => void>();
  /** Ends the retries of a request's notification, once nobody needs it. */
  readonly notifying = new Map<string, CancellationScope>();
  /** Activities and children in flight. */
  busy = 0;
  /** Decisions that have arrived and are not yet accepted or refused. */
  deciding = 0;
  announced?: string;
  halted?: Stopped;
  result?: RunResult;
  private laps = { at: 0, count: 0 };
  private readonly notes: TraceEvent[] = [];

  constructor(readonly progress: Progress) {}

  get setup(): Setup {
    return this.progress.setup;
  }

  get setupRef(): SetupRef {
    return { key: this.setup.run.key, setup: this.progress.setupHash };
  }

  get transcriptRef(): TranscriptRef {
    const { base, entries, tail } = this.progress;
    return { ...this.setupRef, base, count: entries.length - tail.length, tail };
  }

  /** `hash` is given for an entry that an activity made, which history therefore holds already. */
  append(entry: Entry, hash?: string): void {
    const { entries, tail, size } = this.progress;
    const added = sizeOf([entry]);
    entries.push(entry);
    tail.push(hash ?? entry);
    size.bytes += added.bytes;
    size.tokens += added.tokens;
  }

  tell(text: string, kind: UserKind = 'notice'): void {
    this.append({ role: 'user', kind, step: this.progress.step, text });
  }

  /** An activity has hashed the whole transcript. */
  rebase(head: string): void {
    this.progress.base = head;
    this.progress.tail = [];
  }

  charge({ ms, usage }: { ms: number; usage?: TokenUsage }): void {
    this.progress.timeMs += ms;
    if (usage) this.progress.usage = addTokens(this.progress.usage, usage);
  }

  unlock(name: string): void {
    if (!this.progress.unlocked.includes(name)) this.progress.unlocked.push(name);
  }

  /** A step that achieved nothing. */
  stumble(why: string): void {
    this.progress.failures += 1;
    this.progress.lastFailure = why.slice(0, 1000);
    this.setBack();
  }

  /** The stronger model of `escalate` starts with a clean record. */
  setBack(): void {
    this.progress.setbacks += 1;
    if (this.progress.setbacks === this.setup.escalate?.after) this.progress.failures = 0;
  }

  /** Called on each turn of a loop. One that never yields fails its workflow task, and does not hang the worker. */
  lap(): void {
    const { historyLength } = workflowInfo();
    this.laps = { at: historyLength, count: this.laps.at === historyLength ? this.laps.count + 1 : 0 };
    if (this.laps.count > MAX_LAPS) throw new Error('The workflow is in an endless loop. This is a fault in Errand.');
  }

  /** Stops the run from outside the loop's own line. */
  halt(stopped: Stopped): void {
    this.halted ??= stopped;
    this.scope.cancel();
  }

  /** Every activity and child goes through here, so that the run never continues as new with one in flight. */
  async track<Value>(work: Promise<Value>): Promise<Value> {
    this.busy += 1;
    try {
      return await work;
    } finally {
      this.busy -= 1;
    }
  }

  /** Starts work that the loop does not wait for, and whose failure must not fail the run. */
  detach(start: () => Promise<unknown>): void {
    this.track(CancellationScope.nonCancellable(start)).catch(() => undefined);
  }

  /** Writes an event that no activity made into the history. Those of one moment share one record. */
  note(detail: TraceDetail, summary: string): void {
    if (this.notes.push({ ...detail, at: new Date().toISOString(), step: this.progress.step }) > 1) return;
    this.detach(async () => {
      await Promise.resolve();
      await invokeLocal('note', [this.setup.run, this.notes.splice(0)], {
        summary,
        label: detail.type,
        timeoutMs: 5000,
      });
    });
  }

  /** Every pause goes through here. The run may continue as new in one, so its caller keeps nothing outside `progress`. */
  async wait(wait: Wait): Promise<void> {
    const until = wait.until ?? ((): boolean => false);
    const left = wait.at === undefined ? undefined : wait.at - Date.now();
    if (until() || (left !== undefined && left <= 0)) return;
    this.waits.add(wait);
    announce(this);
    try {
      await (left === undefined ? condition(until) : condition(until, left, { summary: summaryLine(wait.summary) }));
    } finally {
      this.waits.delete(wait);
    }
    announce(this);
  }

  waitWhilePaused(): Promise<void> {
    return this.wait({ summary: 'Paused', until: () => !this.progress.paused });
  }
}

/** For a `catch` that turns an activity's failure into an outcome: a cancellation must go on unwinding. */
export function rethrowCancellation(error: unknown): void {
  if (isCancellation(error)) throw error;
}
