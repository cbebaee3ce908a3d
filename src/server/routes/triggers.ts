import { z } from '@hono/zod-openapi';
import { ConfigError } from '../../core/errors.js';
import { isRecord, type Json, type JsonObject } from '../../core/json.js';
import type { Trigger } from '../../project/server-settings.js';
import { goalOf } from '../agents.js';
import type { ServerContext } from '../context.js';
import { eventKey, verifyDelivery } from '../deliveries.js';
import { ApiError, invalid } from '../errors.js';
import { checkValue } from '../guards.js';
import { nameSchema, startedSchema } from '../schemas.js';
import { requireSecret } from '../tokens.js';
import { type Api, json, refusals } from './operation.js';

const DEFAULT_TASK = 'Handle the event that the inputs describe.';
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** A sender cannot be asked to change its format, so a number that parsing would round is kept as a string. */
function parseBody(bytes: Buffer): Json {
  const text = new TextDecoder().decode(bytes);
  try {
    JSON.parse(text);
  } catch {
    throw invalid('body', 'not valid JSON; set the sender to application/json');
  }
  const exact = (token: string): string => (Math.abs(Number(token)) > Number.MAX_SAFE_INTEGER ? `"${token}"` : token);
  const body: Json = JSON.parse(text.replace(STRING_OR_NUMBER, exact));
  checkValue(body);
  return body;
}

export function addTriggerRoutes(app: Api, { project, runs }: ServerContext): void {
  const triggers = new Map<string, Trigger & { secret: string }>();
  for (const [name, trigger] of Object.entries(project.settings.server.triggers)) {
    const agent = project.agents.get(trigger.agent);
    if (!agent) {
      throw new ConfigError(`The trigger "${name}" starts the agent "${trigger.agent}", but there is no such agent.`);
    }
    const secret = requireSecret(project.env, trigger.secretEnv, `the secret of the trigger "${name}"`);
    triggers.set(name, { ...trigger, secret, task: trigger.task ?? (goalOf(agent) ? undefined : DEFAULT_TASK) });
  }

  // The signature covers the exact bytes, so the body is described here and read by the handler.
  const anyJson = { content: { 'application/json': { schema: { description: 'Any JSON value.' } } }, required: true };
  app.openapi(
    {
      method: 'post',
      path: '/hooks/{name}',
      operationId: 'deliverWebhook',
      summary: "Start a trigger's agent, once for each event",
      description: "Needs the trigger's own signature or secret.",
      request: { params: z.object({ name: nameSchema }), body: anyJson },
      responses: {
        201: json(startedSchema, 'The run has started.'),
        200: json(startedSchema.partial({ id: true }), 'The event came before, or needs no run.'),
        ...refusals,
      },
    },
    async (c) => {
      const { name } = c.req.valid('param');
      const trigger = triggers.get(name);
      if (!trigger) throw new ApiError('not_found', 'name: there is no such trigger.', 'name');
      const delivery = {
        header: (header: string) => c.req.header(header),
        bytes: Buffer.from(await c.req.arrayBuffer()),
      };
      verifyDelivery(trigger.kind, delivery, trigger.secret);
      const body = parseBody(delivery.bytes);
      const key = eventKey(trigger, delivery, body);
      if (key === undefined) return c.json({ started: false }, 200);
      const inputs = isRecord(body) ? (body as JsonObject) : { body };
      const outcome = await runs.start(
        { agent: trigger.agent, task: trigger.task, inputs, user: `trigger:${name}` },
        key,
      );
      return outcome.started ? c.json(outcome, 201) : c.json(outcome, 200);
    },
  );
}
