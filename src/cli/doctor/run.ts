// Says why a run or a batch is not moving: first from what the server knows, which needs no worker, then from the run.
import type { WorkflowExecutionDescription } from '@temporalio/client';
import { BATCH_TYPE } from '../../core/batch.js';
import { formatDuration } from '../../core/duration.js';
import { oneLine } from '../../core/text.js';
import type { Session } from '../session.js';
import { showProgress } from '../show/batch.js';
import { requestTitle } from '../show/request.js';
import { fail, ok, type Verdict, warn } from './finding.js';
import { pollersOf } from './server.js';

/** A task that waits longer than this has no free worker. */
const QUEUED_MS = 10_000;
const ACTIVITY_SCHEDULED = 1;
const ACTIVITIES: Record<string, string> = { callModel: 'A model call', callTool: 'A tool call', check: 'The check' };

type Described = WorkflowExecutionDescription;

function since(time: { seconds?: unknown } | null | undefined): number {
  return time ? Math.max(0, Date.now() - Number(time.seconds) * 1000) : 0;
}

/** Temporal records the first failure of a workflow task, and then tries in silence. */
async function taskFailure(session: Session, { workflowId, runId }: Described): Promise<string | undefined> {
  const { events } = await (await session.client()).temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  const last = events?.findLast(
    (one) => one.workflowTaskFailedEventAttributes ?? one.workflowTaskCompletedEventAttributes,
  );
  return last?.workflowTaskFailedEventAttributes?.failure?.message ?? undefined;
}

async function onTheServer(session: Session, described: Described): Promise<Verdict[]> {
  const { workflowId: id, taskQueue, raw } = described;
  const { pendingWorkflowTask: task, pendingActivities: activities } = raw;
  const verdicts: Verdict[] = [];
  const queuedMs = Math.max(
    task && !task.startedTime ? since(task.scheduledTime) : 0,
    ...(activities ?? []).map((one) => (one.state === ACTIVITY_SCHEDULED ? since(one.scheduledTime) : 0)),
  );
  if ((await pollersOf(session)).length === 0) {
    const pickUp = (await session.server()).embedded
      ? session.hint(described.type === BATCH_TYPE ? 'batch' : 'resume', id)
      : `Start one with ERRAND_TASK_QUEUE=${taskQueue}: ${session.hint('worker')}`;
    verdicts.push(fail(`No worker polls the task queue ${taskQueue}, which ${id} is on.`, pickUp));
  } else if (queuedMs > QUEUED_MS) {
    const message = `No worker has taken the next task of ${id} in ${formatDuration(queuedMs)}.`;
    verdicts.push(fail(message, `The workers have died or are full. Start another: ${session.hint('worker')}`));
  }
  const failure = (task?.attempt ?? 0) > 1 ? await taskFailure(session, described) : undefined;
  if (failure) {
    const fix = 'Run the version of Errand that started it on every worker of this queue. The run then goes on.';
    verdicts.push(fail(`Workers cannot run the workflow of ${id}: ${oneLine(failure, 500)}`, fix));
  }
  for (const { activityType, attempt, lastFailure } of activities ?? []) {
    if (!lastFailure) continue;
    const what = ACTIVITIES[activityType?.name ?? ''] ?? `The activity ${activityType?.name}`;
    verdicts.push(warn(`${what} of ${id} is at its attempt ${attempt}: ${oneLine(lastFailure.message ?? '', 500)}`));
  }
  return verdicts;
}

async function inTheBatch(session: Session, id: string): Promise<Verdict[]> {
  const progress = await (await session.client()).batches.progress(id);
  const shown = `${id}: ${showProgress(progress)}.`;
  if (progress.status === 'paused') return [warn(shown, session.hint('resume', id))];
  const own = progress.message ? warn(`${shown} ${progress.message}`) : ok(shown);
  const items = await Promise.all(progress.oldest.map((runId) => diagnose(session, runId).catch(() => [])));
  return [own, ...items.flat()];
}

async function inTheRun(session: Session, { workflowId: id, raw }: Described): Promise<Verdict[]> {
  const { state, step, detail, pending, result } = await (await session.client()).status(id);
  if (result) {
    const message = `${id} has ended: ${result.status}, ${result.reason}. ${result.message ?? ''}`.trim();
    return [result.status === 'completed' ? ok(message) : warn(message, session.hint('trace', id))];
  }
  if (state === 'paused') return [warn(`${id} is paused.`, session.hint('resume', id))];
  if (pending.length > 0) {
    return pending.map((request) => {
      const answered = request.kind === 'question' || request.kind === 'handoff';
      const command = answered ? ['answer', id, request.id, 'TEXT'] : ['approve', id, request.id];
      const fix = `See it with ${session.hint('status', id)}, then ${session.hint(...command)} or reject it.`;
      return warn(`${id} waits for a person. ${requestTitle(request)}.`, fix);
    });
  }
  if (state === 'pending') return [warn(`No worker has begun ${id}.`)];
  if (state === 'retrying') return [warn(`${id} is trying again after step ${step}: ${detail}`)];
  const calls = (raw.pendingActivities ?? []).map(
    ({ activityType, scheduledTime }) =>
      `${ACTIVITIES[activityType?.name ?? ''] ?? activityType?.name} has been open for ${formatDuration(since(scheduledTime))}.`,
  );
  const children = await Promise.all(
    (raw.pendingChildren ?? []).map(({ workflowId }) => diagnose(session, workflowId ?? '').catch(() => [])),
  );
  const facts = [`${id} is ${state}, after step ${step}.`, detail && `${detail}.`, ...calls];
  return [ok(facts.filter(Boolean).join(' ')), ...children.flat()];
}

export async function diagnose(session: Session, id: string): Promise<Verdict[]> {
  const described = await (await session.client()).temporal.workflow.getHandle(id).describe();
  const blocks = described.status.name === 'RUNNING' ? await onTheServer(session, described) : [];
  const stuck = blocks.some(({ status }) => status === 'fail');
  if (described.type === BATCH_TYPE) return stuck ? blocks : [...blocks, ...(await inTheBatch(session, id))];
  const own = await inTheRun(session, described);
  return [...blocks, ...own.filter(({ status }) => !stuck || status !== 'ok')];
}
