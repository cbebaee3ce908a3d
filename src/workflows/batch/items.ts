import { condition, getExternalWorkflowHandle, startChild, workflowInfo } from '@temporalio/workflow';
import { type BatchPlan, type BatchProgress, type ItemResult, type ItemStart, itemResult } from '../../core/batch.js';
import { afterItem, etaMs, isStrained, patienceMs, type Window } from '../../core/batch-window.js';
import { jsonBytes } from '../../core/compaction.js';
import { AGENT_ATTRIBUTE, WORKFLOW_TYPE } from '../../core/protocol.js';
import type { RunInput, RunResult } from '../../core/run.js';
import { type Invocation, invoke, resultIn } from '../invoke.js';

const LOOK_MS = { first: 100, most: 15_000 };

interface OpenItem {
  item: number;
  runId: string;
  startedAt: number;
  /** This history will not hear of its end, so an activity looks for it. */
  polled?: boolean;
  slow?: boolean;
}

/** All of a batch's state, as plain JSON. Its size does not depend on the number of items. */
export interface BatchState extends BatchPlan {
  /** Every item up to this one has started, or needs no run. */
  passed: number;
  open: OpenItem[];
  /** Results that are not in the result store yet. */
  unsaved: ItemResult[];
  unsavedBytes: number;
  parts: number;
  window: Window;
  /** Runs that this batch saw end, and what they cost. */
  ended: number;
  costUsd: number | null;
  paused: boolean;
}

/** A batch outlasts an outage of the result store, however long. */
export function patiently(summary: string, timeoutMs = 300_000): Invocation {
  return { summary, timeoutMs, retry: { initialInterval: 100, maximumInterval: 10_000 } };
}

/** The items in flight. Their runs outlive this history, so that one that waits for days holds back no other. */
export class Items {
  /** Starts that the server has not confirmed. */
  starting = 0;
  private lookSoon = false;

  constructor(readonly state: BatchState) {}

  get overBudget(): boolean {
    return (this.state.costUsd ?? 0) >= (this.state.maxCostUsd ?? Infinity);
  }

  get hasRoom(): boolean {
    const { open, window, cap, paused, costUsd, ended, maxCostUsd = Infinity } = this.state;
    const expectedUsd = (costUsd ?? 0) * (1 + open.length / Math.max(1, ended));
    const active = open.filter(({ slow }) => !slow).length;
    return !paused && open.length < cap && active < Math.floor(window.size) && expectedUsd < maxCostUsd;
  }

  progress(): BatchProgress {
    const { agent, total, done, failed, held, notes, open, window, costUsd, paused } = this.state;
    return {
      status: paused ? 'paused' : 'running',
      ...{ agent, total, done, failed, held, notes, costUsd },
      running: open.length,
      concurrency: Math.floor(window.size),
      etaMs: etaMs(window, total - done - failed),
      oldest: open.slice(0, 5).map(({ runId }) => runId),
      files: [],
    };
  }

  async run({ item, runId, input }: ItemStart): Promise<void> {
    const { state } = this;
    const open: OpenItem = { item, runId, startedAt: Date.now() };
    state.open.push(open);
    state.passed = item;
    if (state.maxCostUsd !== undefined) {
      const costUsd = Math.min(state.maxCostUsd - (state.costUsd ?? 0), input.limits?.costUsd ?? Infinity);
      input.limits = { ...input.limits, costUsd };
    }
    this.starting += 1;
    try {
      const child = await startChild<(input: RunInput) => Promise<RunResult>>(WORKFLOW_TYPE, {
        workflowId: runId,
        args: [input],
        memo: { [AGENT_ATTRIBUTE]: input.agent },
        workflowTaskTimeout: workflowInfo().taskTimeoutMs,
        // After a reset, or in a second retry of one batch, the run that exists is taken in place of another.
        workflowIdReusePolicy: 'REJECT_DUPLICATE',
        parentClosePolicy: 'ABANDON',
      }).finally(() => {
        this.starting -= 1;
      });
      this.settle(open, await child.result());
    } catch (error) {
      const result = resultIn(error);
      if (result) return this.settle(open, result);
      open.polled = true;
      this.lookSoon = true;
    }
  }

  /** Never resolves. It looks less often while nothing changes. */
  async watch(): Promise<never> {
    const { state } = this;
    for (let pauseMs = LOOK_MS.first; ; pauseMs = Math.min(pauseMs * 1.5, LOOK_MS.most)) {
      const polled = state.open.filter((open) => open.polled);
      const runIds = polled.map(({ runId }) => runId);
      const ended = runIds.length > 0 ? await invoke('endedItems', [runIds], patiently('Look for ended items')) : [];
      for (const [at, result] of ended) this.settle(polled[at] as OpenItem, result);
      for (const open of state.open) open.slow ||= Date.now() - open.startedAt > patienceMs(state.window);
      if (ended.length > 0 || this.lookSoon) pauseMs = LOOK_MS.first;
      this.lookSoon = false;
      await condition(() => this.lookSoon, Math.round(pauseMs));
    }
  }

  async cancel(): Promise<void> {
    await condition(() => this.starting === 0);
    // One that has just ended cannot be cancelled.
    await Promise.allSettled(this.state.open.map(({ runId }) => getExternalWorkflowHandle(runId).cancel()));
    this.lookSoon = true;
    await condition(() => this.state.open.length === 0);
  }

  private settle(open: OpenItem, result: RunResult): void {
    const { state } = this;
    const row = itemResult(open.item, open.runId, result);
    state.open = state.open.filter((other) => other !== open);
    state.unsaved.push(row);
    state.unsavedBytes += jsonBytes(row);
    state[result.status === 'completed' ? 'done' : 'failed'] += 1;
    state.ended += 1;
    // With a cap every model has a price, so a run without one must not make the others free.
    const usd = result.usage.costUsd ?? (state.maxCostUsd === undefined ? null : 0);
    state.costUsd = state.costUsd === null || usd === null ? null : state.costUsd + usd;
    state.window = afterItem(state.window, state.cap, isStrained(result), open.startedAt, Date.now());
  }
}
