// Temporal's codec server protocol, with which its UI and CLI read encrypted runs.
import { z } from '@hono/zod-openapi';
import type { Payload } from '@temporalio/common';
import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { cors } from 'hono/cors';
import { messageOf } from '../../core/text.js';
import type { ServerContext } from '../context.js';
import { ApiError, invalid } from '../errors.js';
import { checkOrigin, limitBody, unauthenticated } from '../guards.js';
import { acceptedSchema } from '../schemas.js';
import { bearerOf } from '../tokens.js';
import { type Api, json, jsonBody, operation, refusals } from './operation.js';

const BASE = '/api/codec';
const COOKIE = 'errand_codec';
const PASS_SECONDS = 8 * 3600;
const MAX_BODY_BYTES = 16 * 1024 * 1024;

const base64 = z.string().regex(/^[\w+/-]*={0,2}$/, 'expected base64');
const payloadsSchema = z.object({
  payloads: z
    .array(z.object({ metadata: z.record(z.string(), base64).nullish(), data: base64.nullish() }))
    .max(10_000)
    .nullish(),
});

type WirePayload = NonNullable<z.output<typeof payloadsSchema>['payloads']>[number];

function convert<From, To>(
  { metadata, data }: { metadata?: Record<string, From> | null; data?: From | null },
  change: (value: From) => To,
): { metadata: Record<string, To>; data?: To } {
  const entries = Object.entries(metadata ?? {}).map(([name, value]) => [name, change(value)]);
  return { metadata: Object.fromEntries(entries), data: data ? change(data) : undefined };
}

const fromWire = (payload: WirePayload): Payload => convert(payload, (text) => Buffer.from(text, 'base64'));
const toWire = (payload: Payload): WirePayload => convert(payload, (bytes) => Buffer.from(bytes).toString('base64'));

/** These routes come before the API's own guards, since Temporal's UI calls them from its own origin with a cookie. */
export function addCodecRoutes(app: Api, { project, tokens, encryption, temporalUi }: ServerContext): void {
  const uiOrigin = temporalUi && new URL(temporalUi).origin;
  const ownOrigin = checkOrigin(project.settings.server);
  const allowUi = cors({ origin: uiOrigin ?? [], credentials: true, allowMethods: ['POST'], maxAge: 600 });

  for (const direction of ['encode', 'decode'] as const) {
    const path = `${BASE}/${direction}`;
    const isFromUi = (c: Context): boolean => uiOrigin !== undefined && c.req.header('origin') === uiOrigin;
    app.use(path, (c, next) => (isFromUi(c) ? allowUi(c, next) : ownOrigin(c, next)));
    app.use(path, (c, next) => {
      const pass = isFromUi(c) ? getCookie(c, COOKIE) : undefined;
      const caller = tokens.identify(bearerOf(c.req.header('authorization'))) ?? tokens.identifyPass(pass ?? '');
      if (!caller) throw unauthenticated();
      c.set('caller', caller);
      return next();
    });
    app.use(path, limitBody(MAX_BODY_BYTES));
    app.openapi(
      {
        method: 'post',
        path,
        ...operation(`${direction}Payloads`, `The ${direction} half of Temporal's codec protocol`, 'audit'),
        request: { body: jsonBody(payloadsSchema) },
        responses: { 200: json(payloadsSchema), ...refusals },
      },
      async (c) => {
        if (!encryption) throw new ApiError('not_found', 'This server has no ERRAND_ENCRYPTION_KEYS, and so no codec.');
        const given = (c.req.valid('json').payloads ?? []).map(fromWire);
        const payloads = await encryption.codec[direction](given).catch((error) => {
          throw invalid('payloads', messageOf(error));
        });
        return c.json({ payloads: payloads.map(toWire) }, 200);
      },
    );
  }
}

/** Temporal's UI cannot send our token, so the console gets it a cookie that is good for the codec alone. */
export function addCodecPassRoutes(app: Api, { project, tokens }: ServerContext): void {
  const published = project.settings.server.url;
  const cookie = {
    path: `${published ? new URL(published).pathname.replace(/\/$/, '') : ''}${BASE}`,
    httpOnly: true,
    sameSite: 'Strict',
    secure: published?.startsWith('https:'),
  } as const;
  const route = { path: `${BASE}/pass`, responses: { 200: json(acceptedSchema), ...refusals } };

  app.openapi(
    { ...route, method: 'post', ...operation('takeCodecPass', "Set the cookie that Temporal's UI sends", 'audit') },
    (c) => {
      const pass = tokens.issuePass(c.var.caller, Date.now() + PASS_SECONDS * 1000);
      setCookie(c, COOKIE, pass, { ...cookie, maxAge: PASS_SECONDS });
      return c.json({ accepted: true as const }, 200);
    },
  );
  app.openapi({ ...route, method: 'delete', ...operation('dropCodecPass', 'Remove that cookie') }, (c) => {
    deleteCookie(c, COOKIE, cookie);
    return c.json({ accepted: true as const }, 200);
  });
}
