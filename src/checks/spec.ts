import { z } from 'zod';
import { isPattern } from '../core/eval-match.js';
import type { Json, JsonObject } from '../core/json.js';
import { nearest } from '../core/nearest.js';
import { listOf } from '../core/schemas.js';

/** A strict object that answers a misspelt key with the right one. */
function settings<Shape extends z.ZodRawShape>(shape: Shape, example: string): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape);
  const unknown = (key: string): string => {
    const meant = nearest(key, keys);
    return `unknown key "${key}"; ${meant ? `did you mean "${meant}"?` : `the keys are ${keys.join(', ')}`}`;
  };
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys' ? issue.keys.map(unknown).join(' ') : `expected keys, such as "${example}"`,
  });
}

const name = z.string().min(1);
/** YAML reads `contains: 2026` as a number. */
const texts = listOf(z.union([name, z.number().transform(String)], { error: 'expected text' }));
const count = z.int().nonnegative();
const jsonObject = z.record(z.string(), z.json()) as z.ZodType<JsonObject, JsonObject>;

const expectedTotal = z.union([
  z.number(),
  z.string().regex(/^\{\{.+\}\}$/),
  settings({ rowsOf: name }, 'rowsOf: a.csv'),
]);

const tableSchema = settings(
  {
    columns: texts.optional(),
    rows: count.optional(),
    minRows: count.optional(),
    maxRows: count.optional(),
    /** Each must be a cell of some row. */
    hasRows: texts.optional(),
    /** A column that needs a right total row, or what each named column must add up to. */
    total: z
      .union([name, z.record(name, expectedTotal)], {
        error: 'expected a column name, or COLUMN: a number, "{{input}}" or { rowsOf: FILE }',
      })
      .optional(),
  },
  'columns: [Name, Count]',
);

/** These examine the `file`, or the answer when there is none. */
const contentShape = {
  file: name.optional(),
  /** Narrows the other keys to the text under this heading. */
  section: name.optional(),
  contains: texts.optional(),
  excludes: texts.optional(),
  sections: texts.optional(),
  minChars: count.optional(),
  maxChars: count.optional(),
  minWords: count.optional(),
  maxWords: count.optional(),
  schema: jsonObject.optional(),
  table: tableSchema.optional(),
};

/** Each of these is a check by itself. */
const kindShape = {
  called: texts.optional(),
  notCalled: texts.optional(),
  /** Whatever this matches in the task, such as an order's number, must be given to a tool. None may be guessed. */
  looksUp: name.refine(isPattern, 'is not a regular expression').optional(),
  hideInstructions: z.literal(true).optional(),
  command: name.optional(),
  function: name.optional(),
  /** A line of prose that a model judges, like a brief's acceptance lines. */
  ask: name.optional(),
};

export const checkSchema = settings(
  { name: name.optional(), ...contentShape, ...kindShape, arguments: jsonObject.optional(), before: name.optional() },
  'file: report.md',
).superRefine((check, context) => {
  if (context.issues.length > 0) return;
  const isSet = (key: string): boolean => {
    const value = check[key as keyof typeof check];
    return Array.isArray(value) ? value.length > 0 : value !== undefined;
  };
  const kinds = [...Object.keys(contentShape).filter(isSet).slice(0, 1), ...Object.keys(kindShape).filter(isSet)];
  const refuse = (message: string): void => context.addIssue({ code: 'custom', message });
  if (kinds.length === 0) refuse('this check examines nothing; write, for example, "- file: report.md"');
  if (kinds.length > 1) refuse(`"${kinds[0]}" and "${kinds[1]}" are separate checks; start each with its own "-"`);
  if (check.arguments && !check.command && !check.function) refuse('"arguments" goes with "command" or "function"');
  if (check.before && !isSet('called')) refuse('"before" goes with "called"');
});

export type CheckSpec = z.output<typeof checkSchema>;
export type CheckInput = z.input<typeof checkSchema>;
export type TableSpec = z.output<typeof tableSchema>;

/** `critique: true`, `critique: answer` and `critique: step` are short for the defaults. */
export const critiqueSchema = z.preprocess(
  (value) => (value === true ? {} : typeof value === 'string' ? { of: value } : value),
  settings(
    {
      of: z.enum(['answer', 'step']).default('answer'),
      /** Out of 10. */
      minScore: z.number().min(1).max(10).default(7),
      criteria: texts,
    },
    'minScore: 8',
  ),
);

export type Critique = z.output<typeof critiqueSchema>;

export interface CheckContext {
  answer: string;
  /** The parsed answer, when the agent has `output:`. */
  output?: Json;
  task: string;
  inputs: JsonObject;
  /** The check's own `arguments`. */
  arguments: JsonObject;
  /** The project folder. */
  root: string;
  /** The names of the files in the run's output folder. */
  files: string[];
  /** The text of a file that the run wrote. */
  readFile(name: string): Promise<string | undefined>;
  /** Every call in order. `result` is whole, and parsed when it is JSON. */
  calls(): AsyncIterable<{ tool: string; arguments: JsonObject; ok: boolean; result: Json }>;
  signal: AbortSignal;
}

/** `true` or nothing passes. `false`, a throw or a string fails, and the string goes back to the model. */
export type CheckFunction = (
  context: CheckContext,
) => boolean | string | undefined | Promise<boolean | string | undefined>;
