// One live connection to an MCP server, and what its failures mean.
import { resolve } from 'node:path';
import { Client, ProtocolError, SdkHttpError, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { messageOf, oneLine } from '../../core/text.js';
import { cleanEnvironment, expand, expandAll } from '../commands/environment.js';
import { RetryableError, ToolError } from '../errors.js';
import type { McpServerConfig } from './config.js';

/** `npx` may have to install the server first. */
const CONNECT_MS = 60_000;
const GOODBYE_MS = 2000;
const STDERR_CHARS = 4000;

/** JSON-RPC's codes for a request that was not understood, and so not carried out. */
const REJECTED = [-32700, -32600, -32601, -32602];
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;

export interface Server {
  name: string;
  config: McpServerConfig;
  root: string;
  env: NodeJS.ProcessEnv;
}

export interface Connection {
  client: Client;
  close(): Promise<void>;
}

/** Throws only errors that say that nothing happened. */
export async function connect({ name, config, root, env }: Server, signal: AbortSignal): Promise<Connection> {
  const where = `The MCP server ${name}`;
  let stderr = '';
  let transport: StdioClientTransport | StreamableHTTPClientTransport;
  if (config.command) {
    transport = new StdioClientTransport({
      command: /[\\/]/.test(config.command) ? resolve(root, config.command) : config.command,
      args: config.args.map((argument) => expand(argument, env, where)),
      env: cleanEnvironment(config.env, env, where),
      cwd: resolve(root, config.cwd),
      stderr: 'pipe',
    });
    transport.stderr?.on('data', (chunk: Buffer) => {
      stderr = (stderr + chunk).slice(-STDERR_CHARS);
    });
  } else {
    const url = expand(config.url ?? '', env, where);
    if (!URL.canParse(url)) throw new ToolError(`${where} has a url that is not a URL.`);
    const requestInit = { headers: expandAll(config.headers, env, where) };
    transport = new StreamableHTTPClientTransport(new URL(url), { requestInit, redirectPolicy: 'same-origin' });
  }
  // Over stdio, asking for the newest protocol would start each server twice.
  const client = new Client(
    { name: 'errand', version: '1' },
    { versionNegotiation: { mode: config.url ? 'auto' : 'legacy' } },
  );
  try {
    await client.connect(transport, { timeout: CONNECT_MS, signal });
  } catch (error) {
    await transport.close();
    const what = `${where} could not be reached: ${reasonOf(error)}${stderr ? `\nIt printed: ${stderr.trim()}` : ''}`;
    const passing = config.url && !(error instanceof SdkHttpError && error.status < 500 && error.status !== 429);
    if (passing) throw new RetryableError(what);
    throw new ToolError(what, {
      cause: `its ${config.url ? 'url or headers' : 'command, args or env'} in errand.yaml.`,
    });
  }
  return {
    client,
    async close() {
      if (transport instanceof StreamableHTTPClientTransport) {
        const giveUp = setTimeout(() => client.close(), GOODBYE_MS);
        await transport.terminateSession().catch(() => undefined);
        clearTimeout(giveUp);
      }
      await client.close();
    },
  };
}

function reasonOf(error: unknown): string {
  const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
  return oneLine(messageOf(error) + cause, 1000);
}

/** A server that restarted no longer knows the session: the protocol says 404, and many say 400. */
export function lostSession(error: unknown): boolean {
  return error instanceof SdkHttpError && (error.status === 404 || error.status === 400);
}

/** The error to throw for a request that got no result. For an effect, only proof that it never ran is a failure. */
export function failureOf(error: unknown, server: string, effect: boolean): Error {
  const what = `The MCP server ${server} gave no result: ${reasonOf(error)}`;
  if (error instanceof ProtocolError)
    return REJECTED.includes(error.code) || !effect ? new ToolError(what) : new Error(what);
  const status = error instanceof SdkHttpError ? error.status : 0;
  const code = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code ?? '';
  if (lostSession(error) || status === 429 || NEVER_CONNECTED.test(code)) return new RetryableError(what);
  if (status >= 400 && status < 500) return new ToolError(what);
  return effect ? new Error(what) : new RetryableError(what);
}
