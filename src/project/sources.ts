import { existsSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import type { CheckFunction } from '../checks/spec.js';
import { ConfigError } from '../core/errors.js';
import { isRecord } from '../core/json.js';
import { didYouMean } from '../core/nearest.js';
import type { Brief } from '../core/run.js';
import type { ToolDefinition } from '../tools/definition.js';
import { checkTool, isZod, toJsonSchema } from '../tools/schema.js';
import { AGENT_NAME, type Agent, type AgentDefinition, agentSchema } from './agent.js';
import { taskSchema } from './brief.js';
import { filesIn, type ImportModule, MODULE_FILE } from './modules.js';
import { parseOrExplain } from './problems.js';
import { readTextFile } from './text-file.js';
import { readLocatedYaml } from './yaml.js';

const INSTRUCTIONS_FILE = /^[^\s]+\.(md|txt)$/i;

/** Gathers what users have written, from a project's folder or from their own code. */
export class Sources {
  readonly agents = new Map<string, Agent>();
  /** Each tool with where it came from. */
  readonly tools = new Map<ToolDefinition, string>();
  readonly functions = new Map<string, CheckFunction>();
  private readonly templates = new Map<string, string | Brief>();
  private readonly seen = new Set<unknown>();

  constructor(
    private readonly root: string,
    private readonly importModule: ImportModule,
  ) {}

  async addPackages(names: string[]): Promise<void> {
    for (const name of names) {
      const { default: tools, templates } = await this.importModule(name);
      if (tools === undefined && templates === undefined)
        throw new ConfigError(`The package ${name} has neither tools as its default export, nor \`templates\`.`);
      this.addTools(tools ?? [], `the package ${name}`);
      for (const [key, task] of Object.entries(isRecord(templates) ? templates : {})) {
        if (this.templates.has(key))
          throw new ConfigError(`Two packages have a template "${key}". The second is ${name}.`);
        this.templates.set(
          key,
          parseOrExplain(taskSchema, task, () => `${name}, template ${key}`),
        );
      }
    }
  }

  async addFolder(): Promise<void> {
    for (const file of filesIn(this.root, 'tools', MODULE_FILE))
      this.addTools((await this.importModule(`./${file}`)).default, file);
    for (const file of filesIn(this.root, 'agents', /\.ya?ml$/i)) {
      const { value, locate } = await readLocatedYaml(join(this.root, file), agentSchema);
      await this.addAgent({ ...value, name: basename(file, extname(file)), locate });
    }
    for (const file of filesIn(this.root, 'agents', MODULE_FILE)) {
      const { default: definition } = await this.importModule(`./${file}`);
      await this.addDefinition(definition as AgentDefinition, basename(file, extname(file)), file);
    }
  }

  addTools(value: unknown, where: string): void {
    for (const tool of [value].flat()) {
      if (!this.seen.has(tool)) this.tools.set(checkTool(tool, where), where);
      this.seen.add(tool);
    }
  }

  /** Tools and check functions that the definition holds are registered, and named in their place. */
  async addDefinition(
    definition: AgentDefinition,
    givenName?: string,
    where = `the agent ${givenName ?? definition?.name}`,
  ): Promise<void> {
    if (!isRecord(definition)) throw new ConfigError(`${where}: expected defineAgent({...}) as the default export.`);
    const { name: ownName, tools, checks, output, ...rest } = definition;
    const name = givenName ?? ownName;
    if (!name) throw new ConfigError('An agent in a list needs a `name`.');
    this.addTools([tools ?? []].flat().filter(isRecord), where);
    const plain = {
      ...rest,
      tools: [tools ?? []].flat().map((tool) => (isRecord(tool) ? tool.name : tool)),
      checks: [checks ?? []].flat().map((check, at) => {
        if (typeof check !== 'function') return check;
        this.functions.set(`${name}#${at + 1}`, check);
        return { name: check.name || undefined, function: `${name}#${at + 1}` };
      }),
      output: output && isZod(output) ? toJsonSchema(output) : output,
    };
    const locate = (): string => where;
    await this.addAgent({ ...parseOrExplain(agentSchema, plain, locate), name, locate });
  }

  private async addAgent(agent: Agent): Promise<void> {
    const { name, locate, template } = agent;
    if (!AGENT_NAME.test(name))
      throw new ConfigError(
        `${locate([])}: an agent's name has up to 64 letters, digits, - and _, and "${name}" does not.`,
      );
    const earlier = this.agents.get(name);
    if (earlier) throw new ConfigError(`${locate([])}: there is an agent "${name}" already, at ${earlier.locate([])}.`);
    if (template !== undefined && !this.templates.has(template)) {
      throw new ConfigError(
        `${locate(['template'])}: no package in errand.yaml has a template "${template}".${didYouMean(template, [...this.templates.keys()])}`,
      );
    }
    for (const [at, { function: file }] of agent.checks.entries()) {
      if (file === undefined || this.functions.has(file)) continue;
      const { default: check } = await this.importModule(`./${file}`);
      if (typeof check !== 'function')
        throw new ConfigError(`${locate(['checks', at])}: ${file} must have a function as its default export.`);
      this.functions.set(file, check as CheckFunction);
    }
    const task = agent.task ?? (template === undefined ? undefined : this.templates.get(template));
    this.agents.set(name, { ...agent, task, instructions: await this.instructionsOf(agent) });
  }

  private async instructionsOf({ instructions, locate }: Agent): Promise<string> {
    if (!INSTRUCTIONS_FILE.test(instructions)) return instructions;
    const path = [join(this.root, 'agents', instructions), join(this.root, instructions)].find(existsSync);
    if (path) return (await readTextFile(path)).trim();
    throw new ConfigError(
      `${locate(['instructions'])}: there is no file ${instructions}, in agents/ or in the project folder.`,
    );
  }
}
