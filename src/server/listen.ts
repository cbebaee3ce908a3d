import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { OpenAPIHono } from '@hono/zod-openapi';
import { ConfigError } from '../core/errors.js';
import { messageOf } from '../core/text.js';
import { LOOPBACK } from '../temporal/embedded/ports.js';
import { ApiError, invalidShape, toApiError } from './errors.js';
import type { Api } from './routes/operation.js';

export interface Listening {
  url: string;
  close(): Promise<void>;
}

const GRACE_MS = 2000;

const SAFE_DEFAULTS = {
  'Cache-Control': 'no-store',
  'Content-Security-Policy': "sandbox; default-src 'none'; frame-ancestors 'none'",
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
};

export function logError(error: unknown): void {
  const line = {
    level: 'error',
    time: new Date().toISOString(),
    msg: messageOf(error),
    stack: (error as Error)?.stack,
  };
  process.stderr.write(`${JSON.stringify(line)}\n`);
}

/** An app with no routes, whose every refusal has the same JSON shape. */
export function createApp(onError: (error: unknown) => void): Api {
  const app: Api = new OpenAPIHono({
    defaultHook: (result) => {
      if (!result.success) throw invalidShape(result.error);
    },
  });
  app.onError((error, c) => {
    const { code, message, field, status } = toApiError(error);
    if (code === 'internal' && !c.req.raw.signal.aborted) onError(error);
    if (code === 'unauthenticated') c.header('WWW-Authenticate', 'Bearer');
    if (status === 503 || status === 429) c.header('Retry-After', '2');
    return c.json({ error: { code, message, field } }, status);
  });
  app.notFound((c) => {
    throw new ApiError('not_found', `There is no ${c.req.method} ${c.req.path}. /openapi.json lists the routes.`);
  });
  return app;
}

export async function listen(app: Api, port: number, host = LOOPBACK): Promise<Listening> {
  // A service that embeds the server keeps Node's own Request and Response.
  const handle = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer({ requestTimeout: 60_000, keepAliveTimeout: 65_000 }, (request, response) => {
    for (const [name, value] of Object.entries(SAFE_DEFAULTS)) response.setHeader(name, value);
    void handle(request, response);
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const taken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const why = taken ? 'another program is using that port' : messageOf(error);
    throw new ConfigError(`Cannot listen on ${host}:${port}: ${why}. Choose another port or host.`);
  }
  const shown = host === '0.0.0.0' || host === '::' ? LOOPBACK : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${shown}:${(server.address() as AddressInfo).port}`,
    async close() {
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(sweep);
      clearTimeout(deadline);
    },
  };
}
