import { stemmer } from 'stemmer';

/** Scripts that put no spaces between words. */
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}';
const RUNS = new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+`, 'gu');
const LONE_CHARACTER_WEIGHT = 0.4;
const MAX_TERM = 40;
const MAX_QUERY_TERMS = 64;
const MAX_QUERY_CHARS = 4000;

const EMPTY_WORDS = new Set(
  `a about an and any are as at be been but by can could did do does for from had has have he her his how i if in into
  is it its me my of on or our s she should so t than that the their them then there these they this to was we were
  what when where which who why will with would you your 的 了 是 在 和 与 我 你 他 她 它 们 这 那 有 就 都 也 要 吗 呢 吧
  把 被 请 个 一 不 用 对 什 么 怎 什么 怎么 我们 你们 一个 我的 你的 の は が を に で と も`.split(/\s+/),
);

function* runsOf(text: string): Iterable<{ unspaced?: string; word: string }> {
  const folded = text
    .normalize('NFKD')
    .replace(/(?<=\p{sc=Latin})\p{M}+/gu, '')
    .normalize('NFC')
    .toLowerCase();
  for (const [word, unspaced] of folded.matchAll(RUNS)) yield { word, unspaced };
}

const stem = (word: string): string => stemmer([...word.slice(0, MAX_TERM * 2)].slice(0, MAX_TERM).join(''));
const pairsOf = (letters: string[]): string[] => letters.slice(1).map((letter, before) => letters[before] + letter);

/**
 * What a text is found by: the stems of its words and, in unspaced scripts, every character and pair of characters,
 * so that a match never hangs on where a dictionary ends a word. Removal makes these again, so a change to them needs
 * a migration of the postings.
 */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const { word, unspaced } of runsOf(text)) {
    if (unspaced) terms.push(...unspaced, ...pairsOf([...unspaced]));
    else if (!EMPTY_WORDS.has(word)) terms.push(stem(word));
  }
  return terms;
}

/** Each term with its weight. One character is a word less often than a pair is, so it counts for less. */
export function queryTerms(query: string): Map<string, number> {
  const terms = new Map<string, number>();
  const characters = new Map<string, number>();
  const meaningful = (word: string): boolean => !EMPTY_WORDS.has(word);
  for (const { word, unspaced } of runsOf(query.slice(0, MAX_QUERY_CHARS))) {
    if (!unspaced && meaningful(word)) terms.set(stem(word), 1);
    const letters = [...(unspaced ?? '')];
    for (const pair of pairsOf(letters).filter(meaningful)) terms.set(pair, 1);
    for (const letter of letters.filter(meaningful)) characters.set(letter, LONE_CHARACTER_WEIGHT);
  }
  return new Map([...terms, ...characters].slice(0, MAX_QUERY_TERMS));
}
