import { hash as hashText } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { SetupRef, TranscriptRef } from '../core/records.js';
import type { Setup } from '../core/setup.js';
import type { Entry } from '../core/transcript.js';

const MAX_RUNS = 1000;
const MAX_CHARS = 24_000_000;
/** What a setup and an entry weigh beside their text. */
const OVERHEAD = { run: 8000, entry: 400 };

export function digest(text: string): string {
  return hashText('sha256', text, 'base64url').slice(0, 22);
}

export function hashOf(value: Entry | Setup): string {
  return digest(JSON.stringify(value));
}

/** How a worker asks the workflow for what it lacks. */
export interface TranscriptSource {
  setup(): Promise<Setup>;
  /** The entries from `from`; it may stop short of `to`. */
  page(from: number, to: number): Promise<Entry[]>;
}

/** A transcript with its chained hashes. `heads[n]` names the first `n` entries. It is never changed in place. */
export class Chain {
  constructor(
    readonly entries: readonly Entry[] = [],
    private readonly heads: readonly string[] = [''],
  ) {}

  get head(): string {
    return this.heads.at(-1) ?? '';
  }

  /** The first `count` entries, if they are those that `base` names. */
  prefix(count: number, base: string): Chain | undefined {
    if (this.heads[count] !== base) return undefined;
    return count === this.entries.length
      ? this
      : new Chain(this.entries.slice(0, count), this.heads.slice(0, count + 1));
  }

  with(entries: readonly Entry[], hashes: readonly (string | undefined)[] = []): Chain {
    const heads = [...this.heads];
    for (const [at, entry] of entries.entries()) heads.push(digest(`${heads.at(-1)}${hashes[at] ?? hashOf(entry)}`));
    return new Chain([...this.entries, ...entries], heads);
  }
}

interface Known {
  setup?: { hash: string; value: Setup };
  chain: Chain;
  /** Results that this worker made and no model call has taken yet. */
  loose: Map<string, Entry>;
}

function weigh({ chain, loose }: Known): number {
  let chars = OVERHEAD.run;
  for (const entries of [chain.entries, loose.values()])
    for (const entry of entries) chars += entry.text.length + OVERHEAD.entry;
  return Math.min(chars, MAX_CHARS);
}

/**
 * A worker's bounded cache of setups and transcripts, fed by its own activities. Everything is named by its content, so
 * a stale or repeated activity can only cause a miss, never show the model something that is not in history.
 */
export class Transcripts {
  private readonly runs = new LRUCache<string, Known>({ max: MAX_RUNS, maxSize: MAX_CHARS, sizeCalculation: weigh });

  private update(key: string, change: Partial<Known>): void {
    this.runs.set(key, { chain: new Chain(), loose: new Map(), ...this.runs.get(key), ...change });
  }

  keepSetup({ key, setup: hash }: SetupRef, value: Setup): void {
    this.update(key, { setup: { hash, value } });
  }

  keepChain(key: string, chain: Chain): void {
    this.update(key, { chain, loose: new Map() });
  }

  keepEntry(key: string, hash: string, entry: Entry): void {
    this.update(key, { loose: new Map(this.runs.get(key)?.loose).set(hash, entry) });
  }

  forget(key: string): void {
    this.runs.delete(key);
  }

  cachedSetup(ref: SetupRef): Setup | undefined {
    const known = this.runs.get(ref.key)?.setup;
    return known?.hash === ref.setup ? known.value : undefined;
  }

  async setup(ref: SetupRef, source: TranscriptSource): Promise<Setup> {
    const cached = this.cachedSetup(ref);
    if (cached) return cached;
    const setup = await source.setup();
    this.keepSetup(ref, setup);
    return setup;
  }

  async chain({ key, base, count, tail }: TranscriptRef, source: TranscriptSource): Promise<Chain> {
    const { chain: cached = new Chain(), loose } = this.runs.get(key) ?? {};
    const end = count + tail.length;
    const hashes = tail.map((item) => (typeof item === 'string' ? item : undefined));
    const local = tail.flatMap((item) => (typeof item === 'string' ? (loose?.get(item) ?? []) : item));
    const start = cached.prefix(count, base);
    if (start && local.length === tail.length) return start.with(local, hashes);

    // What is cached is usually a true beginning. After a summary on another worker it is not.
    const beginnings = [start ?? (cached.entries.length < count ? cached : undefined), new Chain()];
    for (const beginning of beginnings) {
      if (!beginning) continue;
      let chain = beginning;
      while (chain.entries.length < end) {
        const page = await source.page(chain.entries.length, end);
        if (page.length === 0) break;
        chain = chain.with(page);
      }
      const same = hashes.every(
        (hash, at) => hash === undefined || hash === hashOf(chain.entries[count + at] ?? ({} as Entry)),
      );
      if (chain.entries.length === end && chain.prefix(count, base) && same) {
        this.keepChain(key, chain);
        return chain;
      }
    }
    throw new Error('The run has moved on since this activity was scheduled.');
  }
}
