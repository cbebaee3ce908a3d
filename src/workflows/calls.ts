import type { Stopped } from '../core/limits.js';
import { freshLoopWatch, watchForLoop } from '../core/loops.js';
import { EXPIRED, LOOP_WARNING, PLAN_FIRST, rejected, reminder } from '../core/notices.js';
import type { RecordedTool } from '../core/setup.js';
import { critiqueStep } from './answer.js';
import { runControl } from './controls/index.js';
import { changesPlan } from './controls/plan.js';
import { addEffect } from './effects.js';
import { endWith } from './end-call.js';
import type { Slot } from './progress.js';
import { ask } from './requests.js';
import type { Run } from './run.js';
import { noteOf } from './status.js';
import { attemptTool } from './tool-attempt.js';

const REMIND_EVERY_STEPS = 5;

/**
 * Runs what is left of the current step. All its requests open together. Effects then run in the model's order, and
 * reads in parallel, after the effects before them.
 */
export async function runCalls(run: Run): Promise<Stopped | undefined> {
  const { slots } = run.progress;
  if (slots.length === 0) return undefined;
  let effects: Promise<unknown> = Promise.resolve();
  const reads: Promise<void>[] = [];
  const calls = slots.map((slot) => {
    const tool = run.setup.tools.find(({ name }) => name === slot.call.name);
    const { effect, approval } =
      slot.inspection.kind === 'valid' ? slot.inspection : { effect: 'read', approval: false };
    const inOrder = effect !== 'read' || tool?.control === 'wait' || tool?.control === 'update_plan';
    // An effect also lets earlier reads and sub-agents finish, so that they see the world as it was before it.
    const call = runCall(run, slot, tool, inOrder ? Promise.all([effects, ...reads]) : effects);
    if (inOrder) effects = call;
    else if (tool?.control === 'agent' || (!approval && !tool?.control)) reads.push(call);
    return call;
  });
  // After a cancellation every call still gets to say how it ended.
  for (const settled of await Promise.allSettled(calls)) if (settled.status === 'rejected') throw settled.reason;
  return closeStep(run);
}

async function runCall(run: Run, slot: Slot, tool: RecordedTool | undefined, earlier: Promise<unknown>): Promise<void> {
  // The rejection of an earlier call is reported by that call.
  earlier.catch(() => undefined);
  const planned = run.progress.plan || run.progress.slots.some(({ call }) => call.name === 'update_plan');
  while (!slot.ended) {
    run.lap();
    const { inspection } = slot;
    if (inspection.kind === 'invalid' || !tool) {
      await endWith(run, slot, false, inspection.kind === 'invalid' ? inspection.message : 'No such tool.');
    } else if (run.setup.planning && !planned && tool.control !== 'ask_user') {
      await endWith(run, slot, false, PLAN_FIRST);
    } else if (
      inspection.approval &&
      slot.approvedBy === undefined &&
      (tool.control !== 'update_plan' || changesPlan(run, slot))
    ) {
      await seekApproval(run, slot, inspection.diff);
    } else {
      if (tool.control !== 'ask_user' && tool.control !== 'hand_off') {
        await earlier;
        await run.waitWhilePaused();
      }
      if (lacksPlan(run, slot, tool)) await endWith(run, slot, false, PLAN_FIRST);
      else await (tool.control ? runControl(run, slot, tool.control) : attemptTool(run, slot, tool, inspection.effect));
    }
  }
  // A call that ends early must not let a later one overtake an earlier effect.
  await earlier;
}

/** Work waits for a plan, and does not go on after its revision was refused. */
function lacksPlan({ setup, progress }: Run, slot: Slot, { control }: RecordedTool): boolean {
  if (!setup.planning || (control && control !== 'agent' && control !== 'wait')) return false;
  const revision = progress.slots.slice(0, slot.index).findLast(({ call }) => call.name === 'update_plan');
  return !progress.plan || revision?.ended?.entry.ok === false;
}

async function seekApproval(run: Run, slot: Slot, diff: string | undefined): Promise<void> {
  const verdict = await ask(run, slot, {
    kind: 'approval',
    tool: slot.call.name,
    arguments: slot.call.arguments,
    diff,
  });
  if (verdict.action === 'approve') {
    slot.approvedBy = verdict.by;
    if (verdict.arguments) Object.assign(slot, { call: { ...slot.call, arguments: verdict.arguments }, edited: true });
  } else if (verdict.action === 'reject') {
    addEffect(run, slot, 'rejected', { by: verdict.by, note: verdict.reason });
    await endWith(run, slot, false, rejected(verdict.by, verdict.reason));
  } else {
    addEffect(run, slot, 'rejected');
    await endWith(run, slot, false, EXPIRED);
  }
}

/** Adds the results to the transcript in the model's order, and judges whether the step got anywhere. */
async function closeStep(run: Run): Promise<Stopped | undefined> {
  const { progress } = run;
  const slots = progress.slots.splice(0);
  const ended = slots.flatMap((slot) => slot.ended ?? []);
  for (const { entry, hash } of ended) {
    run.append(entry, hash);
    if (entry.stored) run.unlock('read_result');
    if (entry.ok) progress.callCounts[entry.tool] = (progress.callCounts[entry.tool] ?? 0) + 1;
  }
  progress.usage.toolCalls += ended.length;
  for (const { call, edited, approvedBy } of slots) {
    if (edited)
      run.tell(`${approvedBy} changed the arguments of ${call.name} to ${JSON.stringify(call.arguments)}`, 'person');
  }

  if (ended.some(({ entry }) => entry.ok)) progress.failures = 0;
  else run.stumble(ended.at(-1)?.entry.text ?? '');

  const waited = ended.some(({ entry }) => entry.ok && ['wait', 'ask_user', 'hand_off'].includes(entry.tool));
  const { watch, verdict } = watchForLoop(
    progress.loops,
    ended.map(({ fingerprint }) => fingerprint),
  );
  progress.loops = waited ? freshLoopWatch() : watch;
  if (!waited && verdict === 'stop') {
    const tools = [...new Set(slots.map(({ call }) => call.name))].join(', ');
    return {
      reason: 'loop',
      message: `The model kept making the same call to ${tools} with the same result, also after a warning.`,
    };
  }
  if (!waited && verdict === 'warn') run.tell(LOOP_WARNING);

  if (run.setup.critique?.of === 'step') await critiqueStep(run);
  if ((progress.step - progress.turnStart) % REMIND_EVERY_STEPS === 0) run.tell(reminder(progress.goal, noteOf(run)));
  return undefined;
}
