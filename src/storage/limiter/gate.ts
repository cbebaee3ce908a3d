// The rules of one model's or tool's limits, over a state that all workers share. Nothing here reads a clock.
import { afterRefusal, afterSuccess, type Pace, rateOf } from './pace.js';
import { aged, amend, MINUTE_MS, record, roomFor, type Traffic } from './traffic.js';
import type { CallOutcome, Limits, Priority } from './types.js';

/** The longest that a caller is kept in its activity. */
export const HOLD_MS = 1500;
/** A worker renews its leases well within this. */
export const LEASE_MS = 8000;
/** A waiter is called back this much before its turn, since its timer may be a second late. */
const EARLY_MS = 1200;
/** A waiter that is this late holds nobody up any more. Its ticket still gives its place back. */
const GRACE_MS = 2500;
const MAX_WAIT_MS = 20_000;
const MAX_WAITERS = 500;
/** Calls reach a provider less evenly than they leave, so a configured rate is not used to the full. */
const MARGIN = 1.05;
const IDLE_RESET_MS = 5 * MINUTE_MS;

export interface Caller {
  id: string;
  priority: Priority;
  /** When it first asked. */
  since: number;
  tokens: number;
}

export interface Gate {
  usedAt: number;
  /** No call starts before this. */
  nextAt: number;
  /** No call of a batch starts before this. */
  batchAt: number;
  traffic: Traffic;
  leases: Record<string, { from: number; until: number }>;
  /** A moving mean of how long a lease is held. */
  callMs: number;
  /** In the order of their turns. */
  waiters: (Caller & { until: number })[];
  pace?: Pace;
}

export type Turn =
  | { kind: 'go'; at: number }
  /** A place should come free within `HOLD_MS`. */
  | { kind: 'soon' }
  | { kind: 'wait'; ms: number };

/** The saved gate without what has run out, or a new one. */
export function gateAt(saved: Gate | undefined, now: number): Gate {
  const idle = !saved || now - Math.max(saved.usedAt, saved.nextAt) > IDLE_RESET_MS;
  // A clock that was set back would otherwise close the gate for as long.
  if (idle || saved.usedAt > now + MINUTE_MS) {
    return { usedAt: now, nextAt: 0, batchAt: 0, traffic: [], leases: {}, callMs: 500, waiters: [] };
  }
  return {
    ...saved,
    usedAt: now,
    traffic: aged(saved.traffic, now),
    leases: Object.fromEntries(Object.entries(saved.leases).filter(([, { until }]) => until > now)),
    waiters: saved.waiters.filter(({ until }) => until > now),
  };
}

export function ask(gate: Gate, limits: Limits, caller: Caller, now: number): Turn {
  gate.waiters = gate.waiters.filter(({ id }) => id !== caller.id);
  const place = gate.waiters.findIndex((waiter) => goesBefore(caller, waiter));
  const ahead = place === -1 ? gate.waiters : gate.waiters.slice(0, place);
  const rateMs = startOf(gate, limits, caller, ahead, now) - now;
  const placeMs = untilPlace(gate, limits, ahead.length, now);

  if (rateMs <= HOLD_MS && placeMs === 0) {
    // There is room within the hold for all who are ahead, so the caller need not leave the next turns empty for them.
    const at = startOf(gate, limits, caller, [], now);
    gate.nextAt = at + spacing(limits);
    if (caller.priority === 'batch') gate.batchAt = at + batchSpacing(gate, limits, caller.tokens);
    if (limits.concurrency) gate.leases[caller.id] = { from: now, until: now + LEASE_MS };
    record(gate.traffic, at, 1, caller.tokens);
    return { kind: 'go', at };
  }

  const soon = Math.max(rateMs, placeMs) <= HOLD_MS;
  // When a place comes free is only a guess, so its waiter looks again half way there.
  const placeWait = Math.min(placeMs / 2, 1000 + (1000 * ahead.length) / (limits.concurrency ?? 1));
  const ms = soon ? 0 : Math.ceil(Math.min(Math.max(rateMs - EARLY_MS, placeWait), MAX_WAIT_MS));
  gate.waiters.splice(ahead.length, 0, { ...caller, until: now + ms + GRACE_MS });
  gate.waiters.splice(MAX_WAITERS);
  return soon ? { kind: 'soon' } : { kind: 'wait', ms };
}

export function renew(gate: Gate, id: string, now: number): void {
  gate.leases[id] = { from: gate.leases[id]?.from ?? now, until: now + LEASE_MS };
}

export function leave(gate: Gate, limits: Limits, caller: Caller, at: number, outcome: CallOutcome, now: number): void {
  const lease = gate.leases[caller.id];
  if (lease) gate.callMs += (now - lease.from - gate.callMs) * 0.3;
  delete gate.leases[caller.id];

  const extra = (outcome.throttled ? 0 : (outcome.tokens ?? caller.tokens)) - caller.tokens;
  if (now - at < MINUTE_MS) amend(gate.traffic, at, outcome.throttled ? -1 : 0, extra);
  if (caller.priority === 'interactive') {
    if (outcome.throttled) makeWay(gate, outcome, now);
    return;
  }
  if (limits.tokensPerMinute && extra > 0) gate.batchAt += tokenSpacing(limits, extra);
  if (!outcome.throttled) {
    gate.pace &&= afterSuccess(gate.pace, at);
    return;
  }
  gate.pace = afterRefusal(gate.pace, gate.traffic, at, Math.max(now, gate.traffic.at(-1)?.[0] ?? 0));
  // Retry-After counts in whole seconds, so a short one says less than the pace does.
  if ((outcome.retryAfterMs ?? 0) > 2000) pauseBatches(gate, outcome.retryAfterMs ?? 0, now);
}

/** The provider refused an interactive call, so batches stand back until its retry has been made. */
export function makeWay(gate: Gate, { retryAfterMs = 1000 }: CallOutcome, now: number): void {
  pauseBatches(gate, retryAfterMs + HOLD_MS + 2000, now);
}

function pauseBatches(gate: Gate, ms: number, now: number): void {
  gate.batchAt = Math.max(gate.batchAt, now + Math.min(ms, MINUTE_MS));
}

function goesBefore(a: Caller, b: Caller): boolean {
  if (a.priority !== b.priority) return a.priority === 'interactive';
  return a.since === b.since ? a.id < b.id : a.since < b.since;
}

function spacing({ requestsPerMinute }: Limits): number {
  return requestsPerMinute ? (MINUTE_MS * MARGIN) / requestsPerMinute : 0;
}

function tokenSpacing({ tokensPerMinute }: Limits, tokens: number): number {
  return tokensPerMinute ? MINUTE_MS * Math.min(tokens / tokensPerMinute, 1) : 0;
}

/** A batch spreads its tokens over the minute, where an interactive run may spend them at once. */
function batchSpacing({ pace }: Gate, limits: Limits, tokens: number): number {
  return Math.max(pace ? 1000 / rateOf(pace) : 0, tokenSpacing(limits, tokens));
}

/** When the rates let `caller` start, if all of `ahead` go first. */
function startOf(gate: Gate, limits: Limits, caller: Caller, ahead: Caller[], now: number): number {
  const times = [Math.max(now, gate.nextAt) + ahead.length * spacing(limits)];
  if (caller.priority === 'batch') {
    const from = Math.max(now, gate.batchAt);
    times.push(ahead.reduce((at, { tokens }) => at + batchSpacing(gate, limits, tokens), from));
  }
  const limit = limits.tokensPerMinute;
  if (limit) {
    // A call that is larger than the limit gets a minute to itself.
    const needed = [caller, ...ahead].reduce((sum, { tokens }) => sum + Math.min(tokens, limit), 0);
    times.push(roomFor(gate.traffic, needed, limit, now));
  }
  return Math.max(...times);
}

/** Zero when there is a place now, and otherwise an estimate. */
function untilPlace(gate: Gate, { concurrency }: Limits, ahead: number, now: number): number {
  const leases = Object.values(gate.leases);
  const missing = leases.length + ahead + 1 - (concurrency ?? Number.POSITIVE_INFINITY);
  if (missing <= 0) return 0;
  const youngest = leases.length > 0 ? now - Math.max(...leases.map(({ from }) => from)) : 0;
  return (Math.max(gate.callMs, youngest, 1) * missing) / (concurrency ?? 1);
}
