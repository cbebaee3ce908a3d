import { createHash } from 'node:crypto';
import type { Tool } from '@modelcontextprotocol/client';
import { ConfigError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { didYouMean } from '../../core/nearest.js';
import { secretsIn } from '../commands/environment.js';
import type { ToolDefinition } from '../definition.js';
import { ToolError } from '../errors.js';
import type { McpConfig } from './config.js';
import type { Server } from './connection.js';
import { textOf } from './content.js';
import { createSessions, type Sessions } from './sessions.js';

/** The longest that a timer can be. A call's limit is its signal, not the client library's minute. */
const NO_TIMEOUT = 2 ** 31 - 1;

export interface McpServers {
  secrets: string[];
  /** Connects at first use. Throws a `ConfigError` for wrong settings, and a `RetryableError` for a passing fault. */
  tools(server: string): Promise<ToolDefinition[]>;
  close(): Promise<void>;
}

export function mcpServers(configs: McpConfig, root: string, env: NodeJS.ProcessEnv): McpServers {
  const lists = new Map<string, Promise<ToolDefinition[]>>();
  const servers = new Map(
    Object.entries(configs).map(([name, config]) => {
      const server = { name, config, root, env };
      return [name, { server, sessions: createSessions(server, () => lists.delete(name)) }];
    }),
  );
  const settings = Object.values(configs).flatMap((config) => [
    config.url ?? '',
    ...config.args,
    ...Object.values(config.env),
    ...Object.values(config.headers),
  ]);
  return {
    secrets: [...new Set(secretsIn(settings, env))],
    async tools(name) {
      const found = servers.get(name);
      if (!found)
        throw new ConfigError(`errand.yaml has no MCP server "${name}".${didYouMean(name, [...servers.keys()])}`);
      const list = lists.get(name) ?? listTools(found.server, found.sessions);
      lists.set(name, list);
      return list.catch((error: unknown) => {
        if (lists.get(name) === list) lists.delete(name);
        throw error instanceof ToolError ? new ConfigError(error.message) : error;
      });
    },
    async close() {
      await Promise.all([...servers.values()].map(({ sessions }) => sessions.close()));
    },
  };
}

async function listTools(server: Server, sessions: Sessions): Promise<ToolDefinition[]> {
  // The client library walks every page of the list.
  const { tools } = await sessions.use({ effect: false }, (client) => client.listTools());
  const names = tools.map(({ name }) => name);
  const unknown = Object.keys(server.config.tools).find((name) => !names.includes(name));
  if (unknown)
    throw new ConfigError(
      `mcp.${server.name}.tools: the server has no tool "${unknown}".${didYouMean(unknown, names)}`,
    );
  return tools.map((tool) => defineMcpTool(tool, server, sessions));
}

/** Providers take at most 64 letters, digits, `_` and `-`. A name that had to change ends in a hash, and so stays unique. */
export function toolName(server: string, tool: string): string {
  const name = `${server}__${tool}`;
  if (/^[\w-]{1,64}$/.test(name)) return name;
  const hash = createHash('sha256').update(tool).digest('hex').slice(0, 6);
  return `${name.replace(/[^\w-]/g, '_').slice(0, 57)}_${hash}`;
}

function defineMcpTool(tool: Tool, { name: server, config }: Server, sessions: Sessions): ToolDefinition {
  // A server's own `readOnlyHint` is not believed: only the project says what runs unasked.
  const { effect = 'write', approval, timeout = '1m', onError } = { ...config, ...config.tools[tool.name] };
  // The library would report a result that misses its schema as bad arguments, after the deed.
  const toolDefinition = { ...tool, outputSchema: undefined };
  return {
    name: toolName(server, tool.name),
    description: tool.description?.trim() || tool.title || tool.name,
    input: tool.inputSchema as JsonObject,
    effect,
    approval,
    timeout,
    group: server,
    async run(args: JsonObject, { signal, runId, agent, user, files }) {
      // An id may be used again, and must not hand one user's browser to the next.
      const run = JSON.stringify([runId, agent, user]);
      const result = await sessions.use({ run, effect: effect !== 'read' }, (client) =>
        client.callTool({ name: tool.name, arguments: args }, { signal, timeout: NO_TIMEOUT, toolDefinition }),
      );
      const text = await textOf(result, files);
      if (!result.isError) return text;
      // Servers report any exception this way, also one that came after the deed.
      const what = `The MCP server ${server} reported an error: ${text}`;
      throw effect === 'read' || onError === 'failed' ? new ToolError(what) : new Error(what);
    },
  };
}
