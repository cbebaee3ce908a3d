import type { RunRef } from '../../core/run.js';
import { oneLine } from '../../core/text.js';
import type { TraceEvent } from '../../core/trace.js';
import type { TokenUsage } from '../../core/usage.js';
import type { Database } from '../database/database.js';
import { insertRows, inTransaction } from '../database/rows.js';
import type { FactRow, RequestRow, RunRow } from '../database/schema.js';

// Values of `state_at` that are not times.
const PENDING = -1;
const UNREPORTED = 0;
const ENDED = Number.MAX_SAFE_INTEGER;

/** What some events say of one run. Writing it twice, or before an older one, does no harm. */
export interface Change {
  run: RunRow;
  facts: FactRow[];
  requests: Map<string, RequestRow>;
}

export function newChange({ key, id, agent, user }: RunRef): Change {
  return {
    run: {
      key,
      id,
      agent,
      user_name: user ?? null,
      parent: null,
      is_eval: null,
      task: null,
      state: 'running',
      state_at: UNREPORTED,
      detail: null,
      step: 0,
      started_at: ENDED,
      closed_at: null,
      reason: null,
      verified: null,
      usage: null,
    },
    facts: [],
    requests: new Map(),
  };
}

export function addEvent({ run, facts, requests }: Change, event: TraceEvent): void {
  const { key } = run;
  const at = Date.parse(event.at) || Date.now();
  run.started_at = Math.min(run.started_at, at);
  if (event.step > run.step) run.step = event.step;
  // Any other event shows that a worker has taken the run.
  if (run.state_at === PENDING) Object.assign(run, { state: 'running', state_at: UNREPORTED });
  switch (event.type) {
    case 'started':
      run.task = oneLine(event.task, 300);
      run.parent = event.parent ?? null;
      run.is_eval = event.eval ? 1 : null;
      break;
    case 'model':
      facts.push(modelFact(key, `m${event.step}${event.outcome}`, event.usage));
      break;
    case 'summary':
    case 'checks':
      if (event.usage) facts.push(modelFact(key, `${event.type}${event.step}:${at}`, event.usage));
      break;
    case 'tool': {
      const id = `t${event.step}:${event.callId.slice(-200)}`;
      facts.push({
        key,
        id,
        type: 'tool',
        name: event.tool.slice(0, 200),
        outcome: event.ok ? 'ok' : 'failed',
        ms: event.ms,
      });
      break;
    }
    case 'fault': {
      const id = `f${event.step}:${event.name}:${event.attempt}:${at}`;
      facts.push({ key, id, type: `${event.of}-fault`, name: event.name, outcome: event.kind });
      break;
    }
    case 'request': {
      const { id } = event.request;
      if (!requests.has(id)) requests.set(id, { key, id, body: JSON.stringify(event.request) });
      break;
    }
    case 'decision':
      requests.set(event.id, { key, id: event.id, body: null });
      break;
    case 'state':
      if (event.state === 'pending') {
        if (run.state_at === UNREPORTED && run.step === 0) Object.assign(run, { state: 'pending', state_at: PENDING });
        break;
      }
      if (at < run.state_at) break;
      Object.assign(run, {
        state: event.state,
        state_at: at,
        detail: event.detail ? oneLine(event.detail, 300) : null,
      });
      break;
    case 'ended': {
      const { status, reason, message, verified, usage } = event.result;
      Object.assign(run, { state: status, state_at: ENDED, detail: message ? oneLine(message, 300) : null });
      Object.assign(run, { closed_at: at, reason, verified: Number(verified), usage: JSON.stringify(usage) });
      break;
    }
  }
}

function modelFact(key: string, id: string, usage: TokenUsage): FactRow {
  return {
    key,
    id,
    type: 'model',
    name: '',
    outcome: 'ok',
    input_tokens: usage.inputTokens,
    output_tokens: usage.outputTokens,
    cached_tokens: usage.cachedTokens,
    reasoning_tokens: usage.reasoningTokens,
    cost: usage.costUsd,
  };
}

const NEVER_CLEARED = ['user_name', 'parent', 'is_eval', 'task', 'closed_at', 'reason', 'verified', 'usage'] as const;
const STATE = ['state', 'state_at', 'detail'] as const;
const RUN_COLUMNS = ['key', 'id', 'agent', 'step', 'started_at', ...STATE, ...NEVER_CLEARED] as const;
const TOKENS = ['input_tokens', 'output_tokens', 'cached_tokens', 'reasoning_tokens'] as const;
const FACT_COLUMNS = ['key', 'id', 'type', 'name', 'outcome', 'ms', 'cost', ...TOKENS] as const;

const replaceWhen = (column: string, judge: string, test: string): string =>
  `${column} = case when excluded.${judge} ${test} errand_runs.${judge} then excluded.${column} else errand_runs.${column} end`;

const MERGE_RUN = `on conflict (key) do update set ${[
  replaceWhen('step', 'step', '>'),
  replaceWhen('started_at', 'started_at', '<'),
  ...STATE.map((column) => replaceWhen(column, 'state_at', '>=')),
  ...NEVER_CLEARED.map((column) => `${column} = coalesce(excluded.${column}, errand_runs.${column})`),
].join(', ')}`;

/** A decided request stays as an empty row, so that the request, coming late, cannot open again. */
const MERGE_REQUEST = 'on conflict (key, id) do update set body = null where excluded.body is null';

/** Takes at most one change for each run. */
export function writeChanges(database: Database, changes: Change[]): Promise<void> {
  const sealed = (text: string | null): string | null => text && database.seal.close(text);
  // Workers that lock their runs in one order cannot deadlock.
  const runs = changes
    .map(({ run }) => ({ ...run, task: sealed(run.task), detail: sealed(run.detail) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const facts = changes.flatMap((change) => change.facts);
  const requests = changes
    .flatMap((change) => [...change.requests.values()])
    .map((request) => ({ ...request, body: sealed(request.body) }));
  return inTransaction(database, async (transaction) => {
    await insertRows(transaction, 'errand_runs', RUN_COLUMNS, runs, MERGE_RUN);
    await insertRows(transaction, 'errand_facts', FACT_COLUMNS, facts, 'on conflict do nothing');
    await insertRows(transaction, 'errand_requests', ['key', 'id', 'body'], requests, MERGE_REQUEST);
  });
}
