/** A number in words. `step` is the place of its last word: 100 for "two hundred". */
export interface Numeral {
  value: number;
  step: number;
}

const UNITS =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen';
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety';
const ORDINALS = [
  ...'first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth'.split(' '),
  ...UNITS.split(' ').flatMap((word) => (word.endsWith('teen') ? `${word}th` : [])),
  ...TENS.split(' ').map((word) => word.replace(/y$/, 'ieth')),
];

const VALUES = new Map<string, number>([
  ...ORDINALS.map((word, index) => [word, index < 20 ? index + 1 : (index - 17) * 10] as const),
  ...UNITS.split(' ').map((word, index) => [word, index] as const),
  ...TENS.split(' ').map((word, index) => [word, index * 10 + 20] as const),
  ...['零一二三四五六七八九', '〇壹贰叁肆伍陆柒捌玖'].flatMap((digits) =>
    [...digits].map((char, index) => [char, index] as const),
  ),
  ['两', 2],
  ['dozen', 12],
  ['fortnight', 14],
]);

/** Words and letters that multiply the number before them. */
export const SCALES: Record<string, number> = {
  ...{ hundred: 100, thousand: 1e3, million: 1e6, billion: 1e9, trillion: 1e12 },
  ...{ k: 1e3, w: 1e4, m: 1e6, mn: 1e6, b: 1e9, bn: 1e9, t: 1e12, tn: 1e12 },
  ...{ 十: 10, 拾: 10, 百: 100, 佰: 100, 千: 1e3, 仟: 1e3, 万: 1e4, 萬: 1e4, 亿: 1e8, 億: 1e8 },
  ...{ 百万: 1e6, 千万: 1e7, 百亿: 1e10, 千亿: 1e11, 万亿: 1e12, wan: 1e4, yi: 1e8 },
};

const SMALL = `${TENS} ${UNITS}`.replaceAll(' ', '|');
const LARGE = 'hundred|thousand|million|billion|trillion';
/** "Thirty-second" is more often a length of time. */
const LAST_ORDINAL = ORDINALS.slice(0, 9).filter((word) => word !== 'second');
export const ENGLISH_NUMERAL = `\\b(?:${SMALL})\\b(?:[ -](?:(?:${LARGE})(?: and(?= (?:${SMALL})\\b))?|(?<!(?:${UNITS.replaceAll(' ', '|')})[ -])(?:${SMALL}))\\b){0,12}(?:(?<=ty)-(?:${LAST_ORDINAL.join('|')})\\b)?`;

const DIGIT = '零〇一二两三四五六七八九壹贰叁肆伍陆柒捌玖';
export const CHINESE_NUMERAL = `[${DIGIT}十拾][${DIGIT}十拾百佰千仟万亿]{0,20}(?:[多余][万亿])?(?:点[${DIGIT}]{1,6}(?![十刻])[万亿]?)?`;

export function readNumeral(text: string): Numeral {
  const [whole = '', decimals] = text
    .toLowerCase()
    .replace(/[多余]/, '')
    .split('点');
  const words = /^[a-z]/.test(whole) ? whole.split(/[ -]/).filter((word) => word !== 'and') : [...whole];
  const english = /^[a-z]/.test(whole);
  let [total, group, digit, step, place] = [0, 0, 0, 1, 1];
  for (const word of words) {
    const scale = SCALES[word];
    if (scale === undefined) {
      digit = (english ? digit : digit * 10) + (VALUES.get(word) ?? 0);
      if (word === '零') place = 1;
      step = 1;
      continue;
    }
    if (scale < (english ? 1e3 : 1e4)) group += (digit || 1) * scale;
    else [total, group] = [total < scale ? (total + group + digit) * scale : total + (group + digit) * scale, 0];
    step = digit === 0 && step > 1 ? step * scale : scale;
    [digit, place] = [0, scale];
  }
  // 三万五 is 35,000: a last digit with no unit takes the next place down.
  if (!english && digit > 0 && place > 10) step = place / 10;
  const value = total + group + digit * step;
  if (!decimals) return { value, step };
  const scale = SCALES[decimals.at(-1) ?? ''] ?? 1;
  const digits = [...decimals].flatMap((char) => VALUES.get(char) ?? []);
  return { value: Number(`${value}.${digits.join('')}`) * scale, step: scale / 10 ** digits.length };
}

const ORDINAL = new RegExp(`\\b(?:${ORDINALS.join('|')}|dozen|fortnight)\\b`, 'gi');

/** "Every fifth year" stands behind "every 5 years", and "a dozen" behind 12. */
export function ordinalsOf(text: string): number[] {
  return (text.match(ORDINAL) ?? []).flatMap((word) => VALUES.get(word.toLowerCase()) ?? []);
}
