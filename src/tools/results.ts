// A large result is stored whole, and the model gets a handle for it. A handle is the start of the content's hash, so
// it can be neither guessed nor made to name other content.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { jsonBytes } from '../core/compaction.js';
import { isRecord, type Json, type JsonObject } from '../core/json.js';
import { HANDLE_PATTERN, type StoredResult } from '../core/transcript.js';
import type { BlobStore } from '../storage/blobs.js';
import { defineTool, type ToolDefinition } from './definition.js';
import { ToolError } from './errors.js';
import { arrayOf, objectOf } from './mend-schema.js';
import { excerpt, literalPattern, PAGE_BYTES, pageEnd } from './paging.js';
import { toolSpec } from './schema.js';

/** The largest result that is kept, and the most that the handles of one call may stand for. */
export const MAX_RESULT_BYTES = 64 * 1024 * 1024;
const PREVIEW_BYTES = 3000;
const MAX_MATCHES = 30;

export function resultKey(handle: string): string {
  return `results/${handle.slice('result:'.length)}`;
}

export async function loadResult(blobs: BlobStore, handle: string): Promise<string | undefined> {
  return HANDLE_PATTERN.test(handle) ? (await blobs.get(resultKey(handle)))?.toString() : undefined;
}

/** As `loadResult`, with an error for the model when there is none. */
export async function requireResult(blobs: BlobStore, handle: string): Promise<string> {
  const text = await loadResult(blobs, handle);
  if (text !== undefined) return text;
  throw new ToolError(`There is no stored result "${handle}".`, {
    next: 'copy the handle exactly from the earlier result, or make that call again.',
  });
}

/** `fields` and the start of `text` as JSON, in at most `inlineBytes` when the fields leave room. */
export function withPreview(fields: JsonObject, text: string, inlineBytes: number): string {
  const room = Math.min(PREVIEW_BYTES, inlineBytes - jsonBytes({ ...fields, preview: '' }));
  return JSON.stringify({ ...fields, preview: text.slice(0, pageEnd(text, 0, room)) });
}

export async function storeResult(
  blobs: BlobStore,
  text: string,
  inlineBytes: number,
): Promise<{ text: string; stored: StoredResult }> {
  const bytes = Buffer.from(text);
  const sha256 = createHash('sha256').update(bytes).digest('hex');
  const stored = { handle: `result:${sha256.slice(0, 24)}`, bytes: bytes.length, sha256 };
  await blobs.put(resultKey(stored.handle), bytes);
  const note = 'Only the start is shown. Page or search it with read_result, or give the handle as an argument.';
  return { text: withPreview({ ...stored, note }, text, inlineBytes), stored };
}

export function holdsHandle(value: Json): boolean {
  if (typeof value === 'string') return HANDLE_PATTERN.test(value);
  return typeof value === 'object' && value !== null && Object.values(value).some(holdsHandle);
}

/** Puts each result in its handle's place: as text where the tool takes text, and otherwise as parsed JSON. */
export async function expandHandles(blobs: BlobStore, tool: ToolDefinition, args: JsonObject): Promise<JsonObject> {
  let total = 0;

  async function content(handle: string, schema: JsonObject): Promise<Json> {
    const text = await requireResult(blobs, handle);
    total += text.length;
    if (total > MAX_RESULT_BYTES) {
      throw new ToolError(`These handles stand for more than ${MAX_RESULT_BYTES >> 20} MB.`, { next: 'fewer a call.' });
    }
    if ([schema, ...arrayOf(schema.anyOf)].some((form) => [objectOf(form).type].flat().includes('string'))) return text;
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  }

  async function expand(value: Json, schema: JsonObject, keep: string[] = []): Promise<Json> {
    if (!holdsHandle(value)) return value;
    if (typeof value === 'string') return content(value, schema);
    const entries: [string, Json][] = [];
    for (const [key, item] of Object.entries(value as JsonObject)) {
      const inner = objectOf(isRecord(value) ? objectOf(schema.properties)[key] : schema.items);
      entries.push([key, keep.includes(key) ? item : await expand(item, inner)]);
    }
    return isRecord(value) ? Object.fromEntries(entries) : entries.map(([, item]) => item);
  }

  return (await expand(args, toolSpec(tool).parameters, tool.handles)) as JsonObject;
}

export function readResultTool(blobs: BlobStore): ToolDefinition {
  return defineTool({
    name: 'read_result',
    description: 'Read a large earlier result by its handle, a page at a time, or find text in it.',
    input: z.object({
      handle: z.string().describe('Such as result:0123456789abcdef01234567'),
      offset: z.int().min(0).default(0).describe('Where to start: a nextOffset, or the offset of a match'),
      search: z.string().max(1000).optional().describe('Text to find, in any case'),
    }),
    effect: 'read',
    handles: ['handle'],
    async run({ handle, offset, search }): Promise<JsonObject> {
      const text = await requireResult(blobs, handle);
      if (offset > text.length) throw new ToolError(`The offset is past the result's ${text.length} characters.`);
      if (search) return findIn(text, search, offset);
      const end = pageEnd(text, offset, PAGE_BYTES);
      return { text: text.slice(offset, end), totalChars: text.length, ...(end < text.length && { nextOffset: end }) };
    },
  });
}

function findIn(text: string, search: string, offset: number): JsonObject {
  const pattern = literalPattern(search);
  pattern.lastIndex = offset;
  const matches: JsonObject[] = [];
  for (const { index } of text.matchAll(pattern)) {
    const match = { offset: index, text: excerpt(text, index) };
    if (matches.length === MAX_MATCHES || jsonBytes([matches, match]) > PAGE_BYTES) {
      return { matches, nextOffset: index };
    }
    matches.push(match);
  }
  return matches.length > 0 ? { matches } : { matches, note: 'The text was not found.' };
}
