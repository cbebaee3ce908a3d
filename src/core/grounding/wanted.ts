// What the claims look for, indexed so that evidence can stream past it in one pass and need not be kept.

export interface Source {
  step: number;
  /** A tool's name, `task` or `person`. */
  source: string;
}

/** One thing to look for. `found` is the first evidence that gave it. */
export interface Want {
  found?: Source;
}

/** It traces when all the wants of any one option are found. */
export type Options = Want[][];

export function sourceOf(options: Options): Source | undefined {
  return options.find((option) => option.every((want) => want.found))?.[0]?.found;
}

interface Range extends Want {
  low: number;
  high: number;
}

interface Phrase extends Want {
  text: string;
}

export const MIN_PHRASE = 4;
export const MAX_PHRASE = 600;

/** Buckets are 0.4% wide. Everything near zero shares one, as does everything huge. */
function bucketOf(value: number): number {
  return Math.floor(Math.log(Math.min(Math.max(value, 1e-9), 1e24)) * 256);
}

/** Depends only on the last four characters. */
function roll(hash: number, char: number): number {
  return ((hash << 4) ^ char) & 0xffff;
}

export class Wanted {
  private readonly keys = new Map<string, Want>();
  private readonly ranges = new Map<string, Range>();
  private readonly buckets = new Map<number, Set<Range>>();
  private readonly phrases = new Map<number, Set<Phrase>>();

  key(key: string): Want {
    const want = this.keys.get(key) ?? {};
    this.keys.set(key, want);
    return want;
  }

  range(low: number, high: number): Want {
    const known = this.ranges.get(`${low} ${high}`);
    if (known) return known;
    // The slack covers binary fractions, and stays far below one unit of a 15-digit order number.
    const slack = Math.min(high * 1e-12, 0.01);
    const range: Range = { low: low - slack, high: high + slack };
    this.ranges.set(`${low} ${high}`, range);
    for (let bucket = bucketOf(range.low); bucket <= bucketOf(range.high); bucket++) {
      this.buckets.set(bucket, (this.buckets.get(bucket) ?? new Set()).add(range));
    }
    return range;
  }

  /** `folded` has at least MIN_PHRASE characters. */
  phrase(folded: string): Want {
    const phrase: Phrase = { text: folded.slice(0, MAX_PHRASE) };
    let hash = 0;
    for (let at = 0; at < MIN_PHRASE; at++) hash = roll(hash, folded.charCodeAt(at));
    this.phrases.set(hash, (this.phrases.get(hash) ?? new Set()).add(phrase));
    return phrase;
  }

  get hasPhrases(): boolean {
    return this.phrases.size > 0;
  }

  giveKey(key: string, source: Source): void {
    const want = this.keys.get(key);
    if (want) want.found ??= source;
  }

  giveNumber(value: number, source: Source): void {
    const bucket = this.buckets.get(bucketOf(value));
    if (!bucket) return;
    for (const range of bucket) {
      if (value >= range.low && value <= range.high) range.found ??= source;
      if (range.found) bucket.delete(range);
    }
  }

  /** `isEcho` names the phrases that this text only repeats from the model. */
  giveText(folded: string, source: Source, isEcho: (phrase: string) => boolean): void {
    let hash = 0;
    for (let at = 0; at < folded.length; at++) {
      hash = roll(hash, folded.charCodeAt(at));
      const phrases = this.phrases.get(hash);
      if (!phrases) continue;
      for (const phrase of phrases) {
        if (!folded.startsWith(phrase.text, at + 1 - MIN_PHRASE) || isEcho(phrase.text)) continue;
        phrase.found = source;
        phrases.delete(phrase);
      }
      if (phrases.size === 0) this.phrases.delete(hash);
    }
  }
}
