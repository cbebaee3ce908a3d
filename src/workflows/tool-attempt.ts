import { ActivityFailure, isCancellation, TimeoutFailure } from '@temporalio/workflow';
import { formatDuration } from '../core/duration.js';
import { doubtQuestion, leftUnknown, STILL_IN_DOUBT } from '../core/notices.js';
import type { CallFaulted, ToolInput, ToolResult } from '../core/records.js';
import type { RecordedTool } from '../core/setup.js';
import type { ToolEffect } from '../core/tool.js';
import { addEffect } from './effects.js';
import { endWith, inlineBytes, takeResult } from './end-call.js';
import { causeOf, invoke, invokeLocal } from './invoke.js';
import type { Slot } from './progress.js';
import { ask } from './requests.js';
import type { Run } from './run.js';

/** A write that was lost before its claim is scheduled again this often, since nothing happened. */
const MAX_UNCLAIMED = 20;

/** Takes a tool call one move further: a wait, an attempt, or a person's word on a doubtful attempt. */
export async function attemptTool(run: Run, slot: Slot, tool: RecordedTool, effect: ToolEffect): Promise<void> {
  if (slot.wakeAt !== undefined) {
    const summary = slot.ticket
      ? `Waiting for a turn at ${tool.name}`
      : `Retry ${tool.name} in ${formatDuration(slot.wakeAt - Date.now())}`;
    await run.wait({ summary, at: slot.wakeAt });
    slot.wakeAt = undefined;
    return;
  }
  if (slot.doubt !== undefined && slot.exhausted) return settleDoubt(run, slot, slot.doubt);

  const result = await execute(run, slot, tool, effect);
  slot.ticket = undefined;
  if (result === 'unclaimed') return;
  if (result.type === 'deferred') Object.assign(slot, { ticket: result.ticket, wakeAt: Date.now() + result.ms });
  else if (result.type === 'stricter')
    Object.assign(slot, { inspection: result.inspection }, result.stale && { approvedBy: undefined });
  else {
    run.charge(result);
    if (result.type === 'tool-fault') return takeFault(run, slot, effect, result);
    // An attempt that failed says nothing about an earlier one that is in doubt.
    if (!result.entry.ok && slot.doubt !== undefined) slot.exhausted = true;
    else if (!result.entry.ok && slot.doubted) await giveUp(run, slot, result.entry.text);
    else {
      addEffect(run, slot, result.entry.ok ? 'done' : 'failed');
      takeResult(run, slot, result);
    }
  }
}

async function execute(
  run: Run,
  slot: Slot,
  tool: RecordedTool,
  effect: ToolEffect,
): Promise<ToolResult | 'unclaimed'> {
  const { index, call, attempt, approvedBy, ticket } = slot;
  const { step, archive } = run.progress;
  const unseen = approvedBy === undefined || slot.edited || slot.doubted;
  const approvedDiff = unseen || slot.inspection.kind !== 'valid' ? undefined : slot.inspection.diff;
  const input: ToolInput = {
    ...run.setupRef,
    step,
    index,
    call,
    effect,
    attempt,
    inlineBytes: inlineBytes(run),
    approvedBy,
    approvedDiff,
    archive,
    ticket,
  };
  const options = {
    summary: `${tool.name} ${JSON.stringify(call.arguments)}`,
    label: tool.name,
    timeoutMs: tool.timeoutMs,
  };
  try {
    if (effect === 'read' && tool.quick) {
      // A local activity cannot query its own workflow, so a worker that lacks the setup is handed it.
      const quick = await run.track(invokeLocal('callQuickTool', [input], options));
      return quick ?? ((await run.track(invokeLocal('callQuickTool', [input, run.setup], options))) as ToolResult);
    }
    // Temporal gives an effect one attempt. Only this workflow decides whether another is safe.
    const once = effect === 'read' ? {} : { retry: { maximumAttempts: 1 }, awaitEnd: true };
    return await run.track(invoke('callTool', [input], { ...options, ...once }));
  } catch (error) {
    return lost(run, slot, effect, error);
  }
}

/** The activity never reported. For a write, its last heartbeat tells whether the tool can have started. */
function lost(run: Run, slot: Slot, effect: ToolEffect, error: unknown): CallFaulted | 'unclaimed' {
  // An effect that has started reports its end even when cancelled, so this one had not.
  if (isCancellation(error)) throw error;
  const timeout = error instanceof ActivityFailure && error.cause instanceof TimeoutFailure ? error.cause : undefined;
  const unclaimed = effect === 'write' && timeout !== undefined && timeout.lastHeartbeatDetails == null;
  slot.unclaimed = (slot.unclaimed ?? 0) + (unclaimed ? 1 : 0);
  if (unclaimed && slot.unclaimed <= MAX_UNCLAIMED) return 'unclaimed';
  const message = timeout ? 'its worker stopped answering during the call.' : causeOf(error);
  const { attempt, call } = slot;
  run.note(
    { type: 'fault', of: 'tool', name: call.name, kind: 'transient', attempt, message },
    `${call.name} was lost`,
  );
  return {
    type: 'tool-fault',
    kind: unclaimed ? 'retry' : 'unknown',
    step: run.progress.step,
    name: call.name,
    attempt,
    message,
    ms: 0,
    lost: true,
  };
}

async function takeFault(
  run: Run,
  slot: Slot,
  effect: ToolEffect,
  { kind, name, message, lost }: CallFaulted,
): Promise<void> {
  run.progress.faults.total += 1;
  if (kind === 'fatal') {
    if (!slot.doubted) addEffect(run, slot, 'failed');
    run.halt({ reason: 'tool_error', message: `${name}: ${message}` });
    // Ends at once, since the scope is cancelled.
    return run.wait({ summary: 'Stopping' });
  }
  if (kind === 'unknown' && effect !== 'read') Object.assign(slot, { doubt: message, doubted: true });
  const delay = kind === 'unknown' && effect === 'write' ? undefined : run.setup.retryDelaysMs[slot.attempt - 1];
  if (delay !== undefined) {
    slot.attempt += 1;
    // Finding a dead worker has taken long enough.
    if (lost) return;
    slot.wakeAt = Date.now() + delay;
    run.progress.timeMs += delay;
  } else if (slot.doubt !== undefined) slot.exhausted = true;
  else await giveUp(run, slot, `${name} failed ${slot.attempt} times. The last time: ${message}`);
}

function giveUp(run: Run, slot: Slot, failure: string): Promise<void> {
  addEffect(run, slot, slot.doubted ? 'unknown' : 'failed');
  return endWith(
    run,
    slot,
    false,
    `${failure}\n${slot.doubted ? STILL_IN_DOUBT : 'Try another way, or say that it is unavailable.'}`,
  );
}

async function settleDoubt(run: Run, slot: Slot, doubt: string): Promise<void> {
  const { name, arguments: args } = slot.call;
  // A cancelled run asks nobody: it lists the effect as unknown.
  if (run.scope.consideredCancelled) return run.wait({ summary: 'Stopping' });
  const verdict = await ask(run, slot, {
    kind: 'unknown-outcome',
    tool: name,
    arguments: args,
    question: doubtQuestion(name, doubt),
  });
  if (verdict.action === 'approve') {
    Object.assign(slot, { doubt: undefined, exhausted: false, attempt: 1, approvedBy: verdict.by });
  } else if (verdict.action === 'answer') {
    addEffect(run, slot, 'done', { by: verdict.by, note: verdict.text });
    await endWith(
      run,
      slot,
      true,
      `The call's own result was lost. ${verdict.by} checked, and reports: ${verdict.text}`,
    );
  } else {
    const said = verdict.action === 'reject' ? { by: verdict.by, note: verdict.reason } : undefined;
    addEffect(run, slot, 'unknown', said);
    await endWith(run, slot, false, leftUnknown(doubt, said?.note));
  }
}
