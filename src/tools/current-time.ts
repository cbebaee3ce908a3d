import { z } from 'zod';
import { didYouMean } from '../core/nearest.js';
import { defineTool } from './definition.js';
import { ToolError } from './errors.js';

export const currentTimeTool = defineTool({
  name: 'current_time',
  description: 'Get the date, weekday and time now.',
  input: z.object({
    timeZone: z.string().max(100).optional().describe("Such as Europe/Berlin or UTC; by default the worker's own"),
  }),
  effect: 'read',
  quick: true,
  run({ timeZone }): object {
    const format = formatIn(timeZone || undefined);
    const part = Object.fromEntries(format.formatToParts(new Date()).map(({ type, value }) => [type, value]));
    const date = `${part.year}-${part.month}-${part.day}`;
    const time = `${part.hour}:${part.minute}:${part.second}`;
    const offset = part.timeZoneName?.slice('GMT'.length) || '+00:00';
    const zone = timeZone || format.resolvedOptions().timeZone;
    return { iso: `${date}T${time}${offset}`, date, time, weekday: part.weekday, timeZone: zone };
  },
});

function formatIn(timeZone: string | undefined): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en-US', {
      timeZone,
      year: 'numeric',
      month: '2-digit',
      day: '2-digit',
      weekday: 'long',
      hour: '2-digit',
      minute: '2-digit',
      second: '2-digit',
      hourCycle: 'h23',
      timeZoneName: 'longOffset',
    });
  } catch {
    throw new ToolError(
      `"${timeZone}" is not a time zone.${didYouMean(`${timeZone}`, Intl.supportedValuesOf('timeZone'))}`,
      {
        next: 'a name such as America/New_York or Asia/Shanghai.',
      },
    );
  }
}
