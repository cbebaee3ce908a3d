// What a request must pass before a route sees it.
import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { Role, ServerSettings } from '../project/server-settings.js';
import { type Caller, hasRole } from './access.js';
import { ApiError, invalid } from './errors.js';
import { bearerOf, type Tokens } from './tokens.js';

export interface ApiEnv {
  Variables: { caller: Caller };
}

export const MAX_BODY_BYTES = 1024 * 1024;
const MAX_DEPTH = 32;

/** A hostile page can point its own name at this server, but not an IP address or `localhost`. */
export function checkHost(settings: ServerSettings): MiddlewareHandler {
  const names = new Set(['localhost', ...settings.hosts, ...(settings.url ? [new URL(settings.url).hostname] : [])]);
  return (c, next) => {
    const name = (c.req.header('host') ?? '').toLowerCase().replace(/:\d*$/, '');
    if (names.has(name) || isIP(name.replace(/^\[(.*)\]$/, '$1'))) return next();
    const advice = 'If it is one of its names, set server.url or add it to server.hosts in errand.yaml.';
    throw new ApiError('forbidden', `Host: this server does not answer to "${name}". ${advice}`, 'Host');
  };
}

/** Only the console's own pages may call from a browser. Other programs send no Origin. */
export function checkOrigin(settings: ServerSettings): MiddlewareHandler {
  const published = settings.url && new URL(settings.url).origin;
  return (c, next) => {
    const origin = c.req.header('origin');
    const own = origin === published || origin?.replace(/^https?:\/\//, '') === c.req.header('host');
    if (origin === undefined || own) return next();
    const advice = 'Behind a proxy, set server.url in errand.yaml.';
    throw new ApiError('forbidden', `Origin: pages from ${origin} may not call this server. ${advice}`, 'Origin');
  };
}

export function unauthenticated(): ApiError {
  const message = 'Authorization: send a valid token as "Authorization: Bearer TOKEN".';
  return new ApiError('unauthenticated', message, 'Authorization');
}

export function authenticate(tokens: Tokens): MiddlewareHandler<ApiEnv> {
  return (c, next) => {
    const caller = tokens.identify(bearerOf(c.req.header('authorization')));
    if (!caller) throw unauthenticated();
    c.set('caller', caller);
    return next();
  };
}

/** Any one of the roles will do, and `admin` always does. */
export function requireRole(...roles: Role[]): MiddlewareHandler<ApiEnv> {
  return (c, next) => {
    const { caller } = c.var;
    if (hasRole(caller, ...roles)) return next();
    throw new ApiError('forbidden', `This needs the role ${roles.join(' or ')}, which "${caller.name}" does not have.`);
  };
}

export function limitBody(maxSize: number): MiddlewareHandler {
  const limit = bodyLimit({
    maxSize,
    onError: (c) => {
      // The rest of the body is not read, so the connection cannot carry another request.
      c.header('Connection', 'close');
      throw new ApiError('too_large', `body: larger than ${maxSize / 1024 / 1024} MiB.`, 'body');
    },
  });
  return (c, next) => {
    // To count a body of unstated length, Hono copies the request, which works only on Node's own kind.
    if (c.req.header('content-length') === undefined && c.req.raw.body) {
      const { url, method, headers, body, signal } = c.req.raw;
      c.req.raw = new Request(url, { method, headers, body, signal, duplex: 'half' });
    }
    return limit(c, next);
  };
}

/** Refuses JSON that would overflow a stack further on, or whose long ids were rounded in parsing. */
export function checkValue(value: unknown, path: string[] = []): void {
  if (path.length > MAX_DEPTH) throw invalid(path[0] ?? 'body', `nested more than ${MAX_DEPTH} levels deep`);
  if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
    throw invalid(path.join('.') || 'body', 'this number is too large to keep exactly; send it as a string');
  }
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Object.entries(value)) checkValue(item, [...path, key]);
}

export const checkJson: MiddlewareHandler = async (c, next) => {
  if (c.req.method === 'POST') checkValue(await c.req.json().catch(() => undefined));
  await next();
};
