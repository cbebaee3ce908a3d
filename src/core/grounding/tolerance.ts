// Which evidence may stand behind a mention: rounding, percentages, units and counts.
import type { Figure, Mention } from './mentions.js';
import { fold } from './scan.js';
import type { Options, Wanted } from './wanted.js';

export interface Context {
  before: string;
  after: string;
  /** Factors that a heading sets for bare numbers. */
  scales: readonly number[];
}

const ABOUT = /(?:about|around|roughly|approx\w*\.?|some|circa|close to|[~≈]|约为?|大概|大致)\W{0,3}$/i;
const ABOVE = /(?:over|above|more than|at least|exceed\w*|超过?|突破|逾|高于)了?\W{0,3}$/i;
const BELOW = /(?:nearly|almost|under|below|less than|近|不到|不足)\W{0,3}$/i;

/** "The last 30 days" and "orders over $500" say what was looked at, and not what was found. */
const SCOPE_BEFORE =
  /(?:\b(?:last|past|next|previous|top|over|above|below|under|than|least|most|threshold(?: of)?)|[<>≤≥]=?|近|过去|未来|前|超过|[高低大小少多]于|不足|达到|阈值为?)[ :：]?[$€£¥]?$/i;
const SCOPE_AFTER = /^(?: \w+)? or (?:more|less|fewer|above|below|higher|lower)|^.?[及或]?以[上下内]/;

const BYTES = (power: number): number[] =>
  Array.from({ length: power }, (_, index) => [1000 ** (index + 1), 1024 ** (index + 1)]).flat();

/** A unit, and the factors that turn it into the units that tools report. */
const UNITS: [RegExp, number[]][] = [
  [/^[ -]?(?:ms\b|millisec|毫秒)/i, [0.001]],
  [/^[ -]?(?:s\b|secs?\b|second|秒)/i, [1000]],
  [/^[ -]?(?:mins?\b|minute|分钟)/i, [60, 60_000]],
  [/^[ -]?(?:h\b|hrs?\b|hour|个?小时)/i, [60, 3600]],
  [/^[ -]?(?:(?:business |working )?day|天|个工作日)/i, [24, 86_400]],
  [/^[ -]?(?:week|周|个?星期)/i, [7]],
  [/^[ -]?(?:month|个月)/i, []],
  [/^[ -]?(?:year|年)/i, [12]],
  [/^ ?ki?b?\b/i, BYTES(1)],
  [/^ ?(?:[Mm]i?[Bb]|Mi)\b|^ ?兆/, BYTES(2)],
  [/^ ?(?:Gi?B?|gi?b)\b|^个G/, BYTES(3)],
  [/^ ?(?:Ti?B?|ti?b)\b/, BYTES(4)],
  [/^ ?(?:km\b|kg\b|[kMG]Wh?\b|tonne|公里|千米|公斤|千克|吨)/, [1000]],
  [/^ ?(?:°|℃|度|[x×倍]|美?元|块|dollars|euros|pounds|yuan|USD|EUR|GBP|CNY)/, []],
];

export const CURRENCY_BEFORE = /(?:[$€£¥￥]|USD|EUR|GBP|CNY|RMB) ?$/;

/** The values that round to the figure as it is written. */
function bounds(figure: Figure, { before, after }: Context): [low: number, high: number] {
  const { value, step } = figure;
  if (value === 0 || !Number.isFinite(value)) return [0, 0];
  let round = step;
  if (step >= 1) while (value % (round * 10) === 0 && round < 1e24) round *= 10;
  const above = ABOVE.test(before) || /^(?:[多余+]|\S?以上)/.test(after) || /[多余]/.test(figure.text);
  const below = BELOW.test(before) || /^\S{0,2}以[内下]/.test(after);
  const hedged = above || below || ABOUT.test(before) || /^.{0,2}(?:左右|上下)|^ or so/.test(after);
  // Unhedged, 480,000 is rounded but 500 and 55010 are meant exactly.
  const rounded = hedged || (round >= step * (figure.scale > 1 ? 10 : 100) && value >= round * 10);
  const half = Math.max(step / 2, rounded ? Math.min(round / 2, value * 0.1) : 0);
  // A bound such as "under 25" is picked for being round, and may lie further off than a rounding.
  const isBound =
    !/nearly|almost|近/i.test(before) && (value / round < 10 || (value / round < 100 && (value / round) % 5 === 0));
  const reach = Math.max(step, isBound ? value * 0.25 : Math.min(round, value * 0.25));
  return [Math.max(value / 2, value - (below ? reach : half)), value + (above ? reach : half)];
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
  if (exact) options.push(exact.map((value) => wanted.range(value, value)));
  // A phone number may be grouped in any way, and a card named by its last digits.
  const isGrouped = mention.kind === 'identifier' && /^(?=.{10})\d+(?:-\d+)+$/.test(mention.text);
  const isTail = /^\d{4}$/.test(mention.text) && /(?:ending(?: in| with)?|尾号为?|[*•]{2}) ?$/.test(context.before);
  return isGrouped || isTail ? [...options, [wanted.phrase(fold(mention.text))]] : options;
}

/** Either half of "1 h 54 min" or "5分12秒" stands for the whole. */
const TWO_PART_DURATION =
  /(\d+) ?(?:h|hrs?|hours?|m|mins?|minutes?|个?小时|分钟?)(?: | and |, )?(\d\d?) ?(?:m|s|分|秒)/g;

function rangesOf(figure: Figure, context: Context): [low: number, high: number][] {
  const { value, step, per, text } = figure;
  const { before, after } = context;
  const [low, high] = bounds(figure, context);
  const factors = [1, figure.maybeTimes ?? 1, 1 / per, ...(figure.scale === 1 && per === 1 ? context.scales : [])];
  // A table or a "52/30/18" split may leave the percent sign out.
  const standsAlone = before + after === '' || /^\/\d/.test(after) || /\d\/$/.test(before);
  if (standsAlone && per === 1 && value / step >= 10 && value < 100) factors.push(0.01);
  const ranges = [...new Set(factors)].map((factor): [number, number] => [low * factor, high * factor]);
  // One digit in another unit would match too much: "5 days" would trace to any number from 108 to 132.
  const [from, to] = value / step < 10 ? [value * 0.98, value * 1.02] : [low, high];
  for (const factor of UNITS.find(([unit]) => unit.test(after))?.[1] ?? []) ranges.push([from * factor, to * factor]);
  for (const match of (before + text + after).matchAll(TWO_PART_DURATION)) {
    if (before.length < match.index || before.length >= match.index + match[0].length) continue;
    const whole = Number(match[1]) * 60 + Number(match[2]);
    for (const factor of [1, 60, 1000]) ranges.push([(whole - 0.5) * factor, (whole + 0.5) * factor]);
  }
  // Payment systems count in cents.
  if (/^[\d,]+\.\d\d$/.test(text) && value >= 1 && CURRENCY_BEFORE.test(before))
    ranges.push([value * 100, value * 100]);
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
  if (/^(?:[点时]| o'clock)/.test(after)) keys.push(`time:${value % 24}:0`, `time:${value + 12}:0`);
  if (SCOPE_BEFORE.test(before) || SCOPE_AFTER.test(after)) keys.push(`scope:${value}`);
  if (/^[ -]?(?:month|week|day|hour|minute|个月|周|天|小时|分钟)/.test(after)) keys.push(`constant:${value}`);
  // "11/10" may be a date or a fraction.
  const other = Number(/^[/-](\d\d?)\b/.exec(after)?.[1] ?? /\b(\d\d?)[/-]$/.exec(before)?.[1]);
  if (other) keys.push(`date:${value}-${other}`, `date:${other}-${value}`);
  if (!isCount(figure, context)) return keys;
  const isSome =
    /^(?: (?:out )?of|th)\b/.test(after) || /(?:top|first|last|other|其中有?|中有|前|其余) ?$/i.test(before);
  return [...keys, `count:${value}`, ...(value <= 3 || isSome ? [`some:${value}`] : [])];
}

/** What converts between units, and so needs no source. Powers of ten are constants too. */
const CONSTANTS = new Set([
  ...[0, 0.5, 2, 3, 4, 7, 12, 24, 30, 52, 60, 360, 365, 365.25, 366, 1440, 3600, 86_400, 3_600_000, 86_400_000],
  ...[8, 1024, 1024 ** 2, 1024 ** 3, 1024 ** 4, 1.8, 32, 273.15, 3.6, 2.54, 25.4, 0.3048, 3.28084, 5280],
  ...[1.609, 1.60934, 1.609344, 0.621371, 0.4536, 0.453592, 0.45359237, 2.2046, 2.20462],
  ...[2, 4, 5].map((places) => Number(Math.PI.toFixed(places))),
]);

export function isConstant({ value, per }: Figure): boolean {
  return per === 1 && (CONSTANTS.has(value) || Number.isInteger(Math.log10(value)));
}

/** Undefined for a constant. An operand may be a percentage as a factor: 8.25% as 0.0825, 1.0825 or 0.9175. */
export function operandOptions(figure: Figure, context: Context, wanted: Wanted): Options | undefined {
  const { value } = figure;
  const fahrenheit = /^(?:5 ?\/ ?9|9 ?\/ ?5)$/;
  if (fahrenheit.test(value + (/^ ?\/ ?\d+/.exec(context.after)?.[0] ?? ''))) return undefined;
  if (fahrenheit.test((/\d+ ?\/ ?$/.exec(context.before)?.[0] ?? '') + value)) return undefined;
  if (isConstant(figure)) return undefined;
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
    before: text.slice(Math.max(0, mention.start - 24), mention.start),
    after: text.slice(end, end + 24),
    scales,
  };
}
