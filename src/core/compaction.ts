import type { Entry } from './transcript.js';

/** The transcript is carried through continue-as-new, in a payload of at most 2 MiB. */
export const MAX_TRANSCRIPT_BYTES = 1024 * 1024;
const KEPT_STEPS = 5;
/** Of the budget, so that a summary buys room for several steps. */
const KEPT_SHARE = 0.6;

export interface Size {
  bytes: number;
  tokens: number;
}

/** The UTF-8 size of a value as JSON, rounded up for text outside ASCII. */
export function jsonBytes(value: unknown): number {
  const json = JSON.stringify(value) ?? '';
  return /[^\0-\x7f]/.test(json) ? json.length + 2 * json.replace(/[\0-\x7f]+/g, '').length : json.length;
}

/** The first items, up to and including the one that fills `bytes`. */
export function firstBytes<Item>(items: readonly Item[], bytes: number): Item[] {
  let taken = 0;
  const last = items.findIndex((item) => {
    taken += jsonBytes(item);
    return taken >= bytes;
  });
  return items.slice(0, last < 0 ? undefined : last + 1);
}

/** Tokens are estimated at four bytes each. A provider's opaque fields take room but are not counted as tokens. */
export function sizeOf(entries: readonly Entry[]): Size {
  const size = { bytes: 0, tokens: 0 };
  for (const entry of entries) {
    const bytes = jsonBytes(entry);
    size.bytes += bytes;
    size.tokens += Math.ceil((bytes - (entry.role === 'assistant' ? jsonBytes(entry.opaque) : 0)) / 4);
  }
  return size;
}

/** How many entries at the start are never summarised. */
export function pinnedCount(entries: readonly Entry[]): number {
  const first = entries.findIndex(
    (entry) => entry.role !== 'user' || (entry.kind !== 'brief' && entry.kind !== 'memory'),
  );
  return first === -1 ? entries.length : first;
}

/**
 * The entries to summarise: whole steps, never a call without its result. The newest step stays, since the model has
 * not read its results yet, unless `force` is set and nothing older is left. Undefined when there is nothing to gain.
 */
export function planCompaction(
  entries: readonly Entry[],
  budgetTokens: number,
  force: boolean,
): { from: number; to: number } | undefined {
  const from = pinnedCount(entries);
  const starts = entries.flatMap((entry, at) => (entry.role === 'assistant' ? [at] : []));
  const cuts = starts.slice(1).slice(-KEPT_STEPS);
  const fits = (to: number): boolean => {
    const { bytes, tokens } = sizeOf([...entries.slice(0, from), ...entries.slice(to)]);
    return tokens <= budgetTokens * KEPT_SHARE && bytes <= MAX_TRANSCRIPT_BYTES * KEPT_SHARE;
  };
  const to = cuts.find(fits) ?? cuts.at(-1);
  if (to !== undefined) return { from, to };
  if (!force || starts.length === 0) return undefined;
  return { from, to: entries.findLastIndex((entry) => entry.role !== 'user') + 1 };
}
