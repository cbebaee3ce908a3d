// Temporal Schedules that start a run or a batch.
import { Readable } from 'node:stream';
import {
  isGrpcServiceError,
  type ScheduleSummary as ListedSchedule,
  ScheduleAlreadyRunning,
  type ScheduleDescription,
  type ScheduleHandle,
  ScheduleNotFoundError,
  type ScheduleSpec,
} from '@temporalio/client';
import { BATCH_TYPE, type BatchInput } from '../core/batch.js';
import { formatDuration, parseDuration } from '../core/duration.js';
import { RunError } from '../core/errors.js';
import { isRecord } from '../core/json.js';
import { AGENT_ATTRIBUTE, WORKFLOW_TYPE } from '../core/protocol.js';
import type { RunInput } from '../core/run.js';
import { messageOf } from '../core/text.js';
import type { Holder } from './connection.js';
import { WORKFLOW_TASK_TIMEOUT_MS } from './start.js';

const OVERLAP = { skip: 'SKIP', queue: 'BUFFER_ONE', allow: 'ALLOW_ALL' } as const;
const INVALID_ARGUMENT = 3;

export type ScheduleOptions = ({ run: RunInput } | { batch: BatchInput }) & {
  id: string;
  /** Five fields, or a name such as `@daily`. Give this or `every`. */
  cron?: string;
  /** A duration such as `30m`. */
  every?: string;
  /** An IANA name. The default is this machine's zone. */
  timeZone?: string;
  /** What happens when a time comes while the last run is still open. The default is `skip`. */
  overlap?: keyof typeof OVERLAP;
  /** How late a run still starts after the server was down. The default is `1h`. */
  catchUp?: string;
  paused?: boolean;
};

export interface ScheduleSummary {
  id: string;
  agent: string;
  kind: 'run' | 'batch';
  when: string;
  timeZone: string;
  paused: boolean;
  next: string[];
  /** The latest runs or batches that it started, oldest first. */
  recent: { id: string; at: string }[];
  /** Times that passed with no run: one was still open, or the server was down. */
  skipped: number;
}

function invalid(message: string): RunError {
  return new RunError('invalid', message);
}

function durationOf(text: string): number {
  const ms = parseDuration(text) ?? 0;
  if (ms < 1000) throw invalid(`"${text}" is not a duration of a second or more. Write 30m, 2h or 1d.`);
  return ms;
}

function zoneOf(timeZone: string | undefined): string {
  try {
    const known = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
    // ICU mends the case, but also swaps some names for older ones that a server may lack.
    return timeZone === undefined || known.toLowerCase() === timeZone.toLowerCase() ? known : timeZone;
  } catch {
    throw invalid(`"${timeZone}" is not a time zone. Write one such as Europe/Paris, America/New_York or UTC.`);
  }
}

/** Refuses the two forms that Temporal reads otherwise than cron programs do. */
function specOf({ cron, every, timeZone }: ScheduleOptions): ScheduleSpec {
  if ((cron === undefined) === (every === undefined))
    throw invalid('A schedule needs one of cron, such as "0 9 * * 1-5", and every, such as 30m.');
  const timezone = zoneOf(timeZone);
  if (every !== undefined) return { intervals: [{ every: durationOf(every) }], timezone };
  const fields = (cron ?? '').trim().split(/\s+/);
  const named = fields[0]?.startsWith('@');
  if (!named && fields.length !== 5)
    throw invalid(`"${cron}" is not five fields: minute, hour, day of the month, month and day of the week.`);
  if (!named && fields[2] !== '*' && fields[4] !== '*') {
    throw invalid(
      `"${cron}" names both a day of the month and a day of the week, which can mean either or both. Make one of them *.`,
    );
  }
  return { cronExpressions: [fields.join(' ')], timezone };
}

function summaryOf({ scheduleId, action, spec, state, info, memo }: ScheduleDescription): ScheduleSummary {
  const [input] = action.args ?? [];
  const every = spec.intervals?.[0]?.every;
  return {
    id: scheduleId,
    agent: isRecord(input) ? String(input.agent ?? '') : '',
    kind: action.workflowType === BATCH_TYPE ? 'batch' : 'run',
    // The server keeps a cron line only in its own compiled form.
    when: every ? `every ${formatDuration(every)}` : String(memo?.cron ?? 'by calendar'),
    timeZone: spec.timezone || 'UTC',
    paused: state.paused,
    next: state.paused ? [] : info.nextActionTimes.slice(0, 3).map((time) => time.toISOString()),
    recent: info.recentActions.map((one) => ({ id: one.action.workflow.workflowId, at: one.takenAt.toISOString() })),
    skipped: info.numActionsSkippedOverlap + info.numActionsMissedCatchupWindow,
  };
}

export class Schedules {
  constructor(private readonly client: Holder) {}

  async create(options: ScheduleOptions): Promise<ScheduleSummary> {
    const { id, cron, overlap = 'skip', catchUp = '1h', paused } = options;
    if (!id || Buffer.byteLength(id) > 150) throw invalid("A schedule's id has 1 to 150 bytes.");
    const [workflowType, input] = 'batch' in options ? [BATCH_TYPE, options.batch] : [WORKFLOW_TYPE, options.run];
    const { temporal, taskQueue } = this.client;
    const handle = await temporal.schedule
      .create({
        scheduleId: id,
        spec: specOf(options),
        policies: { overlap: OVERLAP[overlap], catchupWindow: durationOf(catchUp) },
        state: { paused },
        memo: cron === undefined ? undefined : { cron },
        action: {
          type: 'startWorkflow',
          workflowType,
          workflowId: id,
          taskQueue,
          args: [input],
          memo: { [AGENT_ATTRIBUTE]: input.agent },
          workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
        },
      })
      .catch((error: Error) => {
        if (error instanceof ScheduleAlreadyRunning)
          throw new RunError('conflict', `There is a schedule "${id}" already. Delete it, or choose another id.`);
        const refused = [error, error.cause].find((one) => isGrpcServiceError(one) && one.code === INVALID_ARGUMENT);
        throw refused || error instanceof TypeError
          ? invalid(`Temporal refused the schedule: ${messageOf(refused ?? error).replace(/^3 \w+: /, '')}`)
          : error;
      });
    const described = await handle.describe();
    if (described.info.nextActionTimes.length > 0 || paused) return summaryOf(described);
    await handle.delete();
    throw invalid(`"${cron}" names a time that never comes.`);
  }

  /** This project's schedules, also those made with Temporal's own tools. A new one can take a second to be listed. */
  async list(): Promise<ScheduleSummary[]> {
    const summarise = async ({ scheduleId, action }: ListedSchedule): Promise<ScheduleSummary[]> => {
      if (action?.workflowType && ![WORKFLOW_TYPE, BATCH_TYPE].includes(action.workflowType)) return [];
      const described = await this.own(scheduleId);
      return described ? [summaryOf(described)] : [];
    };
    const listed = Readable.from(this.client.temporal.schedule.list());
    const found: ScheduleSummary[] = await listed.flatMap(summarise, { concurrency: 8 }).toArray();
    return found.sort((a, b) => a.id.localeCompare(b.id));
  }

  async describe(id: string): Promise<ScheduleSummary> {
    const described = await this.own(id);
    if (described) return summaryOf(described);
    throw new RunError('not_found', `There is no schedule "${id}". \`errand schedule list\` shows them.`);
  }

  async pause(id: string): Promise<void> {
    await (await this.handle(id)).pause();
  }

  async resume(id: string): Promise<void> {
    await (await this.handle(id)).unpause();
  }

  /** Starts a run now, even while the schedule is paused or its last run is open. */
  async trigger(id: string): Promise<void> {
    await (await this.handle(id)).trigger('ALLOW_ALL');
  }

  /** Runs that it has started go on. */
  async delete(id: string): Promise<void> {
    await (await this.handle(id)).delete();
  }

  private async handle(id: string): Promise<ScheduleHandle> {
    await this.describe(id);
    return this.client.temporal.schedule.getHandle(id);
  }

  /** A namespace may hold other projects' schedules, which are left alone. */
  private async own(id: string): Promise<ScheduleDescription | undefined> {
    try {
      const described = await this.client.temporal.schedule.getHandle(id).describe();
      const { taskQueue, workflowType } = described.action;
      const ours = taskQueue === this.client.taskQueue && [WORKFLOW_TYPE, BATCH_TYPE].includes(workflowType);
      return ours ? described : undefined;
    } catch (error) {
      if (error instanceof ScheduleNotFoundError) return undefined;
      throw error;
    }
  }
}
