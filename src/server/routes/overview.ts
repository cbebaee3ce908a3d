// What the console shows beside single runs: who is calling, the agents, and statistics.
import { LRUCache } from 'lru-cache';
import { parseDuration } from '../../core/duration.js';
import { hasRole } from '../access.js';
import { describeAgents } from '../agents.js';
import type { ServerContext } from '../context.js';
import { invalid } from '../errors.js';
import { agentListSchema, meSchema, type Statistics, statsFilterSchema, statsSchema } from '../schemas.js';
import { type Api, json, operation, refusals } from './operation.js';

function startOf(since: string): Date {
  const ago = parseDuration(since);
  if (ago !== undefined) return new Date(Math.max(0, Date.now() - ago));
  if (/^\d{4}-\d\d-\d\d/.test(since) && !Number.isNaN(Date.parse(since))) return new Date(since);
  throw invalid('since', 'expected a duration such as 7d, or a date such as 2030-01-31');
}

/** Statistics read every run of their period, so callers who ask together share one reading. */
const STATS_FRESH_MS = 1000;

export function addOverviewRoutes(app: Api, { project, encryption }: ServerContext): void {
  const recent = new LRUCache<string, Promise<Statistics>>({ max: 16, ttl: STATS_FRESH_MS });

  app.openapi(
    {
      method: 'get',
      path: '/api/me',
      ...operation('readCaller', "Read the token's name and roles"),
      responses: { 200: json(meSchema), ...refusals },
    },
    (c) => c.json({ ...c.var.caller, codec: encryption !== undefined && hasRole(c.var.caller, 'audit') }, 200),
  );

  app.openapi(
    {
      method: 'get',
      path: '/api/agents',
      ...operation('listAgents', 'List the agents and the inputs that they need', 'view', 'start'),
      responses: { 200: json(agentListSchema), ...refusals },
    },
    (c) => c.json({ agents: describeAgents(project) }, 200),
  );

  app.openapi(
    {
      method: 'get',
      path: '/api/stats',
      ...operation('readStatistics', 'Read statistics', 'view'),
      request: { query: statsFilterSchema },
      responses: { 200: json(statsSchema), ...refusals },
    },
    async (c) => {
      const { agent, since } = c.req.valid('query');
      const key = JSON.stringify([agent, since]);
      const stats =
        recent.get(key) ?? project.storage.index.stats({ agent, since: since ? startOf(since) : undefined });
      if (!recent.has(key)) recent.set(key, stats);
      return c.json(await stats, 200);
    },
  );
}
