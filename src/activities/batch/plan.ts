// Checks a batch's input and fixes its items, so that nothing that happens to the file afterwards changes the batch.
import { z } from 'zod';
import { type BatchInput, type BatchPlan, type ItemResult, itemResult } from '../../core/batch.js';
import { jsonBytes } from '../../core/compaction.js';
import { ConfigError } from '../../core/errors.js';
import { isRecord, type JsonObject } from '../../core/json.js';
import { MAX_INPUT_BYTES } from '../../core/protocol.js';
import { emptyResult, type RunInput } from '../../core/run.js';
import { UNDECODABLE } from '../../core/signals.js';
import { clip, messageOf } from '../../core/text.js';
import type { Agent } from '../../project/agent.js';
import { FILE_WRITERS } from '../../project/eval-tools.js';
import { parseOrExplain } from '../../project/problems.js';
import type { Project } from '../../project/project.js';
import { checkInput, findAgent, parseInput } from '../../project/task.js';
import { createWorkspace } from '../../tools/workspace.js';
import { type ItemList, isGlob, itemsOfFile, itemsOfFiles, itemsOfGlob, itemsOfList } from './items.js';
import { BatchStore, type Entry, type Manifest, type Settings } from './store.js';

const DEFAULT_CONCURRENCY = 20;
const TASK_FIELDS = ['task', 'Task', 'TASK'];
const SOURCES = ['file', 'files', 'items', 'snapshot', 'retry'] as const;

const name = z.string().min(1);
const inputSchema = z.strictObject({
  agent: name.optional(),
  file: name.optional(),
  files: z.array(name).optional(),
  items: z.array(z.record(z.string(), z.unknown())).optional(),
  snapshot: z.uuid().optional(),
  retry: name.optional(),
  repeatWrites: z.boolean().optional(),
  // These four are a run's own, and are checked as such.
  task: z.unknown().optional(),
  inputs: z.unknown().optional(),
  user: z.unknown().optional(),
  limits: z.unknown().optional(),
  concurrency: z.int().min(1).max(500).optional(),
  maxCostUsd: z.number().positive().optional(),
});

export function parseBatchInput(input: unknown): BatchInput {
  const example = '{"agent": "NAME", "file": "data/items.csv"}';
  if (!isRecord(input) || UNDECODABLE in input)
    throw new ConfigError(`The input must be one JSON object, such as ${example}.`);
  const given = Object.fromEntries(Object.entries(input).filter(([, value]) => value != null));
  const parsed = parseOrExplain(inputSchema, given, () => 'input') as BatchInput;
  if (SOURCES.filter((source) => source in parsed).length !== 1 || !(parsed.agent ?? parsed.retry))
    throw new ConfigError(`A batch needs an agent and one of file, files, items or retry, as in ${example}.`);
  return parsed;
}

/** A row's own values win over the batch's. An empty cell gives way to a default. */
export function inputOf(settings: Settings, agent: Agent | undefined, fields: JsonObject): RunInput {
  const { [TASK_FIELDS.find((field) => field in fields) ?? 'task']: task, ...own } = fields;
  const defaults = { ...agent?.inputs, ...settings.inputs };
  const given = Object.entries(own).filter(([field, value]) => value !== '' || !Object.hasOwn(defaults, field));
  return {
    ...settings,
    task: (task as RunInput['task']) || settings.task,
    inputs: { ...settings.inputs, ...Object.fromEntries(given) },
    priority: 'batch',
  };
}

/** A batch may read the project folder, as `errand tool` may, and whatever else its agent may. */
async function readItems(project: Project, agent: Agent, key: string, input: BatchInput): Promise<ItemList> {
  const { root, storage } = project;
  const allow = { ...agent.allow, read: ['.', ...agent.allow.read] };
  const workspace = createWorkspace({ root, allow, output: storage.output(key), blobs: storage.blobs });
  const { file, files = [], items } = input;
  try {
    if (items) return itemsOfList(items);
    if (file === undefined) {
      for (const path of files) await workspace.readable(path);
      return itemsOfFiles(files);
    }
    if (await isGlob(root, file)) return await itemsOfGlob({ root, readable: workspace.readable }, file);
    return await itemsOfFile(await workspace.readable(file), file);
  } finally {
    await workspace.close();
  }
}

/** Why running the item again would repeat something, if it would. A new run has new idempotency keys too. */
function whyHeld(project: Project, agent: Agent, { reason, effects, effectsOmitted }: ItemResult): string | undefined {
  const harmless = (tool: string, byAnother: boolean): boolean =>
    FILE_WRITERS.includes(tool) &&
    (byAnother ? [...project.agents.values()] : [agent]).every(({ allow }) => allow.write.length === 0);
  const acted = effects.filter(
    ({ tool, outcome, runId }) => (outcome === 'done' || outcome === 'unknown') && !harmless(tool, Boolean(runId)),
  );
  if (acted.length > 0) {
    const calls = new Set(acted.map(({ tool, outcome }) => `${tool} (${outcome})`));
    return `Not run again, since it called ${[...calls].join(', ')}.`;
  }
  const mayAct = agent.tools.some(
    (tool) => project.agents.has(tool) || (project.catalog.local(tool)?.effect !== 'read' && !harmless(tool, false)),
  );
  return mayAct && (effectsOmitted || reason === 'terminated')
    ? 'Not run again, since only its trace tells what it changed.'
    : undefined;
}

async function* retried(project: Project, agent: Agent, earlier: Manifest, repeat = false): AsyncIterable<Entry> {
  for await (const [, entry] of new BatchStore(project.storage.blobs).outcomes(earlier)) {
    const { result, tries = 0 } = entry;
    if (!result?.runId || result.status === 'completed') yield entry;
    else {
      const held = repeat ? undefined : whyHeld(project, agent, result);
      yield held ? { ...entry, result: { ...result, held } } : { fields: entry.fields, tries: tries + 1 };
    }
  }
}

function checkItem(project: Project, settings: Settings, fields: JsonObject): void {
  const agent = project.agents.get(settings.agent);
  const input = inputOf(settings, agent, fields);
  if (!input.task && !agent?.task && TASK_FIELDS.some((field) => field in fields))
    throw new ConfigError('Its task is empty.');
  checkInput(project, input);
}

/** Gives each item that cannot run its result, and counts those that have one. */
async function* vetted(
  project: Project,
  settings: Settings,
  entries: AsyncIterable<Entry> | Iterable<Entry>,
  plan: BatchPlan,
): AsyncIterable<Entry> {
  for await (const { fields, problem, tries, result: had } of entries) {
    const item = ++plan.total;
    let result = had?.runId === undefined ? undefined : had;
    try {
      if (problem) throw new ConfigError(problem);
      if (!result) checkItem(project, settings, fields);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      const message = project.redactor.text(clip(messageOf(error), 2000));
      result = itemResult(item, undefined, emptyResult('failed', 'invalid_input', message));
    }
    if (result) plan[result.status === 'completed' ? 'done' : 'failed'] += 1;
    if (result?.held) plan.held += 1;
    const huge = result && jsonBytes(fields) > MAX_INPUT_BYTES;
    yield huge ? { fields: {}, problem: result?.message, result } : { fields, problem, tries, result };
  }
}

async function* stored(store: BatchStore, id: string, notes: string[]): AsyncIterable<Entry> {
  const snapshot = await store.snapshot(id);
  if (!snapshot) throw new ConfigError("This worker does not share the command's result store, which holds the items.");
  notes.push(...snapshot.notes);
  for await (const [, entry] of store.entries(snapshot)) yield entry;
}

/** Throws a ConfigError or a ToolError for a batch that cannot begin. */
export async function makePlan(project: Project, id: string, key: string, given: unknown): Promise<BatchPlan> {
  const store = new BatchStore(project.storage.blobs);
  const made = await store.find(key);
  if (made) return store.putManifest(id, made).then(() => made.plan);

  const input = parseBatchInput(given);
  const earlier = input.retry === undefined ? undefined : await store.latest(input.retry);
  if (input.retry !== undefined && !earlier) throw new ConfigError(`There is no batch "${input.retry}" to retry.`);
  const before = earlier?.settings;
  const agent = findAgent(project.agents, input.agent ?? before?.agent ?? '');
  const settings: Settings = {
    agent: agent.name,
    task: input.task ?? before?.task,
    inputs: input.inputs ?? before?.inputs,
    user: input.user ?? before?.user,
    limits: input.limits ?? before?.limits,
  };
  parseInput(settings);
  project.models.usedBy(agent);
  const { concurrency = earlier?.plan.cap ?? DEFAULT_CONCURRENCY, maxCostUsd = earlier?.plan.maxCostUsd } = input;
  if (maxCostUsd !== undefined) await project.models.requirePrices(agent);

  const list = earlier || input.snapshot ? undefined : await readItems(project, agent, key, input);
  const notes = list?.notes ?? [];
  const entries = earlier
    ? retried(project, agent, earlier, input.repeatWrites)
    : (list?.entries ?? stored(store, input.snapshot ?? '', notes));
  const counts = { total: 0, done: 0, failed: 0, held: 0 };
  const plan: BatchPlan = { key, agent: agent.name, ...counts, notes, cap: concurrency, maxCostUsd };
  const snapshot = await store.putSnapshot(vetted(project, settings, entries, plan), notes);
  plan.notes = project.redactor.json(notes);
  if (!earlier && plan.failed === plan.total) {
    for await (const [, { fields, result }] of store.entries(snapshot)) {
      const has = clip(Object.keys(fields).join(', '), 500);
      throw new ConfigError(`No item can run. The first${has && `, with the fields ${has}`}: ${result?.message}`);
    }
  }
  await store.putManifest(id, { plan, snapshot, settings, origin: earlier?.origin ?? key });
  return plan;
}
