// Workers write the index, so it misses what no worker saw: a run that none has taken, one that Temporal terminated,
// and the last events of a worker that was killed. This compares it with Temporal and reads those histories.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WORKFLOW_TYPE } from '../core/protocol.js';
import { indexEvents } from '../storage/runs/rebuild.js';
import type { IndexedRun } from '../storage/storage.js';
import { listWorkflows } from '../temporal/runs.js';
import type { ServerContext } from './context.js';
import { toApiError } from './errors.js';

const REST_MS = 10_000;
/** However large the fleet, comparing takes at most a twentieth of the server's time. */
const REST_PER_WORK = 19;
const LATEST_CLOSED = 100;
const READS_PER_ROUND = 100;

async function reindex({ project, client, runs }: ServerContext, id: string): Promise<void> {
  const { index } = project.storage;
  const [run, indexed] = await Promise.all([runs.find(id), index.run(id)]);
  if (run) {
    await runs.indexUntaken(run);
    await indexEvents(index, run, client.events(id));
  } else if (indexed && !indexed.closedAt) {
    // Its history is gone, so nobody could decide its requests or learn its end.
    await index.forget(indexed.key);
  }
}

/** Resolves once the server closes. */
export async function keepIndexHonest(context: ServerContext, restMs = REST_MS): Promise<void> {
  const { project, client, closing, onError } = context;
  const { index } = project.storage;
  /** How each open run looked in the last round, and whether its history was read since it last changed. */
  let looks = new Map<string, { look: string; read: boolean }>();
  let settled = new Set<string>();

  /** A run that has stood still for a whole round may only seem to, so its history is read, once. */
  function standingStill(open: IndexedRun[]): IndexedRun[] {
    const before = looks;
    looks = new Map();
    return open.filter(({ key, state, step, detail }) => {
      const look = `${state} ${step} ${detail}`;
      const last = before.get(key);
      looks.set(key, last?.look === look ? last : { look, read: false });
      return last?.look === look && !last.read;
    });
  }

  async function compare(): Promise<void> {
    const open = await index.open();
    const running = await listWorkflows(client, WORKFLOW_TYPE, "ExecutionStatus = 'Running'");
    const ended = "ExecutionStatus != 'Running' AND ExecutionStatus != 'ContinuedAsNew'";
    const closed = await listWorkflows(client, WORKFLOW_TYPE, ended, { limit: LATEST_CLOSED });

    const openIds = new Set(open.map(({ id }) => id));
    const runningIds = new Set(running.map(({ workflowId }) => workflowId));
    const doubtful = new Set([
      ...[...runningIds].filter((id) => !openIds.has(id)),
      ...[...openIds].filter((id) => !runningIds.has(id)),
    ]);
    for (const { workflowId, runId } of closed) {
      if (!settled.has(runId) && !(await index.run(workflowId))) doubtful.add(workflowId);
    }
    const still = new Map(standingStill(open).map(({ id, key }) => [id, key]));

    const wanted = [...new Set([...doubtful, ...still.keys()])];
    for (const id of wanted.slice(0, READS_PER_ROUND)) {
      if (closing.aborted) return;
      await reindex(context, id).catch(report);
      const look = looks.get(still.get(id) ?? '');
      if (look) look.read = true;
    }
    if (doubtful.size <= READS_PER_ROUND) settled = new Set(closed.map(({ runId }) => runId));
  }

  function report(error: unknown): void {
    if (toApiError(error).code === 'unavailable') throw error;
    if (!closing.aborted) onError(error);
  }

  while (!closing.aborted) {
    const began = performance.now();
    // Temporal's client leaves a listener on the signal for every call, so each round has a signal of its own.
    const round = new AbortController();
    const abort = (): void => round.abort();
    setMaxListeners(0, round.signal);
    closing.addEventListener('abort', abort);
    await client.temporal
      .withAbortSignal(round.signal, () => compare().catch(report))
      // While Temporal is away, /readyz says so, and the next round tries again.
      .catch(() => undefined);
    closing.removeEventListener('abort', abort);
    const rest = Math.min(Math.max(restMs, (performance.now() - began) * REST_PER_WORK), restMs * 30);
    await sleep(rest, undefined, { signal: closing }).catch(() => undefined);
  }
}
