export const MINUTE_MS = 60_000;

/** The last minute's calls, oldest first: to 20 ms at first, and to the second once they are a few seconds old. */
export type Traffic = [at: number, calls: number, tokens: number][];

const FINE_MS = 20;
const COARSE_MS = 1000;
const COARSE_AFTER_MS = 5000;

// Times are rounded up, so that nothing leaves the minute early.
const roundUp = (at: number, unit: number): number => Math.ceil(at / unit) * unit;

export function record(traffic: Traffic, at: number, calls: number, tokens: number): void {
  const last = traffic.at(-1);
  if (last && last[0] >= at) amend(traffic, at, calls, tokens);
  else traffic.push([roundUp(at, FINE_MS), calls, tokens]);
}

/** Corrects the record of a call that was made at `at`. */
export function amend(traffic: Traffic, at: number, calls: number, tokens: number): void {
  const entry = traffic.find(([time]) => time >= at);
  if (!entry) return;
  entry[1] = Math.max(0, entry[1] + calls);
  entry[2] = Math.max(0, entry[2] + tokens);
}

export function aged(traffic: Traffic, now: number): Traffic {
  const kept: Traffic = [];
  for (const [at, calls, tokens] of traffic) {
    if (at <= now - MINUTE_MS) continue;
    const time = at < now - COARSE_AFTER_MS ? roundUp(at, COARSE_MS) : at;
    record(kept, time, calls, tokens);
  }
  return kept;
}

/** How many calls were made in the `ms` up to `at`. */
export function callsBefore(traffic: Traffic, at: number, ms: number): number {
  return traffic.reduce((sum, [time, calls]) => (time > at - ms && time < at + FINE_MS ? sum + calls : sum), 0);
}

/** The earliest time at which `tokens` more keep every minute within `limit`; an estimate for more than it holds. */
export function roomFor(traffic: Traffic, tokens: number, limit: number, now: number): number {
  let excess = traffic.reduce((sum, entry) => sum + entry[2], tokens - limit);
  let at = now;
  for (const [time, , used] of traffic) {
    if (excess <= 0) break;
    excess -= used;
    if (used > 0) at = time + MINUTE_MS;
  }
  return at + (Math.max(0, excess) / limit) * MINUTE_MS;
}
