import { z } from '@hono/zod-openapi';
import { mask } from '../../core/masking.js';
import type { Caller } from '../access.js';
import { hasRole, maySteer } from '../access.js';
import type { ServerContext } from '../context.js';
import { ApiError, invalid } from '../errors.js';
import { showRequest, withRules } from '../requests.js';
import {
  acceptedSchema,
  nameSchema,
  runFilterSchema,
  runListSchema,
  runViewSchema,
  saySchema,
  startedSchema,
  startSchema,
} from '../schemas.js';
import { type Api, json, jsonBody, operation, refusals, runParams } from './operation.js';

const CONTROLS = {
  pause: 'Pause a run before its next step',
  resume: 'Resume a paused run',
  end: 'End a chat after its current turn',
  cancel: 'Cancel a run',
} as const;

const ACCEPTED = { accepted: true } as const;

export function addRunRoutes(app: Api, context: ServerContext): void {
  const { project, client, runs, temporalUi } = context;

  app.openapi(
    {
      method: 'post',
      path: '/api/runs',
      ...operation('startRun', 'Start a run', 'start'),
      request: { headers: z.object({ 'idempotency-key': nameSchema.optional() }), body: jsonBody(startSchema) },
      responses: {
        201: json(startedSchema, 'The run has started.'),
        200: json(startedSchema, 'The run that this key started before.'),
        ...refusals,
      },
    },
    async (c) => {
      const input = { ...c.req.valid('json'), user: c.var.caller.name };
      const outcome = await runs.start(input, c.req.valid('header')['idempotency-key']);
      if (!outcome.started && !(await runs.wasStartedWith(outcome.id, input))) {
        const message = 'Idempotency-Key: this key already started a run with another body. Use a new key.';
        throw new ApiError('conflict', message, 'Idempotency-Key');
      }
      c.header('Location', `/api/runs/${encodeURIComponent(outcome.id)}`);
      return outcome.started ? c.json(outcome, 201) : c.json(outcome, 200);
    },
  );

  app.openapi(
    {
      method: 'get',
      path: '/api/runs',
      ...operation('listRuns', 'List runs, newest first', 'view', 'start'),
      request: { query: runFilterSchema },
      responses: { 200: json(runListSchema), ...refusals },
    },
    async (c) => {
      const { caller } = c.var;
      const { limit, ...filter } = c.req.valid('query');
      if (filter.before && Number.isNaN(Date.parse(filter.before.split('~')[0] ?? ''))) {
        throw invalid('before', 'expected the `next` of the page before, or a date and time');
      }
      const user = hasRole(caller, 'view') ? filter.user : caller.name;
      const isOthers = filter.user !== undefined && filter.user !== user;
      const found = isOthers ? [] : await project.storage.index.runs({ ...filter, user, limit: limit + 1 });
      const rows = found.slice(0, limit).map(({ id, agent, user, state, task, startedAt, closedAt, usage }) => {
        const shown = mask(task, project.agents.get(agent)?.reveal).text;
        return { id, agent, user, state, task: shown, startedAt, closedAt, steps: usage.steps, costUsd: usage.costUsd };
      });
      return c.json({ runs: rows, next: found.length > limit ? found[limit - 1]?.cursor : undefined }, 200);
    },
  );

  app.openapi(
    {
      method: 'get',
      path: '/api/runs/{id}',
      ...operation('readRun', "Read a run's state, open requests and result", 'view', 'start'),
      request: { params: runParams },
      responses: { 200: json(runViewSchema), ...refusals },
    },
    async (c) => {
      const { caller } = c.var;
      const run = await runs.readable(caller, c.req.valid('param').id);
      const { state, step, note, detail, plan, usage, pending, ignored, result } = await runs.status(run);
      const { id, agent, user, startedAt, closedAt } = run;
      const asked = await withRules(
        project,
        pending.map((request) => ({ run, request })),
      );
      const { namespace } = client.temporal.options;
      const page = `namespaces/${encodeURIComponent(namespace)}/workflows/${encodeURIComponent(id)}`;
      return c.json(
        {
          ...{ id, agent, user, startedAt, closedAt, state, step, note, detail, plan, usage, ignored, result },
          requests: asked.map((one) => showRequest(project, caller, one)),
          steerable: maySteer(caller, run),
          temporalUrl: temporalUi && `${temporalUi}/${page}`,
        },
        200,
      );
    },
  );

  async function requireSteerable(caller: Caller, id: string): Promise<void> {
    const run = await runs.readable(caller, id);
    if (!maySteer(caller, run))
      throw new ApiError('forbidden', 'Only whoever started a run, or an admin, may steer it.');
    if (run.closedAt) throw new ApiError('closed', `The run ${id} has ended.`);
  }

  const responses = { 200: json(acceptedSchema), ...refusals };
  app.openapi(
    {
      method: 'post',
      path: '/api/runs/{id}/say',
      ...operation('sayToRun', 'Tell a run something, which it reads at its next step', 'start'),
      request: { params: runParams, body: jsonBody(saySchema) },
      responses,
    },
    async (c) => {
      const { id } = c.req.valid('param');
      await requireSteerable(c.var.caller, id);
      await client.say(id, c.req.valid('json').text, c.var.caller.name);
      return c.json(ACCEPTED, 200);
    },
  );

  for (const verb of Object.keys(CONTROLS) as (keyof typeof CONTROLS)[]) {
    app.openapi(
      {
        method: 'post',
        path: `/api/runs/{id}/${verb}`,
        ...operation(`${verb}Run`, CONTROLS[verb], 'start'),
        request: { params: runParams },
        responses,
      },
      async (c) => {
        const { id } = c.req.valid('param');
        await requireSteerable(c.var.caller, id);
        await client[verb](id);
        return c.json(ACCEPTED, 200);
      },
    );
  }
}
