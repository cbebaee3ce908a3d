import type { NativeConnection } from '@temporalio/worker';
import { AGENT_ATTRIBUTE, STATE_ATTRIBUTE } from '../core/protocol.js';

const KEYWORD = 2;

/** What a worker finds out about its namespace at start. A server that will not say counts as having nothing. */
export async function describeNamespace(
  connection: NativeConnection,
  namespace: string,
): Promise<{ searchable: boolean; retentionDays?: number }> {
  const [attributes, described] = await Promise.all([
    connection.operatorService.listSearchAttributes({ namespace }).catch(() => undefined),
    connection.workflowService.describeNamespace({ namespace }).catch(() => undefined),
  ]);
  const retention = described?.config?.workflowExecutionRetentionTtl?.seconds;
  return {
    searchable: [AGENT_ATTRIBUTE, STATE_ATTRIBUTE].every((name) => attributes?.customAttributes[name] === KEYWORD),
    retentionDays: retention ? Number(retention) / 86_400 : undefined,
  };
}
