import { randomBytes } from 'node:crypto';
import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises';
import { background } from '../background.js';
import type { GetDatabase } from '../database/database.js';
import { inTransaction } from '../database/rows.js';
import { ask, type Caller, type Gate, gateAt, HOLD_MS, LEASE_MS, leave, makeWay, renew } from './gate.js';
import type { Admission, CallOutcome, Limiter, LimitRequest } from './types.js';

const POLL_MS = 25;

type Edit<T> = (gate: Gate, now: number) => T;

interface Round {
  edits: Edit<unknown>[];
  results: Promise<unknown[]>;
}

export function createLimiter(
  database: GetDatabase,
  onError: (error: unknown) => void,
): Limiter & { close(): Promise<void> } {
  const gathering = new Map<string, Round>();
  const lastRound = new Map<string, Promise<unknown>>();
  const held = new Map<string, { key: string; until: number }>();

  async function commit(key: string, edits: Edit<unknown>[]): Promise<unknown[]> {
    return inTransaction(await database(), async ({ db, dialect }) => {
      const now = await dialect.lock(db, `limit:${key}`);
      const row = await db.selectFrom('errand_limits').select('state').where('key', '=', key).executeTakeFirst();
      const gate = gateAt(row && (JSON.parse(row.state) as Gate), now);
      const results = edits.map((edit) => edit(gate, now));
      await db
        .insertInto('errand_limits')
        .values({ key, state: JSON.stringify(gate) })
        .onConflict((conflict) => conflict.column('key').doUpdateSet((eb) => ({ state: eb.ref('excluded.state') })))
        .execute();
      return results;
    });
  }

  /** Edits that come while a transaction is under way share the next one. */
  async function update<T>(key: string, edit: Edit<T>): Promise<T> {
    let round = gathering.get(key);
    if (!round) {
      const edits: Edit<unknown>[] = [];
      const results = Promise.all([lastRound.get(key), breathe()]).then(() => {
        gathering.delete(key);
        return commit(key, edits);
      });
      round = { edits, results };
      gathering.set(key, round);
      lastRound.set(key, results.catch(onError));
    }
    const position = round.edits.push(edit) - 1;
    return (await round.results)[position] as T;
  }

  /** Its failure has gone to `onError` already. */
  const report = (key: string, edit: Edit<void>): void => void update(key, edit).catch(() => {});

  const renewer = background(async () => {
    for (const [id, { key, until }] of held) {
      if (until < performance.now()) held.delete(id);
      else report(key, (gate, now) => renew(gate, id, now));
    }
    if (held.size > 0) renewer.within(LEASE_MS / 4);
  }, onError);

  function admit({ key, limits, holdMs }: LimitRequest, caller: Caller, at: number): Admission {
    if (limits.concurrency) {
      held.set(caller.id, { key, until: performance.now() + holdMs });
      renewer.within(LEASE_MS / 4);
    }
    let left = false;
    return {
      kind: 'go',
      leave(outcome: CallOutcome = {}): void {
        if (left) return;
        left = true;
        held.delete(caller.id);
        report(key, (gate, now) => leave(gate, limits, caller, at, outcome, now));
      },
    };
  }

  async function queue(request: LimitRequest): Promise<Admission> {
    const { key, limits, priority, tokens, ticket } = request;
    const [id = randomBytes(6).toString('hex'), since] = ticket?.split('@') ?? [];
    const caller: Caller = { id, priority, tokens, since: Number(since) };
    const deadline = performance.now() + HOLD_MS;
    for (;;) {
      const { turn, clockOffset } = await update(key, (gate, now) => {
        caller.since ||= now;
        return { turn: ask(gate, limits, caller, now), clockOffset: performance.now() - now };
      });
      if (turn.kind === 'go') {
        const delay = turn.at + clockOffset - performance.now();
        if (delay >= 1) await sleep(delay);
        return admit(request, caller, turn.at);
      }
      if (turn.kind === 'wait' || performance.now() > deadline) {
        return { kind: 'wait', ms: turn.kind === 'wait' ? turn.ms : POLL_MS, ticket: `${id}@${caller.since}` };
      }
      // All who are held here look again at the same moment, and so in one transaction.
      await sleep(POLL_MS - (performance.now() % POLL_MS));
    }
  }

  return {
    async enter(request: LimitRequest): Promise<Admission> {
      const { key, limits, priority } = request;
      const limited = Boolean(limits.requestsPerMinute || limits.tokensPerMinute || limits.concurrency);
      if (limited || priority === 'batch') {
        const admission = await queue(request).catch(() => undefined);
        if (admission) return admission;
        // With the database away, a limit can be kept only by waiting.
        if (limited) return { kind: 'wait', ms: 2000, ticket: request.ticket ?? randomBytes(6).toString('hex') };
      }
      return {
        kind: 'go',
        leave(outcome: CallOutcome = {}): void {
          if (outcome.throttled) report(key, (gate, now) => makeWay(gate, outcome, now));
        },
      };
    },
    async close(): Promise<void> {
      held.clear();
      await renewer.close();
      await Promise.all(lastRound.values());
    },
  };
}
