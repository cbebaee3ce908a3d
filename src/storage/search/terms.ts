import { stemmer } from 'stemmer';

/** Scripts that put no spaces between words. */
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}';
const RUNS = new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+`, 'gu');
const MAX_TERM = 40;
const MAX_QUERY_TERMS = 64;
const MAX_QUERY_CHARS = 4000;

const EMPTY_WORDS = new Set(
  `a about an and any are as at be been but by can could did do does for from had has have he her his how i if in into
  is it its me my of on or our s she should so t than that the their them then there these they this to was we were
  what when where which who why will with would you your 的 了 是 在 和 与 我 你 他 她 它 们 这 那 有 就 都 也 要 吗 呢 吧
  把 被 请 个 一 不 用 对 什么 怎么 我们 你们 一个 我的 你的 の は が を に で と も`.split(/\s+/),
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

/** A single character counts only where it is a word, or nearly any two texts would match. */
export function queryTerms(query: string): string[] {
  const terms = new Set<string>();
  for (const { word, unspaced } of runsOf(query.slice(0, MAX_QUERY_CHARS))) {
    const words = unspaced ? [...pairsOf([...unspaced]), ...loneCharacters(unspaced)] : [word];
    for (const found of words) if (!EMPTY_WORDS.has(found)) terms.add(unspaced ? found : stem(found));
  }
  return [...terms].slice(0, MAX_QUERY_TERMS);
}

function loneCharacters(run: string): string[] {
  const words = [...new Intl.Segmenter('zh', { granularity: 'word' }).segment(run)];
  return words.map(({ segment }) => segment).filter((word) => [...word].length === 1);
}
