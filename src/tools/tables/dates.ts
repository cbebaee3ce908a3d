/** `serial` is a date written as one number: 20240105, or a spreadsheet's 45296. */
export type DateOrder = 'dmy' | 'mdy' | 'ymd' | 'serial';

const TIME = String.raw`(?:(?:T|,? +| at )(\d{1,2}):(\d\d)(?::(\d\d)([.,]\d+)?)? ?([ap]\.?m\.?)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?|[A-Z]{2,3}T)?)?`;
const DATE = new RegExp(
  String.raw`^(?:\p{L}{2,9}\.?,? (?=\p{L}|\d\d?\.? \p{L}))?(\d{1,4}|\p{L}{3,9}\.?)(?:st|nd|rd|th)?([-/年]|\. ?| )(\d\d?|\p{L}{3,9}\.?)(?:st|nd|rd|th)?([-/月]|[.,] ?| )(\d{1,4})[日.]?${TIME}$`,
  'iu',
);
const ALREADY_ISO = /^[12]\d{3}-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|1\d|2[0-8])(?: [0-2]\d:[0-5]\d:\d\d)?)?$/;

/** How each month's name starts in English, German, French, Spanish, Italian, Portuguese and Dutch. */
const MONTHS = [
  /^(?:jan|jän|ene|gen)/,
  /^f[eé][bv]/,
  /^(?:mar|mär|mrz|maa|mrt)/,
  /^a[pvb]r/,
  /^(?:ma[yig]|mei)/,
  /^(?:jun|juin|giu)/,
  /^(?:jul|juil|lug)/,
  /^(?:aug|ao[uû]|ago)/,
  /^se[pt]/,
  /^o[cktu]t/,
  /^nov/,
  /^d[eéi][cz]/,
];

function monthOf(part: string): number {
  return Number(part) || MONTHS.findIndex((month) => month.test(part.toLowerCase())) + 1;
}

function two(value: number | string): string {
  return String(value).padStart(2, '0');
}

function isoDay(yearText: string, month: number, day: number): string | undefined {
  if (yearText.length !== 2 && yearText.length !== 4) return undefined;
  const short = Number(yearText);
  const year = yearText.length === 4 ? short : short + (short < 69 ? 2000 : 1900);
  if (!(year >= 1000 && month >= 1 && month <= 12 && day >= 1)) return undefined;
  if (day > 28 && day > new Date(Date.UTC(year, month, 0)).getUTCDate()) return undefined;
  return `${year}-${two(month)}-${two(day)}`;
}

/**
 * A date as `2024-03-01` or `2024-03-01 17:34:00`, with any offset kept and not applied. `order` matters only where
 * the text leaves it open.
 */
export function isoDate(text: string, order: DateOrder): string | undefined {
  if (text.length > 48) return undefined;
  if (order === 'serial' && /^\d{8}$/.test(text))
    return isoDay(text.slice(0, 4), Number(text.slice(4, 6)), Number(text.slice(6)));
  if (order === 'serial')
    return /^\d{5}(?:[.,]\d+)?$/.test(text) ? serialDate(Number(text.replace(',', '.'))) : undefined;
  if (ALREADY_ISO.test(text)) return text;
  // Every date has three digits. The pattern below takes 4 ms to compile, which a table without dates is spared.
  if (!/\d\D*\d\D*\d/.test(text)) return undefined;
  const match = DATE.exec(text.replace(/[\u00a0\u202f]/g, ' '));
  if (!match) return undefined;
  const [, a = '', mark = '', b = '', secondMark, c = '', hour, minute, second = '00', fraction = '', half, zone] =
    match;
  let day: string | undefined;
  if (Number.isNaN(Number(a))) day = isoDay(c, monthOf(a), Number(b));
  else if (Number.isNaN(Number(b)))
    day = a.length > 2 ? isoDay(a, monthOf(b), Number(c)) : isoDay(c, monthOf(b), Number(a));
  else if (mark === ' ' || (mark !== secondMark && mark !== '年')) return undefined;
  else if (a.length > 2 || (order === 'ymd' && c.length <= 2)) day = isoDay(a, Number(b), Number(c));
  // 1.2.10 is a version.
  else if (mark === '.' && c.length === 2 && a.length + b.length < 4) return undefined;
  else day = order === 'mdy' ? isoDay(c, Number(a), Number(b)) : isoDay(c, Number(b), Number(a));
  if (!day || hour === undefined) return day;
  const hours = half ? (Number(hour) % 12) + (/^p/i.test(half) ? 12 : 0) : Number(hour);
  if (hours > 24 || Number(minute) > 59) return undefined;
  return `${day} ${two(hours)}:${minute}:${second}${fraction.replace(',', '.')}${offsetOf(zone)}`;
}

/** A spreadsheet's day number as a date, with the time when it has one or when `timed`. */
export function serialDate(serial: number, timed = false): string {
  // Excel counts a 29 February 1900 that never was.
  const days = serial - (serial < 60 ? 25_568 : 25_569);
  const iso = new Date(Math.round(days * 8_640_000) * 10).toISOString().replace('T', ' ');
  return timed || !Number.isInteger(serial) ? iso.replace(/(?:\.000)?Z$/, '') : iso.slice(0, 10);
}

function offsetOf(zone: string | undefined): string {
  if (!zone) return '';
  if (/^(?:Z|UTC|GMT)$/i.test(zone)) return 'Z';
  return /^[+-]/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}` : '';
}

export function isDate(text: string): boolean {
  return (isoDate(text, 'dmy') ?? isoDate(text, 'mdy')) !== undefined;
}

/** What one date says of its column's order: `open` for 01/02/2024, nothing where the order makes no difference. */
export function orderShown(text: string): DateOrder | 'open' | undefined {
  if (!/^\d\d?[-/.] ?\d/.test(text)) return undefined;
  const dayFirst = isoDate(text, 'dmy');
  const monthFirst = isoDate(text, 'mdy');
  if (dayFirst === monthFirst) return undefined;
  if (!dayFirst || !monthFirst) return dayFirst ? 'dmy' : 'mdy';
  return 'open';
}
