import { z } from 'zod';
import { jsonBytes } from '../core/compaction.js';
import { ConfigError } from '../core/errors.js';
import { isRecord, isTooDeep, type Json, type JsonObject, MAX_DEPTH } from '../core/json.js';
import { didYouMean } from '../core/nearest.js';
import { MAX_INPUT_BYTES } from '../core/protocol.js';
import type { Brief } from '../core/run.js';
import { UNDECODABLE } from '../core/signals.js';
import { asData } from '../core/text.js';
import { type Agent, jsonObjectSchema, limitsSchema } from './agent.js';
import { taskSchema } from './brief.js';
import { parseOrExplain } from './problems.js';

const PLACEHOLDER = /\{\{\s*([^\s{}]+)\s*\}\}/g;
const PARTS = { goal: 'Goal', input: 'Input', output: 'Output', constraints: 'Constraints', acceptance: 'Acceptance' };

const inputSchema = z.strictObject({
  agent: z.string().min(1),
  task: taskSchema.optional(),
  inputs: jsonObjectSchema.default({}),
  user: z.string().min(1).max(256).optional(),
  limits: limitsSchema.prefault({}),
  chat: z.boolean().default(false),
  fork: z
    .strictObject({ runId: z.string().min(1), step: z.int().nonnegative(), say: z.string().optional() })
    .optional(),
  eval: z
    .strictObject({ suite: z.string().min(1), case: z.string().min(1), replay: z.boolean().optional() })
    .optional(),
  priority: z.literal('batch').optional(),
  delegation: z.strictObject({ depth: z.int().nonnegative() }).optional(),
});

export type ParsedInput = z.output<typeof inputSchema>;

export interface Task {
  /** The brief as the model reads it; empty for a chat that starts with a person's message. */
  text: string;
  acceptance: string[];
  inputs: JsonObject;
}

export function parseInput(input: unknown): ParsedInput {
  if (!isRecord(input) || UNDECODABLE in input) {
    throw new ConfigError('The input must be one JSON object, such as {"agent": "NAME", "task": "What to do"}.');
  }
  if (isTooDeep(input)) throw new ConfigError(`The input is nested deeper than ${MAX_DEPTH} levels.`);
  if (jsonBytes(input) > MAX_INPUT_BYTES)
    throw new ConfigError('The input is larger than 256 KB. Put the data in a file that the agent may read.');
  const given = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
  return parseOrExplain(inputSchema, given, () => 'input');
}

export function findAgent(agents: ReadonlyMap<string, Agent>, name: string): Agent {
  const agent = agents.get(name);
  if (agent) return agent;
  const names = [...agents.keys()];
  const known =
    names.length > 0 ? ` The agents are ${names.join(', ')}.` : ' This project has none: add agents/NAME.yaml.';
  throw new ConfigError(`There is no agent "${name}".${didYouMean(name, names) || known}`);
}

function asBrief(task: string | Brief | undefined): Partial<Brief> {
  if (typeof task !== 'string')
    return Object.fromEntries(Object.entries(task ?? {}).filter(([, part]) => part !== undefined));
  return task.trim() === '' ? {} : { goal: task.trim() };
}

function placeholdersIn(parts: unknown[]): string[] {
  return [
    ...new Set(parts.flat().flatMap((line) => [...String(line).matchAll(PLACEHOLDER)].map(([, name]) => name ?? ''))),
  ];
}

export function templateInputs(agent: Agent): string[] {
  return placeholdersIn(Object.values(asBrief(agent.task)));
}

/** A path, number or id is set in as it is. Anything that could read as an instruction is marked as data. */
function shown(name: string, value: Json): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  if (/^[\w./:@+-]{1,100}$/.test(text)) return text;
  const marked = asData(name, text);
  return text.includes('\n') ? marked : marked.replaceAll('\n', '');
}

/** The parts of a given task replace those of the agent's template. */
export function taskOf(agent: Agent, input: Pick<ParsedInput, 'task' | 'inputs' | 'chat'>): Task {
  const inputs = { ...agent.inputs, ...input.inputs };
  const given = asBrief(input.task);
  if (input.chat && given.goal === undefined) return { text: '', acceptance: [], inputs };
  const template = Object.entries(asBrief(agent.task)).filter(([part]) => !(part in given));
  const has = (name: string): boolean => Object.hasOwn(inputs, name) && inputs[name] !== null;
  const missing = placeholdersIn(template.map(([, part]) => part)).filter((name) => !has(name));
  if (missing.length > 0) {
    const flags = missing.map((name) => `--input ${name}=…`).join(' ');
    throw new ConfigError(
      `The task of the agent "${agent.name}" needs the input${missing.length > 1 ? 's' : ''} ${missing.join(', ')}. Give ${flags}, or "inputs" in the run's input.`,
    );
  }
  const brief: Partial<Brief> = { ...Object.fromEntries(template), ...given };
  if (brief.goal === undefined && Object.keys(input.inputs).length === 0) {
    throw new ConfigError(`The agent "${agent.name}" has no task of its own, so the run needs one.`);
  }

  // The agent's own defaults are its author's words, and need no mark.
  const filled = (name: string, value = inputs[name] ?? null): string =>
    typeof value === 'string' && !Object.hasOwn(input.inputs, name) ? value : shown(name, value);
  const linesOf = (part: keyof Brief): string[] =>
    [brief[part] ?? []]
      .flat()
      .map((line) => line.trim().replace(PLACEHOLDER, (whole, name: string) => (has(name) ? filled(name) : whole)));
  const sections = Object.entries(PARTS).flatMap(([part, title]) => {
    const lines = linesOf(part as keyof Brief);
    if (lines.length === 0) return [];
    if (Object.keys(brief).length === 1) return lines;
    return lines.length === 1 ? `${title}: ${lines[0]}` : `${title}:\n${lines.map((line) => `- ${line}`).join('\n')}`;
  });
  const idle = templateInputs(agent).filter((name) => !Object.hasOwn(input.inputs, name));
  const used = [...placeholdersIn(Object.values(brief)), ...idle];
  const others = Object.entries(inputs).filter(([name]) => !used.includes(name));
  if (others.length > 0) sections.push(`Inputs:\n${asData('inputs', JSON.stringify(Object.fromEntries(others)))}`);
  const acceptance = linesOf('acceptance').flatMap((line) =>
    Array.isArray(brief.acceptance) ? line : line.split(/\n\s*(?:[-*] )?/),
  );
  return { text: sections.join('\n\n'), acceptance: acceptance.filter(Boolean), inputs };
}

/** Throws the ConfigError that the run would otherwise fail with. */
export function checkInput(project: { agents: ReadonlyMap<string, Agent> }, input: unknown): void {
  const parsed = parseInput(input);
  const agent = findAgent(project.agents, parsed.agent);
  if (!parsed.fork && !parsed.eval) taskOf(agent, parsed);
}
