// Reads one piece of evidence, and gives what it holds to whatever wants it.
import { isRecord } from '../json.js';
import { numericDateKeys, shortDateKeys } from './dates.js';
import { durationKeys, durationsOf } from './durations.js';
import type { Mention } from './mentions.js';
import { ordinalsOf } from './numerals.js';
import { fold, headingScales, plainDigits, scan } from './scan.js';
import { MAX_PHRASE, type Source, type Wanted } from './wanted.js';

export interface Evidence {
  text: string;
  /** The model's own words, which count for nothing where `text` repeats them. */
  echoes: string[];
  /** Names and searches, which count for nothing only where `text` repeats them whole. */
  cuts?: string[];
}

const CHUNK = 64 * 1024;
/** Past this, parsing JSON to count its lists would hold up the event loop. */
const MAX_COUNTED_CHARS = 16 * 1024 * 1024;
/** A count up to this may be of any of the things that tools returned. */
const MAX_AMONG = 10;

/** Pieces that end between values, with JSON's escapes undone. */
function* chunksOf(text: string): Generator<string> {
  for (let start = 0; start < text.length;) {
    let end = start + CHUNK;
    const ahead = text.slice(end, end + 4096);
    const gap = [/\n|\\n|,"|,\[|,\{|。/, /[\s,]/].map((pattern) => ahead.search(pattern)).find((at) => at >= 0);
    end += gap ?? ahead.length;
    yield plainDigits(
      text.slice(start, end).replace(/\\(?:u([\da-f]{4})|([nrt])|(["\\/]))/gi, (_all, code, space, char) => {
        return code ? String.fromCharCode(Number.parseInt(code, 16)) : space ? '\n' : char;
      }),
    );
    start = end;
  }
}

/** Equal for a mention and its echo, however a tool writes it. */
function signaturesOf(mention: Mention): (string | number)[] {
  if (mention.kind !== 'figure') return mention.asks;
  return mention.per === 1 ? [mention.value] : [mention.value, Number((mention.value / mention.per).toPrecision(12))];
}

/** Finds these texts again, however a tool changes their case and punctuation. */
function repeatsOf(cuts: readonly string[]): RegExp | undefined {
  const patterns = cuts
    .filter((cut) => /[\d０-９]/.test(cut))
    .map((cut) => (plainDigits(cut).match(/[\p{L}\p{N}]+/gu) ?? []).join('(?:%20|[^\\p{L}\\p{N}]){1,6}'));
  if (patterns.length === 0) return undefined;
  return new RegExp(`(?<!\\d[.,]?)(?:${patterns.join('|')})(?![.,]?\\d)`, 'giu');
}

/** What the results so far have held between them, since a count may be drawn from several. */
export interface Tally {
  items: number;
  codes: Set<string>;
}

/** Spaces in a code are a matter of taste: LK70 PNB is LK70PNB, and Mate 70 is Mate70. */
function joinedKeys(chunk: string, { text, start }: Mention): string[] {
  const before = /([a-z]+)[ ·]$/i.exec(chunk.slice(Math.max(0, start - 16), start))?.[1] ?? '';
  const rest = chunk.slice(start + text.length, start + text.length + 40);
  const after = /^(?: \d{2,5}\b)+|^ ?[A-Za-z]+/.exec(rest)?.[0] ?? '';
  if (!before && !after) return [];
  return [before + text, text + after, before + text + after].map(
    (code) => `id:${code.toLowerCase().replace(/[ _-]/g, '')}`,
  );
}

/** Yields after each chunk, so that the caller can share the event loop or stop early. */
export function* giveEvidence(
  { text, echoes, cuts = [] }: Evidence,
  source: Source,
  wanted: Wanted,
  tally?: Tally,
): Generator<void> {
  const own = plainDigits(echoes.join('\n'));
  const echoed = new Set<string | number>();
  for (const chunk of chunksOf(own)) {
    for (const key of shortDateKeys(chunk)) echoed.add(key);
    for (const key of durationsOf(chunk).flatMap(durationKeys)) echoed.add(key);
    for (const mention of scan(chunk)) {
      const others = mention.kind === 'figure' ? (mention.parts ?? []) : [];
      for (const signature of [...signaturesOf(mention), ...others]) echoed.add(signature);
    }
    yield;
  }
  let foldedOwn: string | undefined;
  const isEcho = (phrase: string): boolean => {
    foldedOwn ??= fold(own + cuts.join());
    return foldedOwn.includes(phrase);
  };
  const scales = new Set<number>();
  let tail = '';
  const repeats = repeatsOf(cuts);
  for (const whole of chunksOf(text)) {
    const chunk = repeats ? whole.replace(repeats, ' ') : whole;
    for (const scale of headingScales(chunk)) scales.add(scale);
    for (const mention of scan(chunk)) {
      const repeated = echoed.size > 0 && signaturesOf(mention).some((signature) => echoed.has(signature));
      if (repeated) continue;
      for (const key of joinedKeys(chunk, mention)) wanted.giveKey(key, source);
      if (mention.kind === 'identifier' && tally && tally.codes.size < MAX_AMONG) tally.codes.add(mention.text);
      if (mention.kind !== 'figure') {
        for (const key of mention.gives) wanted.giveKey(key, source);
        continue;
      }
      const { value, per, maybeTimes, parts } = mention;
      // As a bare number, 0.05% would pass for the fraction behind 5%.
      if (per > 1 && value < 1) wanted.giveKey(`part:${value}`, source);
      else wanted.giveNumber(value, source);
      if (per > 1) wanted.giveNumber(value / per, source);
      else if (mention.scale === 1) for (const scale of scales) wanted.giveNumber(value * scale, source);
      // PostgreSQL 15.6 is PostgreSQL 15.
      if (value % 1 > 0 && /[A-Z]\w+ $/.test(chunk.slice(Math.max(0, mention.start - 12), mention.start)))
        wanted.giveKey(`part:${Math.floor(value)}`, source);
      if (maybeTimes) wanted.giveNumber(value * maybeTimes, source);
      for (const part of parts ?? []) if (!echoed.has(part)) wanted.giveNumber(part, source);
      if (value >= 2e7) for (const key of numericDateKeys(value)) wanted.giveKey(key, source);
    }
    const lengths = durationsOf(chunk).filter(({ seconds, step }) => !echoed.has(seconds / step));
    for (const key of [...shortDateKeys(chunk), ...lengths.flatMap(durationKeys)]) {
      if (!echoed.has(key)) wanted.giveKey(key, source);
    }
    for (const { seconds, parts } of lengths) if (parts > 1) wanted.giveNumber(seconds, source);
    for (const value of ordinalsOf(chunk)) wanted.giveKey(`part:${value}`, source);
    if (wanted.hasPhrases) {
      const folded = tail + fold(whole);
      wanted.giveText(folded, source, isEcho);
      tail = folded.slice(-MAX_PHRASE);
    }
    yield;
  }
  const { counts, longest, items } = countsOf(text);
  for (const count of counts) wanted.giveKey(`count:${count}`, source);
  for (let count = 2; count <= Math.min(longest, 100); count++) wanted.giveKey(`some:${count}`, source);
  if (!tally) return;
  tally.items += items;
  const things = Math.min(Math.max(tally.items, tally.codes.size), MAX_AMONG);
  for (let count = 2; count <= things; count++) wanted.giveKey(`among:${count}`, source);
}

/** How many results there are: the lengths of lists, how many rows share a value, or the lines of plain text. */
function countsOf(text: string): { counts: Set<number>; longest: number; items: number } {
  const counts = new Set<number>();
  let longest = 0;
  const visit = (value: unknown, depth: number): void => {
    if (typeof value !== 'object' || value === null || depth > 4) return;
    const items: unknown[] = Object.values(value);
    if (
      Array.isArray(value) ||
      (items.length > 1 &&
        (items.every(isRecord) || (depth > 0 && items.every((item) => typeof item === typeof items[0]))))
    ) {
      counts.add(items.length);
      longest = Math.max(longest, items.length);
      if (items.length <= 1000) for (const size of groupSizes(items)) counts.add(size);
    }
    // The cells of a row are not results.
    for (const item of items) if (!(Array.isArray(value) && Array.isArray(item))) visit(item, depth + 1);
  };
  try {
    if (text.length <= MAX_COUNTED_CHARS) visit(JSON.parse(text), 0);
  } catch {
    longest = text.match(/^.*\S/gm)?.length ?? 0;
    counts.add(longest).add(longest - 1);
    // Prose lists things within a line.
    return { counts, longest, items: text.split(/[\n;；、]|, /, MAX_AMONG).length };
  }
  return { counts, longest, items: Math.max(longest, 1) };
}

function groupSizes(rows: readonly unknown[]): Iterable<number> {
  const sizes = new Map<string, number>();
  for (const row of rows) {
    for (const [key, cell] of Object.entries(typeof row === 'object' ? (row ?? {}) : { row })) {
      if (typeof cell !== 'object') sizes.set(`${key} ${cell}`, (sizes.get(`${key} ${cell}`) ?? 0) + 1);
    }
  }
  return sizes.values();
}
