import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { type BatchProgress, type BatchResult, type ItemStart, noProgress, PROGRESS_QUERY } from '../../core/batch.js';
import { firstBytes, jsonBytes } from '../../core/compaction.js';
import { isRecord } from '../../core/json.js';
import { runKey } from '../../core/run-key.js';
import { causeOf, invoke } from '../invoke.js';
import { type BatchState, Items, patiently } from './items.js';

const PART_BYTES = 64 * 1024;
/** Well under Temporal's own suggestion, so that a replay after a crash is quick. */
const MAX_EVENTS = 2000;

type Stop = Pick<BatchResult, 'status' | 'reason' | 'message'>;

const CANCELLED: Stop = { status: 'cancelled', reason: 'cancelled', message: 'The batch was cancelled.' };

/** One run of an agent for each item of a list. `carried` counts only when Temporal reports a continuation. */
export async function batch(input: unknown, carried?: BatchState): Promise<BatchResult> {
  const agent = isRecord(input) && typeof input.agent === 'string' ? input.agent.slice(0, 256) : '';
  let items: Items | undefined;
  let result: BatchResult | undefined;
  const progress = (): BatchProgress => result ?? items?.progress() ?? noProgress(agent);
  setHandler(defineQuery<BatchProgress>(PROGRESS_QUERY), progress, { description: 'Counts, cost and time left' });

  const begun = workflowInfo().continuedFromExecutionRunId && carried?.key ? carried : await begin(input);
  if ('key' in begun) {
    items = new Items(begun);
    const ending = await supervise(items);
    result = { ...progress(), ...ending, etaMs: 0 };
  } else result = { ...progress(), ...begun };
  if (result.status === 'completed') return result;
  if (result.status === 'cancelled') throw new CancelledFailure(result.message);
  throw ApplicationFailure.nonRetryable(result.message, result.reason, result);
}

async function begin(input: unknown): Promise<BatchState | Stop> {
  const { workflowId: id, runId, firstExecutionRunId, cronSchedule } = workflowInfo();
  // A reset keeps the key, and so the items' ids. Temporal's cron makes each batch a link of one chain.
  const key = runKey(id, cronSchedule ? runId : firstExecutionRunId);
  try {
    const plan = await invoke('planBatch', [id, key, input], { summary: 'Read the items', timeoutMs: 1_800_000 });
    if (typeof plan === 'string') return { status: 'failed', reason: 'invalid_input', message: plan };
    const counts = { passed: 0, unsavedBytes: 0, parts: 0, ended: 0, costUsd: 0 };
    return { ...plan, ...counts, open: [], unsaved: [], window: { size: 1 }, paused: false };
  } catch (error) {
    if (CancellationScope.current().consideredCancelled) return CANCELLED;
    return { status: 'failed', reason: 'tool_error', message: `The items could not be read: ${causeOf(error)}` };
  }
}

/** However the batch stops, every item gets its line in the results. */
function supervise(items: Items): Promise<Stop & { files: string[] }> {
  const { state } = items;
  const outer = CancellationScope.current();
  setHandler(defineSignal('pause'), () => void Object.assign(state, { paused: true }));
  setHandler(defineSignal('resume'), () => void Object.assign(state, { paused: false }));
  return CancellationScope.nonCancellable(async () => {
    const watching = items.watch();
    const stop = await Promise.race([loop(items, () => outer.consideredCancelled), watching]);
    if (stop === CANCELLED) await items.cancel();
    while (state.unsaved.length > 0) await savePart(state);
    const files = await invoke('writeResults', [state.key, stop.reason], patiently('Write the results', 3_600_000));
    return { ...stop, files };
  });
}

async function loop(items: Items, cancelled: () => boolean): Promise<Stop> {
  const { state } = items;
  let page: ItemStart[] = [];
  const left = (): number => state.total - state.done - state.failed;
  const full = (): boolean => state.unsavedBytes >= PART_BYTES;
  const long = (): boolean => workflowInfo().continueAsNewSuggested || workflowInfo().historyLength > MAX_EVENTS;
  const still = (): boolean => long() && items.starting === 0;
  const over = (): boolean => left() === 0 || (items.overBudget && state.open.length === 0);
  const ready = (): boolean => left() > state.open.length && items.hasRoom && !long();

  for (;;) {
    if (cancelled()) return CANCELLED;
    if (left() === 0) return { status: 'completed' };
    if (over()) {
      const message = `The batch spent $${state.costUsd?.toFixed(4)} of its $${state.maxCostUsd}, so ${left()} of its items did not start.`;
      return { status: 'failed', reason: 'budget', message };
    }
    if (full()) await savePart(state);
    else if (still()) {
      const open = state.open.map((item) => ({ ...item, polled: true }));
      await continueAsNew({ agent: state.agent }, { ...state, open });
    } else if (!ready()) await condition(() => cancelled() || over() || full() || still() || ready());
    else if (page.length > 0) void items.run(page.shift() as ItemStart);
    else page = await invoke('nextItems', [state.key, state.passed], patiently(`Items after ${state.passed}`));
  }
}

async function savePart(state: BatchState): Promise<void> {
  const part = firstBytes(state.unsaved, PART_BYTES);
  await invoke('saveResults', [state.key, state.parts, part], patiently(`Save ${part.length} results`));
  for (const row of state.unsaved.splice(0, part.length)) state.unsavedBytes -= jsonBytes(row);
  state.parts += 1;
}
