// Finds the figures, dates, times and identifiers of a text. Claims and evidence are read by the same rules.
import { DATE_READERS } from './dates.js';
import type { Figure, Mention, Name, Reader } from './mentions.js';
import { CHINESE_NUMERAL, ENGLISH_NUMERAL, readNumeral, SCALES } from './numerals.js';

/** Full-width digits and letters become plain ones. The text keeps its length. */
export function plainDigits(text: string): string {
  return text
    .replace(
      /(?<=[０-９])[，．](?=[０-９])|(?<=[\d０-９])[：．](?=[\d０-９])|[０-９Ａ-Ｚａ-ｚ％－／～＄＝＋]/g,
      (char) => char.normalize('NFKC'),
    )
    .replace(/[\u2010\u2011\u2212]/g, '-');
}

function identifier(match: RegExpExecArray, key: string): Name {
  return { kind: 'identifier', text: match[0], start: match.index, asks: [`id:${key}`], gives: [`id:${key}`] };
}

export const HOST = /(?<![\w.-])(?:[a-z\d-]{1,63}\.){2,6}(?:com|net|org|io|cn|example|internal)(?![\w(-])/;

const ADDRESS_READERS: Reader[] = [
  {
    hint: /:\/\//,
    pattern: /https?:\/\/(?:www\.)?([\w.:-]+(?:[/?#][\w./?#%&=+~:@!$*;,-]*[\w=])?)/g,
    read(match) {
      const url = (match[1] ?? '').toLowerCase().replace(/\.$/, '');
      const name = identifier(match, url.replace(/\/?#.*/, ''));
      name.gives.push(`id:${url.replace(/\/?[?#].*/, '')}`, `id:${url.replace(/\/.*/, '')}`);
      name.gives.push(...(url.match(/\d{3,}/g) ?? []).map((digits) => `part:${digits}`));
      return [name];
    },
  },
  {
    hint: /\w@[a-z]/i,
    pattern: /(?<![\w.+-])[\w.+-]{1,64}@[a-z][\w-]*(?:\.[\w-]+)+/gi,
    read: (match) => [identifier(match, match[0].toLowerCase())],
  },
  {
    hint: /\.(?:com|net|org|io|cn|example|internal)\b/,
    pattern: new RegExp(HOST, 'g'),
    read(match) {
      const name = identifier(match, match[0].replace(/^www\./, ''));
      // The host db-02.shop.example may be called db-02.
      const [first = ''] = match[0].split('.');
      name.gives.push(`id:${first.replaceAll('-', '')}`, `id:${match[0].slice(first.length + 1)}`);
      return [name];
    },
  },
];

const NUMBER = /\d+(?:[.,]\d+)*/.source;
/** A number with words around it, which is a figure and not a code: 16GB, 3-day, USD40, 1920x1080, 5-10k, 6.2e3. */
const QUANTITY = new RegExp(
  `^(?:(?:usd|eur|gbp|cny|rmb|jpy|fy|no\\.|x|(?:mid|low|high|sub|top)-)?${NUMBER}(?:e[+-]?\\d+|[a-z]{0,8}(?:[-x]${NUMBER}[a-z]{0,8})?(?:-[a-z]+)*)|\\d+h\\d+m(?:\\d+s)?|\\d+m\\d+s|\\d+c\\d+g|[1-9]\\d{0,2}(?:_\\d00)+)$`,
);
const DOTTED_THOUSANDS = /^[1-9]\d{0,2}(?:\.\d{3}){2,}$/;

/** A number that a code holds and an answer may give alone: A-10482, ubuntu-24.04, day7, last_30_days. */
const PART_OF_CODE = /(?<=[a-zA-Z]{3}[._-]?|[_-]|^[vdm]?)\d+(?:\.\d+)?|\d{3,}|(?<=^\d+[a-zA-Z])\d+|(?<=^\d{4}-W)\d+/g;

const CODE_READER: Reader = {
  // A run that holds a digit and either a letter or two inner separators.
  pattern:
    /(?<![A-Za-z\d]|[A-Za-z\d][._-])(?=[A-Za-z._-]{0,64}\d)(?!\d{1,15}(?:\.\d+)?(?![\w.-]))[A-Za-z\d]+(?:[._-][A-Za-z\d]+)*/g,
  read(match) {
    // A longer run is encoded data.
    if (match[0].length > 200) return [];
    const code = match[0].toLowerCase();
    const isLong = /^\d{16,}$/.test(code);
    const isVersion = /^v?\d+(?:\.\d+){2,}$/.test(code) && !DOTTED_THOUSANDS.test(code);
    const isHash = /^(?=.*[a-f])(?:[\da-f]{7,}|[\da-f]{8}(?:-[\da-f]{4,12}){4})$/.test(code);
    if (!isLong && !isVersion && !isHash && QUANTITY.test(code)) return undefined;
    const key = code.replace(/^v(?=\d)/, '').replace(/[_-]|(?<=[a-z])\./g, '');
    const name = identifier(match, key);
    if (isHash) for (let length = 7; length <= 12; length++) name.gives.push(`id:${key.slice(0, length)}`);
    else for (const digits of match[0].match(PART_OF_CODE) ?? []) name.gives.push(`part:${Number(digits)}`);
    // A long code may be called by a stretch of it: x2k4p for cart-7d9f8-x2k4p.
    const pieces = code.replace(/^v(?=\d)/, '').split(/[_-]|(?<=^\d+x)|(?<=[a-z])\.|\.(?=[a-z])/, 8);
    for (const from of pieces.keys()) {
      for (let to = from + 1; to <= pieces.length; to++)
        name.gives.push(...['', '.'].map((joint) => `id:${pieces.slice(from, to).join(joint)}`));
    }
    const version = /(\d+\.\d+)(?:\.\d+)+/.exec(code);
    if (version) {
      const major = Number.parseInt(version[0], 10);
      name.gives.push(`id:${version[0]}`, `id:${version[1]}`, `part:${version[1]}`, `id:${major}`, `id:${major}x`);
      if (!/^(?:\d+\.){3}\d+$/.test(code)) name.gives.push(`part:${major}`);
    }
    // "BA2490" may be written "BA 2490" or be a field that holds 2490.
    const number = /^(?:[lvw]|[a-z]{3,}-?|[a-z]+-?(?=\d{3}))(\d+(?:\.\d+)?)$/.exec(code)?.[1];
    if (number && /^[a-z]{3,}\d/.test(code)) name.asks.push(`part:${Number(number)}`);
    if (number ?? /^\d{7,15}$/.test(key)) name.number = Number(number ?? key);
    return [name];
  },
};

const FIGURE = new RegExp(
  [
    /(?:([百千万])分之)?/,
    /([1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,}|(?:,\d\d)+,\d{3}(?!\d)(?:\.\d+)?|(?:[, _'\u00a0\u202f\u2009]\d{3}(?!\d))+(?:\.\d+|(?<=\s\d{3}),\d\d\b)?)|\d+,\d\d?(?![\d.]\d|\d)|\d+(?:\.\d+)?(?:e[+-]?\d{1,3})?|(?<![\w.])\.\d+)/,
    /(?:[多余来]? ?([百千万]?亿|[百千]?万|[萬億]|千(?![克米瓦卡焦字]))|[ -]?(hundred|thousand|million|billion|trillion|mn|bn|tn)\b|([kmbtw])(?![a-z]))?/,
    /( ?(?:%|‰|percent\b|per cent\b|pct\b|个(?:百分)?点(?![位击赞]))|成\d(?!\d)|成(?![功员本交])|折)?/,
  ]
    .map((part) => part.source)
    .join(''),
  'gi',
);

function readDigits(match: RegExpExecArray): Mention[] {
  const [text, outOf, digits = '', hanScale, wordScale, letterScale, share] = match;
  const { index: start, input } = match;
  let plain = digits;
  let parts: number[] | undefined;
  if (/[^\d.e+-]|\..*\./i.test(digits)) {
    const decimalComma = /\.\d+,|,\d\d?$/.test(digits) || DOTTED_THOUSANDS.test(digits);
    plain = decimalComma ? digits.replace(/[^\d,]/g, '').replace(',', '.') : digits.replace(/[^\d.]/g, '');
    const around = `${input[start - 1] ?? '\n'}_${input.slice(start + text.length, start + text.length + 2) || '\n'}`;
    const inRow = /^[,[(]|_(?:\]|,\S)|^\n_[\r\n]/.test(around) || / |^\d+,\d\d?$/.test(digits);
    if (inRow) parts = digits.split(/[, ]/).map(Number);
  }
  const [, decimals = '', exponent = '0'] = /^\d*(?:\.(\d+))?(?:e(.+))?$/i.exec(plain) ?? [];
  const scale = SCALES[(hanScale ?? wordScale ?? letterScale ?? '').toLowerCase()] ?? 1;
  const step = 10 ** (Number(exponent) - decimals.length) * scale;
  const figure: Figure = { kind: 'figure', text, start, value: Number(plain) * scale, step, scale, per: 1, parts };
  if (letterScale) figure.maybeTimes = 1 / scale;
  return [asShare(figure, outOf, share)];
}

const PLACES: Record<string, number> = { ...SCALES, 块: 1, 元: 1, 毛: 0.1, 角: 0.1, 分: 0.01 };

/** 1亿2800万, 3万5200, 6万5 and 8块6毛4 are one figure each. A last lone digit takes the next place down. */
function readCompound(match: RegExpExecArray): Mention[] {
  let [value, step] = [0, 1];
  for (const [, digits = '', unit] of match[0].matchAll(/(\d+)(\D?)/g)) {
    step = PLACES[unit ?? ''] ?? (digits.length === 1 ? step / 10 : 1);
    value += Number(digits) * step;
  }
  return [{ kind: 'figure', text: match[0], start: match.index, value, step, scale: Math.max(step, 1), per: 1 }];
}

/** 三成 is 30%, 四成五 45%, 八折 80%, 八五折 85% and 万分之五 5 per 10,000. */
function asShare(figure: Figure, outOf: string | undefined, mark: string | undefined): Figure {
  if (outOf) figure.per = SCALES[outOf] ?? 1;
  else if (mark) figure.per = mark.includes('‰') ? 1000 : 100;
  if (mark?.startsWith('成') || (mark === '折' && figure.value < 10)) {
    const ones = mark?.slice(1) ?? '';
    figure.value = figure.value * 10 + (Number(ones) || readNumeral(ones).value);
    figure.step *= mark === '成' ? 10 : 1;
  }
  return figure;
}

function readWords(match: RegExpExecArray): Mention[] {
  const [text, outOf, words = '', share] = match;
  const { value, step } = readNumeral(words);
  const scale = step >= 1000 ? step : 1;
  const figure: Figure = { kind: 'figure', text, start: match.index, value, step: scale, scale, per: 1, inWords: true };
  // 七八 alone is "seven or eight", which states no figure.
  if (
    /^十?[一二两三四五六七八九]{2}|十[一二三四五六七八九]{2}$/.test(words) &&
    !share &&
    words.length < (words.includes('十') ? 5 : 4)
  )
    return [];
  return [asShare(figure, outOf, share)];
}

/** "Half a million" and "two and a half thousand". */
function readHalves(match: RegExpExecArray): Mention[] {
  const [text, whole, unit = ''] = match;
  const scale = SCALES[unit.toLowerCase()] ?? 1;
  const value = (readNumeral(whole ?? 'zero').value + 0.5) * scale;
  return [{ kind: 'figure', text, start: match.index, value, step: scale / 10, scale, per: 1, inWords: true }];
}

const READERS: Reader[] = [
  ...ADDRESS_READERS,
  ...DATE_READERS,
  CODE_READER,
  {
    hint: /\d[亿万千块元]\d/,
    pattern:
      /(?<![\d.,])\d{1,4}(?:亿\d{1,4}万|万\d千|[块元]\d[毛角](?:\d分?)?|(?:万\d{4}|[亿万千]\d|块\d(?![个件斤张次瓶]))(?![\d万%折年月天]|\.\d))/g,
    read: readCompound,
  },
  { hint: /half/i, pattern: /\b(?:half a|([a-z]+) and a half) (thousand|[mb]illion)\b/gi, read: readHalves },
  { pattern: FIGURE, read: readDigits },
  { pattern: new RegExp(`()(${ENGLISH_NUMERAL})( per ?cent\\b)?`, 'gi'), read: readWords },
  {
    hint: /[一-鿿]/,
    pattern: new RegExp(
      `(?:([百千万])分之)?(${CHINESE_NUMERAL})(成[一二三四五六七八九]|成(?![功员本交不群为立年绩])|折(?![叠扣]))?`,
      'g',
    ),
    read: readWords,
  },
];

/** `text` has been through `plainDigits`. Mentions come by kind, not by position. */
export function scan(text: string): Mention[] {
  const mentions: Mention[] = [];
  let rest = text;
  for (const { hint, pattern, read } of READERS) {
    if (hint && !hint.test(rest)) continue;
    let kept = '';
    for (const match of rest.matchAll(pattern)) {
      const found = read(match);
      if (!found) continue;
      for (const mention of found) {
        shareScale(mentions.at(-1), mention, text);
        mentions.push(mention);
      }
      kept += rest.slice(kept.length, match.index) + '\0'.repeat(match[0].length);
    }
    if (kept) rest = kept + rest.slice(kept.length);
  }
  return mentions;
}

/** In "3-5万" and "3 to 5%" the scale belongs to both ends. */
function shareScale(from: Mention | undefined, to: Mention, text: string): void {
  if (to.kind !== 'figure' || to.scale === to.per || from?.kind !== 'figure' || from.scale !== from.per) return;
  const between = text.slice(from.start + from.text.length, to.start);
  if (/^ ?(?:[-–~至到]|to|and) ?[$€£¥]?$/.test(between)) from.maybeTimes = to.scale / to.per;
}

export function scanInOrder(text: string): Mention[] {
  return scan(text).sort((a, b) => a.start - b.start);
}

/** Factors that a heading sets for bare numbers, such as "(in millions)" or "（万元）". */
export function headingScales(text: string): number[] {
  const pattern =
    /(?:\bin |[(,] ?(?:[$€£¥]|[a-z]{3})? ?)(thousand|million|billion)s\b|[(（](?:[$€£¥]|USD |单位[:：])?([kmb]|bn|[百千]?万|亿|千)(?:美?元|[人件吨次台])?[)）]|单位[:：]\s*([百千]?万|亿|千)|_([百千]?万|亿|千|thousand|million|billion|(?:yi|wan)\b)|(?:_|\b)(cents|分(?="))\b|[a-z](Cents)\b/gi;
  const words = [...text.matchAll(pattern)].map((match) => (match.slice(1).find(Boolean) ?? '').toLowerCase());
  return [...new Set(words.map((word) => SCALES[word] ?? 0.01))];
}

/** Letters and digits alone, so that a quotation survives a change of case, spacing or punctuation. */
export function fold(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');
}
