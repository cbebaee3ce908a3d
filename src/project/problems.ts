import type { z } from 'zod';
import { ConfigError } from '../core/errors.js';
import { didYouMean } from '../core/nearest.js';

const MAX_SHOWN = 10;

export type Path = readonly PropertyKey[];
/** Names the place of a value for a person, as `agents/a.yaml:7`. */
export type Locate = (path: Path) => string;

interface Problem {
  path: Path;
  message: string;
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type' && issue.input === undefined) return 'is missing';
  if (
    issue.code === 'invalid_type' &&
    ['number', 'boolean'].includes(issue.expected) &&
    typeof issue.input === 'string'
  ) {
    return `expected ${issue.expected === 'number' ? 'a number such as 60000' : 'true or false'}, with no quotes, and not the text "${issue.input.slice(0, 40)}"`;
  }
  if (issue.code === 'invalid_value' && typeof issue.input === 'string') {
    const valid = issue.values.map(String);
    return `"${issue.input}" is not one of ${valid.join(', ')}.${didYouMean(issue.input, valid)}`;
  }
  if (issue.code !== 'unrecognized_keys') return undefined;
  const valid = Object.keys((issue.inst as z.ZodObject | undefined)?.shape ?? {});
  return issue.keys
    .map((key) => `"${key}" is not a setting.${didYouMean(key, valid) || ` The settings are ${valid.join(', ')}.`}`)
    .join(' ');
}

function problemsOf(issue: z.core.$ZodIssue, within: Path = []): Problem[] {
  const path = [...within, ...issue.path];
  if (issue.code === 'unrecognized_keys')
    return [{ path: [...path, ...issue.keys.slice(0, 1)], message: issue.message }];
  if (issue.code === 'invalid_key') return issue.issues.flatMap((inner) => problemsOf(inner, path));
  if (issue.code !== 'invalid_union') return [{ path, message: issue.message }];
  // The form that was meant is the one whose type fits.
  const meant = issue.errors.find((form) =>
    form.some((inner) => inner.path.length > 0 || inner.code !== 'invalid_type'),
  );
  if (meant) return meant.flatMap((inner) => problemsOf(inner, path));
  const types = issue.errors.flat().flatMap((inner) => (inner.code === 'invalid_type' ? inner.expected : []));
  return [{ path, message: issue.message === 'Invalid input' ? `expected ${types.join(' or ')}` : issue.message }];
}

/** Throws a ConfigError that names each problem with its place. */
export function parseOrExplain<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  locate: Locate,
): z.output<Schema> {
  const parsed = schema.safeParse(value, { error: explain });
  if (parsed.success) return parsed.data;
  const lines = parsed.error.issues
    .flatMap((issue) => problemsOf(issue))
    .slice(0, MAX_SHOWN)
    .map(({ path, message }) => [locate(path), path.join('.'), message].filter(Boolean).join(': '));
  throw new ConfigError(lines.join('\n'));
}
