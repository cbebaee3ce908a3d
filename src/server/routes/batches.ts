import { z } from '@hono/zod-openapi';
import { ApplicationFailure, type WorkflowExecutionInfo, WorkflowFailedError } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import type { ServerContext } from '../context.js';
import { type Batch, batchProgressSchema, batchSchema } from '../schemas.js';
import { listWorkflows } from '../visibility.js';
import { type Api, json, operation, refusals } from './operation.js';

const SHOWN = 20;
/** Only a worker can answer a query, and there may be none. */
const QUERY_MS = 1500;
const STATES: Record<string, Batch['state']> = { RUNNING: 'running', COMPLETED: 'completed', CANCELLED: 'cancelled' };

export function addBatchRoutes(app: Api, { client }: ServerContext): void {
  const { temporal } = client;
  const finished = new LRUCache<string, Batch>({ max: 200 });

  async function readProgress({ workflowId, runId, status }: WorkflowExecutionInfo): Promise<unknown> {
    const handle = temporal.workflow.getHandle(workflowId, runId);
    const ask = (): Promise<unknown> => temporal.withDeadline(Date.now() + QUERY_MS, () => handle.query('progress'));
    if (status.name === 'RUNNING') return ask();
    return handle.result().catch((error) => {
      const cause = error instanceof WorkflowFailedError ? error.cause : undefined;
      return (cause instanceof ApplicationFailure && cause.details?.[0]) || ask();
    });
  }

  async function describe(info: WorkflowExecutionInfo): Promise<Batch> {
    const batch = finished.get(info.runId) ?? {
      id: info.workflowId,
      state: STATES[info.status.name] ?? 'failed',
      startedAt: info.startTime.toISOString(),
      closedAt: info.closeTime?.toISOString(),
      progress: batchProgressSchema.safeParse(await readProgress(info).catch(() => undefined)).data,
    };
    if (batch.closedAt && batch.progress) finished.set(info.runId, batch);
    return batch;
  }

  app.openapi(
    {
      method: 'get',
      path: '/api/batches',
      ...operation('listBatches', `List the latest ${SHOWN} batches with their progress`, 'view'),
      responses: { 200: json(z.object({ batches: z.array(batchSchema) })), ...refusals },
    },
    async (c) => {
      const found = await listWorkflows(client, 'batch', "ExecutionStatus != 'ContinuedAsNew'", SHOWN);
      return c.json({ batches: await Promise.all(found.map(describe)) }, 200);
    },
  );
}
