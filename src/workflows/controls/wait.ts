import { parseDuration } from '../../core/duration.js';
import { endWith } from '../end-call.js';
import type { Slot } from '../progress.js';
import type { Run } from '../run.js';

export async function waitFor(run: Run, slot: Slot): Promise<void> {
  const { duration, until } = slot.call.arguments;
  slot.wakeAt ??= typeof until === 'string' ? Date.parse(until) : Date.now() + (parseDuration(duration) ?? 0);
  const time = new Date(slot.wakeAt).toISOString();
  // An eval does not wait.
  if (!run.setup.rehearsal) await run.wait({ summary: `Waiting until ${time}`, at: slot.wakeAt, idle: true });
  const now = run.setup.rehearsal ? time : new Date().toISOString();
  return endWith(run, slot, true, `The wait is over. It is now ${now}.`);
}
