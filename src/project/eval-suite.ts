// Reads evals/SUITE.yaml.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { ConfigError } from '../core/errors.js';
import { type Expectation, expectSchema, replySchema, type Stubs, stubsSchema } from '../core/eval-case.js';
import { isRecord, type JsonObject } from '../core/json.js';
import { didYouMean } from '../core/nearest.js';
import type { Brief } from '../core/run.js';
import { durationSchema, listOf } from '../core/schemas.js';
import type { ScriptedReply } from '../core/setup.js';
import { messageOf } from '../core/text.js';
import { isControl } from '../tools/controls.js';
import { jsonObjectSchema, type LimitSettings, limitsSchema } from './agent.js';
import { taskSchema } from './brief.js';
import type { Locate, Path } from './problems.js';
import type { Project } from './project.js';
import { findAgent, taskOf } from './task.js';
import { readLocatedYaml } from './yaml.js';

const MAX_CASES = 5000;
const NEVER_REAL = ['remember', 'forget', 'http_request'];
const SUITE_FILE = /^([^.].*)\.ya?ml$/i;

const label = z.union([z.string().trim().min(1).max(200), z.int().transform(String)]);

/** A heading with nothing under it counts as left out. */
function filled(value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null)) : value;
}

/** Set for the suite, and replaced or added to by a case. */
const shared = {
  agent: label.optional(),
  user: label.optional(),
  inputs: jsonObjectSchema.optional(),
  limits: limitsSchema.optional(),
  stubs: stubsSchema.optional(),
  replies: listOf(replySchema),
};

const caseSchema = z.strictObject({
  name: label,
  tags: listOf(label),
  task: taskSchema.optional(),
  ...shared,
  expect: z.preprocess(filled, expectSchema).prefault({}),
});

const suiteSchema = z.strictObject({
  description: z.string().optional(),
  ...shared,
  within: durationSchema.optional(),
  threshold: z
    .preprocess(shareOf, z.number({ error: 'expected a share such as 90% or 0.9' }).min(0).max(1, 'write 90% or 0.9'))
    .optional(),
  cases: z.array(z.preprocess(filled, caseSchema)).min(1, 'needs at least one case').max(MAX_CASES),
});

/** `90%` as 0.9. Anything else is left as it is. */
export function shareOf(value: unknown): unknown {
  const [, percent] = (typeof value === 'string' && /^(\d+(?:\.\d+)?) ?%$/.exec(value)) || [];
  return percent === undefined ? value : Number(`${percent}e-2`);
}

export interface EvalCase {
  name: string;
  tags: string[];
  agent: string;
  task?: string | Brief;
  inputs: JsonObject;
  user?: string;
  limits: LimitSettings;
  stubs: Stubs;
  replies: ScriptedReply[];
  expect: Expectation;
}

export interface Suite {
  name: string;
  file: string;
  /** The share of runs that must pass. */
  threshold?: number;
  cases: EvalCase[];
  locate: Locate;
}

/** The suites' files, by name. */
export async function suiteFiles(root: string): Promise<Map<string, string>> {
  const folder = join(root, 'evals');
  const files = new Map<string, string>();
  const listed = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [];
    throw new ConfigError(`${folder} cannot be read: ${messageOf(error)}`);
  });
  for (const file of listed.sort()) {
    const [, name] = SUITE_FILE.exec(file) ?? [];
    if (name === undefined) continue;
    if (files.has(name)) throw new ConfigError(`Two files in ${folder} are the suite "${name}". Rename one of them.`);
    files.set(name, join(folder, file));
  }
  return files;
}

export async function suiteFile(root: string, name: string): Promise<string> {
  const files = await suiteFiles(root);
  const file = files.get(name);
  if (file) return file;
  const names = [...files.keys()];
  const known = names.length > 0 ? ` The suites are ${names.join(', ')}.` : ' Add one as evals/NAME.yaml.';
  throw new ConfigError(`There is no eval suite "${name}".${didYouMean(name, names) || known}`);
}

/** Each case comes with the suite's settings folded in. */
export async function readSuite(root: string, name: string): Promise<Suite> {
  const file = await suiteFile(root, name);
  const { value: suite, locate } = await readLocatedYaml(file, suiteSchema);
  const seen = new Set<string>();
  const cases = suite.cases.map((own, at): EvalCase => {
    if (seen.has(own.name))
      throw new ConfigError(`${locate(['cases', at, 'name'])}: another case is already named "${own.name}".`);
    seen.add(own.name);
    const stubs = { ...suite.stubs };
    for (const [tool, list] of Object.entries(own.stubs ?? {}))
      stubs[tool] = [...list, ...(Object.hasOwn(stubs, tool) ? (stubs[tool] ?? []) : [])];
    return {
      ...own,
      agent: own.agent ?? suite.agent ?? name,
      user: own.user ?? suite.user,
      inputs: { ...suite.inputs, ...own.inputs },
      limits: { ...suite.limits, ...own.limits },
      stubs,
      replies: [...own.replies, ...suite.replies],
      expect: { ...own.expect, within: own.expect.within ?? suite.within },
    };
  });
  return { name, file, threshold: suite.threshold, cases, locate };
}

/** Refuses a case whose agent, tools or inputs the project lacks: a misspelt tool would make it prove nothing. */
export async function checkCase({ agents, catalog }: Project, { cases, locate }: Suite, one: EvalCase): Promise<void> {
  const refuse = (path: Path, message: string): never => {
    throw new ConfigError(`${locate(['cases', cases.indexOf(one), ...path])}: case "${one.name}": ${message}`);
  };
  try {
    taskOf(findAgent(agents, one.agent), { ...one, chat: false });
  } catch (error) {
    refuse([], messageOf(error));
  }
  const named: [Path, (string | undefined)[]][] = [
    [['expect', 'tools'], (one.expect.tools ?? []).flatMap(({ tool }) => tool)],
    [['expect', 'notTools'], one.expect.notTools.flatMap(({ tool }) => tool)],
    [['stubs'], Object.entries(one.stubs).flatMap(([tool, list]) => [tool, ...list.map(({ after }) => after)])],
    [['replies'], one.replies.map(({ tool }) => tool)],
  ];
  for (const [path, names] of named) {
    for (const name of names) {
      if (name === undefined || name === 'load_tools') continue;
      const tool = await catalog.find(name);
      if (!tool) refuse(path, `there is no tool "${name}".${didYouMean(name, catalog.names())}`);
      else if (path[0] === 'stubs' && (isControl(tool) || name === 'search_history'))
        refuse(path, `${name} runs inside the run itself and takes no stub. Use replies, or stub a sub-agent's tools.`);
    }
  }
  for (const [name, list] of Object.entries(one.stubs)) {
    if (list.some(({ real }) => real) && (NEVER_REAL.includes(name) || !catalog.local(name)))
      refuse(
        ['stubs', name],
        `${name} acts outside the run's output folder, so it cannot be "real". Give it a result.`,
      );
  }
}
