// The loop that Errand is compared with: ask the model, run its calls, and take its first answer as done.
// It has Errand's prompt, model client, tools, stubs and scripted people, and no repair, checks or grounding.
// test/live/compare.mjs runs it.
import { randomUUID } from 'node:crypto';
import { approvalSetting, instructionsOf, recordTools } from '../dist/activities/record-setup.js';
import { findJson } from '../dist/checks/output.js';
import { scoreRun } from '../dist/core/scoring.js';
import { stagedTool } from '../dist/project/eval-tools.js';
import { modelNamesOf } from '../dist/project/models.js';
import { taskOf } from '../dist/project/task.js';

const signal = new AbortController().signal;
const failed = (text) => ({ ok: false, text });

/** Takes the first of the case's replies that fits. */
function replyTo(replies, tool, action) {
  const at = replies.findIndex((reply) => [action, 'reject'].includes(reply.action) && (reply.tool ?? tool) === tool);
  return at === -1 ? { action: 'reject' } : replies.splice(at, 1)[0];
}

async function runCall(session, run, { name, arguments: given }) {
  const { project, one } = session;
  const { agent, tools, replies, scope, tally } = run;
  const found = tools.find((tool) => tool.name === name);
  if (!found) return failed(`There is no tool ${name}.`);
  const tool = stagedTool(found, { stubs: async () => one.stubs, tally, output: scope.output });
  const inspection = await project.toolbox.inspect(tool, given, scope);
  if (inspection.kind === 'invalid') return failed(inspection.message);

  if (found.control === 'wait') return { ok: true, text: 'The wait is over.' };
  if (found.control === 'update_plan') return { ok: true, text: 'Noted.' };
  if (found.control === 'agent') {
    const { reason, answer } = await loop(session, name, given);
    return reason === 'answered' ? { ok: true, text: answer } : failed(`${name} stopped: ${reason}`);
  }
  const asks = found.control ?? approvalSetting(project, agent, name) ?? inspection.approval;
  const reply = asks ? replyTo(replies, name, found.control ? 'answer' : 'approve') : {};
  if (reply.action === 'reject') return failed(`Rejected: ${reply.text ?? 'Nobody is available.'}`);
  if (reply.action === 'answer') return { ok: true, text: reply.text };
  const attempt = { idempotencyKey: randomUUID(), signal, inlineBytes: Infinity };
  const outcome = await project.toolbox.run(tool, reply.arguments ?? given, scope, attempt);
  return outcome.kind === 'done' ? { ok: true, text: outcome.text } : failed(outcome.message);
}

async function loop(session, name, { task, inputs = {} }) {
  const { project, one, calls, usage, folders } = session;
  const agent = project.agents.get(name);
  const brief = taskOf(agent, { task, inputs, chat: false });
  const key = `plain-${randomUUID().slice(0, 8)}`;
  const output = project.storage.output(key);
  const counts = new Map();
  const count = async (what) => counts.get(what) ?? 0;
  const run = {
    agent,
    tools: await project.catalog.toolsOf(agent),
    replies: [...one.replies],
    scope: { run: { id: key, key, agent: name, user: one.user }, inputs: brief.inputs, allow: agent.allow, output },
    tally: { count, add: async (what) => counts.set(what, (await count(what)) + 1).get(what) },
  };
  folders.push(output);
  const tools = recordTools(project, agent, run.tools)
    .filter(({ unlockedBy }) => unlockedBy === undefined)
    .map(({ name, description, parameters }) => ({ name, description, parameters }));
  const model = project.model(modelNamesOf(agent)[0]);
  const entries = [{ role: 'user', kind: 'brief', step: 0, text: brief.text }];

  for (let step = 1; step <= (agent.limits.steps ?? 20); step++) {
    const request = { instructions: instructionsOf(agent), entries, tools, parallelCalls: agent.parallelCalls, step };
    const outcome = await model.complete(request, { signal });
    if (outcome.kind === 'fault') return { reason: 'model_error', message: outcome.fault.message, answer: '' };
    usage.steps++;
    usage.inputTokens += outcome.usage.inputTokens;
    usage.outputTokens += outcome.usage.outputTokens;
    // A reply that is cut off or unreadable counts as a failure, and not as a wrong result passed off as done.
    if (outcome.kind !== 'reply') return { reason: 'repeated_failures', message: outcome.message, answer: '' };
    const { entry } = outcome;
    if (entry.calls.length === 0) return { reason: 'answered', answer: entry.text };
    entries.push(entry);
    for (const call of entry.calls) {
      const result = await runCall(session, run, call);
      calls.push({ tool: call.name, arguments: call.arguments, ok: result.ok, step: `${key} ${step}` });
      entries.push({ role: 'tool', step, callId: call.id, tool: call.name, ...result });
    }
  }
  return { reason: 'max_steps', answer: '' };
}

/** Runs one eval case, and gives what `errand eval --json` gives for a run. */
export async function runPlain(project, one) {
  const session = { project, one, calls: [], folders: [], usage: { steps: 0, inputTokens: 0, outputTokens: 0 } };
  const began = Date.now();
  const ended = await loop(session, one.agent, one);
  const ms = Date.now() - began;
  const files = new Map();
  for (const folder of session.folders) {
    for (const name of Object.keys(one.expect.files)) {
      const bytes = await folder.read(name);
      if (bytes) files.set(name, bytes.toString());
    }
  }
  const seen = { ...ended, output: findJson(ended.answer).value, calls: session.calls, files, ungrounded: 0, ms };
  return { ...scoreRun(one.expect, seen), reason: ended.reason, text: ended.answer, ms, usage: session.usage };
}
