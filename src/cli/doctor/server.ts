// What the doctor asks of Temporal.
import type { Session } from '../session.js';
import { counted } from '../show/result.js';
import { fail, ok, type Verdict, warn } from './finding.js';

const SHORT_RETENTION_DAYS = 30;

export async function checkServer(session: Session): Promise<Verdict[]> {
  const [{ connection, embedded }, { temporal }] = await Promise.all([session.server(), session.client()]);
  const { namespace } = temporal.options;
  const [{ serverVersion }, { config }] = await Promise.all([
    temporal.workflowService.getSystemInfo({}),
    temporal.workflowService.describeNamespace({ namespace }),
  ]);
  const kind = embedded ? 'The embedded Temporal' : 'Temporal';
  const verdicts = [ok(`${kind} ${serverVersion} answers at ${connection.address}, namespace ${namespace}.`)];
  const days = Number(config?.workflowExecutionRetentionTtl?.seconds ?? 0) / 86_400;
  if (days < SHORT_RETENTION_DAYS) {
    const raise = `temporal operator namespace update -n ${namespace} --retention 8760h`;
    verdicts.push(warn(`A closed run's trace is deleted after ${counted(days, 'day')}.`, raise));
  }
  return verdicts;
}

/** The workers that have polled the session's task queue of late. */
export async function pollersOf(session: Session): Promise<string[]> {
  if (await session.isUnattended()) return [];
  const [{ temporal }, { recentPollers }] = await Promise.all([session.client(), import('../../temporal/status.js')]);
  const found = (['workflow', 'activity'] as const).map((type) => recentPollers(temporal, session.taskQueue, type));
  return [...new Set((await Promise.all(found)).flat())];
}

export async function checkWorkers(session: Session): Promise<Verdict> {
  const workers = await pollersOf(session);
  const queue = `the task queue ${session.taskQueue}`;
  if (workers.length > 0)
    return ok(
      `${counted(workers.length, 'worker')} polled ${queue} in the last minute: ${workers.slice(0, 5).join(', ')}.`,
    );
  if ((await session.server()).embedded) return ok('None is up. A command that starts a run brings its own.');
  return fail(`No worker polls ${queue}.`, `${session.hint('worker')}, or correct ERRAND_TASK_QUEUE.`);
}
