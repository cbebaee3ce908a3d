import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import type { ListFilter } from '../core/client.js';
import { AGENT_ATTRIBUTE, STATE_ATTRIBUTE, WORKFLOW_TYPE } from '../core/protocol.js';
import type { RunState, RunSummary } from '../core/run.js';

/** Temporal's status for each state that a run ends in. Any other state is `Running`. */
const CLOSED: Partial<Record<RunState, string[]>> = {
  completed: ['Completed'],
  cancelled: ['Canceled'],
  failed: ['Failed', 'Terminated', 'TimedOut'],
};

function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}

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

/** A visibility query for one project's workflows of a type. Queues named `QUEUE@…` belong to the same project. */
export function ofProject(type: string, taskQueue: string): string {
  return `WorkflowType = ${quoted(type)} AND (TaskQueue = ${quoted(taskQueue)} OR TaskQueue STARTS_WITH ${quoted(`${taskQueue}@`)})`;
}

/** From the visibility store alone: no workflow is asked. */
export async function listRuns(
  client: Client,
  taskQueue: string,
  { agent, state, limit = 50 }: ListFilter,
): Promise<RunSummary[]> {
  const statuses = state && (CLOSED[state] ?? ['Running']);
  const query = [
    ofProject(WORKFLOW_TYPE, taskQueue),
    statuses ? `ExecutionStatus IN (${statuses.map(quoted).join(', ')})` : "ExecutionStatus != 'ContinuedAsNew'",
  ].join(' AND ');
  const runs: RunSummary[] = [];
  for await (const info of client.workflow.list({ query, pageSize: agent || state ? 1000 : Math.min(limit, 1000) })) {
    const run = summaryOf(info);
    if ((agent ?? run.agent) === run.agent && (state ?? run.state) === run.state && runs.push(run) >= limit) break;
  }
  return runs.sort((a, b) => b.startedAt.localeCompare(a.startedAt));
}
