import type { WorkflowExecutionInfo } from '@temporalio/client';
import type { ErrandClient } from '../starter.js';
import { ofProject } from '../temporal/runs.js';

const PAGE = 500;

/** This project's workflows of one type, from Temporal's visibility store: open ones first, then the latest to close. */
export async function listWorkflows(
  { temporal, taskQueue }: ErrandClient,
  type: string,
  condition: string,
  limit = Number.POSITIVE_INFINITY,
): Promise<WorkflowExecutionInfo[]> {
  const query = `${ofProject(type, taskQueue)} AND ${condition}`;
  const found: WorkflowExecutionInfo[] = [];
  for await (const info of temporal.workflow.list({ query, pageSize: Math.min(limit, PAGE) })) {
    if (found.push(info) >= limit) break;
  }
  return found;
}
