// Typed parameters, as commands and named queries declare them.
import { z } from 'zod';
import { messageOf } from '../../core/text.js';

const scalarSchema = z.union([z.string(), z.number(), z.boolean()]);
export type Scalar = z.output<typeof scalarSchema>;

export const SCALAR_TYPES = ['string', 'integer', 'number', 'boolean'] as const;

export const parameterFields = {
  description: z.string().optional(),
  optional: z.boolean().default(false),
  default: scalarSchema.optional(),
  enum: z.array(scalarSchema).min(1).optional(),
  min: z.number().optional(),
  max: z.number().optional(),
  /** A regular expression that the whole text must match. */
  pattern: z.string().optional(),
};

type Parameter = z.output<z.ZodObject<typeof parameterFields>> & { type: string; list?: boolean };

/** Lets `name: integer` stand for `name: {type: integer}`, and checks that the parameter agrees with itself. */
export function parameterSchema<Full extends z.ZodType<Parameter>>(
  full: Full,
): z.ZodType<z.output<Full>, z.input<Full> | string> {
  const checked = full.superRefine((parameter, context) => {
    try {
      const schema = valueSchema(parameter);
      if (parameter.default !== undefined && !schema.safeParse(parameter.default).success) {
        context.addIssue({ code: 'custom', path: ['default'], message: 'the default does not fit the parameter' });
      }
    } catch (error) {
      context.addIssue({ code: 'custom', path: ['pattern'], message: messageOf(error) });
    }
  });
  return z.preprocess((value) => (typeof value === 'string' ? { type: value } : (value ?? {})), checked) as never;
}

export function parameterNameProblem(name: string): string | undefined {
  return /^[A-Za-z]\w*$/.test(name) ? undefined : 'a parameter is named with letters, digits and "_"';
}

function valueSchema({ type, enum: choices, min, max, pattern }: Parameter): z.ZodType {
  if (choices) return z.literal(choices);
  if (type === 'boolean') return z.boolean();
  let schema = type === 'integer' ? z.int() : type === 'number' ? z.number() : z.string();
  if (min !== undefined) schema = schema.min(min);
  if (max !== undefined) schema = schema.max(max);
  return pattern && schema instanceof z.ZodString ? schema.regex(new RegExp(`^(?:${pattern})$`)) : schema;
}

/** The schema of a tool's arguments. It refuses any that were not declared. */
export function inputSchema(parameters: Record<string, Parameter>): z.ZodType<Record<string, Scalar | Scalar[]>> {
  const fields = Object.entries(parameters).map(([name, parameter]): [string, z.ZodType] => {
    let schema = parameter.list ? z.array(valueSchema(parameter)).min(1).max(1000) : valueSchema(parameter);
    if (parameter.default !== undefined)
      schema = schema.default(parameter.list ? [parameter.default] : parameter.default);
    else if (parameter.optional) schema = schema.optional();
    return [name, parameter.description ? schema.describe(parameter.description) : schema];
  });
  return z.strictObject(Object.fromEntries(fields)) as never;
}
