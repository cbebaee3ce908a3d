// What makes a run an eval case: its task, its stand-ins for tools, and its recorded replies.
import { stat } from 'node:fs/promises';
import { ConfigError } from '../core/errors.js';
import type { Stubs } from '../core/eval-case.js';
import { CHILD_ID, KEY_MARK, placeOf, type RecordedReply, type Recording } from '../core/eval-recording.js';
import type { ModelOutcome } from '../core/model.js';
import { didYouMean } from '../core/nearest.js';
import type { Rehearsal, Setup } from '../core/setup.js';
import { noUsage } from '../core/usage.js';
import { recordingsFile } from '../project/eval-files.js';
import { checkCase, readSuite, type Suite, suiteFile } from '../project/eval-suite.js';
import { stagedTool, type Tally } from '../project/eval-tools.js';
import type { Project } from '../project/project.js';
import type { ParsedInput } from '../project/task.js';
import type { ToolDefinition } from '../tools/definition.js';
import { digest } from './transcripts.js';

/** Stored beside large results, since it may outgrow a payload. `Rehearsal.script` is its key. */
interface Script {
  stubs: Stubs;
  recording?: Recording;
}

/** The suite that a project read last, so that its cases do not each parse it again. */
const lastRead = new WeakMap<Project, { version: string; suite: Suite }>();
const scripts = new WeakMap<Setup, Script>();
/** The end of each run's queue of changes to its tally. */
const counting = new WeakMap<Setup, Promise<unknown>>();

async function currentSuite(project: Project, name: string): Promise<Suite> {
  const { mtimeMs, size } = await stat(await suiteFile(project.root, name));
  const version = `${name} ${mtimeMs} ${size}`;
  const known = lastRead.get(project);
  const suite = known?.version === version ? known.suite : await readSuite(project.root, name);
  lastRead.set(project, { version, suite });
  return suite;
}

/** A sub-agent keeps its own task, and shares the rest. */
export async function rehearse(
  project: Project,
  input: ParsedInput,
): Promise<{ input: ParsedInput; rehearsal?: Rehearsal }> {
  const { eval: ref } = input;
  if (!ref) return { input };
  const suite = await currentSuite(project, ref.suite);
  const found = suite.cases.find(({ name }) => name === ref.case);
  if (!found) {
    const names = suite.cases.map(({ name }) => name);
    throw new ConfigError(`The suite "${ref.suite}" has no case "${ref.case}".${didYouMean(ref.case, names)}`);
  }
  await checkCase(project, suite, found);
  const { agent, task, inputs, user, limits, stubs, replies } = found;
  if (!input.delegation && agent !== input.agent)
    throw new ConfigError(`The case "${ref.case}" is for the agent "${agent}", not "${input.agent}".`);
  const recording = ref.replay ? (await recordingsFile.read(suite))?.[ref.case] : undefined;
  if (ref.replay && !recording)
    throw new ConfigError(`The case "${ref.case}" has no recorded replies. Make them with \`errand eval --record\`.`);

  const text = JSON.stringify({ stubs, recording } satisfies Script);
  const script = blobKey(text);
  await project.storage.blobs.put(script, Buffer.from(text));
  const own = { task, inputs, user, limits: { ...limits, ...input.limits } };
  return { input: input.delegation ? input : { ...input, ...own }, rehearsal: { ref, replies, script } };
}

function blobKey(text: string): string {
  return `evals/${Buffer.from(digest(text)).toString('hex')}`;
}

async function scriptOf({ storage }: Project, setup: Setup): Promise<Script> {
  const known = scripts.get(setup);
  if (known) return known;
  const bytes = await storage.blobs.get(String(setup.rehearsal?.script));
  if (!bytes) throw new Error("The case's stubs are not in this worker's result store. Workers must share one.");
  const script = JSON.parse(bytes.toString()) as Script;
  scripts.set(setup, script);
  return script;
}

/** Kept in the result store, so that a stub's `times` and `after` hold on another worker and after a restart. */
function tallyOf({ storage: { blobs } }: Project, setup: Setup): Tally {
  const keyOf = (name: string): string => blobKey(`tally ${setup.run.key} ${name}`);
  const count = async (name: string): Promise<number> => Number((await blobs.get(keyOf(name))) ?? 0);
  const increase = async (name: string): Promise<number> => {
    const next = (await count(name)) + 1;
    await blobs.put(keyOf(name), Buffer.from(String(next)));
    return next;
  };
  return {
    count,
    add(name) {
      const turn = (): Promise<number> => increase(name);
      const added = (counting.get(setup) ?? Promise.resolve()).then(turn, turn);
      counting.set(setup, added);
      return added;
    },
  };
}

export function rehearsedTool(project: Project, setup: Setup, tool: ToolDefinition): ToolDefinition {
  return stagedTool(tool, {
    stubs: async () => (await scriptOf(project, setup)).stubs,
    tally: tallyOf(project, setup),
    output: project.storage.output(setup.run.key),
  });
}

/** Puts today's keys in the place of the recorded run's. A sub-agent leaves its own where its parent and siblings look. */
async function withKeys(
  { storage: { blobs } }: Project,
  { run, parent }: Setup,
  place: string,
  reply: RecordedReply,
): Promise<RecordedReply> {
  const parentKey = parent === undefined ? undefined : CHILD_ID.exec(run.id)?.[1];
  const noted = (family: string | undefined, member: string): string => blobKey(`key ${family} ${member}`);
  if (parentKey) await blobs.put(noted(parentKey, place), Buffer.from(run.key));
  let json = JSON.stringify(reply);
  for (const [mark, other = ''] of json.matchAll(KEY_MARK)) {
    const relative = async (): Promise<Buffer | string | undefined> =>
      (await blobs.get(noted(run.key, other))) ?? (await blobs.get(noted(parentKey, other))) ?? parentKey;
    json = json.replace(mark, String((other === place ? run.key : await relative()) ?? mark));
  }
  return JSON.parse(json) as RecordedReply;
}

/** Undefined unless the run is a replay, which never goes on to a real model. */
export async function recordedReply(project: Project, setup: Setup, step: number): Promise<ModelOutcome | undefined> {
  if (!setup.rehearsal?.ref.replay) return undefined;
  const place = placeOf(setup.run.agent, setup.run.id, setup.parent);
  const recorded = (await scriptOf(project, setup)).recording?.[place]?.[step - 1];
  if (!recorded) {
    const message = `The recording has no reply for step ${step}: today's tools or checks led the run another way.`;
    return { kind: 'fault', fault: { kind: 'permanent', message } };
  }
  const { outcome, text, calls } = await withKeys(project, setup, place, recorded);
  const { steps, toolCalls, ...usage } = noUsage();
  if (outcome) return { kind: outcome, message: text, usage, model: 'replay' };
  const named = calls.map((call, at) => ({ id: `replay_${step}_${at + 1}`, ...call }));
  return { kind: 'reply', entry: { role: 'assistant', step, text, calls: named }, usage, model: 'replay' };
}
