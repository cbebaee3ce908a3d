import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { jsonBytes } from '../core/compaction.js';
import { ConfigError, RunError } from '../core/errors.js';
import type { Json, JsonObject } from '../core/json.js';
import type { Inherited, Resolved, ResolveResult } from '../core/records.js';
import type { RunRef } from '../core/run.js';
import { outputPath, runKey } from '../core/run-key.js';
import type { ModelChoice, Setup } from '../core/setup.js';
import { asData } from '../core/text.js';
import type { Entry } from '../core/transcript.js';
import type { Agent } from '../project/agent.js';
import { modelNamesOf } from '../project/models.js';
import type { Project } from '../project/project.js';
import { findAgent, type ParsedInput, parseInput, type Task, taskOf } from '../project/task.js';
import { alive, type Dependencies, type ForkPoint, reported } from './context.js';
import { instructionsOf, isGrounded, limitsOf, recordTools } from './record-setup.js';
import { rehearse } from './rehearsal.js';
import { Chain, digest, hashOf } from './transcripts.js';

const MAX_SETUP_BYTES = 640 * 1024;
const RECALLED = 8;

export interface ResolveInput {
  /** Whatever the run was started with. */
  input: unknown;
  id: string;
  firstRunId: string;
  parent?: string;
  now: number;
  /** Set for the local activity, which must not wait on a server. */
  quickly?: boolean;
}

export function loadAgent(dependencies: Dependencies, request: ResolveInput): Promise<ResolveResult> {
  const { project, transcripts } = dependencies;
  return alive(dependencies, async () => {
    try {
      const input = parseInput(request.input);
      const agent = findAgent(project.agents, input.agent);
      const slow = input.fork || input.eval || project.catalog.usesMcp(agent) || usesMemory(agent);
      if (slow && request.quickly) return { type: 'slow' };
      const { chain, ...resolved } = await record(dependencies, request, agent, input);
      const { run } = resolved.setup;
      transcripts.keepSetup({ key: run.key, setup: resolved.hash }, resolved.setup);
      transcripts.keepChain(run.key, chain);
      return reported(dependencies, run, resolved);
    } catch (error) {
      if (!(error instanceof ConfigError || error instanceof RunError)) throw error;
      return { type: 'invalid', message: project.redactor.text(error.message).slice(0, 4000) };
    }
  });
}

function usesMemory({ tools }: Agent): boolean {
  return tools.includes('remember') || tools.includes('recall');
}

async function record(
  dependencies: Dependencies,
  request: ResolveInput,
  agent: Agent,
  given: ParsedInput,
): Promise<Resolved & { chain: Chain }> {
  const { project, searchable } = dependencies;
  if (given.delegation && request.parent === undefined)
    throw new ConfigError('input: "delegation" is only for the run of a sub-agent.');
  const origin = given.fork && (await dependencies.forkPoint(given.fork.runId, given.fork.step));
  const { input, rehearsal = origin?.setup.rehearsal } = given.eval ? await rehearse(project, given) : { input: given };
  const task: Task = origin ? { ...origin.setup, text: '' } : taskOf(agent, input);
  const run: RunRef = {
    id: request.id,
    key: runKey(request.id, request.firstRunId),
    agent: agent.name,
    user: origin?.setup.run.user ?? input.user,
  };

  const limits = limitsOf(
    agent.limits,
    { ...input.limits, depth: input.delegation?.depth ?? input.limits.depth },
    request.now,
  );
  // An eval that replays recorded replies needs no model and no key.
  const live = !rehearsal?.ref.replay;
  if (live) project.models.usedBy(agent);
  if (live && limits.costUsd !== undefined) await project.models.requirePrices(agent);
  const choice = (name: string): ModelChoice => ({ name, maxTimeMs: live ? project.model(name).maxTimeMs : 60_000 });
  const instructions = instructionsOf(agent);
  const tools = recordTools(project, agent, await project.catalog.toolsOf(agent));
  const { timeout, approvers, notRequester } = agent.approval;
  const setup: Setup = {
    run,
    definition: digest(
      JSON.stringify([instructions, tools.map(({ name, description, parameters }) => [name, description, parameters])]),
    ),
    instructions,
    inputs: task.inputs,
    tools,
    allow: agent.allow,
    models: modelNamesOf(agent).map(choice),
    escalate: agent.escalate && { model: choice(agent.escalate.model), after: agent.escalate.after },
    limits,
    retryDelaysMs: agent.retryDelays,
    contextTokens: agent.context.tokens,
    parallelCalls: agent.parallelCalls,
    approval: { timeoutMs: timeout, approvers, notRequester },
    planning: agent.planning,
    checks: agent.checks as Json[],
    output: agent.output,
    acceptance: task.acceptance,
    critique: agent.critique as JsonObject | undefined,
    grounding: isGrounded(agent),
    reveal: agent.reveal,
    chat: input.chat || origin?.setup.chat === true,
    notify: project.settings.notify !== undefined && !rehearsal,
    searchable,
    priority: input.priority,
    parent: input.delegation && request.parent,
    rehearsal,
  };
  if (jsonBytes(setup) > MAX_SETUP_BYTES)
    throw new ConfigError(
      `The instructions, inputs and tool schemas of "${agent.name}" are over 640 KB together. List fewer tools.`,
    );

  const entries = origin ? forkedEntries(origin, input.fork?.say) : await firstEntries(project, agent, run, task.text);
  const chain = new Chain().with(entries);
  const inherited = origin && (await inherit(project, origin, run));
  return { type: 'resolved', setup, hash: hashOf(setup), entries, head: chain.head, inherited, chain };
}

async function firstEntries({ storage, redactor }: Project, agent: Agent, run: RunRef, task: string): Promise<Entry[]> {
  const entries: Entry[] = task ? [{ role: 'user', kind: 'brief', step: 0, text: redactor.text(task) }] : [];
  const memories = usesMemory(agent) ? await storage.memory.forTask(run, task, RECALLED) : [];
  if (memories.length === 0) return entries;
  const lines = memories.map(({ id, kind, text }) => `- (${kind}, id ${id}) ${text}`).join('\n');
  return [
    ...entries,
    {
      role: 'user',
      kind: 'memory',
      step: 0,
      text: `What you remembered in earlier runs:\n${asData('memory', redactor.text(lines))}`,
    },
  ];
}

function forkedEntries({ entries, step }: ForkPoint, say: string | undefined): Entry[] {
  return say ? [...entries, { role: 'user', kind: 'person', step, text: say }] : entries;
}

/** A fork gets its own copy of the output files that the original had written by that step. */
async function inherit(
  { storage }: Project,
  { setup, step, unlocked, archive, plan, files }: ForkPoint,
  run: RunRef,
): Promise<Inherited> {
  const [from, to] = [storage.output(setup.run.key), storage.output(run.key)];
  const copied: string[] = [];
  for (const path of files) {
    const name = path.slice(outputPath(setup.run, '').length);
    const bytes = await from.read(name);
    if (!bytes) continue;
    await mkdir(dirname(join(to.dir, name)), { recursive: true });
    await writeFile(join(to.dir, name), bytes);
    copied.push(outputPath(run, name));
  }
  if (copied.length > 0) await to.push();
  return { step, unlocked, archive, plan, files: copied };
}
