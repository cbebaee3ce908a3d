import type { Project } from '../project/project.js';
import type { ErrandClient } from '../starter.js';
import { encryptionFromEnv } from '../temporal/encryption.js';
import type { ServerContext } from './context.js';
import { authenticate, checkHost, checkJson, checkOrigin, limitBody, MAX_BODY_BYTES } from './guards.js';
import { addHealthRoutes, addMetricsRoute } from './health.js';
import { createApp, type Listening, listen, logError } from './listen.js';
import { createMetrics, type Metrics } from './metrics.js';
import { keepIndexHonest } from './reconcile.js';
import { addBatchRoutes } from './routes/batches.js';
import { addCodecPassRoutes, addCodecRoutes } from './routes/codec.js';
import { addConsoleRoutes } from './routes/console.js';
import { addEventRoutes } from './routes/events.js';
import { addFileRoutes } from './routes/files.js';
import type { Api } from './routes/operation.js';
import { addOverviewRoutes } from './routes/overview.js';
import { addRequestRoutes } from './routes/requests.js';
import { addRunRoutes } from './routes/runs.js';
import { addTriggerRoutes } from './routes/triggers.js';
import { Runs } from './runs.js';
import { measureServer } from './server-metrics.js';
import { loadTokens } from './tokens.js';
import { VERSION } from './version.js';

export const DEFAULT_PORT = 8700;

export interface ServerOptions {
  project: Project;
  client: ErrandClient;
  /** 0 takes a free one. */
  port?: number;
  host?: string;
  /** The address of Temporal's UI, unless errand.yaml gives one. */
  temporalUi?: string;
  /** Those of a worker in the same process, to be shown with the server's own. */
  metrics?: Metrics;
  /** How long the server rests between comparisons of the index with Temporal. */
  reconcileMs?: number;
  /** Hears of unexpected errors. By default they go to stderr. */
  onError?(error: unknown): void;
}

export interface Server extends Listening {
  /** Opens the console, signed in as the owner when the server made that token itself. */
  loginUrl: string;
}

/** Order is the policy: each guard holds for the routes added after it. */
function buildApp(context: ServerContext, metrics: Metrics): Api {
  const { project, client, tokens, onError } = context;
  const settings = project.settings.server;
  const app = createApp(onError);
  app.use(measureServer(metrics, project.storage.index));
  addHealthRoutes(app, project, client);

  app.use(checkHost(settings));
  addCodecRoutes(app, context);

  app.use(checkOrigin(settings));
  app.use('/api/*', authenticate(tokens));
  app.use(limitBody(MAX_BODY_BYTES));
  addConsoleRoutes(app);
  addTriggerRoutes(app, context);

  app.use('/api/*', checkJson);
  addRunRoutes(app, context);
  addEventRoutes(app, context);
  addFileRoutes(app, context);
  addRequestRoutes(app, context);
  addOverviewRoutes(app, context);
  addBatchRoutes(app, context);
  addCodecPassRoutes(app, context);
  addMetricsRoute(app, metrics);

  app.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  let document: object | undefined;
  app.get('/openapi.json', (c) => {
    document ??= app.getOpenAPI31Document({ openapi: '3.1.0', info: { title: 'Errand', version: VERSION } });
    return c.json(document);
  });
  return app;
}

/** Serves the HTTP API and the console. Closing it leaves the project and the client open. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { project, client, port = DEFAULT_PORT, host, onError = logError } = options;
  const settings = project.settings.server;
  const closing = new AbortController();
  const context: ServerContext = {
    project,
    client,
    runs: new Runs(project, client),
    tokens: await loadTokens(settings.tokens, project.root, project.env),
    encryption: encryptionFromEnv(project.env),
    temporalUi: settings.temporalUi ?? options.temporalUi,
    closing: closing.signal,
    onError,
  };
  const { url, close } = await listen(buildApp(context, options.metrics ?? createMetrics()), port, host);
  const reconciling = keepIndexHonest(context, options.reconcileMs);
  const { generated } = context.tokens;
  return {
    url,
    loginUrl: generated ? `${url}/#/?token=${generated}` : url,
    async close() {
      closing.abort();
      await Promise.all([close(), reconciling]);
    },
  };
}
