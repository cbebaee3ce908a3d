import { MAX_TRANSCRIPT_BYTES, planCompaction, sizeOf } from '../core/compaction.js';
import type { Stopped } from '../core/limits.js';
import { workingModel } from './ask-model.js';
import { invoke, PATIENTLY } from './invoke.js';
import { preambleTokens } from './progress.js';
import type { Run } from './run.js';

/** Past the context budget, or after a provider's overflow, older whole steps become a summary. */
export async function compactIfNeeded(run: Run): Promise<'enough' | 'compacted' | Stopped> {
  const { progress, setup } = run;
  const { entries, size, contextTokens, overflow, step, archive, plan, lastSaid } = progress;
  const forced = overflow !== undefined || size.bytes > MAX_TRANSCRIPT_BYTES;
  if (!forced && size.tokens <= contextTokens) return 'enough';

  // The provider's count may be well above the estimate by which the cut is chosen.
  const preamble = preambleTokens(setup, progress.unlocked);
  const scale = Math.min(1, (preamble + sizeOf(entries).tokens) / size.tokens);
  const range = planCompaction(entries, contextTokens * scale - preamble, forced);
  if (!range) {
    if (overflow === undefined) return 'enough';
    const advice =
      'Nothing is left to summarise. Shorten the task, offer fewer tools, or use a model with a larger context.';
    return { reason: 'model_error', message: `${overflow}\n${advice}` };
  }

  const model = workingModel(run);
  const input = {
    ...run.transcriptRef,
    ...range,
    step,
    model: model.name,
    budgetTokens: contextTokens,
    archive,
    plan,
    lastSaid,
  };
  const summary = `Summarise ${range.to - range.from} earlier entries`;
  const compacted = await run.track(
    invoke('compact', [input], { summary, timeoutMs: 2 * model.maxTimeMs + 60_000, retry: PATIENTLY }),
  );
  run.charge(compacted);
  entries.splice(range.from, range.to - range.from, compacted.entry);
  run.rebase(compacted.head);
  run.unlock('search_history');
  const left = sizeOf(entries);
  progress.size = { bytes: left.bytes, tokens: left.tokens + preamble };
  progress.archive = compacted.archive;
  progress.overflow = undefined;
  return 'compacted';
}
