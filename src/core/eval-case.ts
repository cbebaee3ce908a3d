// The shape of evals/SUITE.yaml below its tasks: what a case expects, and what stands in for tools and people.
import { z } from 'zod';
import { isPattern, patternOf } from './eval-match.js';
import { isRecord, type Json, type JsonObject } from './json.js';
import { FAILURE_REASONS } from './run.js';
import { durationSchema, listOf } from './schemas.js';
import type { ScriptedReply } from './setup.js';

const BAD_PATTERN = 'has a "matches" that is not a regular expression';

const name = z.string().trim().min(1);
const json = z.json() as z.ZodType<Json>;
const jsonObject = z.record(z.string(), json) as z.ZodType<JsonObject>;
/** Fields that a value must have. */
const fields = jsonObject.refine(patternsHold, BAD_PATTERN);
/** Past 2^53 YAML has already changed the digits. */
const number = z
  .number()
  .refine((value) => Math.abs(value) <= Number.MAX_SAFE_INTEGER, 'put so long a number in quotes');
const words = z.union([z.string(), number.transform(String)]);

function oneOf(...values: unknown[]): boolean {
  return values.filter((value) => value !== undefined).length === 1;
}

function patternsHold(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return true;
  const pattern = patternOf(value);
  return pattern === undefined ? Object.values(value).every(patternsHold) : isPattern(pattern);
}

const literal = z.union([name, number]);
const contentSchema = z.union([
  name,
  number,
  z
    .strictObject({
      any: z.array(literal).min(1).optional(),
      matches: z.string().min(1).refine(isPattern, 'is not a regular expression').optional(),
    })
    .refine(({ any, matches }) => !any !== !matches, 'give either any or matches'),
]);

/** Text, a number, one of several, or a regular expression. */
export type Content = z.output<typeof contentSchema>;

const callSchema = z.preprocess(
  (value) => (typeof value === 'string' ? { tool: value } : value),
  z.strictObject({
    /** `a | b` takes either. */
    tool: name.transform((text) => text.split('|').map((one) => one.trim())),
    arguments: fields.optional(),
    ok: z.boolean().optional(),
  }),
);

export type ExpectedCall = z.output<typeof callSchema>;

export const expectSchema = z.strictObject({
  /** Left out, any chain will do. An empty list means no tool at all. */
  tools: z
    .preprocess((value) => (value == null ? undefined : [value].flat()), z.array(callSchema).max(200).optional())
    .optional(),
  order: z.enum(['listed', 'any', 'exact']).default('listed'),
  notTools: listOf(callSchema),
  answer: listOf(contentSchema),
  notAnswer: listOf(contentSchema),
  output: json.refine(patternsHold, BAD_PATTERN).optional(),
  files: z.record(name, listOf(contentSchema)).default({}),
  /** How the run may end. Empty means `answered`. */
  reason: listOf(z.enum(['answered', ...FAILURE_REASONS])),
  within: durationSchema.optional(),
});

export type Expectation = z.output<typeof expectSchema>;

const stubSchema = z
  .strictObject({
    when: fields.optional(),
    /** Holds only once this tool has succeeded in the run. */
    after: name.optional(),
    times: z.int().positive().optional(),
    result: json.optional(),
    /** Written into the output folder. */
    files: z.record(name, words).optional(),
    error: name.optional(),
    /** The author's word that the tool changes nothing outside the output folder, so that it may run. */
    real: z.literal(true).optional(),
    as: z.enum(['ToolError', 'RetryableError', 'FatalError', 'Error']).optional(),
  })
  .refine(({ result, error, real }) => oneOf(result, error, real), 'give one of result, error and real')
  .refine(({ as, error }) => !as || error, '"as" needs an error');

export type Stub = z.output<typeof stubSchema>;

/** By tool. The first stub that fits a call answers it. */
export const stubsSchema = z.record(
  name,
  listOf(z.preprocess((value) => (value === 'real' ? { real: true } : value), stubSchema)),
);

export type Stubs = z.output<typeof stubsSchema>;

const ANY_TOOL = '*';

export const replySchema = z.preprocess(
  (value) => (value === 'approve' || value === 'reject' ? { [value]: ANY_TOOL } : value),
  z
    .strictObject(
      {
        approve: name.optional(),
        arguments: jsonObject.optional(),
        reject: name.optional(),
        reason: words.optional(),
        answer: words.optional(),
      },
      { error: (issue) => (isRecord(issue.input) ? undefined : 'expected approve, reject or "answer: TEXT"') },
    )
    .refine(({ approve, reject, answer }) => oneOf(approve, reject, answer), 'give one of approve, reject and answer')
    .transform(({ approve, reject, answer, reason, arguments: edited }): ScriptedReply => {
      const tool = approve ?? reject;
      const action = approve ? 'approve' : reject ? 'reject' : 'answer';
      return { action, tool: tool === ANY_TOOL ? undefined : tool, text: answer ?? reason, arguments: edited };
    }),
);
