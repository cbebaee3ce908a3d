import type { WorkflowExecutionInfo } from '@temporalio/client';
import type { ErrandClient } from '../starter.js';

const PAGE = 500;

/** This project's workflows of one type, from Temporal's visibility store: open ones first, then the latest to close. */
export async function listWorkflows(
  { temporal, taskQueue }: ErrandClient,
  type: string,
  condition: string,
  limit = Number.POSITIVE_INFINITY,
): Promise<WorkflowExecutionInfo[]> {
  const queues = `TaskQueue = ${JSON.stringify(taskQueue)} OR TaskQueue STARTS_WITH ${JSON.stringify(`${taskQueue}@`)}`;
  const query = `WorkflowType = '${type}' AND (${queues}) AND ${condition}`;
  const found: WorkflowExecutionInfo[] = [];
  for await (const info of temporal.workflow.list({ query, pageSize: Math.min(limit, PAGE) })) {
    if (found.push(info) >= limit) break;
  }
  return found;
}
