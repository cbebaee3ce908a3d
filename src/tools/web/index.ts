import { z } from 'zod';
import { defineTool, type ToolContext, type ToolDefinition } from '../definition.js';
import { ToolError } from '../errors.js';
import { save } from '../files/change.js';
import type { Resolver } from './addresses.js';
import type { CredentialsConfig } from './config.js';
import { credentialFor, secretsOf, sign } from './credentials.js';
import type { Incoming, Outgoing } from './exchange.js';

/** These would change where a request goes, where it ends, or what its method is. */
const RESERVED_HEADER =
  /^(host|connection|upgrade|expect|keep-alive|content-length|transfer-encoding|proxy-.*|x-forwarded-host|x-(http-)?method(-override)?)$/;
/** The response headers that a model can use. Cookies are not among them. */
const SHOWN_HEADER = /^(content-type|location|link|etag|last-modified|x-total(-count)?|x-next-page)$/;

const urlSchema = z.string().max(8192).describe('A full URL, starting with https:// or http://');

const requestSchema = z.strictObject({
  url: urlSchema,
  method: z.enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']).default('GET'),
  query: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
    .optional()
    .describe('Query parameters, which are encoded for you'),
  headers: z.record(z.string(), z.string()).optional(),
  body: z
    .union([z.string(), z.record(z.string(), z.unknown()), z.array(z.unknown())])
    .optional()
    .describe('An object or array is sent as JSON; text is sent as it is'),
});

type RequestArguments = z.output<typeof requestSchema>;

function isWrite(method = 'GET'): boolean {
  return method !== 'GET' && method !== 'HEAD';
}

function outgoing({ url: address, method, query = {}, headers: given = {}, body }: RequestArguments): Outgoing {
  if (!URL.canParse(address)) throw new ToolError(`"${address}" is not a URL.`, { next: 'start it with https://' });
  const url = new URL(address);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
  const headers = Object.fromEntries(Object.entries(given).map(([name, value]) => [name.toLowerCase(), value]));
  const reserved = Object.keys(headers).find((name) => RESERVED_HEADER.test(name));
  if (reserved) throw new ToolError(`The header ${reserved} cannot be set.`, { next: 'leave it out.' });
  const write = isWrite(method);
  if (!body) return { url, method, headers, write };
  if (!write) throw new ToolError(`A ${method} request has no body.`, { next: 'use query, or another method.' });
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  headers['content-type'] ??= isJson(text) ? 'application/json' : 'text/plain; charset=utf-8';
  return { url, method, headers, write, body: text };
}

/** Models often write a JSON body as text. */
function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

async function downloadPath(name: string, { files }: ToolContext): Promise<string> {
  const { path, inOutput } = await files.writable(name);
  if (inOutput) return path;
  throw new ToolError('A download can only be saved in the output folder.', { next: 'give saveAs a plain file name.' });
}

export function webTools(
  credentials: CredentialsConfig,
  env: NodeJS.ProcessEnv,
  resolver?: Resolver,
): { tools: ToolDefinition[]; secrets: string[] } {
  async function preview({ url }: Outgoing, { allow }: ToolContext): Promise<undefined> {
    (await import('./addresses.js')).checkUrl(url, allow.hosts);
    sign(url, credentialFor(credentials, url), env);
  }

  async function perform(request: Outgoing, { allow, signal }: ToolContext): Promise<Incoming> {
    const [{ exchange }, { requireSuccess }] = await Promise.all([import('./exchange.js'), import('./responses.js')]);
    const response = await exchange(request, { hosts: allow.hosts, credentials, env, signal, resolver });
    await requireSuccess(response, request.write, signal);
    return response;
  }

  const fetchUrl = defineTool({
    name: 'fetch_url',
    description:
      'Read a web page, PDF or JSON document from an allowed host. Pages come back as text with their tables; scripts are not run.',
    input: z.strictObject({
      url: urlSchema,
      saveAs: z.string().optional().describe('A file name, to save the download in the output folder and not read it'),
    }),
    effect: 'read',
    timeout: '30s',
    preview: ({ url }, context) => preview(outgoing({ url, method: 'GET' }), context),
    async run({ url, saveAs }, context) {
      const path = saveAs && (await downloadPath(saveAs, context));
      const response = await perform(outgoing({ url, method: 'GET' }), context);
      const { bytesOf, readContent } = await import('./responses.js');
      const source = { url: response.url.href, status: response.status };
      if (!path) return { ...source, ...(await readContent(response, context.signal)) };
      const bytes = bytesOf(response);
      const saved = context.files.display(path);
      await save(saved, path, Buffer.from(bytes));
      return { ...source, path: saved, bytes: bytes.length };
    },
  });

  const httpRequest = defineTool({
    name: 'http_request',
    description: 'Call an HTTP API on an allowed host. Credentials are added for you: never put a key in the request.',
    input: requestSchema,
    effect: 'write',
    effectOf: ({ method }) => (isWrite(method) ? 'write' : 'read'),
    timeout: '30s',
    preview: (args, context) => preview(outgoing(args), context),
    async run(args, context) {
      const request = outgoing(args);
      if (request.write) request.headers['idempotency-key'] ??= context.idempotencyKey;
      const response = await perform(request, context);
      const { readContent, readContentOrNote } = await import('./responses.js');
      const { url, status } = response;
      const headers = Object.fromEntries(Object.entries(response.headers).filter(([name]) => SHOWN_HEADER.test(name)));
      if (request.write && status >= 300) {
        const note = 'The server answered with a redirect, which was not followed. Check the outcome before repeating.';
        return { url: url.href, status, headers, note };
      }
      const content = await (request.write ? readContentOrNote : readContent)(response, context.signal);
      return { url: url.href, status, headers, ...content };
    },
  });

  const secrets = Object.values(credentials).flatMap((credential) => secretsOf(credential, env));
  return { tools: [fetchUrl, httpRequest], secrets: [...new Set(secrets)] };
}
