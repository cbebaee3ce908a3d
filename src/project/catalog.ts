import { ConfigError } from '../core/errors.js';
import { didYouMean } from '../core/nearest.js';
import type { Storage } from '../storage/storage.js';
import { calculateTool } from '../tools/calculate.js';
import { chartTool } from '../tools/chart/index.js';
import { commandTools } from '../tools/commands/index.js';
import { agentTool, controlTools, isControl } from '../tools/controls.js';
import { currentTimeTool } from '../tools/current-time.js';
import { databaseTools } from '../tools/databases/index.js';
import type { ToolDefinition } from '../tools/definition.js';
import { fileTools } from '../tools/files/index.js';
import { type McpServers, mcpServers } from '../tools/mcp/index.js';
import { memoryTools } from '../tools/memory/index.js';
import { readResultTool } from '../tools/results.js';
import { searchHistoryTool } from '../tools/search-history.js';
import { tableTools } from '../tools/tables/index.js';
import { webTools } from '../tools/web/index.js';
import type { Agent } from './agent.js';
import type { Settings } from './settings.js';
import type { Sources } from './sources.js';
import { templateInputs } from './task.js';

/** Offered by themselves, once a run needs them. */
export const AUTOMATIC_TOOLS = ['read_result', 'search_history', 'calculate'];

/** Every tool that a project has, by name: built in, declared, the user's own, other agents, and MCP servers'. */
export class Catalog {
  readonly secrets: string[];
  private readonly tools = new Map<string, ToolDefinition>();
  private readonly origins = new Map<string, string>();
  private readonly servers: string[];
  private readonly mcp: McpServers;
  private readonly closeDatabases: () => unknown;

  constructor(settings: Settings, sources: Sources, storage: Storage, root: string, env: NodeJS.ProcessEnv) {
    const web = webTools(settings.credentials, env);
    const commands = commandTools(settings.commands, env);
    const databases = databaseTools(settings.databases, root, env);
    this.mcp = mcpServers(settings.mcp, root, env);
    this.servers = Object.keys(settings.mcp);
    this.closeDatabases = () => databases.close();
    this.secrets = [web, commands, databases, this.mcp].flatMap(({ secrets }) => secrets);

    const automatic = [readResultTool(storage.blobs), searchHistoryTool(() => []), calculateTool];
    const builtIn = [
      fileTools,
      tableTools,
      chartTool,
      currentTimeTool,
      web.tools,
      memoryTools(storage),
      controlTools,
      automatic,
    ];
    for (const tool of builtIn.flat()) this.add(tool, 'a built-in tool');
    for (const tool of [...commands.tools, ...databases.tools]) this.add(tool, 'errand.yaml');
    for (const [tool, where] of sources.tools) this.add(tool, where);
    for (const [tool, where] of sources.tools) this.checkFallback(tool, where);

    // An agent may share a tool's name, until another agent lists that name.
    const listed = new Set(
      [...sources.agents.values()].flatMap(({ name, tools }) => tools.filter((tool) => tool !== name)),
    );
    for (const agent of sources.agents.values()) {
      if (!listed.has(agent.name) && (this.tools.has(agent.name) || !agent.tools.includes(agent.name))) continue;
      if (!/^[\w-]+$/.test(agent.name))
        throw new ConfigError(
          `${agent.locate([])}: an agent that others call needs a name of ASCII letters, digits, - and _.`,
        );
      const needed = templateInputs(agent).filter((input) => !(input in agent.inputs));
      this.add(agentTool(agent.name, agent.description, agent.task !== undefined, needed), agent.locate([]));
    }
    const names = [...sources.agents.keys()];
    for (const agent of sources.agents.values()) this.checkNames(agent, names);
  }

  private add(tool: ToolDefinition, where: string): void {
    const earlier = this.origins.get(tool.name) ?? (this.serverOf(tool.name) && 'an MCP server in errand.yaml');
    if (earlier)
      throw new ConfigError(`${where}: the tool name "${tool.name}" is taken by ${earlier}. Rename one of them.`);
    this.tools.set(tool.name, tool);
    this.origins.set(tool.name, where);
  }

  private checkFallback({ name, fallback }: ToolDefinition, where: string): void {
    if (fallback === undefined) return;
    const other = this.tools.get(fallback);
    if (!other)
      throw new ConfigError(
        `${where}: the fallback of ${name}, "${fallback}", is not a tool.${didYouMean(fallback, [...this.tools.keys()])}`,
      );
    if (other.effect !== 'read' || other.approval || isControl(other)) {
      throw new ConfigError(`${where}: the fallback of ${name}, "${fallback}", must be a read that needs no approval.`);
    }
  }

  private checkNames(agent: Agent, agents: string[]): void {
    for (const [at, name] of agent.tools.entries()) {
      if (this.tools.has(name) || this.serverOf(name)) continue;
      const hint = didYouMean(name, [...this.tools.keys(), ...this.servers, ...agents]);
      throw new ConfigError(`${agent.locate(['tools', at])}: there is no tool, agent or MCP server "${name}".${hint}`);
    }
    const listed = this.namesOf(agent);
    for (const name of listed) {
      const fallback = this.tools.get(name)?.fallback;
      if (fallback === undefined || !agent.approval.require.includes(fallback)) continue;
      throw new ConfigError(
        `${agent.locate(['approval', 'require'])}: ${fallback} cannot need approval, since ${name} falls back to it unasked.`,
      );
    }
    for (const setting of ['require', 'skip'] as const) {
      for (const [at, name] of agent.approval[setting].entries()) {
        if (this.covers(listed, name)) continue;
        throw new ConfigError(
          `${agent.locate(['approval', setting, at])}: "${name}" is not among this agent's tools.${didYouMean(name, listed)}`,
        );
      }
    }
  }

  private namesOf({ tools, planning }: Agent): string[] {
    const names = [...tools, ...(planning ? ['update_plan'] : [])];
    return [...new Set(names.length > 0 ? [...names, ...AUTOMATIC_TOOLS] : ['search_history'])];
  }

  private serverOf(name: string): string | undefined {
    return this.servers.find((server) => name === server || name.startsWith(`${server}__`));
  }

  /** Whether a list of an agent's names a tool, by itself or by its MCP server. */
  covers(names: readonly string[], tool: string): boolean {
    return names.includes(tool) || names.includes(this.serverOf(tool) ?? tool);
  }

  /** Whether listing the agent's tools means talking to a server. */
  usesMcp(agent: Agent): boolean {
    return agent.tools.some((name) => this.serverOf(name));
  }

  /** A tool that needs no server to be found. */
  local(name: string): ToolDefinition | undefined {
    return this.tools.get(name);
  }

  names(): string[] {
    return [...this.tools.keys()];
  }

  /** With an agent, only a tool that the agent lists today. */
  async find(name: string, agent?: Agent): Promise<ToolDefinition | undefined> {
    if (agent && !this.covers(this.namesOf(agent), name)) return undefined;
    const server = this.serverOf(name);
    return server ? (await this.mcp.tools(server)).find((tool) => tool.name === name) : this.tools.get(name);
  }

  async toolsOf(agent: Agent): Promise<ToolDefinition[]> {
    const found = await Promise.all(
      this.namesOf(agent).map(async (name) => {
        const server = this.serverOf(name);
        if (!server) return this.tools.get(name) ?? [];
        const offered = await this.mcp.tools(server);
        const chosen = offered.filter((tool) => name === server || tool.name === name);
        if (chosen.length > 0 || name === server) return chosen;
        const hint = didYouMean(
          name,
          offered.map((tool) => tool.name),
        );
        throw new ConfigError(
          `${agent.locate(['tools', agent.tools.indexOf(name)])}: the MCP server has no tool "${name}".${hint}`,
        );
      }),
    );
    return [...new Set(found.flat())];
  }

  async close(): Promise<void> {
    await Promise.all([this.mcp.close(), this.closeDatabases()]);
  }
}
