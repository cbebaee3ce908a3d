import { messageOf } from '../core/text.js';
import type { ToolDefinition } from './definition.js';
import { ToolError } from './errors.js';
import { MAX_RESULT_BYTES } from './results.js';
import { isZod, validate } from './schema.js';

const EMPTY = new Set(['', 'null', '[]', '{}']);

/** What the model is to read of a tool's value. Throws a `ToolError` for a value that it must not be shown. */
export async function resultText(tool: ToolDefinition, returned: unknown): Promise<string> {
  let value = returned;
  if (tool.output) {
    const checked = await validate(tool.output, isZod(tool.output) ? value : JSON.parse(toJson(value)));
    if (!checked.ok)
      throw new ToolError(`The result of ${tool.name} does not fit its output schema:\n${checked.message}`);
    value = checked.value;
  }
  const text = typeof value === 'string' ? value : toJson(value);
  const bytes = Buffer.byteLength(text);
  if (bytes > MAX_RESULT_BYTES) {
    throw new ToolError(
      `The result is too large to keep: ${Math.ceil(bytes / 2 ** 20)} MB, and the limit is ${MAX_RESULT_BYTES >> 20} MB.`,
    );
  }
  const trimmed = text.trim();
  if (trimmed.length > 4 || !EMPTY.has(trimmed)) return text;
  return `The call succeeded, and its result is empty${/^[[{]/.test(trimmed) ? `: ${trimmed}` : '.'}`;
}

function toJson(value: unknown): string {
  try {
    return JSON.stringify(value, keepContent) ?? 'null';
  } catch (error) {
    throw new ToolError(`The result cannot be written as JSON: ${messageOf(error)}`);
  }
}

/** JSON alone would refuse a BigInt, and turn these others into `{}` or `null` without a word. */
function keepContent(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value))) return String(value);
  if (typeof value !== 'object') return value;
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Promise) throw new Error('it holds a promise; the tool must await it.');
  return value instanceof Error ? { error: value.message } : value;
}
