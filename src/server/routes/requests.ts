import { z } from '@hono/zod-openapi';
import { LRUCache } from 'lru-cache';
import { keepsMask } from '../../core/masking.js';
import type { Decision, PendingRequest } from '../../core/requests.js';
import { parseDecision } from '../../core/signals.js';
import { signedText } from '../../core/signing.js';
import { decisionKey, hmac } from '../../project/decision-key.js';
import { type Caller, hasRole, mayRead, refusalOf } from '../access.js';
import type { ServerContext } from '../context.js';
import { ApiError, invalid } from '../errors.js';
import { type Asked, showRequest, withRules } from '../requests.js';
import {
  acceptedSchema,
  type DecisionBody,
  decisionSchema,
  inboxSchema,
  nameSchema,
  openRequestSchema,
} from '../schemas.js';
import { type Api, json, jsonBody, operation, refusals, runParams } from './operation.js';

const path = '/api/runs/{id}/requests/{requestId}';
const params = runParams.extend({ requestId: nameSchema });

/** Every open console asks for the inbox again and again, so they share one reading of it. */
const INBOX_FRESH_MS = 500;

/** The parts of a refused edit's message that were written for a model. */
const FOR_THE_MODEL = / \S+ did not run, because its arguments are wrong:|\nTry: .*/g;

function checkFit({ kind, arguments: original = {} }: PendingRequest, body: DecisionBody): void {
  const unfit = { approval: 'answer', question: 'approve', handoff: 'approve', 'unknown-outcome': undefined }[kind];
  if (body.action === unfit) throw invalid('action', `a request of the kind ${kind} does not take ${unfit}`);
  if (body.action === 'approve' && body.arguments && keepsMask(original, body.arguments)) {
    throw invalid('arguments', 'these hold a masked number. Read the request itself for the exact arguments');
  }
}

export function addRequestRoutes(app: Api, { project, client, runs }: ServerContext): void {
  const { index } = project.storage;
  const inbox = new LRUCache<'all', Promise<Asked[]>>({
    max: 1,
    ttl: INBOX_FRESH_MS,
    memoMethod: async () => withRules(project, await index.inbox()),
  });

  async function findRequest(caller: Caller, id: string, requestId: string): Promise<Asked> {
    const run = await runs.find(id);
    const concerned = run && !run.closedAt && (mayRead(caller, run) || hasRole(caller, 'approve'));
    const request = concerned && (await runs.status(run)).pending.find((pending) => pending.id === requestId);
    const [asked] = request ? await withRules(project, [{ run, request }]) : [];
    if (asked) return asked;
    const message = `requestId: no open request "${requestId}" is there for this caller. It may have been decided already.`;
    throw new ApiError('not_found', message, 'requestId');
  }

  app.openapi(
    {
      method: 'get',
      path: '/api/inbox',
      ...operation('listRequests', 'List the open requests that the caller may see'),
      request: { query: z.strictObject({ limit: z.coerce.number().int().min(1).max(500).default(50) }) },
      responses: { 200: json(inboxSchema), ...refusals },
    },
    async (c) => {
      const { caller } = c.var;
      const all = await inbox.memo('all');
      const theirs = all.filter((asked) => !refusalOf(caller, asked));
      const others = all.filter((asked) => refusalOf(caller, asked) && mayRead(caller, asked.run));
      const requests = [...theirs, ...others].slice(0, c.req.valid('query').limit);
      const counts = { total: theirs.length + others.length, decidable: theirs.length };
      return c.json({ requests: requests.map((asked) => showRequest(project, caller, asked)), ...counts }, 200);
    },
  );

  app.openapi(
    {
      method: 'get',
      path,
      ...operation('readRequest', 'Read one open request'),
      request: { params },
      responses: { 200: json(openRequestSchema), ...refusals },
    },
    async (c) => {
      const { id, requestId } = c.req.valid('param');
      const { caller } = c.var;
      const asked = await findRequest(caller, id, requestId);
      const open = showRequest(project, caller, { ...asked, run: { ...asked.run, task: (await index.run(id))?.task } });
      if (open.refusal && !mayRead(caller, open.run)) throw new ApiError('forbidden', open.refusal);
      return c.json(open, 200);
    },
  );

  app.openapi(
    {
      method: 'post',
      path,
      ...operation('decideRequest', 'Approve, reject or answer a request', 'approve', 'start'),
      request: { params, body: jsonBody(decisionSchema) },
      responses: { 200: json(acceptedSchema), ...refusals },
    },
    async (c) => {
      const { caller } = c.var;
      const { id, requestId } = c.req.valid('param');
      const body = c.req.valid('json');
      const decision: Decision = { ...body, id: requestId, by: caller.name };
      const asked = await findRequest(caller, id, requestId);
      const refusal = refusalOf(caller, asked);
      if (refusal) throw new ApiError('forbidden', refusal);
      checkFit(asked.request, body);
      const parsed = parseDecision(decision);
      if (!parsed.ok) throw invalid('arguments', parsed.reason);

      const owner = asked.request.runId ?? id;
      const signature = hmac(decisionKey(project), signedText(owner, decision)).toString('hex');
      const reply = await client.decide(owner, { ...decision, signature });
      if (!reply.accepted && reply.field === 'arguments')
        throw invalid('arguments', reply.reason.replace(FOR_THE_MODEL, ''));
      if (!reply.accepted) throw new ApiError('conflict', reply.reason);
      inbox.clear();
      return c.json({ accepted: true as const }, 200);
    },
  );
}
