import type { MiddlewareHandler } from 'hono';
import { matchedRoutes } from 'hono/route';
import { Gauge, Histogram } from 'prom-client';
import type { RunIndex } from '../storage/storage.js';
import type { Metrics } from './metrics.js';

/** Adds gauges that cover every worker, since they come from the index, and gives the middleware that times replies. */
export function measureServer({ registry }: Metrics, index: RunIndex): MiddlewareHandler {
  const gauge = (
    name: string,
    help: string,
    labelNames: string[],
    rows: () => Promise<Record<string, string>[]>,
  ): void => {
    registry.removeSingleMetric(name);
    new Gauge({
      name,
      help,
      labelNames,
      registers: [registry],
      async collect() {
        // The process's other metrics matter most when the database is away.
        const found = await rows().catch(() => []);
        this.reset();
        for (const labels of found) this.inc(labels);
      },
    });
  };
  gauge('errand_open_runs', 'Runs that have not ended.', ['agent', 'state'], async () =>
    (await index.open()).map(({ agent, state }) => ({ agent, state })),
  );
  gauge('errand_open_requests', 'Requests that wait for a person.', ['agent', 'kind'], async () =>
    (await index.inbox()).map(({ run, request }) => ({ agent: run.agent, kind: request.kind })),
  );

  const name = 'errand_http_request_seconds';
  registry.removeSingleMetric(name);
  const replies = new Histogram({
    name,
    help: 'Time until a reply begins.',
    labelNames: ['method', 'route', 'status'],
    registers: [registry],
  });
  return async (c, next) => {
    const stop = replies.startTimer();
    await next();
    const route = matchedRoutes(c).find(({ method }) => method !== 'ALL')?.path ?? '/*';
    stop({ method: c.req.method, route, status: c.res.status });
  };
}
