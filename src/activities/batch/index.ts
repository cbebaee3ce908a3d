import { Context } from '@temporalio/activity';
import { type Client, WorkflowFailedError } from '@temporalio/client';
import { ApplicationFailure, CancelledFailure, WorkflowNotFoundError } from '@temporalio/common';
import type { BatchPlan, ItemResult, ItemStart } from '../../core/batch.js';
import { jsonBytes } from '../../core/compaction.js';
import { ConfigError } from '../../core/errors.js';
import { emptyResult, type RunResult, type RunStatus } from '../../core/run.js';
import { messageOf } from '../../core/text.js';
import { alive, type Dependencies } from '../context.js';
import { inputOf, makePlan } from './plan.js';
import { writeResultFiles } from './results.js';
import { BatchStore, PAGE_ITEMS } from './store.js';

/** A reply stops growing here, which keeps it, and the starts that it leads to, within Temporal's limits. */
const REPLY_BYTES = 256 * 1024;
const LOOKS_AT_ONCE = 20;
const QUERY_DEADLINE_MS = 5000;

/** Gives the plan, or why there can be none. */
function planBatch(dependencies: Dependencies, id: string, key: string, input: unknown): Promise<BatchPlan | string> {
  const { project } = dependencies;
  return alive(dependencies, () =>
    makePlan(project, id, key, input).catch((error: unknown) => {
      if (!(error instanceof ConfigError) && (error as Error).name !== 'ToolError') throw error;
      return project.redactor.text(messageOf(error)).slice(0, 4000);
    }),
  );
}

/** Some of the items after `after` that need a run. */
function nextItems(dependencies: Dependencies, key: string, after: number): Promise<ItemStart[]> {
  const { storage, agents } = dependencies.project;
  return alive(dependencies, async () => {
    const store = new BatchStore(storage.blobs);
    const { snapshot, settings, origin } = await store.manifest(key);
    const page: ItemStart[] = [];
    let bytes = 0;
    for await (const [item, { fields, tries, result }] of store.entries(snapshot, after)) {
      if (!result) {
        const input = inputOf(settings, agents.get(settings.agent), fields);
        page.push({ item, runId: `${origin}.${item}${tries ? `.try${tries + 1}` : ''}`, input });
        bytes += jsonBytes(input);
      }
      if (bytes >= REPLY_BYTES || (item % PAGE_ITEMS === 0 && page.length > 0)) break;
    }
    return page;
  });
}

async function resultIfEnded(client: Client, runId: string): Promise<RunResult | undefined> {
  const handle = client.workflow.getHandle(runId);
  try {
    const { status } = await handle.describe();
    return /RUNNING|CONTINUED_AS_NEW|PAUSED/.test(status.name) ? undefined : await handle.result();
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return emptyResult('failed', 'terminated', 'Temporal has no such run.');
    if (!(error instanceof WorkflowFailedError)) throw error;
    const { cause } = error;
    if (cause instanceof ApplicationFailure && cause.details?.[0]) return cause.details[0] as RunResult;
    if (!(cause instanceof CancelledFailure)) return emptyResult('failed', 'terminated', messageOf(cause));
    // A cancellation carries no result, and the item's effects are in it. A run cancelled before it began has none.
    const deadline = Date.now() + QUERY_DEADLINE_MS;
    const status = await client.withDeadline(deadline, () => handle.query<RunStatus>('status')).catch(() => undefined);
    return status?.result ?? emptyResult('cancelled', status ? 'cancelled' : 'terminated', 'The run was cancelled.');
  }
}

/** Some of these runs that have ended, each by its place in the list. */
function endedItems(dependencies: Dependencies, runIds: string[]): Promise<[number, RunResult][]> {
  return alive(dependencies, async () => {
    const { client } = Context.current();
    const ended: [number, RunResult][] = [];
    let bytes = 0;
    for (let from = 0; from < runIds.length; from += LOOKS_AT_ONCE) {
      const results = await Promise.all(
        runIds.slice(from, from + LOOKS_AT_ONCE).map((id) => resultIfEnded(client, id)),
      );
      for (const [at, result] of results.entries()) {
        if (!result) continue;
        bytes += jsonBytes(result);
        if (bytes > REPLY_BYTES && ended.length > 0) return ended;
        ended.push([from + at, result]);
      }
    }
    return ended;
  });
}

function saveResults(dependencies: Dependencies, key: string, part: number, results: ItemResult[]): Promise<void> {
  return alive(dependencies, async () => {
    const store = new BatchStore(dependencies.project.storage.blobs);
    // Throws on a worker with a store of its own, where the part would be lost.
    await store.manifest(key);
    await store.putPart(key, part, results);
  });
}

function writeResults(dependencies: Dependencies, key: string, stop?: RunResult['reason']): Promise<string[]> {
  return alive(dependencies, () => writeResultFiles(dependencies.project.storage, key, stop ?? 'terminated'));
}

/** Each takes the worker's dependencies first. */
export const batchActivities = { planBatch, nextItems, endedItems, saveResults, writeResults };
