// The project's agents as MCP tools. There is no tool that decides a request: the caller is itself a model.
import { type ServerContext as McpContext, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import type { JsonObject } from '../core/json.js';
import { maskJson } from '../core/masking.js';
import type { RunStatus } from '../core/run.js';
import { outputPath } from '../core/run-key.js';
import type { Project } from '../project/project.js';
import type { ErrandClient } from '../starter.js';
import { decodeText } from '../tools/decode.js';
import type { Caller } from './access.js';
import { describeAgents } from './agents.js';
import { Runs } from './runs.js';
import { VERSION } from './version.js';

export interface McpOptions {
  project: Project;
  client: ErrandClient;
  /** The `user` of the runs that are started. The caller sees no other user's runs. */
  user?: string;
}

interface ToolReply {
  [field: string]: unknown;
  content: { type: 'text'; text: string }[];
}

const PAGE_CHARACTERS = 50_000;

/** The official clients give up on a call after 60 s. */
const waitSeconds = z
  .number()
  .min(0)
  .max(3600)
  .default(45)
  .describe('How long to wait for the end. The run goes on either way.');
const id = z.string().min(1).max(1000).describe("The run's id.");

function reply(value: object, isError = false): ToolReply {
  return { content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value, isError };
}

function createMcpServer({ project, client, user = 'mcp' }: McpOptions): McpServer {
  const server = new McpServer({ name: 'errand', version: VERSION });
  const runs = new Runs(project, client);
  const caller: Caller = { name: user, roles: ['start'] };

  function report(id: string, { state, step, note, pending, result }: RunStatus): ToolReply {
    if (result) return reply({ id, state, ...result }, result.status !== 'completed');
    const { url } = project.settings.server;
    const waitingFor = pending.map(({ id: requestId, kind, tool, arguments: args, question }) => {
      const link = url && `${url}/#/inbox/${encodeURIComponent(id)}/${encodeURIComponent(requestId)}`;
      return { id: requestId, kind, tool, ...maskJson({ arguments: args, question }), link };
    });
    const next =
      pending.length > 0
        ? "A person must decide this, in Errand's console or on its command line. Tell the user, then call get_run."
        : 'The run goes on. Call get_run to follow it.';
    return reply({ id, state, step, note, waitingFor, next });
  }

  /** Returns when the run ends, asks a person something new, or the time is up. */
  async function follow(id: string, seconds: number, { mcpReq }: McpContext, before?: RunStatus): Promise<ToolReply> {
    const read = async (): Promise<RunStatus> => runs.status(await runs.readable(caller, id));
    const known = new Set(before?.pending.map((request) => request.id));
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    const timer = setTimeout(abort, seconds * 1000);
    mcpReq.signal.addEventListener('abort', abort);
    try {
      for await (const event of client.events(id, { follow: true, signal: stop.signal })) {
        if (event.step < (before?.step ?? 0)) continue;
        const progressToken = mcpReq._meta?.progressToken;
        if (progressToken !== undefined && event.type === 'tool') {
          const params = { progressToken, progress: event.seq, message: `Step ${event.step}: ${event.tool}` };
          await mcpReq.notify({ method: 'notifications/progress', params });
        }
        const asks = event.type === 'request' || (event.type === 'state' && event.state === 'waiting');
        if (asks && (await read()).pending.some((request) => !known.has(request.id))) break;
      }
    } catch (error) {
      if (!stop.signal.aborted) throw error;
    } finally {
      clearTimeout(timer);
    }
    return report(id, await read());
  }

  for (const agent of describeAgents(project)) {
    const value = z.union([z.string(), z.number()]);
    const task = z.string().min(1).describe('What the agent should do.');
    const inputs = z.looseObject(
      Object.fromEntries(
        agent.inputs.map((input) => [input.name, input.default === undefined ? value : value.optional()]),
      ),
    );
    const about = [agent.description ?? `Runs the agent ${agent.name}.`, agent.goal && `Its goal: ${agent.goal}`];
    server.registerTool(
      `run_${agent.name.replace(/[^\w-]/gu, (char) => `u${char.codePointAt(0)?.toString(16)}`)}`,
      {
        title: agent.name,
        description: about.filter(Boolean).join('\n'),
        inputSchema: z.strictObject({
          task: agent.goal ? task.optional() : task,
          inputs: agent.inputs.some((input) => input.default === undefined) ? inputs : inputs.optional(),
          waitSeconds,
        }),
      },
      async (args, context) => {
        const started = await runs.start({
          agent: agent.name,
          task: args.task,
          inputs: args.inputs as JsonObject,
          user,
        });
        return follow(started.id, args.waitSeconds, context);
      },
    );
  }

  server.registerTool(
    'get_run',
    {
      description: 'Waits for a run to end or to ask a person something new, then gives its result or its state.',
      inputSchema: z.strictObject({ id, waitSeconds }),
      annotations: { readOnlyHint: true },
    },
    async (args, context) => {
      const before = await runs.status(await runs.readable(caller, args.id));
      return before.result ? report(args.id, before) : follow(args.id, args.waitSeconds, context, before);
    },
  );

  server.registerTool(
    'read_output',
    {
      description: `Reads a text file that a run wrote, ${PAGE_CHARACTERS} characters at a time.`,
      inputSchema: z.strictObject({
        id,
        file: z.string().describe("One of the result's files."),
        offset: z.int().min(0).default(0),
      }),
      annotations: { readOnlyHint: true },
    },
    async ({ id, file, offset }) => {
      const { key } = await runs.readable(caller, id);
      const output = project.storage.output(key);
      const bytes = await output.read(file.replace(outputPath({ key }, ''), ''));
      if (!bytes) return reply({ error: `This run has no file "${file}".`, files: await output.list() }, true);
      const { text } = await decodeText(bytes);
      const end = offset + PAGE_CHARACTERS;
      return reply({ text: text.slice(offset, end), nextOffset: end < text.length ? end : undefined });
    },
  );
  return server;
}

/** Serves on stdin and stdout, and resolves when the caller closes stdin. Open runs stay open. */
export async function serveMcp(options: McpOptions): Promise<void> {
  const closed = new Promise((resolve) => process.stdin.once('end', resolve).once('close', resolve));
  const serving = serveStdio(() => createMcpServer(options));
  await closed;
  await serving.close();
}
