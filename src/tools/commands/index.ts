import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { defineTool, type ToolContext, type ToolDefinition } from '../definition.js';
import { ToolError } from '../errors.js';
import { buildArguments, fill, textsOf, type Values } from './arguments.js';
import type { CommandConfig, CommandsConfig } from './config.js';
import { cleanEnvironment, secretsIn } from './environment.js';
import { inputSchema, type Scalar } from './parameters.js';
import type { Launch } from './process.js';

export function commandTools(
  commands: CommandsConfig,
  env: NodeJS.ProcessEnv,
): { tools: ToolDefinition[]; secrets: string[] } {
  return {
    tools: Object.entries(commands).map(([name, config]) => commandTool(name, config, env)),
    secrets: Object.values(commands).flatMap((config) => secretsIn(Object.values(config.env), env)),
  };
}

type Arguments = Record<string, Scalar | Scalar[]>;

interface Plan {
  launch: Launch;
  outputs: { path: string; inOutput: boolean }[];
}

function commandTool(name: string, config: CommandConfig, env: NodeJS.ProcessEnv): ToolDefinition {
  /** Checks a call against every rule, and starts nothing. */
  async function plan(args: Arguments, { allow, files, root }: ToolContext): Promise<Plan> {
    if (!allow.commands.includes(name)) {
      throw new ToolError(`This agent may not run ${name}.`, {
        cause: "it is not in the agent's allow.commands.",
        next: 'do without it, or tell the user that it is needed.',
      });
    }
    const values: Values = new Map();
    const outputs: Plan['outputs'] = [];
    for (const [key, { type, flag }] of Object.entries(config.parameters)) {
      let texts = textsOf(args[key], flag);
      if (type === 'path') texts = await Promise.all(texts.map((path) => files.readable(path)));
      if (type === 'output') {
        const targets = await Promise.all(texts.map((path) => files.writable(path)));
        outputs.push(...targets);
        texts = targets.map(({ path }) => path);
      }
      values.set(key, texts);
    }
    const launch = {
      command: /[\\/]/.test(config.command) ? resolve(root, config.command) : config.command,
      args: buildArguments(config, values),
      cwd: resolve(root, config.cwd),
      env: cleanEnvironment(config.env, env, `The command ${name}`),
      stdin: fill(config.stdin ?? '', values),
    };
    return { launch, outputs };
  }

  const asks = config.approval ?? config.effect !== 'read';
  const writesFiles = Object.values(config.parameters).some(({ type }) => type === 'output');
  const writesOutside = async (args: Arguments, context: ToolContext): Promise<boolean> =>
    (await plan(args, context)).outputs.some(({ inOutput }) => !inOutput);
  const paths = Object.entries(config.parameters).filter(([, { type }]) => type === 'path');
  return defineTool({
    name,
    description: `${config.description.trim()} Gives exitCode (0 is success), stdout and stderr.`,
    input: inputSchema(config.parameters),
    effect: config.effect,
    timeout: config.timeout,
    concurrency: config.concurrency,
    handles: paths.map(([key]) => key),
    approval: asks || !writesFiles ? asks : writesOutside,
    async preview(args, context) {
      await plan(args, context);
      return undefined;
    },
    async run(args, context) {
      const { launch, outputs } = await plan(args, context);
      const { runProcess } = await import('./process.js');
      for (const { path } of outputs) await mkdir(dirname(path), { recursive: true });
      const finished = await runProcess(launch, context.signal);
      if (outputs.length === 0) return finished;
      const written = outputs.filter(({ path }) => existsSync(path));
      return { ...finished, files: written.map(({ path }) => context.files.display(path)) };
    },
  });
}
