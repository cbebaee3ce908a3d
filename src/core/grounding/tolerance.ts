// Which evidence may stand behind a mention: rounding, percentages, units and counts.
import { type Duration, durationsOf } from './durations.js';
import type { Figure, Mention } from './mentions.js';
import { fold } from './scan.js';
import type { Options, Wanted } from './wanted.js';

export interface Context {
  before: string;
  after: string;
  /** Factors that a heading sets for bare numbers. */
  scales: readonly number[];
}

const ABOUT =
  /(?:about|around|roughly|approx\w*\.?|some|circa|close to|near|approach\w*|[~≈]|约为?|大概|大致|差不多)\W{0,3}$/i;
const ABOUT_AFTER = /^.{0,2}(?:左右|上下|前后|附近)|^来|^ or so|^-?ish|^-odd/;
const ABOVE =
  /(?:\b(?:over|above|(?:more|higher|greater) than|at least|exceed\w*|top(?:s|ped|ping)|(?:will|to|both) top|(?:sur)?passed|(?<!the )past|crossed|broke|north of|cleared|beyond|upwards of|just after)|(?<![-=])>|超|(?<![通经不])过|破|逾|[高大多]于)了?\W{0,3}$/i;
const ABOVE_AFTER = /^(?:个?多|余|\S?\+|\S?以上|\S?出头|-plus)/;
const BELOW =
  /(?:nearly|almost|under|below|(?:less|fewer|lower) than|(?:short|shy) of|within|up to|sub-|just before|<|近|不到|不足|[低少小]于|跌破)\W{0,3}$/i;
const NO_MORE = /(?:[不没未]超过?|\bno more than|\bat most)\W{0,3}$/;
const BELOW_AFTER = /^\S{0,2}(?:以下|[以之]?内(?![存容部]))/;
/** The ends of a range such as "170–215" may be rounded outwards. */
const RANGE_BEFORE = /\d[%kKmM万]? ?(?:[–~至到]|to) ?[$€£¥]?$|\d%?-[$€£¥]?$|between \S+ and [$€£¥]?$/;
const RANGE_AFTER = /^ ?(?:[-–~至到]|to) ?[$€£¥]?\d/;

function hedgesOf({ text }: Mention, { before, after }: Context): { above: boolean; below: boolean; hedged: boolean } {
  const above =
    (ABOVE.test(before) && !/跌破$/.test(before) && !NO_MORE.test(before)) ||
    ABOVE_AFTER.test(after) ||
    /[多余]/.test(text);
  const below = BELOW.test(before) || BELOW_AFTER.test(after) || NO_MORE.test(before);
  // Figures are read without their sign, so below zero a bound may face either way.
  if (/(?:零下|minus |[^\w]-)$/.test(before) && (ABOVE_AFTER.test(after) || below))
    return { above: true, below: true, hedged: true };
  return { above, below, hedged: above || below || ABOUT.test(before) || ABOUT_AFTER.test(after) };
}

const COMPARED =
  /(?:\b(?:over|above|below|under|exceed\w*|beyond|\w+ than|at least|at most)|[<>≤≥]=?|超过|[高低大小少多]于|不足|达到)[ :：]?[$€£¥]?$/i;
const COMPARED_AFTER = /^(?: \w+)? or (?:more|less|fewer|above|below|higher|lower)|^\+|^.?[及或]?以[上下内]/;
/** "Orders over $500" picks some out, where "revenue was over $500" states a figure. */
const PICKS_BEFORE =
  /(?:\b(?!was\b|is\b|has\b|(?:sale|revenue|cost|profit|total|earning|saving)s\b)[a-z]+s|\b(?:those|any\w*|none|nothing|with|z-score))(?: (?:are|were|have|had|with|of|worth))? (?:\w+ than|at \w+|\w+|[<>≤≥]=?) ?[$€£¥]?$/i;

/** The keys by which a figure may name what a call looked at: "the last 30 days", "top 10", "orders over $500". */
function scopeKeys({ value }: Figure, { before, after }: Context): string[] {
  if (/(?:\b(?:last|past|next|previous)|近|过去|未来) ?$/i.test(before)) return [`window:${value}`];
  if (/(?:\b(?:top|first)|前) ?$/i.test(before)) return [`top:${value}`];
  if (/^(?:12 ?(?:month|个月)|52 ?(?:week|周)|365 ?(?:day|天))/.test(value + after)) return [`constant:${value}`];
  const compares = COMPARED.test(before) || COMPARED_AFTER.test(after);
  const picks = compares && (PICKS_BEFORE.test(before) || /^[^，。；,.]{0,6}的/.test(after));
  return picks || /(?:threshold(?: of)?|阈值为?)[ :：]?[$€£¥]?$/i.test(before) ? [`bound:${value}`] : [];
}

/** In a task, a figure that says where to look or how much to write, and states no fact. */
export function isDirection(figure: Figure, context: Context): boolean {
  const { before, after } = context;
  const isSize = /^[ -]?(?:word|char|sentence|line|bullet|row|day|hour|minute|week|month|个?字|[句行天])/i.test(after);
  const isPeriod = isYear(figure, context) || /(?:week|第) ?$/i.test(before);
  return isSize || isPeriod || scopeKeys(figure, context).length > 0 || (figure.value <= 100 && COMPARED.test(before));
}

function isYear({ text }: Figure, { before, after }: Context): boolean {
  return /^(?:19|20)\d\d$/.test(text) && !CURRENCY_BEFORE.test(before) && !/^ ?(?:美?元|[个件人条单])/.test(after);
}

const BYTES = (power: number): number[] =>
  Array.from({ length: power }, (_, index) => [1000 ** (index + 1), 1024 ** (index + 1)]).flat();

/** A unit, and the factors that turn it into the units that tools report. */
const UNITS: [RegExp, number[]][] = [
  [/^[ -]?(?:ms\b|millisec|毫秒)/i, [0.001]],
  [/^[ -]?(?:s\b|secs?\b|second|秒)/i, [1000]],
  [/^[ -]?(?:mins?\b|minute|分钟)/i, [60, 60_000, 1 / 60]],
  [/^[ -]?(?:h\b|hrs?\b|hour|个?多?小时)/i, [60, 3600]],
  [/^[ -]?(?:(?:business |working )?day|天|个工作日)/i, [24, 86_400]],
  [/^[ -]?(?:week|周|个?星期)/i, [7]],
  [/^[ -]?(?:month|个多?月)/i, [30]],
  [/^[ -]?(?:year|年)/i, [12]],
  [/^ ?ki?b?\b/i, BYTES(1)],
  [/^ ?(?:[Mm]i?[Bb]|Mi)\b|^ ?兆/, BYTES(2)],
  [/^ ?(?:Gi?B?|gi?b)\b|^个多?G/, BYTES(3)],
  [/^ ?(?:Ti?B?|ti?b)\b/, BYTES(4)],
  [/^ ?(?:g\b|grams?\b|克)/, [0.001]],
  [/^ ?(?:m\b|met(?:re|er)|米)/, [100, 0.001]],
  [/^ ?(?:cm\b|厘米)/, [10, 0.01]],
  [/^ ?斤/, [0.5]],
  [/^ ?MM\b/, [1e6]],
  [/^ ?(?:km\b|kg\b|[kMG](?:Wh?|bps|Hz)\b|[lL]\b|lit(?:re|er)|cores?\b|核|tonne|公里|千米|公斤|千克|吨)/, [1000]],
  [/^ ?(?:°|℃|度|[x×倍]|美?元|块|dollars|euros|pounds|yuan|USD|EUR|GBP|CNY)/, []],
];

export const CURRENCY_BEFORE = /(?:[$€£¥￥]|USD|EUR|GBP|CNY|RMB) ?$/;

export function isMoney({ before, after }: Context): boolean {
  return CURRENCY_BEFORE.test(before) || /^ ?(?:[美欧]?元|块|dollars?\b|euros?\b|USD|EUR|GBP)/.test(after);
}

/** The values that round to the figure as it is written. */
function bounds(figure: Figure, context: Context): [low: number, high: number] {
  const { value, step } = figure;
  const { before, after } = context;
  if (value === 0 || !Number.isFinite(value)) return [0, 0];
  let round = step;
  if (step >= 1) while (value % (round * 10) === 0 && round < 1e24) round *= 10;
  // "The mid-70s" is a decade.
  if (/^(?:'?s| range)\b/.test(after) && /(?:the|mid|low|high|upper|lower|0s (?:and|to))[ -][$€£]?$/i.test(before))
    return [value, value + round];
  const { above, below, hedged } = hedgesOf(figure, context);
  // "About 2.5" is rounded to a half.
  if ((hedged || durationAt(figure, context)) && step === 0.1 && value % 1 === 0.5) round = 0.5;
  // Unhedged, 480,000 is rounded, 4,000 only a little, and $500 and 55010 are meant exactly.
  const rounded = hedged || round === 0.5 || (round >= step * (figure.scale > 1 ? 10 : 100) && value >= round * 10);
  const half = Math.max(
    step / 2,
    Math.min(round / 2, value * (rounded ? 0.1 : round >= (isMoney(context) ? 1000 : 100) ? 0.02 : 0)),
  );
  // A bound such as "under 25" is picked for being round, and may lie further off than a rounding.
  const isBound =
    !/nearly|almost|近/i.test(before) && (value / round < 10 || (value / round < 100 && (value / round) % 5 === 0));
  const reach = Math.max(step, isBound ? value * 0.3 : Math.min(round, value * 0.25));
  const outwards = value >= 10 ? Math.min(round, value * 0.1) : 0;
  const down = below ? reach : Math.max(half, RANGE_BEFORE.test(before) ? outwards : 0);
  // 12,860 may be cut short to 1.28万, and 十八块六 is 18 and a bit.
  const cut = (figure.scale > 1 && value / step >= 100) || /^块[一二三四五六七八九]/.test(after) ? step * 0.99 : 0;
  const up = above ? reach : Math.max(half, cut, RANGE_AFTER.test(after) ? outwards : 0);
  return [Math.max(value / 2, value - down), value + up];
}

/** A whole number with no unit, which may count results. */
export function isCount(figure: Figure, context: Context): boolean {
  const bare = figure.per === 1 && figure.step === 1 && !CURRENCY_BEFORE.test(context.before);
  return bare && !UNITS.some(([unit]) => unit.test(context.after));
}

export function optionsFor(mention: Mention, context: Context, wanted: Wanted): Options {
  const isFigure = mention.kind === 'figure';
  const exact = isFigure ? mention.parts : mention.number === undefined ? undefined : [mention.number];
  const options: Options = [
    ...(isFigure ? rangesOf(mention, context) : []).map(([low, high]) => [wanted.range(low, high)]),
    ...(isFigure ? keysOf(mention, context) : mention.asks).map((key) => [wanted.key(key)]),
  ];
  if (!isFigure && (hedgesOf(mention, context).hedged || mention.text.endsWith('半'))) {
    for (const key of mention.rounded ?? []) options.push([wanted.key(key)]);
  }
  if (!isFigure && mention.assembled) options.push(mention.assembled.map((key) => wanted.key(key)));
  if (exact) options.push(exact.map((value) => wanted.range(value, value)));
  if (exact && mention.text.includes(' ')) options.push(exact.map((value) => wanted.key(`part:${value}`)));
  // A phone number may be grouped in any way, and a card named by its last digits.
  const groups = `${/[\d ()（）-]*$/.exec(context.before)?.[0]}${mention.text}${/^[\d ()（）-]*/.exec(context.after)?.[0]}`;
  if (
    /^\D*\d+\D+\d/.test(groups) &&
    /^\d{8,}$/.test(fold(groups)) &&
    !groups.includes('.') &&
    !mention.text.includes(',') &&
    mention.kind !== 'date'
  )
    options.push([wanted.phrase(fold(groups))]);
  const isTail =
    /^\d{4}$/.test(mention.text) &&
    /(?:ending(?: in| with)?|尾号[为是]?|[后末][四4]位[为是]?|last (?:four|4)(?: digits)?:?|[*•]{2}) ?$/.test(
      context.before,
    );
  return isTail ? [...options, [wanted.phrase(fold(mention.text))]] : options;
}

/** Any part of "1 h 54 min" or "5分12秒" stands for the whole. */
function durationAt({ text }: Figure, { before, after }: Context): Duration | undefined {
  const around = `${/^\d{1,2}:$/.test(before) || after.startsWith(':') ? 'took ' : ''}${before}`;
  return durationsOf(around + text + after).find(({ start, end }) => start <= around.length && around.length < end);
}

function rangesOf(figure: Figure, context: Context): [low: number, high: number][] {
  const { value, step, per, text } = figure;
  const { before, after } = context;
  const [low, high] = bounds(figure, context);
  const factors = [1, figure.maybeTimes ?? 1, 1 / per, ...(figure.scale === 1 && per === 1 ? context.scales : [])];
  // A table, a score or a "52/30/18" split may leave the percent sign out.
  const standsAlone =
    before + after === '' || /^(?:[/:]\d|分(?!钟))/.test(after) || /(?:\d[/:]|(?:score|得分)\D{0,4})$/.test(before);
  if (standsAlone && per === 1 && value / step >= 10 && value < 100) factors.push(0.01);
  const ranges = [...new Set(factors)].map((factor): [number, number] => [low * factor, high * factor]);
  // One digit in another unit would match too much: "5 days" would trace to any number from 108 to 132.
  const isCoarse = value / step < 10 && !hedgesOf(figure, context).hedged;
  const [from, to] = isCoarse ? [value * 0.98, value * 1.02] : [low, high];
  for (const factor of UNITS.find(([unit]) => unit.test(after.replace(/^[-–~至到][\d.]+/, '')))?.[1] ?? [])
    ranges.push([from * factor, to * factor]);
  const duration = durationAt(figure, context);
  if (duration && duration.parts > 1) {
    const { seconds, step: last } = duration;
    for (const unit of [0.001, 1, 60, 3600, 86_400, 2_592_000])
      ranges.push([(seconds - last / 2) / unit, (seconds + last / 2) / unit]);
  }
  // "1 in 4" and "7 out of 10" are shares.
  const [, some, all] =
    /\b(\d|one) (?:in|out of)(?: every)? (\d\d?)\b/.exec(before.slice(-20) + text + after.slice(0, 16)) ?? [];
  const share = (Number(some) || 1) / Number(all);
  if (share < 1 && [Number(some), Number(all)].includes(value)) {
    for (const whole of [1, 100]) ranges.push([whole * share * 0.9, whole * share * 1.1]);
  }
  // A ratio of 1.07 is a rise of 7%.
  if (per === 100) ranges.push([1 + low / 100, 1 + high / 100]);
  // Payment systems count in cents.
  if (value > 0.1 && figure.scale === 1 && isMoney(context))
    ranges.push(step === 0.01 ? [low * 100, high * 100] : [value * 100, value * 100]);
  return ranges;
}

function keysOf(figure: Figure, context: Context): string[] {
  const { value } = figure;
  const { before, after } = context;
  const keys: string[] = [];
  if (figure.per === 1 && !CURRENCY_BEFORE.test(before)) keys.push(`part:${value}`);
  // A long number may be a code that the evidence writes with hyphens.
  if (/^\d{7,}$/.test(figure.text)) keys.push(`id:${figure.text}`);
  if (/^(?:st|nd|rd|th)\b|^[日号]/.test(after)) keys.push(`day:${value}`);
  if (/^(?:[-~至到]\d\d?)?[点时]|^ o'clock|^ in the (?:morn|afternoon|even)/.test(after)) {
    keys.push(`hour:${value % 24}`, `hour:${value + 12}`);
  }
  if (/^\d\d?\.\d\d?$/.test(figure.text) && (/[(（]$|\d[–~-]$/.test(before) || /^(?:[才到前起号]|[–~-]\d)/.test(after)))
    keys.push(`date:${figure.text.replace(/\.0?/, '-')}`);
  // A bare hour: "8-12", "until 4", "just before 6".
  const isHour =
    /(?:\b(?:at|by|until|till|before|after) |\d[–-])$/.test(before) || /^[–-]\d\d?(?! ?\p{L}|\d)/u.test(after);
  if (isHour && isCount(figure, context)) keys.push(`time:${value}:0`, `time:${value + 12}:0`);
  if (/just (?:before|after) $/.test(before)) keys.push(`hour:${value}`, `hour:${value + 12}`);
  if (isYear(figure, context)) keys.push(`year:${value}`);
  if (/ ['’]$|\b\d\d\/$/.test(before)) keys.push(`year:${2000 + value}`);
  keys.push(...scopeKeys(figure, context));
  const duration = durationAt(figure, context);
  if (duration) keys.push(`seconds:${duration.seconds}`);
  // "11/10" may be a date or a fraction.
  const other = Number(/^[/-](\d\d?)\b/.exec(after)?.[1] ?? /\b(\d\d?)[/-]$/.exec(before)?.[1]);
  if (other) keys.push(`date:${value}-${other}`, `date:${other}-${value}`);
  // A forecast or a series has a result for each day or month.
  if (/^[ -]?(?:day|week|month|天|周|个月)/.test(after) && value <= 12) keys.push(`count:${value}`);
  if (!isCount(figure, context)) return keys;
  const isSome =
    /^(?: (?:out )?of|th)\b/.test(after) || /(?:top|first|last|other|其中有?|中有|前|其余) ?$/i.test(before);
  return [...keys, `count:${value}`, `among:${value}`, ...(value <= 5 || isSome ? [`some:${value}`] : [])];
}

/** What converts between units, and so needs no source. Powers of ten are constants too. */
const CONSTANTS = new Set([
  ...[0, 0.5, 2, 3, 4, 7, 12, 24, 30, 52, 60, 360, 365, 365.25, 366, 1440, 3600, 86_400, 3_600_000, 86_400_000],
  ...[8, 1024, 1024 ** 2, 1024 ** 3, 1024 ** 4, 1.8, 32, 273.15, 3.6, 2.54, 25.4, 0.3048, 3.28084, 5280],
  ...[1.609, 1.60934, 1.609344, 0.621371, 0.4536, 0.453592, 0.45359237, 2.2046, 2.20462],
  ...[2, 4, 5].map((places) => Number(Math.PI.toFixed(places))),
]);

function isConstant({ value, per }: Figure, { before, after }: Context): boolean {
  const fraction = `${/\d+\s*\/\s*$/.exec(before)?.[0] ?? ''} ${value} ${/^\s*\/\s*\d+/.exec(after)?.[0] ?? ''}`;
  const isFahrenheit = /\b(?:5\s*\/\s*9|9\s*\/\s*5)\b/.test(fraction);
  return per === 1 && (CONSTANTS.has(value) || Number.isInteger(Math.log10(value)) || isFahrenheit);
}

/** Undefined for a constant. An operand may be a percentage as a factor: 8.25% as 0.0825, 1.0825 or 0.9175. */
export function operandOptions(figure: Figure, context: Context, wanted: Wanted): Options | undefined {
  const { value } = figure;
  if (isConstant(figure, context)) return undefined;
  // 1.2 is too coarse to be a rounded 1.17: as a factor it must be exact.
  const coarse = figure.step < 1 && value / figure.step < 100;
  const options = coarse ? [[wanted.range(value, value)]] : optionsFor(figure, context, wanted);
  const rates = value < 2 ? [value * 100, Math.abs(value - 1) * 100, Math.abs(value - 1)] : [];
  return [
    ...options,
    ...rates.map((rate) => [wanted.range(rate, rate)]),
    ...['calls', 'part'].map((kind) => [wanted.key(`${kind}:${value}`)]),
  ];
}

export function contextOf(text: string, mention: Mention, scales: readonly number[] = []): Context {
  const end = mention.start + mention.text.length;
  return {
    before: text.slice(Math.max(0, mention.start - 40), mention.start),
    after: text.slice(end, end + 24),
    scales,
  };
}
