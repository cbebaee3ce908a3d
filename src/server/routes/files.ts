import { z } from '@hono/zod-openapi';
import { getMimeType } from 'hono/utils/mime';
import type { ServerContext } from '../context.js';
import { ApiError } from '../errors.js';
import { nameSchema } from '../schemas.js';
import { type Api, json, operation, refusals, runParams } from './operation.js';

function attachment(name: string): string {
  const escaped = encodeURIComponent(name.split('/').at(-1) ?? name);
  return `attachment; filename*=UTF-8''${escaped.replace(/['()*]/g, (char) => `%${char.charCodeAt(0).toString(16)}`)}`;
}

/** A file is always a download, under the sandbox policy that every reply has, so it can run no script here. */
export function addFileRoutes(app: Api, { project, runs }: ServerContext): void {
  app.openapi(
    {
      method: 'get',
      path: '/api/runs/{id}/files',
      ...operation('listFiles', "List a run's output files", 'view', 'start'),
      request: { params: runParams },
      responses: { 200: json(z.object({ files: z.array(z.string()) })), ...refusals },
    },
    async (c) => {
      const { key } = await runs.readable(c.var.caller, c.req.valid('param').id);
      return c.json({ files: await project.storage.output(key).list() }, 200);
    },
  );

  app.openapi(
    {
      method: 'get',
      path: '/api/runs/{id}/files/{name}',
      ...operation('readFile', 'Fetch one output file', 'view', 'start'),
      request: { params: runParams.extend({ name: nameSchema.describe('As listed, with any `/` written `%2F`.') }) },
      responses: {
        200: { description: 'The file.', content: { '*/*': { schema: z.string().openapi({ format: 'binary' }) } } },
        ...refusals,
      },
    },
    async (c) => {
      const { id, name } = c.req.valid('param');
      const { key } = await runs.readable(c.var.caller, id);
      const bytes = await project.storage.output(key).read(name);
      if (!bytes) throw new ApiError('not_found', `name: this run has no file "${name}".`, 'name');
      return c.body(bytes as Uint8Array<ArrayBuffer>, 200, {
        'Content-Type': getMimeType(name.toLowerCase()) ?? 'application/octet-stream',
        'Content-Length': String(bytes.length),
        'Content-Disposition': attachment(name),
      });
    },
  );
}
