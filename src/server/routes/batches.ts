import { setTimeout as sleep } from 'node:timers/promises';
import { z } from '@hono/zod-openapi';
import type { WorkflowExecutionInfo } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { BATCH_TYPE } from '../../core/batch.js';
import { listWorkflows } from '../../temporal/runs.js';
import type { ServerContext } from '../context.js';
import { type Batch, batchProgressSchema, batchSchema } from '../schemas.js';
import { type Api, json, operation, refusals } from './operation.js';

const SHOWN = 20;
/** Only a worker can tell an open batch's progress, and there may be none. */
const PATIENCE_MS = 2000;
const STATES: Record<string, Batch['state']> = { RUNNING: 'running', COMPLETED: 'completed', CANCELLED: 'cancelled' };

export function addBatchRoutes(app: Api, { client }: ServerContext): void {
  const finished = new LRUCache<string, Batch>({ max: 200 });

  async function describe({
    workflowId: id,
    runId,
    status,
    startTime,
    closeTime,
  }: WorkflowExecutionInfo): Promise<Batch> {
    const known = finished.get(runId);
    if (known) return known;
    const asked = client.batches.progress(id).catch(() => undefined);
    const progress = await Promise.race([asked, sleep(PATIENCE_MS, undefined, { ref: false })]);
    const batch: Batch = {
      id,
      state: progress?.status === 'paused' ? 'paused' : (STATES[status.name] ?? 'failed'),
      startedAt: startTime.toISOString(),
      closedAt: closeTime?.toISOString(),
      message: progress?.message,
      progress: progress?.agent ? batchProgressSchema.parse(progress) : undefined,
    };
    if (closeTime && batch.progress) finished.set(runId, batch);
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
      const found = await listWorkflows(client, BATCH_TYPE, "ExecutionStatus != 'ContinuedAsNew'", { limit: SHOWN });
      // A retry takes the id of its batch.
      const latest = found.filter((info) => info === found.find(({ workflowId }) => workflowId === info.workflowId));
      return c.json({ batches: await Promise.all(latest.map(describe)) }, 200);
    },
  );
}
