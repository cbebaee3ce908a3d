// Learns how fast a provider takes calls from the ones that it refuses.
import { callsBefore, MINUTE_MS, type Traffic } from './traffic.js';

export interface Pace {
  /** Calls a second that the provider took when it last refused one. */
  ceiling: number;
  /** Turns up to this time were given out before the last cut. */
  cutAt: number;
  /** Grows with each call taken since then, by about one a second. */
  calm: number;
  /** Too few calls were seen to trust the ceiling, so it is left behind quickly. */
  guess: boolean;
}

const WINDOWS_MS = [1000, 10_000, MINUTE_MS];
/** A call reaches the provider a little after its turn, by a delay that varies. */
const JITTER_MS = 100;
const FORGOTTEN_AT_CALM = 32;

/** Calls a second. It starts just under the ceiling, lingers there, and then climbs ever faster in case that rose. */
export function rateOf({ ceiling, calm }: Pace): number {
  return ceiling * 0.98 * 2 ** ((calm / 16) ** 3);
}

/**
 * When a provider that allows N calls in some window refuses one, it has taken N in that window. So the highest rate
 * over the usual windows is never below its limit, and further refusals bring the estimate down to it.
 */
export function afterRefusal(pace: Pace | undefined, taken: Traffic, sentAt: number, lastTurn: number): Pace {
  const seen = Math.max(...WINDOWS_MS.map((ms) => (callsBefore(taken, sentAt, ms + JITTER_MS) * 1000) / ms));
  // Calls that were already on their way at the last cut must not each cut again.
  const news = !pace || sentAt > pace.cutAt;
  const known = pace && (news ? rateOf(pace) : pace.ceiling);
  return {
    ceiling: seen === 0 ? (pace?.ceiling ?? 1) : Math.max(1 / 60, Math.min(seen, known ?? seen)),
    cutAt: news ? lastTurn : pace.cutAt,
    calm: 0,
    guess: callsBefore(taken, sentAt, MINUTE_MS) < 5,
  };
}

export function afterSuccess(pace: Pace, sentAt: number): Pace | undefined {
  if (sentAt <= pace.cutAt) return pace;
  const calm = pace.calm + (pace.guess ? 5 : Math.min(1 / rateOf(pace), 0.2));
  return calm < FORGOTTEN_AT_CALM ? { ...pace, calm } : undefined;
}
