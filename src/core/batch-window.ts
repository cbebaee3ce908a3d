// How many of a batch's items run at once. The limiter, not this, bounds requests a second.
import type { RunResult } from './run.js';

const STEP_BACK = 0.7;
const LEAST_PATIENCE_MS = 5000;

export interface Window {
  size: number;
  /** When it last stepped back. Until then it doubles with each round of items, and afterwards grows by one. */
  cutAt?: number;
  /** A moving mean of an item's duration. */
  itemMs?: number;
}

/** An item that failed for a reason of its own, such as a check or a refused prompt, says nothing about load. */
export function isStrained({ reason, faults }: Pick<RunResult, 'reason' | 'faults'>): boolean {
  return reason === 'timeout' || faults.rateLimits > 0 || faults.total > (reason === 'model_error' ? 1 : 0);
}

export function afterItem(window: Window, cap: number, strained: boolean, startedAt: number, now: number): Window {
  const { size, cutAt, itemMs: mean = now - startedAt } = window;
  // One item that waited days for a person must not become the estimate.
  const itemMs = mean + (Math.min(now - startedAt, 10 * mean + 1000) - mean) / 10;
  // Items that started before the last cut tell of the load before it.
  if (cutAt !== undefined && startedAt < cutAt) return { ...window, itemMs };
  if (strained) return { size: Math.max(1, size * STEP_BACK), cutAt: now, itemMs };
  return { size: Math.min(cap, size + (cutAt === undefined ? 1 : 1 / size)), cutAt, itemMs };
}

/** An item older than this waits for something of its own. It then counts toward the cap, but not the window. */
export function patienceMs({ itemMs = 0 }: Window): number {
  return Math.max(LEAST_PATIENCE_MS, 3 * itemMs);
}

export function etaMs({ size, itemMs }: Window, left: number): number | null {
  if (left === 0) return 0;
  return itemMs === undefined ? null : Math.round(itemMs * Math.max(1, left / Math.floor(size)));
}
