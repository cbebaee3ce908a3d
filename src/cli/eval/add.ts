// Turns a run that has ended into a case.
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Document, isSeq, parseDocument } from 'yaml';
import { ConfigError } from '../../core/errors.js';
import type { Stub } from '../../core/eval-case.js';
import { contentOf } from '../../core/eval-match.js';
import { recordingOf } from '../../core/eval-recording.js';
import { canonicalJson, type Json, type JsonObject } from '../../core/json.js';
import { maskJson } from '../../core/masking.js';
import type { RunInput, RunResult } from '../../core/run.js';
import { outputPath } from '../../core/run-key.js';
import type { RunEvent } from '../../core/trace.js';
import { recordingsFile, saveEvalFile } from '../../project/eval-files.js';
import { readSuite, suiteFiles } from '../../project/eval-suite.js';
import { FILE_WRITERS } from '../../project/eval-tools.js';
import type { Project } from '../../project/project.js';
import { readTextFile } from '../../project/text-file.js';
import type { ErrandClient } from '../../starter.js';
import { loadResult } from '../../tools/results.js';
import { type Family, readFamily } from './family.js';
import { suiteName } from './select.js';

const MAX_FIGURES = 5;
const MAX_CHAIN = 200;
/** Their results follow from the run itself. */
const NEVER_STUBBED = [...FILE_WRITERS, 'read_result', 'search_history', 'calculate'];

export interface AddOptions {
  suite?: string;
  name?: string;
  stubReads?: boolean;
}

interface Made {
  tool: string;
  args: JsonObject;
  end: RunEvent & { type: 'tool' };
}

/** The calls that were not rejected, in the model's order, with the arguments that they ran with. */
function callsMade(events: RunEvent[]): Made[] {
  const ends = new Map(events.flatMap((end) => (end.type === 'tool' ? [[`${end.runId} ${end.callId}`, end]] : [])));
  const decisions = new Map(events.flatMap((one) => (one.type === 'decision' ? [[one.id, one]] : [])));
  const approvals = new Map(
    events.flatMap((event) => {
      if (event.type !== 'request' || event.request.kind !== 'approval') return [];
      const { id, step, tool, arguments: args } = event.request;
      return [[canonicalJson([event.runId, step, tool, args]), decisions.get(id)]];
    }),
  );
  return events.flatMap((event) =>
    (event.type === 'model' ? event.calls : []).flatMap(({ id, name: tool, arguments: asked }) => {
      const end = ends.get(`${event.runId} ${id}`);
      const decision = approvals.get(canonicalJson([event.runId, event.step, tool, asked]));
      return end && (decision?.action ?? 'approve') === 'approve'
        ? { tool, args: decision?.arguments ?? asked, end }
        : [];
    }),
  );
}

async function outcomeOf({ storage }: Project, { end: { ok, text, stored } }: Made): Promise<Stub> {
  if (!ok) return { error: text };
  const whole = (stored && (await loadResult(storage.blobs, stored.handle))) ?? text;
  try {
    const result = JSON.parse(whole) as Json;
    // Only what comes back byte for byte, so that a long id keeps its digits.
    return { result: JSON.stringify(result) === whole ? result : whole };
  } catch {
    return { result: whole };
  }
}

async function stubsOf(
  project: Project,
  { setups, events }: Family,
  { effects }: RunResult,
  reads: boolean,
): Promise<object> {
  const made = callsMade(events);
  const tools = setups
    .flatMap((setup) => setup.tools)
    .filter(({ name, control }) => !control && !NEVER_STUBBED.includes(name));
  const stubs = new Map<string, Stub[]>();
  for (const { name, narrows } of tools) {
    const isEffect = effects.some(({ tool }) => tool === name);
    // The clock is frozen too, or no recorded date would ever trace again.
    if (stubs.has(name) || !(isEffect || reads || name === 'current_time')) continue;
    const calls = made.filter(({ tool }) => tool === name);
    const keys = calls.map(({ args }) => canonicalJson(args));
    const listed = calls.map(async (call, at): Promise<Stub> => {
      const when = isEffect && !narrows && calls.length === 1 ? undefined : call.args;
      const times = keys.includes(keys[at] ?? '', at + 1) ? 1 : undefined;
      return { when, times, ...(await outcomeOf(project, call)) };
    });
    // A call with fewer arguments would also fit the stub of one with more.
    const size = ({ when = {} }: Stub): number => Object.keys(when).length;
    if (calls.length > 0)
      stubs.set(
        name,
        (await Promise.all(listed)).sort((a, b) => size(b) - size(a)),
      );
  }
  return Object.fromEntries(stubs);
}

function repliesOf(events: RunEvent[]): object[] {
  const order = events.flatMap((event) => (event.type === 'request' ? event.request : []));
  return order.flatMap(({ id, kind, tool = '*' }) => {
    const decision = events.filter((event) => event.type === 'decision').find((event) => event.id === id);
    // The stub holds the outcome, so nobody will be in doubt of it.
    if (!decision || kind === 'unknown-outcome') return [];
    if (decision.action === 'answer') return { answer: decision.text };
    if (decision.action !== 'approve') return { reject: tool, reason: decision.text };
    return { approve: tool, arguments: decision.edited ? decision.arguments : undefined };
  });
}

function expectationOf({ setups, events }: Family, { reason, answer, output, files }: RunResult, id: string): object {
  const worked = callsMade(events).flatMap(({ tool, end }) => (end.ok && end.runId === id ? tool : []));
  const checked = events.filter((event) => event.type === 'checks').findLast(({ runId }) => runId === id);
  const cited = checked?.citations.flatMap(({ claim, where, source }) =>
    where === 'answer' && source !== 'task' ? claim : [],
  );
  const folders = setups.map(({ run }) => outputPath(run, ''));
  const names = files.flatMap((path) =>
    folders.flatMap((folder) => (path.startsWith(folder) ? path.slice(folder.length) : [])),
  );
  return {
    tools: worked.length > 0 ? worked.filter((tool, at) => tool !== worked[at - 1]).slice(0, MAX_CHAIN) : undefined,
    answer: [...new Set(cited)].filter(contentOf(answer)).slice(0, MAX_FIGURES),
    output,
    files: Object.fromEntries(names.map((name) => [name, []])),
    reason: reason === 'answered' ? undefined : reason,
  };
}

function withoutEmpty(fields: object): object {
  const isEmpty = (value: unknown): boolean =>
    value == null || (typeof value === 'object' && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}

function resultToCopy({ input, setups: [setup], events }: Family, id: string): RunResult {
  const refuse = (why: string): never => {
    throw new ConfigError(`The run "${id}" cannot become a case: ${why}`);
  };
  const last = events.at(-1);
  if (last?.type !== 'ended' || last.runId !== id) return refuse('it has not ended yet.');
  if (!setup || ['cancelled', 'terminated'].includes(last.result.reason)) refuse(`it ended as ${last.result.reason}.`);
  if (setup?.rehearsal) refuse('it is an eval already. To keep its replies, use `errand eval --record`.');
  if (setup?.parent !== undefined) refuse(`it is a sub-agent's. Add its parent, "${setup.parent}".`);
  if (setup?.chat || (input as RunInput).fork || events.some(({ type }) => type === 'said'))
    refuse('a case has one task, and this is a chat, a fork or a run that a person steered.');
  return last.result;
}

export async function addCase(
  project: Project,
  client: ErrandClient,
  id: string,
  options: AddOptions,
): Promise<{ suite: string; case: string; file: string }> {
  const family = await readFamily(client, id);
  const result = resultToCopy(family, id);
  const { agent, task, inputs, user, limits } = family.input as RunInput;
  const [suite, name] = [suiteName(options.suite ?? agent), (options.name ?? id).trim()];
  if (!/^[^.]/.test(suite) || name === '' || name.length > 200)
    throw new ConfigError("A suite's name may not be empty or start with a dot, and a case's has 1 to 200 characters.");
  const known = (await suiteFiles(project.root)).get(suite);
  const file = known ?? join(project.root, 'evals', `${suite}.yaml`);
  if (known && (await readSuite(project.root, suite)).cases.some((one) => one.name === name))
    throw new ConfigError(`The suite "${suite}" already has a case "${name}". Give another with --name.`);
  const document = known ? parseDocument(await readTextFile(file)) : new Document({ agent, cases: [] });
  const cases = document.get('cases');
  if (!isSeq(cases)) throw new ConfigError(`${file}: "cases" must be written as a list here, to add to it.`);

  const hidden = <Value>(value: Value): Value =>
    maskJson(project.redactor.json(JSON.parse(JSON.stringify(value))), family.setups[0]?.reveal) as Value;
  const described = withoutEmpty({
    agent: agent === (document.get('agent') ?? suite) ? undefined : agent,
    ...{ task, inputs, user },
    // A date that has passed would end every later run at once.
    limits: withoutEmpty({ ...limits, deadline: undefined }),
    replies: repliesOf(family.events),
    stubs: await stubsOf(project, family, result, options.stubReads === true),
    expect: withoutEmpty(expectationOf(family, result, id)),
  });
  cases.add(document.createNode({ name, ...hidden(described) }));

  const target = { name: suite, file };
  const recordings = { ...(await recordingsFile.read(target)), [name]: hidden(recordingOf(family.events)) };
  await mkdir(dirname(file), { recursive: true });
  await recordingsFile.write(target, recordings);
  await saveEvalFile(file, document.toString({ lineWidth: 0 }));
  return { suite, case: name, file };
}
