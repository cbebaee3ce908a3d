import type { ErrorObject, ValidateFunction } from 'ajv';
import { z } from 'zod';
import { ConfigError } from '../core/errors.js';
import { isRecord, type JsonObject } from '../core/json.js';
import { didYouMean } from '../core/nearest.js';
import { durationSchema } from '../core/schemas.js';
import { clip, messageOf } from '../core/text.js';
import type { ToolSpec } from '../core/transcript.js';
import type { ToolDefinition } from './definition.js';
import { asParameters, mendSchema, objectOf } from './mend-schema.js';

type Schema = z.ZodType | JsonObject;
export type Validation = { ok: true; value: unknown } | { ok: false; message: string };

const MAX_PROBLEMS = 8;

const jsonSchemas = new WeakMap<Schema, JsonObject>();
const parameters = new WeakMap<Schema, JsonObject>();
const validators = new WeakMap<Schema, Promise<ValidateFunction>>();

function once<Value>(known: WeakMap<Schema, Value>, schema: Schema, make: () => Value): Value {
  if (!known.has(schema)) known.set(schema, make());
  return known.get(schema) as Value;
}

/** By shape, since a user's tool may bring its own copy of zod. */
export function isZod(schema: Schema): schema is z.ZodType {
  return '_zod' in schema;
}

/** What a model must write to fit `schema`. */
export function toJsonSchema(schema: Schema): JsonObject {
  return once(jsonSchemas, schema, () => {
    if (!isZod(schema)) return mendSchema(schema);
    const converted = z.toJSONSchema(schema, {
      io: 'input',
      unrepresentable: 'any',
      override({ jsonSchema }): void {
        // zod gives every integer these bounds, which cost tokens in each request and say nothing.
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
        if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      },
    });
    return mendSchema(converted as JsonObject);
  });
}

export function toolSpec({ name, description, input }: ToolDefinition): ToolSpec {
  return { name, description, parameters: once(parameters, input, () => asParameters(toJsonSchema(input))) };
}

/** `message` has one line for each problem, with its place and what is expected there. */
export async function validate(schema: Schema, value: unknown): Promise<Validation> {
  if (isZod(schema)) {
    const result = await schema.safeParseAsync(value, { reportInput: true });
    return result.success ? { ok: true, value: result.data } : refusal(result.error.issues.flatMap(zodProblems));
  }
  let fits: ValidateFunction;
  try {
    fits = await once(validators, schema, () => compile(schema));
  } catch (error) {
    return { ok: false, message: `The schema itself is not valid JSON Schema: ${messageOf(error)}` };
  }
  return fits(value) ? { ok: true, value } : refusal((fits.errors ?? []).map(ajvProblem));
}

async function compile(schema: JsonObject): Promise<ValidateFunction> {
  const older = /draft-0\d/.test(String(schema.$schema)) || JSON.stringify(schema).includes('"items":[');
  const Ajv = older ? (await import('ajv')).Ajv : (await import('ajv/dist/2020.js')).Ajv2020;
  const { fullFormats: formats } = await import('ajv-formats/dist/formats.js');
  // One instance for each schema, so that two with the same $id do not collide.
  const ajv = new Ajv({
    formats,
    strict: false,
    allErrors: true,
    verbose: true,
    meta: false,
    validateSchema: false,
    logger: false,
    // Unicode mode refuses escapes such as \_ that other languages' schemas are full of.
    unicodeRegExp: /\\[pPu]\{/.test(JSON.stringify(schema)),
  });
  return ajv.removeKeyword('id').compile(toJsonSchema(schema));
}

function refusal(problems: string[]): Validation {
  const lines = [...new Set(problems)];
  const rest = lines.length > MAX_PROBLEMS ? [`and ${lines.length - MAX_PROBLEMS} more problems`] : [];
  return { ok: false, message: [...lines.slice(0, MAX_PROBLEMS), ...rest].join('\n') };
}

function problem(path: PropertyKey[], text: string): string {
  return clip(path.length > 0 ? `${path.map(String).join('.')}: ${text}` : text, 400);
}

function unknownName(name: string, valid: string[]): string {
  return `"${clip(name, 80)}" is not a known name.${didYouMean(name, valid)}`;
}

function zodProblems(issue: z.core.$ZodIssue): string[] {
  if (issue.code === 'invalid_union' && issue.errors.length > 0 && issue.message === 'Invalid input') {
    const ways = issue.errors.flatMap((issues) => issues.slice(0, 1).flatMap(zodProblems));
    return [problem(issue.path, [...new Set(ways)].join('; or '))];
  }
  const missing = issue.code === 'invalid_type' && issue.input === undefined && issue.path.length > 0;
  return [problem(issue.path, missing ? `required (${issue.expected})` : issue.message.replace('Invalid input: ', ''))];
}

function ajvProblem({ keyword, instancePath, params, message, parentSchema, data }: ErrorObject): string {
  const path = instancePath.split('/').slice(1);
  if (keyword === 'required') return problem([...path, params.missingProperty], 'required');
  if (keyword === 'enum') return problem(path, `expected one of ${JSON.stringify(params.allowedValues)}`);
  if (keyword === 'const') return problem(path, `expected ${JSON.stringify(params.allowedValue)}`);
  if (keyword === 'additionalProperties') {
    return problem(path, unknownName(params.additionalProperty, Object.keys(parentSchema?.properties ?? {})));
  }
  if (keyword !== 'type') return problem(path, message ?? keyword);
  const received = data === null ? 'null' : Array.isArray(data) ? 'array' : typeof data;
  return problem(path, `expected ${params.type}, received ${received}`);
}

/** Validates a call. The message is written for the model, and lists the tool's arguments. */
export async function validateArguments(tool: ToolDefinition, args: JsonObject): Promise<Validation> {
  const { properties, required, additionalProperties, propertyNames } = toolSpec(tool).parameters;
  const names = Object.keys(objectOf(properties));
  // zod drops unknown keys in silence, so a call would run without the `dryRun` that the model and approver saw.
  const closed = isZod(tool.input) && !additionalProperties && !propertyNames;
  const strays = closed ? Object.keys(args).filter((name) => !names.includes(name)) : [];
  let result = await validate(tool.input, args);
  if (!result.ok && Object.values(args).includes(null)) {
    // Many models write null for an argument that they mean to leave out.
    const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
    const second = await validate(tool.input, given);
    if (second.ok) result = second;
  }
  if (result.ok && strays.length === 0) return result;
  const needed = [required].flat();
  const usage = names.map((name) => (needed.includes(name) ? name : `${name} (optional)`)).join(', ');
  const lines = [
    `${tool.name} did not run, because its arguments are wrong:`,
    ...strays.slice(0, MAX_PROBLEMS).map((name) => unknownName(name, names)),
    ...(result.ok ? [] : [result.message]),
    `Try: call it again with ${usage ? `these arguments: ${clip(usage, 600)}` : 'the arguments that it describes'}.`,
  ];
  return { ok: false, message: lines.join('\n') };
}

const hookSchema = z.custom((value) => typeof value === 'function', 'expected a function');
const schemaSchema = z.custom(
  (value) => isRecord(value) && ('_zod' in value || !('_def' in value || Object.values(value).some(looksLikeZod))),
  'expected z.object({...}) from zod 4 (import z from errand), or a plain JSON Schema',
);

function looksLikeZod(value: unknown): boolean {
  return isRecord(value) && '_def' in value;
}

const definitionSchema = z.object({
  name: z.string().regex(/^[\w-]{1,64}$/, 'expected 1 to 64 letters, digits, _ or -, which is what providers accept'),
  description: z.string().trim().min(1, 'expected a sentence that tells the model what the tool does'),
  input: schemaSchema,
  effect: z.enum(['read', 'idempotent', 'write']),
  effectOf: hookSchema.optional(),
  approval: z.union([z.boolean(), hookSchema]).optional(),
  preview: hookSchema.optional(),
  timeout: durationSchema.refine((ms) => ms <= 7 * 86_400_000, 'expected at most 7d').optional(),
  output: schemaSchema.optional(),
  group: z.string().min(1).optional(),
  fallback: z.string().min(1).optional(),
  cache: durationSchema.optional(),
  quick: z.boolean().optional(),
  concurrency: z.int().positive().optional(),
  handles: z.array(z.string()).optional(),
  run: hookSchema,
} satisfies Record<keyof ToolDefinition, z.ZodType>);

/** Returns `value` itself when it is a sound tool. `where` names its file in the error. */
export function checkTool(value: unknown, where: string): ToolDefinition {
  if (!isRecord(value)) {
    throw new ConfigError(`${where}: expected a tool. Export defineTool({...}), or an array of tools, as the default.`);
  }
  const tool = value as unknown as ToolDefinition;
  const keys = Object.keys(definitionSchema.shape);
  const problems = [
    ...Object.keys(value).flatMap((key) => (keys.includes(key) ? [] : [unknownName(key, keys)])),
    ...(definitionSchema.safeParse(value, { reportInput: true }).error?.issues.flatMap(zodProblems) ?? []),
  ];
  if (problems.length === 0) problems.push(...conflicts(tool));
  if (problems.length === 0) return tool;
  const label = typeof value.name === 'string' ? `the tool "${value.name}"` : 'a tool';
  throw new ConfigError(`${where}: ${label} is not defined correctly:\n  ${problems.join('\n  ')}`);
}

function conflicts(tool: ToolDefinition): string[] {
  const problems = (['fallback', 'cache', 'quick'] as const)
    .filter((key) => tool[key] && tool.effect !== 'read')
    .map((key) => `${key}: only for a tool whose effect is read`);
  if (tool.fallback === tool.name) problems.push('fallback: expected another tool');
  const { type = 'object' } = toJsonSchema(tool.input);
  if (![type].flat().includes('object')) problems.push('input: expected an object of named arguments');
  return problems;
}
