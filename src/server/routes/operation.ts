// The parts that every route's description repeats.
import { type OpenAPIHono, z } from '@hono/zod-openapi';
import type { MiddlewareHandler } from 'hono';
import type { Role } from '../../project/server-settings.js';
import { type ApiEnv, requireRole } from '../guards.js';
import { errorSchema, nameSchema } from '../schemas.js';

export type Api = OpenAPIHono<ApiEnv>;

interface Content<Schema> {
  description: string;
  content: { 'application/json': { schema: Schema } };
}

interface Operation {
  operationId: string;
  summary: string;
  description: string;
  security: { token: string[] }[];
  middleware: MiddlewareHandler<ApiEnv>[];
}

export const runParams = z.object({ id: nameSchema });

export function json<Schema extends z.ZodType>(schema: Schema, description = 'OK'): Content<Schema> {
  return { description, content: { 'application/json': { schema } } };
}

export function jsonBody<Schema extends z.ZodType>(schema: Schema): Content<Schema> & { required: true } {
  return { ...json(schema, ''), required: true };
}

export const refusals = { default: json(errorSchema, 'A refusal.') };

/** The roles are stated once, for the check and for the document. With none, any token will do. */
export function operation(operationId: string, summary: string, ...roles: Role[]): Operation {
  return {
    operationId,
    summary,
    description: roles.length > 0 ? `Needs the role ${roles.join(' or ')}.` : 'Needs any token.',
    security: [{ token: [] }],
    middleware: roles.length > 0 ? [requireRole(...roles)] : [],
  };
}
