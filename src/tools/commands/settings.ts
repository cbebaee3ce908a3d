// Pieces that the settings of commands, queries, credentials and MCP servers share.
import { z } from 'zod';
import { durationSchema } from '../../core/schemas.js';

/** Entries by name; a section that is left out or empty has none. */
export function namedSchema<Entry extends z.ZodType>(
  entry: Entry,
  problemWith: (name: string) => string | undefined = () => undefined,
): z.ZodType<Record<string, z.output<Entry>>, Record<string, z.input<Entry>> | null | undefined> {
  const record = z.record(z.string(), entry).superRefine((entries, context) => {
    for (const name of Object.keys(entries)) {
      const message = problemWith(name);
      if (message) context.addIssue({ code: 'custom', path: [name], message });
    }
  });
  return z.preprocess((value) => value ?? {}, record).prefault({}) as never;
}

export function toolNameProblem(name: string): string | undefined {
  if (/^[A-Za-z][\w-]{0,63}$/.test(name) && !name.includes('__')) return undefined;
  return 'a name starts with a letter and has at most 64 letters, digits, "-" and single "_"';
}

/** YAML reads `8080` and `true` as other things than text. */
export const textSchema = z.union([z.string(), z.number(), z.boolean()]).transform(String);

export const effectSchema = z.enum(['read', 'idempotent', 'write']);

/** A duration that stays text, as a tool's `timeout` is. */
export const timeoutSchema = durationSchema.transform((ms) => `${ms}ms`);
