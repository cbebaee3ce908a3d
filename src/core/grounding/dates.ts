import type { Name, Reader } from './mentions.js';
import { readNumeral } from './numerals.js';

type Part = string | number | undefined;

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const MONTH =
  '(Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\\b';
const DAY = '(\\d\\d?)(?:st|nd|rd|th)?';
const YEAR = '((?:19|20)\\d\\d)';
const UNTIL = '(?: ?[-–—] ?| to | and )';
const HAN = '[\\d一二两三四五六七八九十]{1,3}';
const HAS_MONTH = /jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec/i;

function numberOf(part: Part): number {
  if (typeof part !== 'string' || /^\d/.test(part)) return Number(part);
  return /^[a-z]/i.test(part) ? MONTHS.indexOf(part.slice(0, 3).toLowerCase()) + 1 : readNumeral(part).value;
}

/** A date with no year traces to that day of any year; one with a year, to that year or to none. */
function date(match: RegExpExecArray, ...readings: [year: Part, month: Part, day: Part][]): Name[] | undefined {
  const name: Name = { kind: 'date', text: match[0], start: match.index, asks: [], gives: [] };
  for (const reading of readings) {
    const [year, month, day] = reading.map(numberOf) as [number, number, number];
    if (!(month >= 1 && month <= 12) || day > 31 || day === 0) continue;
    name.gives.push(`in-month:${month}`);
    if (year) name.gives.push(`year:${year}`, `month:${year}-${month}`);
    if (!day) name.asks.push(`month:${year}-${month}`, ...(year ? [`month:?-${month}`] : []));
    else {
      name.asks.push(...(year ? [`date:${year}-${month}-${day}`, `date:?-${month}-${day}`] : [`date:${month}-${day}`]));
      name.gives.push(`date:${year || '?'}-${month}-${day}`, `date:${month}-${day}`, `day:${day}`);
      if (!year) name.gives.push(`month:?-${month}`);
      name.assembled = [`lone-day:${day}`, `in-month:${month}`, ...(year ? [`year:${year}`] : [])];
    }
  }
  return name.asks.length > 0 ? [name] : undefined;
}

function days(match: RegExpExecArray, year: Part, month: Part, ...list: Part[]): Name[] | undefined {
  if (month === 'may') return undefined;
  const dates = list.flatMap((day) => (day ? (date(match, [year, month, day]) ?? []) : []));
  return dates.length > 0 ? dates : undefined;
}

/** With no am or pm, "2:30" may be either. */
function time(match: RegExpExecArray, hourPart: Part, minutePart: Part, half?: string): Name[] | undefined {
  const [hour, minute] = [numberOf(hourPart), numberOf(minutePart ?? 0)];
  if (hour > 24 || minute > 59) return undefined;
  let hours = hour < 12 && !String(hourPart).startsWith('0') ? [hour, hour + 12] : [hour % 24];
  if (half && hour <= 12)
    hours = [(hour % 12) + (/p|下午|晚|中午/i.test(half) && !(half === '中午' && hour === 11) ? 12 : 0)];
  const keys = hours.map((each) => `time:${each}:${minute}`);
  const name: Name = { kind: 'time', text: match[0], start: match.index, asks: keys, gives: [...keys] };
  // A time on the hour may be rounded, as a figure may.
  for (const each of hours) name.gives.push(`hour:${each}`, ...(minute >= 30 ? [`hour:${(each + 1) % 24}`] : []));
  if (minute <= 10 || minute >= 50)
    name.gives.push(...hours.map((each) => `near:${(each + Math.round(minute / 60)) % 24}`));
  if (minutePart === undefined) name.asks = [...keys, ...hours.map((each) => `near:${each}`)];
  // "2:34" may be minutes and seconds.
  if (!half && minute > 0) {
    name.number = hour * 60 + minute;
    name.assembled = [`seconds:${name.number}`];
  }
  if (minute === 0) name.rounded = hours.map((each) => `hour:${each}`);
  else if (minute % 5 === 0)
    name.rounded = hours.flatMap((each) => [-4, -3, -2, -1, 1, 2, 3, 4].map((off) => `time:${each}:${minute + off}`));
  return [name];
}

/** The keys of a number that may be a date: 20260814, or a Unix time in seconds or milliseconds, read as UTC. */
export function numericDateKeys(value: number): string[] {
  const compact = /^(20\d\d)([01]\d)([0-3]\d)$/.exec(String(value));
  const ms = compact ? Date.parse(compact.slice(1).join('-')) : value < 1e10 ? value * 1000 : value;
  if (!(ms >= 1e12 && ms <= 2.2e12)) return [];
  const at = new Date(ms);
  const day = `${at.getUTCMonth() + 1}-${at.getUTCDate()}`;
  return [`date:${at.getUTCFullYear()}-${day}`, `date:${day}`, `time:${at.getUTCHours()}:${at.getUTCMinutes()}`];
}

export const DATE_READERS: Reader[] = [
  {
    pattern: /(?<![\w.]|[A-Z]-|(?<!\d[./]\d)\d-)((?:19|20)\d\d)([-/.])(\d\d?)\2(\d\d?)(?:T|(?!\w))/g,
    read: (match) => date(match, [match[1], match[3], match[4]]),
  },
  {
    // iCalendar's form.
    hint: /\dT\d{6}/,
    pattern: /\b(20\d\d)(\d\d)(\d\d)T(\d\d)(\d\d)\d\dZ?/g,
    read: (match) => [
      ...(date(match, [match[1], match[2], match[3]]) ?? []),
      ...(time(match, match[4], match[5]) ?? []),
    ],
  },
  {
    pattern: /(?<![\w./-])(?:(\d\d?)([-/.])(\d\d?)\2((?:19|20)\d\d)|((?:19|20)\d\d)[-/](0\d|1[0-2]))(?!\w|[-/.]\d)/g,
    read: (match) =>
      match[5]
        ? date(match, [match[5], match[6], undefined])
        : date(match, [match[4], match[1], match[3]], [match[4], match[3], match[1]]),
  },
  {
    hint: /\d\/\d\d?\/\d/,
    pattern: /(?<![\w./-])(\d\d?)\/(\d\d?)\/([12]\d)(?![\w/])/g,
    read: (match) => date(match, [`20${match[3]}`, match[1], match[2]], [`20${match[3]}`, match[2], match[1]]),
  },
  {
    hint: /\d\/[12]\d{3}/,
    pattern: /(?<![\w./-])(0\d|1[0-2])\/((?:19|20)\d\d)\b/g,
    read: (match) => date(match, [match[2], match[1], undefined]),
  },
  {
    hint: /月/,
    pattern: new RegExp(
      `(?:([\\d〇零一二三四五六七八九]{4}) ?年 ?)?(${HAN}) ?月(?: ?(${HAN}) ?[日号]?(?:[-–—~至到](${HAN}))? ?[日号])?`,
      'g',
    ),
    read(match) {
      const [text, year, month, day, lastDay] = match;
      if (day) return days(match, year, month, day, lastDay);
      if (year) return date(match, [year, month, undefined]);
      // A month alone is a word, as "June" is, and claims nothing.
      return [
        {
          kind: 'date',
          text,
          start: match.index,
          asks: [],
          gives: [`part:${numberOf(month)}`, `in-month:${numberOf(month)}`],
        },
      ];
    },
  },
  {
    hint: HAS_MONTH,
    pattern: new RegExp(
      `(?<![\\w.:,])(?:${DAY}${UNTIL})?${DAY}(?: (?:day )?of |\\s{1,2}|[/-]|)${MONTH}(?! \\d\\d?\\b(?!:))(?:\\.?,?[ /-]${YEAR}\\b)?`,
      'gi',
    ),
    read: (match) => days(match, match[4], match[3], match[1], match[2]),
  },
  {
    hint: HAS_MONTH,
    pattern: new RegExp(
      `\\b${MONTH}\\.?,?(?:\\s{1,2}|-)(?:${YEAR}|${DAY}(?:${UNTIL}${DAY}(?! ?[ap]m))?(?:,? ${YEAR})?)(?![\\w%]|[.,:]\\d)`,
      'gi',
    ),
    read(match) {
      const [text, month, year, day, lastDay, dayYear] = match;
      if (year) return date(match, [year, month, undefined]);
      // A spreadsheet writes June 2026 as Jun-26.
      if (/^[a-z]+-\d\d$/i.test(text)) return date(match, [undefined, month, day], [`20${day}`, month, undefined]);
      return days(match, dayYear, month, day, lastDay);
    },
  },
  {
    hint: /\d ?[ap]\.?m/i,
    pattern:
      /(?<![\w.:$€£])(?:(\d\d?)(?::(\d\d))?(?: ?[-–] ?| to | and ))?(\d\d?)(?:[:.](\d\d))?(?::\d\d)? ?([ap])\.?m\b/gi,
    read(match) {
      const from = match[1] ? time(match, match[1], match[2]) : [];
      const until = time(match, match[3], match[4], match[5]);
      return from && until && [...from, ...until];
    },
  },
  {
    hint: /\d:\d|[点时]/,
    pattern: new RegExp(
      `(凌晨|早上|上午|中午|下午|傍晚|晚上)? ?(?:(?<![\\d.A-SU-Za-z]|\\d:)(\\d\\d?):(\\d\\d)(?::\\d\\d(?:\\.\\d+)?(?:[+-]\\d\\d:?\\d\\d(?!:))?)?Z?(?!\\d)|(?<![\\d.第])(${HAN}) ?[点时](?:(半)|([一三])刻|(${HAN}(?=分)|[0-5]\\d(?![\\d.个人次]))分?|(钟|整))?)`,
      'g',
    ),
    read(match) {
      const [, half, hour, minute, hanHour, thirty, quarters, hanMinute, sharp] = match;
      const lead = match.input.slice(Math.max(0, match.index - 12), match.index);
      if (hour === '1' && /ROI|ratio|比/.test(lead)) return undefined;
      if (hour) return time(match, hour, minute, half);
      // 三点 may be "three points", and 一点 "a little".
      const before = match.input[match.index - 1] ?? '';
      if (!(half || thirty || quarters || sharp || /\d/.test(hanMinute ?? '') || /[到至~-]/.test(before)))
        return undefined;
      return time(match, hanHour, thirty ? 30 : quarters ? numberOf(quarters) * 15 : hanMinute, half);
    },
  },
];

const LONE_DAY = new RegExp(
  `(?<![\\d一二三十]|[^本]月 ?)(${HAN}) ?[号日](?!内)|\\b(\\d\\d?)(?:st|nd|rd|th)\\b(?! (?:of )?[A-Z])|day": ?(\\d\\d?)\\b`,
  'g',
);
const LONE_MONTH = new RegExp(`\\b${MONTH}|month": ?(\\d\\d?)\\b`, 'g');

/** In evidence, "08-12" and "12/17" may be dates as well as numbers, and "around 7" a time. */
export function* shortDateKeys(text: string): Generator<string> {
  // A day given with no month may be joined to a month given elsewhere.
  for (const [, han, nth, field] of text.matchAll(LONE_DAY)) yield `lone-day:${numberOf(han ?? nth ?? field)}`;
  for (const [, name, field] of text.matchAll(LONE_MONTH)) yield `in-month:${numberOf(name ?? field)}`;
  for (const [, first, second] of text.matchAll(/(?<![\w./-])(\d\d?)[/-](\d\d?)(?![\w/-]|\.\d)/g)) {
    for (const day of [`${Number(first)}-${Number(second)}`, `${Number(second)}-${Number(first)}`])
      yield* [`date:${day}`, `date:?-${day}`];
  }
  for (const [word, hour] of text.matchAll(/\b(?:noon|midday|midnight)\b|(?<![\d.])(\d\d?) ?[点时](?![\d半])/g))
    yield `time:${hour ? Number(hour) : word === 'midnight' ? 0 : 12}:0`;
  for (const [, year, month] of text.matchAll(/\b(20\d\d)\.?(0\d|1[0-2])\b/g))
    yield* [`month:${year}-${Number(month)}`, `year:${year}`];
  for (const [, hour, minute] of text.matchAll(/"([01]\d|2[0-3])([0-5]\d)["+Z]/g))
    yield `time:${Number(hour)}:${Number(minute)}`;
  for (const [, hour] of text.matchAll(
    /(?:(?<![a-z])(?:hour|hr|h(?="))"?: ?|\b(?:at|around) )(\d\d?)(?![\w%]|[.,:]\d| [a-z])/g,
  ))
    yield* [`time:${Number(hour)}:0`, `time:${Number(hour) + 12}:0`];
}
