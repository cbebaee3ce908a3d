// Pieces that the settings of several layers share. Workflow code imports only types from here: zod stays out of
// the bundle.
import { z } from 'zod';
import { parseDuration } from './duration.js';

/** Gives milliseconds. A bare number is refused, since `timeout: 30` may mean seconds or milliseconds. */
export const durationSchema = z
  .string({ error: 'expected a duration with its unit, such as 30s, 15m or 7d' })
  .transform((text, context): number => {
    const ms = parseDuration(text);
    if (ms !== undefined) return ms;
    context.addIssue({ code: 'custom', message: `"${text}" is not a duration; write 30s, 15m, 2h or 7d` });
    return z.NEVER;
  });

/** A list as people write it: left out, null, one item or several. */
export function listOf<Item extends z.ZodType>(item: Item): z.ZodPrefault<ListSchema<Item>> {
  const list = z.preprocess((value) => (value == null ? [] : Array.isArray(value) ? value : [value]), z.array(item));
  return (list as unknown as ListSchema<Item>).prefault([]);
}

type ListSchema<Item extends z.ZodType> = z.ZodType<z.output<Item>[], z.input<Item> | z.input<Item>[] | null>;

export const allowSchema = z.strictObject({
  /** Files and folders, relative to the project. */
  read: listOf(z.string().min(1)),
  write: listOf(z.string().min(1)),
  hosts: listOf(z.string().min(1)),
  commands: listOf(z.string().min(1)),
  databases: listOf(z.string().min(1)),
});

export type Allow = z.output<typeof allowSchema>;
