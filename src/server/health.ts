// Health and metrics, on the API's server or on a small one beside a worker.
import { z } from '@hono/zod-openapi';
import type { Project } from '../project/project.js';
import type { ErrandClient } from '../starter.js';
import { authenticate, checkHost, checkOrigin } from './guards.js';
import { createApp, type Listening, listen, logError } from './listen.js';
import type { Metrics } from './metrics.js';
import { type Api, json, operation, refusals } from './routes/operation.js';
import { loadTokens } from './tokens.js';

const PROBE_MS = 3000;
/** Probes need no token, so however many come, the server is asked at most once in this time. */
const READY_FOR_MS = 2000;

const readySchema = z.object({ ready: z.boolean(), temporal: z.boolean(), storage: z.boolean() });

function succeeds(work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, PROBE_MS, false);
    work
      .then(
        () => resolve(true),
        () => resolve(false),
      )
      .finally(() => clearTimeout(timer));
  });
}

/** These tell nothing but yes or no, and come before every guard, since a probe may use any host name. */
export function addHealthRoutes(app: Api, project: Project, { temporal }: ErrandClient): void {
  let latest: { until: number; answers: Promise<boolean[]> } | undefined;
  const askTemporal = (): Promise<unknown> =>
    temporal.withDeadline(Date.now() + PROBE_MS, () =>
      temporal.workflowService.describeNamespace({ namespace: temporal.options.namespace }),
    );

  app.openapi(
    {
      method: 'get',
      path: '/healthz',
      operationId: 'checkAlive',
      summary: 'Whether the process is alive',
      responses: { 200: json(z.object({ alive: z.boolean() })) },
    },
    (c) => c.json({ alive: true }, 200),
  );
  app.openapi(
    {
      method: 'get',
      path: '/readyz',
      operationId: 'checkReady',
      summary: 'Whether Temporal and storage answer',
      responses: { 200: json(readySchema), 503: json(readySchema, 'One of them does not.') },
    },
    async (c) => {
      if (!latest || latest.until < Date.now()) {
        const answers = Promise.all([askTemporal(), project.storage.check()].map(succeeds));
        latest = { until: Date.now() + READY_FOR_MS, answers };
      }
      const [reached = false, storage = false] = await latest.answers;
      const report = { ready: reached && storage, temporal: reached, storage };
      return report.ready ? c.json(report, 200) : c.json(report, 503);
    },
  );
}

export function addMetricsRoute(app: Api, { registry }: Metrics): void {
  app.openapi(
    {
      method: 'get',
      path: '/api/metrics',
      ...operation('readMetrics', 'Read Prometheus metrics', 'view'),
      responses: { 200: { description: 'OK', content: { 'text/plain': { schema: z.string() } } }, ...refusals },
    },
    async (c) => c.text(await registry.metrics(), 200, { 'Content-Type': registry.contentType }),
  );
}

export interface HealthServerOptions {
  project: Project;
  client: ErrandClient;
  metrics: Metrics;
  port: number;
  host?: string;
  onError?(error: unknown): void;
}

export async function startHealthServer(options: HealthServerOptions): Promise<Listening> {
  const { project, client, metrics, port, host, onError = logError } = options;
  const settings = project.settings.server;
  // A worker is given the scraper's token, and need not know everybody else's.
  const tokens = await loadTokens(settings.tokens, project.root, project.env, { onlyThoseSet: true });
  const app = createApp(onError);
  addHealthRoutes(app, project, client);
  app.use(checkHost(settings), checkOrigin(settings));
  app.use('/api/*', authenticate(tokens));
  addMetricsRoute(app, metrics);
  return listen(app, port, host);
}
