// Reads the busy times of an iCalendar file (RFC 5545). What it cannot expand is an error, and never a free slot.
// A name that starts with _ is not loaded as a tool.
import { ToolError } from 'errand';

export const DAY = 86_400_000;
const WEEKDAYS = ['SU', 'MO', 'TU', 'WE', 'TH', 'FR', 'SA'];

/** Milliseconds since 1970. */
export interface Span {
  start: number;
  end: number;
}

/** What a clock in `zone` shows, written as if it were UTC. */
interface Time {
  clock: number;
  zone: string;
  allDay: boolean;
}

interface Property {
  name: string;
  value: string;
  zone?: string;
}

const formats = new Map<string, Intl.DateTimeFormat>();

export function clockAt(instant: number, timeZone: string): number {
  const format =
    formats.get(timeZone) ?? new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  formats.set(timeZone, format);
  return Date.parse(`${format.format(instant).replace(' ', 'T')}Z`);
}

export function instantOf(clock: number, zone: string): number {
  const near = clock - (clockAt(clock, zone) - clock);
  return clock - (clockAt(near, zone) - near);
}

function eventsIn(text: string): Property[][] {
  const unfolded = text.replace(/\r?\n[ \t]/g, '').replace(/^BEGIN:VALARM[\s\S]*?^END:VALARM/gim, '');
  if (!/^END:VCALENDAR/im.test(unfolded)) throw new ToolError('The calendar is not a whole iCalendar file.');
  return [...unfolded.matchAll(/^BEGIN:VEVENT([\s\S]*?)^END:VEVENT/gim)].map(([, body = '']) =>
    [...body.matchAll(/^([\w-]+)((?:[^:"\n]|"[^"\n]*")*):(.*)/gm)].map(
      ([, name = '', parameters = '', value = '']) => ({
        name: name.toUpperCase(),
        value: value.trim(),
        zone: /;TZID="?([^;"]+)/i.exec(parameters)?.[1],
      }),
    ),
  );
}

function timeOf({ value, zone }: Omit<Property, 'name'>, home: string): Time {
  const parts = /^(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)(\d\d)(Z)?)?$/.exec(value);
  if (!parts) throw new Error(`"${value}" is not a date`);
  const [, year, month, day, hour, minute = '00', second = '00', utc] = parts;
  const clock = Date.parse(`${year}-${month}-${day}T${hour ?? '00'}:${minute}:${second}Z`);
  return { clock, zone: utc ? 'UTC' : (zone ?? home), allDay: hour === undefined };
}

function durationOf(text: string): number {
  const unit: Record<string, number> = { W: 7 * DAY, D: DAY, H: 3_600_000, M: 60_000, S: 1000 };
  return [...text.matchAll(/(\d+)([WDHMS])/g)].reduce((sum, [, n, u = '']) => sum + Number(n) * (unit[u] ?? 0), 0);
}

/** The clock times at which a rule starts its event, up to `last`. */
function* repeats(text: string, first: Time, last: number): Generator<number> {
  const rule: Record<string, string> = Object.fromEntries(text.split(';').map((part) => part.split('=')));
  const { FREQ = '', INTERVAL = '1', COUNT = 'Infinity', UNTIL, WKST = 'MO', BYDAY, BYMONTHDAY, ...rest } = rule;
  const origin = new Date(first.clock);
  const weekOf = (date: Date): number => Math.floor((+date / DAY + 4 - WEEKDAYS.indexOf(WKST)) / 7);
  const periodOf = {
    DAILY: (date: Date) => Math.floor(+date / DAY),
    WEEKLY: weekOf,
    MONTHLY: (date: Date) => date.getUTCFullYear() * 12 + date.getUTCMonth(),
    YEARLY: (date: Date) => date.getUTCFullYear(),
  }[FREQ];
  if (!periodOf || Object.keys(rest).some(Boolean) || (FREQ === 'YEARLY' && (BYDAY || BYMONTHDAY)))
    throw new Error(`its rule ${text} is not supported`);

  function fits(date: Date): boolean {
    const day = date.getUTCDate();
    const fromEnd = day - 1 - new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1, 0)).getUTCDate();
    const names = ['', Math.ceil(day / 7), Math.floor(fromEnd / 7)].map((nth) => `${nth}${WEEKDAYS[date.getUTCDay()]}`);
    if (BYDAY && !BYDAY.split(',').some((name) => names.includes(name.replace('+', '')))) return false;
    if (BYMONTHDAY) return BYMONTHDAY.split(',').some((nth) => [day, fromEnd].includes(Number(nth)));
    if (BYDAY || FREQ === 'DAILY') return true;
    if (FREQ === 'WEEKLY') return date.getUTCDay() === origin.getUTCDay();
    return day === origin.getUTCDate() && (FREQ === 'MONTHLY' || date.getUTCMonth() === origin.getUTCMonth());
  }

  const until = UNTIL ? timeOf({ value: UNTIL }, first.zone) : undefined;
  const end = until ? clockAt(instantOf(until.clock, until.zone), first.zone) + (until.allDay ? DAY - 1 : 0) : last;
  for (let clock = first.clock + DAY, made = 1; clock <= Math.min(end, last) && made < Number(COUNT); clock += DAY) {
    const date = new Date(clock);
    if ((periodOf(date) - periodOf(origin)) % Number(INTERVAL) !== 0 || !fits(date)) continue;
    made++;
    yield clock;
  }
}

const one = (event: Property[], name: string): Property | undefined => event.find((property) => property.name === name);

function spansOf(event: Property[], moved: Property[], within: Span, home: string): Span[] {
  if (one(event, 'STATUS')?.value === 'CANCELLED' || one(event, 'TRANSP')?.value === 'TRANSPARENT') return [];
  const instant = ({ clock, zone }: Time): number => instantOf(clock, zone);
  const listed = (name: string, among = event): Time[] =>
    among
      .filter((property) => property.name === name)
      .flatMap(({ value, zone }) => value.split(',').map((item) => timeOf({ value: item, zone }, home)));
  const [first] = listed('DTSTART');
  if (!first) throw new Error('it has no start');
  const [end] = listed('DTEND');
  const duration = one(event, 'DURATION')?.value ?? (first.allDay ? 'P1D' : '');
  const length = end ? instant(end) - instant(first) : durationOf(duration);
  const rule = one(event, 'RRULE')?.value;
  const clocks = [first.clock, ...(rule ? repeats(rule, first, within.end + DAY) : [])];
  const near = clocks.filter((clock) => clock + length > within.start - DAY).map((clock) => ({ ...first, clock }));
  const skipped = [...listed('EXDATE'), ...(one(event, 'RECURRENCE-ID') ? [] : listed('RECURRENCE-ID', moved))].map(
    instant,
  );
  return [...near, ...listed('RDATE')]
    .map(instant)
    .filter((start) => !skipped.includes(start))
    .map((start) => ({ start, end: start + length }));
}

/** In order of their start. Times with no zone, and whole days, are in the zone `home`. */
export function busyTimes(text: string, within: Span, home: string): Span[] {
  const events = eventsIn(text);
  const moved = new Map<string | undefined, Property[]>();
  for (const event of events) {
    const [uid, original] = [one(event, 'UID')?.value, one(event, 'RECURRENCE-ID')];
    if (original) moved.set(uid, [...(moved.get(uid) ?? []), original]);
  }
  const spans = events.flatMap((event) => {
    try {
      return spansOf(event, moved.get(one(event, 'UID')?.value) ?? [], within, home);
    } catch (error) {
      const name = one(event, 'SUMMARY')?.value ?? 'with no title';
      throw new ToolError(`The event "${name}" cannot be read, so no slot is sure to be free.`, {
        cause: (error as Error).message,
        next: 'tell the user.',
      });
    }
  });
  return spans.filter(({ start, end }) => end > within.start && start < within.end).sort((a, b) => a.start - b.start);
}
