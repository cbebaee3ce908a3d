import { setImmediate as breathe } from 'node:timers/promises';
import type { Usage } from '../../core/usage.js';
import type { Database } from '../database/database.js';
import { selectRows } from '../database/rows.js';
import type { FactRow, RunRow } from '../database/schema.js';
import { matching, parseTime, withUsage } from './queries.js';
import type { Figures, Stats, StatsFilter } from './types.js';

/** Runs are read in pages, with a pause between them, since SQLite works on the event loop. */
const PAGE = 500;
const HOUR_MS = 3_600_000;

type Counted = Omit<RunRow, 'user_name' | 'is_eval' | 'task' | 'state_at' | 'detail'>;
type FactSum = Pick<FactRow, 'type' | 'name' | 'outcome'> & { count: number; ms: number | null };

class Tally {
  private readonly durations: number[] = [];
  private readonly runs = { runs: 0, open: 0, completed: 0, failed: 0, cancelled: 0, verified: 0, retries: 0 };
  private readonly used = { steps: 0, toolCalls: 0, inputTokens: 0, outputTokens: 0, costUsd: 0, unpriced: 0 };
  private readonly ended = new Set<string>();

  /** Takes runs oldest first. */
  add(run: Counted, usage: Usage, retries: number): void {
    this.runs.runs++;
    this.runs.retries += retries;
    this.runs.verified += run.verified ?? 0;
    if (run.closed_at === null) {
      this.runs.open++;
    } else {
      this.runs[run.state as 'completed' | 'failed' | 'cancelled']++;
      this.durations.push(run.closed_at - run.started_at);
      this.ended.add(run.id);
    }
    this.used.steps += usage.steps;
    this.used.toolCalls += usage.toolCalls;
    // A parent's final usage holds what its sub-agents spent.
    if (run.parent !== null && this.ended.has(run.parent)) return;
    this.used.inputTokens += usage.inputTokens;
    this.used.outputTokens += usage.outputTokens;
    if (usage.costUsd === null) this.used.unpriced++;
    else this.used.costUsd += usage.costUsd;
  }

  figures(): Figures {
    const sorted = Float64Array.from(this.durations).sort();
    const at = (percent: number): number => sorted[Math.ceil((percent * sorted.length) / 100) - 1] as number;
    const any = sorted.length > 0;
    return {
      ...this.runs,
      completionRate: any ? this.runs.completed / sorted.length : null,
      durationMs: any ? { p50: at(50), p90: at(90), p95: at(95), p99: at(99), max: at(100) } : null,
      ...this.used,
    };
  }
}

export async function computeStats(database: Database, filter: StatsFilter): Promise<Stats> {
  const all = new Tally();
  const agents = new Map<string, Tally>();
  const hours = new Map<number, Tally>();
  const reasons = new Map<string, Stats['reasons'][number]>();
  const facts = new Map<string, FactSum>();

  for await (const page of pages(database, filter)) {
    const { retries, sums } = await factsOf(database, page);
    for (const [run, usage] of await withUsage(database, page)) {
      const hour = run.started_at - (run.started_at % HOUR_MS);
      for (const tally of [all, entry(agents, run.agent, () => new Tally()), entry(hours, hour, () => new Tally())]) {
        tally.add(run, usage, retries.get(run.key) ?? 0);
      }
      const { reason } = run;
      if (run.state === 'failed' && reason) entry(reasons, reason, () => ({ reason, runs: 0 })).runs++;
    }
    for (const sum of sums) {
      const total = entry(facts, `${sum.type} ${sum.outcome} ${sum.name}`, () => ({ ...sum, count: 0, ms: 0 }));
      total.count += sum.count;
      total.ms = (total.ms ?? 0) + (sum.ms ?? 0);
    }
  }

  const sums = [...facts.values()];
  return {
    ...all.figures(),
    reasons: [...reasons.values()].sort((a, b) => b.runs - a.runs),
    agents: [...agents].map(([agent, tally]) => ({ agent, ...tally.figures() })).sort((a, b) => b.runs - a.runs),
    tools: toolFigures(sums),
    faults: sums
      .filter(({ type }) => type !== 'tool')
      .map(({ type, name, outcome, count }) => {
        return { of: type === 'tool-fault' ? ('tool' as const) : ('model' as const), name, kind: outcome, count };
      })
      .sort((a, b) => b.count - a.count),
    hours: [...hours].map(([hour, tally]) => ({ hour: new Date(hour).toISOString(), ...tally.figures() })),
  };
}

async function* pages({ db, sql }: Database, { since, agent, user }: StatsFilter): AsyncIterable<Counted[]> {
  let after = { started_at: since === undefined ? 0 : parseTime(since, 'since'), key: '' };
  for (;;) {
    const page = await matching(db.selectFrom('errand_runs'), { agent, user_name: user })
      .select([
        'key',
        'id',
        'agent',
        'parent',
        'state',
        'step',
        'started_at',
        'closed_at',
        'reason',
        'verified',
        'usage',
      ])
      .where('is_eval', 'is', null)
      .where(sql<boolean>`(started_at, key) > (${after.started_at}, ${after.key})`)
      .orderBy('started_at')
      .orderBy('key')
      .limit(PAGE)
      .execute();
    const last = page.at(-1);
    if (!last) return;
    yield page;
    after = last;
    await breathe();
  }
}

async function factsOf(
  database: Database,
  runs: Counted[],
): Promise<{ retries: Map<string, number>; sums: FactSum[] }> {
  const { db, sql } = database;
  const keys = runs.map(({ key }) => ({ key }));
  // Failed attempts are few, and are wanted for each run; tool calls are many, and are wanted only as sums.
  const { rows } = await sql<FactSum & { run: string | null }>`
    select case when type != 'tool' then key end as run, type, name, outcome, count(*) as count, sum(ms) as ms
    from errand_facts where type != 'model' and key in (${selectRows(database, 'errand_facts', ['key'], keys)})
    group by 1, 2, 3, 4`.execute(db);
  const retries = new Map<string, number>();
  for (const { run, count } of rows) if (run !== null) retries.set(run, (retries.get(run) ?? 0) + count);
  return { retries, sums: rows };
}

function toolFigures(sums: FactSum[]): Stats['tools'] {
  const tools = new Map<string, { calls: number; failures: number; retries: number; ms: number }>();
  for (const { type, name, outcome, count, ms } of sums.filter((sum) => sum.type !== 'model-fault')) {
    const tool = entry(tools, name, () => ({ calls: 0, failures: 0, retries: 0, ms: 0 }));
    tool[type === 'tool' ? 'calls' : 'retries'] += count;
    if (outcome === 'failed') tool.failures += count;
    tool.ms += ms ?? 0;
  }
  return [...tools]
    .map(([tool, { ms, ...counts }]) => ({ tool, ...counts, meanMs: Math.round(ms / (counts.calls || 1)) }))
    .sort((a, b) => b.failures - a.failures || b.calls - a.calls);
}

function entry<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}
