// Lengths of time, which are written in many units and in several parts.

export interface Duration {
  start: number;
  end: number;
  seconds: number;
  /** The seconds in its last unit. */
  step: number;
  parts: number;
}

const UNITS: [string, number][] = [
  ['(?:seconds?|secs?|s)(?![a-z])|秒', 1],
  ['(?:minutes?|mins?|m)(?![a-z])|分钟?', 60],
  ['(?:hours?|hrs?|h)(?![a-z])|个?小时', 3600],
  ['(?:days?|d)(?![a-z])|天', 86_400],
  ['weeks?(?![a-z])|周|个?星期', 604_800],
  // A year is twelve of these exactly.
  ['months?(?![a-z])|个月', 2_592_000],
  ['years?(?![a-z])|年', 31_104_000],
];
const WORDS: Record<string, number> = {
  ...{ a: 1, an: 1, one: 1, two: 2, three: 3, 'half an': 0.5 },
  ...{ 一: 1, 两: 2, 三: 3, 半: 0.5 },
};
const PART = new RegExp(
  `(?:(?<![\\d.])(\\d{1,6}(?:\\.\\d+)?)|\\b(half an|an?|one|two|three)(?=[ -])|(?<![十百])([一两三半]))(?:[ -]|个半)?(?:${UNITS.map(([unit]) => `(${unit})`).join('|')})`,
  'gi',
);
const CLOCK = /(?<![\d:])(?:(\d\d?):)?(\d\d?):([0-5]\d)(?![\d:])/gi;

const CLOCK_LABEL = /(?:duration|length|elapsed|took|runtime|time(?==)|时长|耗时)\W{1,5}$/i;

/** "90 min", "1 h 54 min", 1小时3分40秒, "an hour" and 00:47:12. */
export function durationsOf(text: string): Duration[] {
  const found: Duration[] = [];
  for (const match of text.matchAll(PART)) {
    const [whole, digits, word, han, ...units] = match;
    const step = UNITS[units.findIndex(Boolean)]?.[1] ?? 1;
    const half =
      /^半(?![个小天])/.test(text.slice(match.index + whole.length, match.index + whole.length + 2)) ||
      whole.includes('个半')
        ? 0.5
        : 0;
    const seconds = ((digits ? Number(digits) : (WORDS[(word ?? han ?? '').toLowerCase()] ?? 0)) + half) * step;
    const [start, end, last] = [match.index, match.index + whole.length, found.at(-1)];
    if (last && last.step > step && start - last.end < 6 && /^(?:,? (?:and )?|零)?$/.test(text.slice(last.end, start)))
      Object.assign(last, { end, seconds: last.seconds + seconds, step, parts: last.parts + 1 });
    else found.push({ start, end, seconds, step: half ? step / 10 : step, parts: half ? 2 : 1 });
  }
  for (const { 0: whole, 1: hours, 2: minutes, 3: rest, index: start } of text.matchAll(CLOCK)) {
    const seconds = Number(hours ?? 0) * 3600 + Number(minutes) * 60 + Number(rest);
    // What may be a time of day counts as one part, so that it stands behind no rounded length.
    const parts = hours === '00' || CLOCK_LABEL.test(text.slice(Math.max(0, start - 16), start)) ? 2 : 1;
    const clock = { start, end: start + whole.length, seconds, step: 1, parts };
    found.push(clock);
    if (!hours && rest !== '00') found.push({ ...clock, seconds: seconds * 60, step: 60, parts: 1 });
  }
  return found;
}

/** As evidence: its exact length, and for one of several parts, its length in whole minutes and hours. */
export function durationKeys({ seconds, parts }: Duration): string[] {
  const lengths =
    parts > 1 ? [60, 3600].flatMap((unit) => [Math.floor, Math.round].map((cut) => cut(seconds / unit) * unit)) : [];
  return [seconds, ...lengths].map((length) => `seconds:${length}`);
}
