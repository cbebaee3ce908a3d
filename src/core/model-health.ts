import type { ModelFault } from './model.js';

/** A longer wait for one model is spent on the next one. It is also the slowest pace of retrying. */
const PATIENCE_MS = 30_000;

/** A model whose last call failed. */
export interface Ailment {
  faults: number;
  /** When it may be asked again; null for never. */
  readyAt: number | null;
  message: string;
}

export type ModelHealth = Record<string, Ailment>;

export function afterFault(before: Ailment | undefined, fault: ModelFault, delays: number[], now: number): Ailment {
  const faults = (before?.faults ?? 0) + 1;
  if (fault.kind === 'permanent') return { faults, readyAt: null, message: fault.message };
  const slower = Math.min((delays.at(-1) ?? 1000) * 2 ** Math.min(faults - delays.length, 20), PATIENCE_MS);
  return {
    faults,
    readyAt: now + Math.max(delays[faults - 1] ?? slower, fault.retryAfterMs ?? 0),
    message: fault.message,
  };
}

/**
 * The first model that is ready or still has quick retries, else the one that is ready soonest. Undefined when none can
 * ever answer.
 */
export function nextModel<Model extends { name: string }>(
  models: readonly Model[],
  health: ModelHealth,
  quickRetries: number,
  now: number,
): { model: Model; waitMs: number } | undefined {
  const usable = models.flatMap((model) => {
    const { faults, readyAt } = health[model.name] ?? { faults: 0, readyAt: now };
    return readyAt === null ? [] : [{ model, faults, waitMs: Math.max(0, readyAt - now) }];
  });
  return (
    usable.find(({ faults, waitMs }) => waitMs === 0 || (faults <= quickRetries && waitMs <= PATIENCE_MS)) ??
    usable.sort((a, b) => a.waitMs - b.waitMs)[0]
  );
}
