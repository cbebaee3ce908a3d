import type { WorkflowExecutionInfo } from '@temporalio/client';
import type { ListFilter } from '../core/client.js';
import { AGENT_ATTRIBUTE, STATE_ATTRIBUTE, WORKFLOW_TYPE } from '../core/protocol.js';
import type { RunState, RunSummary } from '../core/run.js';
import { type Holder, quoted } from './connection.js';

const PAGE = 500;

/** Temporal's status for each state that a run ends in. Any other state is `Running`. */
const CLOSED: Partial<Record<RunState, string[]>> = {
  completed: ['Completed'],
  cancelled: ['Canceled'],
  failed: ['Failed', 'Terminated', 'TimedOut'],
};

/** A run says who it is in search attributes where they are registered, and in its memo elsewhere. */
function labelOf(info: WorkflowExecutionInfo, name: string): string | undefined {
  const label = info.typedSearchAttributes.get({ name, type: 'KEYWORD' }) ?? info.memo?.[name];
  return typeof label === 'string' ? label : undefined;
}

function summaryOf(info: WorkflowExecutionInfo): RunSummary {
  const closed: Record<string, RunState> = { COMPLETED: 'completed', CANCELLED: 'cancelled' };
  const { name } = info.status;
  const state =
    name === 'RUNNING'
      ? ((labelOf(info, STATE_ATTRIBUTE) as RunState | undefined) ?? 'pending')
      : (closed[name] ?? 'failed');
  const startedAt = typeof info.memo?.startedAt === 'string' ? info.memo.startedAt : info.startTime.toISOString();
  return {
    id: info.workflowId,
    agent: labelOf(info, AGENT_ATTRIBUTE) ?? '',
    state,
    startedAt,
    closedAt: info.closeTime?.toISOString(),
  };
}

interface Listing {
  limit?: number;
  pageSize?: number;
  wanted?(info: WorkflowExecutionInfo): boolean;
}

/** One project's workflows of a type, from the visibility store: open ones first, then the latest to close. */
export async function listWorkflows(
  { temporal, taskQueue }: Holder,
  type: string,
  condition: string,
  { limit = Number.POSITIVE_INFINITY, pageSize = Math.min(limit, PAGE), wanted = () => true }: Listing = {},
): Promise<WorkflowExecutionInfo[]> {
  const ours = `(TaskQueue = ${quoted(taskQueue)} OR TaskQueue STARTS_WITH ${quoted(`${taskQueue}@`)})`;
  const query = `WorkflowType = ${quoted(type)} AND ${ours} AND ${condition}`;
  const found: WorkflowExecutionInfo[] = [];
  for await (const info of temporal.workflow.list({ query, pageSize })) {
    if (wanted(info) && found.push(info) >= limit) break;
  }
  return found;
}

/** No workflow is asked. */
export async function listRuns(client: Holder, { agent, state, limit = 50 }: ListFilter): Promise<RunSummary[]> {
  const closed = state && CLOSED[state];
  // Listed together, old runs that are still open would keep newer ones that have ended off the list.
  const groups = state ? [closed ?? ['Running']] : [['Running'], Object.values(CLOSED).flat()];
  const labels = Object.entries({ [AGENT_ATTRIBUTE]: agent, [STATE_ATTRIBUTE]: closed ? undefined : state })
    .flatMap(([name, value]) => (value === undefined ? [] : ` AND (${name} = ${quoted(value)} OR ${name} IS NULL)`))
    .join('');
  const wanted = (info: WorkflowExecutionInfo): boolean => {
    const run = summaryOf(info);
    return (agent ?? run.agent) === run.agent && (state ?? run.state) === run.state;
  };
  const found = groups.map((statuses) => {
    const list = (narrowed: string, pageSize?: number): Promise<WorkflowExecutionInfo[]> => {
      const condition = `ExecutionStatus IN (${statuses.map(quoted).join(', ')})${narrowed}`;
      return listWorkflows(client, WORKFLOW_TYPE, condition, { limit, pageSize, wanted });
    };
    // A server on which the attributes are not registered refuses a query that names them.
    return labels ? list(labels).catch(() => list('', PAGE)) : list('');
  });
  const runs = (await Promise.all(found)).flat().map(summaryOf);
  const once = new Map(runs.map((run) => [`${run.startedAt} ${run.id}`, run]));
  return [...once.values()].sort((a, b) => b.startedAt.localeCompare(a.startedAt)).slice(0, limit);
}
