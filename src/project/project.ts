import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import type { CheckFunction } from '../checks/spec.js';
import { ConfigError } from '../core/errors.js';
import type { Json, JsonObject } from '../core/json.js';
import { didYouMean } from '../core/nearest.js';
import { allowSchema } from '../core/schemas.js';
import { createRedactor, type Redactor } from '../core/secrets.js';
import type { Model } from '../models/model.js';
import { cipherFromEnv } from '../storage/cipher.js';
import { openStorage, type Storage } from '../storage/storage.js';
import type { ToolDefinition } from '../tools/definition.js';
import { createToolbox, type Toolbox } from '../tools/toolbox.js';
import type { Agent, AgentDefinition } from './agent.js';
import { Catalog } from './catalog.js';
import { loadEnv } from './env.js';
import { Models } from './models.js';
import { moduleImporter } from './modules.js';
import { parseOrExplain } from './problems.js';
import { serverSecrets } from './server-settings.js';
import { loadSettings, type Settings, type SettingsInput, settingsSchema } from './settings.js';
import { Sources } from './sources.js';
import { findAgent } from './task.js';

/** What a service with no project folder gives instead. Beside these it takes any setting of errand.yaml. */
export interface ProjectDefinition extends SettingsInput {
  agents: AgentDefinition[] | Record<string, AgentDefinition>;
  tools?: ToolDefinition[];
  /** Where paths start, and where `output/` and `.errand/` go. The default is the current folder. */
  root?: string;
}

export type ToolReply = { ok: true; result: Json } | { ok: false; error: string };

/** A validated project, with everything that its runs use. Nothing is connected until it is needed. */
export class Project {
  readonly agents: Map<string, Agent>;
  readonly functions: ReadonlyMap<string, CheckFunction>;
  readonly models: Models;
  readonly storage: Storage;
  readonly catalog: Catalog;
  readonly redactor: Redactor;
  readonly toolbox: Toolbox;
  /** Hears of the storage faults that must not reach a run. */
  onStorageError?: (error: unknown) => void;

  constructor(
    readonly root: string,
    readonly env: NodeJS.ProcessEnv,
    readonly settings: Settings,
    sources: Sources,
    data?: string,
  ) {
    this.agents = sources.agents;
    this.functions = sources.functions;
    this.models = new Models(settings, env);
    this.storage = openStorage(settings.storage, root, env, {
      embedder: this.models.embedder,
      cipher: cipherFromEnv(env),
      onError: (error) => this.onStorageError?.(error),
    });
    this.catalog = new Catalog(settings, sources, this.storage, root, env);
    const variables = [
      ...settings.secrets,
      'TEMPORAL_API_KEY',
      'ERRAND_DECISION_KEY',
      settings.notify?.secretEnv ?? '',
    ];
    this.redactor = createRedactor([
      ...[this.models, this.storage, this.catalog].flatMap(({ secrets }) => secrets),
      ...serverSecrets(settings.server, env),
      ...variables.flatMap((name) => env[name] || []),
    ]);
    const { blobs } = this.storage;
    this.toolbox = createToolbox({
      root,
      data,
      blobs,
      redactor: this.redactor,
      find: (name) => this.catalog.local(name),
    });
    for (const agent of this.agents.values()) this.checkDeclared(agent);
  }

  private checkDeclared({ allow, checks, locate }: Agent): void {
    const refer = (kind: 'commands' | 'databases', name: string, path: PropertyKey[]): void => {
      const declared = Object.keys(this.settings[kind]);
      // `shop.my_orders` allows one named query of the database `shop`.
      if (!declared.includes(name) && !(kind === 'databases' && declared.includes(name.split('.')[0] ?? '')))
        throw new ConfigError(
          `${locate(path)}: errand.yaml has no "${name}" under ${kind}.${didYouMean(name, declared)}`,
        );
    };
    for (const kind of ['commands', 'databases'] as const)
      for (const [at, name] of allow[kind].entries()) refer(kind, name, ['allow', kind, at]);
    for (const [at, { command }] of checks.entries())
      if (command !== undefined) refer('commands', command, ['checks', at]);
  }

  model(name: string): Model {
    return this.models.get(name);
  }

  /** Throws a ConfigError when one agent, or any, lacks a model or a key. */
  requireModels(agent?: string): void {
    for (const one of agent === undefined ? this.agents.values() : [findAgent(this.agents, agent)])
      this.models.usedBy(one);
    const variable = this.settings.notify?.secretEnv;
    if (variable && !this.env[variable]) throw new ConfigError(`notify.secretEnv names ${variable}, which is not set.`);
  }

  /** One call outside any run. Without an agent it may read the project folder. */
  async callTool(name: string, args: JsonObject, as: { agent?: string; user?: string } = {}): Promise<ToolReply> {
    const agent = as.agent === undefined ? undefined : findAgent(this.agents, as.agent);
    const tool = await this.catalog.find(name, agent);
    if (!tool) {
      const hint = didYouMean(name, agent?.tools ?? this.catalog.names());
      throw new ConfigError(`${agent ? `The agent "${agent.name}"` : 'This project'} has no tool "${name}".${hint}`);
    }
    const run = { id: 'tool', key: 'tool', agent: agent?.name ?? '', user: as.user };
    const allow = agent?.allow ?? allowSchema.parse({ read: ['.', 'output'] });
    const scope = { run, inputs: agent?.inputs ?? {}, allow, output: this.storage.output(run.key) };
    const attempt = { idempotencyKey: randomUUID(), signal: new AbortController().signal, inlineBytes: Infinity };
    const outcome = await this.toolbox.run(tool, args, scope, attempt);
    return outcome.kind === 'done'
      ? { ok: true, result: jsonOrText(outcome.text) }
      : { ok: false, error: outcome.message };
  }

  async close(): Promise<void> {
    await Promise.all([this.catalog.close(), this.storage.close()]);
  }
}

function jsonOrText(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return text;
  }
}

/** `data` is a folder that stands in for the project's own `data`. `again` says that this process loaded it before. */
export async function loadProject(
  folder: string,
  env: NodeJS.ProcessEnv = process.env,
  options: { data?: string; again?: boolean } = {},
): Promise<Project> {
  const root = resolve(folder);
  const [settings] = await Promise.all([loadSettings(root), loadEnv(root, env)]);
  const sources = new Sources(root, moduleImporter(root, options.again));
  await sources.addPackages(settings.packages);
  await sources.addFolder();
  return new Project(root, env, settings, sources, options.data);
}

export async function defineProject(
  { agents, tools = [], root: folder = '.', ...rest }: ProjectDefinition,
  env: NodeJS.ProcessEnv = process.env,
): Promise<Project> {
  const root = resolve(folder);
  const settings = parseOrExplain(settingsSchema, rest, () => 'createWorker');
  const sources = new Sources(root, moduleImporter(root));
  await sources.addPackages(settings.packages);
  sources.addTools(tools, 'createWorker({tools})');
  for (const [name, agent] of Object.entries(agents ?? {}))
    await sources.addDefinition(agent, Array.isArray(agents) ? undefined : name);
  return new Project(root, env, settings, sources);
}
