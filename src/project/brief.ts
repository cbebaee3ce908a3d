import { z } from 'zod';
import { ConfigError } from '../core/errors.js';
import { isRecord } from '../core/json.js';
import type { Brief } from '../core/run.js';
import { readTextFile } from './text-file.js';
import { readYaml } from './yaml.js';

/** YAML reads the line `- Format: Markdown` as a map, and `- 2026` as a number. */
const lineSchema = z.preprocess(
  (value) => {
    const [pair, ...more] = isRecord(value) ? Object.entries(value) : [];
    if (pair && more.length === 0 && ['string', 'number'].includes(typeof pair[1])) return pair.join(': ');
    return typeof value === 'number' ? String(value) : value;
  },
  z.string({ error: 'expected text; put quotes around text that starts with {{' }),
);

const partSchema = z
  .union([z.array(lineSchema), lineSchema])
  .nullish()
  .transform((part) => part ?? undefined);

export const briefSchema: z.ZodType<Brief, Brief> = z.strictObject({
  goal: z.string().trim().min(1),
  input: partSchema.optional(),
  output: partSchema.optional(),
  constraints: partSchema.optional(),
  acceptance: partSchema.optional(),
}) as never;

export const taskSchema = z.union([z.string(), briefSchema]);

/** A YAML or JSON file is a five-part brief. Any other is the task's text. */
export async function readTaskFile(path: string): Promise<string | Brief> {
  if (/\.(ya?ml|json)$/i.test(path)) return readYaml(path, briefSchema);
  const text = (await readTextFile(path)).trim();
  if (text === '') throw new ConfigError(`${path} is empty, so it gives no task.`);
  return text;
}
