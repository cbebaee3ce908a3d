import { CancellationScope } from '@temporalio/workflow';
import type { CallEnded } from '../core/records.js';
import { MAX_INLINE_RESULT_BYTES, MAX_STEP_RESULT_BYTES } from '../core/tool.js';
import { keepFiles } from './effects.js';
import { invokeLocal } from './invoke.js';
import type { Slot } from './progress.js';
import type { Run } from './run.js';

/** Each call's share of what a step may add to history. */
export function inlineBytes(run: Run): number {
  return Math.min(MAX_INLINE_RESULT_BYTES, Math.floor(MAX_STEP_RESULT_BYTES / run.progress.slots.length));
}

export function takeResult(run: Run, slot: Slot, { entry, hash, fingerprint, files }: CallEnded): void {
  slot.ended = { entry, hash, fingerprint };
  if (files) keepFiles(run.progress, files);
}

/** Ends a call with a result that the workflow made. It passes through an activity to be recorded like any other. */
export async function endWith(run: Run, slot: Slot, ok: boolean, text: string): Promise<void> {
  const input = {
    run: run.setup.run,
    step: run.progress.step,
    call: slot.call,
    ok,
    text,
    inlineBytes: inlineBytes(run),
  };
  const options = { summary: `${slot.call.name}: ${text}`, label: slot.call.name, timeoutMs: 20_000 };
  takeResult(
    run,
    slot,
    await run.track(CancellationScope.nonCancellable(() => invokeLocal('endCall', [input], options))),
  );
}
