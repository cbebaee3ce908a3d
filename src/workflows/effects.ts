import { jsonBytes } from '../core/compaction.js';
import type { JsonObject } from '../core/json.js';
import type { Effect } from '../core/run.js';
import { clip } from '../core/text.js';
import type { Progress, Slot } from './progress.js';
import type { Run } from './run.js';

// The result and the carried state must each fit one payload. The trace holds everything whole.
const MAX_ARGUMENT_BYTES = 4096;
const MAX_EFFECTS_BYTES = 256 * 1024;
const MAX_FILES = 1000;

function brief(args: JsonObject): JsonObject {
  if (jsonBytes(args) <= MAX_ARGUMENT_BYTES) return args;
  const short = Object.entries(args).map(([key, value]) =>
    jsonBytes(value) <= 500
      ? [key, value]
      : [key, clip(typeof value === 'string' ? value : JSON.stringify(value), 500)],
  );
  return Object.fromEntries(short);
}

export function addEffect(
  run: Run,
  slot: Slot,
  outcome: Effect['outcome'],
  said?: { by: string; note?: string },
): void {
  if (slot.inspection.kind !== 'valid' || slot.inspection.effect === 'read') return;
  const { name, arguments: args } = slot.call;
  const note = said?.note && clip(said.note, 500);
  keepEffects(run.progress, [
    { tool: name, arguments: brief(args), outcome, by: said?.by ?? slot.approvedBy ?? null, note },
  ]);
}

/** When the list outgrows its room, the oldest effects that went well leave first. */
export function keepEffects(progress: Progress, added: Effect[]): void {
  const { effects } = progress;
  effects.push(...added);
  progress.effectsBytes += jsonBytes(added);
  while (progress.effectsBytes > MAX_EFFECTS_BYTES && effects.length > 0) {
    const done = effects.findIndex((effect) => effect.outcome === 'done');
    progress.effectsBytes -= jsonBytes(effects.splice(Math.max(done, 0), 1));
    progress.effectsOmitted += 1;
  }
}

export function keepFiles(progress: Progress, paths: string[]): void {
  progress.files = [...new Set([...progress.files, ...paths])].slice(0, MAX_FILES);
}
