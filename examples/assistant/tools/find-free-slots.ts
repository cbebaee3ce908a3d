import { readFile } from 'node:fs/promises';
import { defineTool, z } from 'errand';
import { busyTimes, clockAt, DAY, instantOf } from './_calendar.js';

const CALENDAR = 'data/calendar.ics';
const TIME_ZONE = 'Europe/Berlin';
const HOUR = 3_600_000;
const WORKING_HOURS = { from: 9, to: 17 };

export default defineTool({
  name: 'find_free_slots',
  description: "List the free times in the user's calendar, within working hours.",
  input: z.object({
    date: z.iso.date().optional().describe('The first day; today by default'),
    days: z.number().int().min(1).max(31).default(5),
    minutes: z.number().int().min(5).max(480).default(30).describe("The meeting's length"),
  }),
  effect: 'read',
  async run({ date, days, minutes }, { files }) {
    const now = Math.ceil(Date.now() / (HOUR / 4)) * (HOUR / 4);
    const first = date ? Date.parse(date) : Math.floor(clockAt(now, TIME_ZONE) / DAY) * DAY;
    const text = await readFile(await files.readable(CALENDAR), 'utf8');
    const busy = busyTimes(text, { start: first - DAY, end: first + (days + 1) * DAY }, TIME_ZONE);
    const timeOf = (instant: number): string => new Date(clockAt(instant, TIME_ZONE)).toISOString().slice(11, 16);

    const free: { date: string; weekday: string; from: string; to: string }[] = [];
    for (let day = first; day < first + days * DAY; day += DAY) {
      const weekday = new Date(day).toLocaleDateString('en', { weekday: 'long', timeZone: 'UTC' });
      if (weekday === 'Saturday' || weekday === 'Sunday') continue;
      const close = instantOf(day + WORKING_HOURS.to * HOUR, TIME_ZONE);
      let from = Math.max(now, instantOf(day + WORKING_HOURS.from * HOUR, TIME_ZONE));
      for (const { start, end } of [...busy, { start: close, end: close }]) {
        const to = Math.min(start, close);
        if (to - from >= minutes * 60_000)
          free.push({ date: new Date(day).toISOString().slice(0, 10), weekday, from: timeOf(from), to: timeOf(to) });
        from = Math.max(from, end);
      }
    }
    return { timeZone: TIME_ZONE, free };
  },
});
