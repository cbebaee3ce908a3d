import { z } from 'zod';
import { type CheckFunction, type CheckInput, checkSchema, critiqueSchema } from '../checks/spec.js';
import { parseDuration } from '../core/duration.js';
import type { JsonObject } from '../core/json.js';
import { SENSITIVE_CLASSES } from '../core/masking.js';
import { allowSchema, durationSchema, listOf } from '../core/schemas.js';
import type { ToolDefinition } from '../tools/definition.js';
import { taskSchema } from './brief.js';
import type { Locate } from './problems.js';

const name = z.string().trim().min(1);
export const jsonObjectSchema = z.record(z.string(), z.json()) as z.ZodType<JsonObject, JsonObject>;

/** An agent's name is also a tool's name, when another agent calls it. */
export const AGENT_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63}$/u;

export const limitsSchema = z.strictObject({
  steps: z.int().positive().optional(),
  time: durationSchema.optional(),
  failures: z.int().positive().optional(),
  repairs: z.int().nonnegative().optional(),
  depth: z.int().nonnegative().max(10).optional(),
  tokens: z.int().positive().optional(),
  costUsd: z.number().positive().optional(),
  deadline: z
    .string()
    .refine(
      (text) => parseDuration(text) !== undefined || z.iso.datetime({ offset: true }).safeParse(text).success,
      'expected a duration such as 2h, or a time with its zone such as 2030-01-31T17:00:00Z',
    )
    .optional(),
});

export type LimitSettings = z.output<typeof limitsSchema>;

export const agentSchema = z.strictObject({
  description: z.string().trim().optional(),
  instructions: z.string().trim().min(1),
  model: listOf(name),
  /** After this many mistakes or failed checks, the run moves to another model. */
  escalate: z.strictObject({ model: name, after: z.int().positive().default(2) }).optional(),
  tools: listOf(name),
  allow: allowSchema.prefault({}),
  limits: limitsSchema.prefault({}),
  retryDelays: z.array(durationSchema).max(20).prefault(['1s', '2s', '4s']),
  context: z.strictObject({ tokens: z.int().min(500).default(60_000) }).prefault({}),
  approval: z
    .strictObject({
      timeout: durationSchema.prefault('7d'),
      require: listOf(name),
      skip: listOf(name),
      approvers: listOf(name),
      notRequester: z.boolean().default(false),
    })
    .prefault({}),
  parallelCalls: z.boolean().default(true),
  planning: z.boolean().default(false),
  task: taskSchema.optional(),
  /** A task template from a package, in place of `task`. */
  template: name.optional(),
  /** Values for inputs that a run leaves out. */
  inputs: jsonObjectSchema.default({}),
  checks: listOf(checkSchema),
  output: jsonObjectSchema.optional(),
  grounding: z.boolean().optional(),
  critique: z.preprocess((value) => (value === false ? undefined : value), critiqueSchema.optional()).optional(),
  reveal: listOf(z.enum(SENSITIVE_CLASSES)),
});

export type Agent = z.output<typeof agentSchema> & { name: string; locate: Locate };

/** An agent in TypeScript. Beside what YAML can say, it may hold tools, check functions and a zod schema. */
export type AgentDefinition = Omit<z.input<typeof agentSchema>, 'tools' | 'checks' | 'output'> & {
  /** Needed unless the agent is given under its name, or is a file's default export. */
  name?: string;
  tools?: (string | ToolDefinition)[];
  checks?: (CheckInput | CheckFunction)[];
  output?: JsonObject | z.ZodType;
};
