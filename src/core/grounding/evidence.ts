// Reads one piece of evidence, and gives what it holds to whatever wants it.
import { isRecord } from '../json.js';
import { numericDateKeys, shortDateKeys } from './dates.js';
import { durationKeys, durationsOf } from './durations.js';
import type { Mention } from './mentions.js';
import { ordinalsOf } from './numerals.js';
import type { Evidence } from './provenance.js';
import { fold, headingScales, plainDigits, scan } from './scan.js';
import { MAX_PHRASE, type Source, type Wanted } from './wanted.js';

const CHUNK = 64 * 1024;
/** Past this, parsing JSON to count its lists would hold up the event loop. */
const MAX_COUNTED_CHARS = 16 * 1024 * 1024;

/** Pieces that end between values, with JSON's escapes undone. */
function* chunksOf(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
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

/** Yields after each chunk, so that the caller can share the event loop or stop early. */
export function* giveEvidence({ text, echoes }: Evidence, source: Source, wanted: Wanted): Generator<void> {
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
    foldedOwn ??= fold(own);
    return foldedOwn.includes(phrase);
  };
  const scales = new Set<number>();
  let tail = '';
  for (const chunk of chunksOf(text)) {
    for (const scale of headingScales(chunk)) scales.add(scale);
    for (const mention of scan(chunk)) {
      const repeated = echoed.size > 0 && signaturesOf(mention).some((signature) => echoed.has(signature));
      if (repeated) continue;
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
      if (maybeTimes) wanted.giveNumber(value * maybeTimes, source);
      for (const part of parts ?? []) if (!echoed.has(part)) wanted.giveNumber(part, source);
      if (value >= 2e7) for (const key of numericDateKeys(value)) wanted.giveKey(key, source);
    }
    const lengths = durationsOf(chunk).filter(({ seconds, step }) => !echoed.has(seconds / step));
    for (const key of [...shortDateKeys(chunk), ...lengths.flatMap(durationKeys)]) {
      if (!echoed.has(key)) wanted.giveKey(key, source);
    }
    for (const value of ordinalsOf(chunk)) wanted.giveKey(`part:${value}`, source);
    if (wanted.hasPhrases) {
      const folded = tail + fold(chunk);
      wanted.giveText(folded, source, isEcho);
      tail = folded.slice(-MAX_PHRASE);
    }
    yield;
  }
  const { counts, longest } = countsOf(text);
  for (const count of counts) wanted.giveKey(`count:${count}`, source);
  for (let count = 2; count <= Math.min(longest, 100); count++) wanted.giveKey(`some:${count}`, source);
}

/** How many results there are: the lengths of lists, how many rows share a value, or the lines of plain text. */
function countsOf(text: string): { counts: Set<number>; longest: number } {
  const counts = new Set<number>();
  let longest = 0;
  const visit = (value: unknown, depth: number): void => {
    if (typeof value !== 'object' || value === null || depth > 4) return;
    const items: unknown[] = Object.values(value);
    if (
      Array.isArray(value) ||
      (items.length > 1 && (items.every(isRecord) || (depth > 0 && items.every(Number.isFinite))))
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
  }
  return { counts, longest };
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
