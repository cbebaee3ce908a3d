import { relative } from 'node:path';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { ConfigError } from '../core/errors.js';
import { isRecord } from '../core/json.js';
import { messageOf } from '../core/text.js';
import { type Locate, type Path, parseOrExplain } from './problems.js';
import { readTextFile } from './text-file.js';

/** The offset of the deepest key or item along `path` that the file has. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    node = pair ? pair.value : isSeq(node) ? node.items[Number(key)] : undefined;
    const mark = pair?.key ?? node;
    if (!isNode(mark)) break;
    offset = mark.range?.[0] ?? offset;
  }
  return offset;
}

/** A heading with nothing under it, such as `limits:`, counts as left out. */
function withoutBlanks(value: unknown): unknown {
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null))
    : (value ?? {});
}

/** Text pasted from a page or a chat brings no-break spaces in its layout, and the fence that it stood in. */
function asTyped(text: string): string {
  return text
    .replace(/^(\s*)```\w*(\n.*\n)```\s*$/s, '$1$2')
    .replace(/^[ \u00a0-]+|[:,]\u00a0/gm, (layout) => layout.replaceAll('\u00a0', ' '));
}

export async function readLocatedYaml<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
): Promise<{ value: z.output<Schema>; locate: Locate }> {
  const lineCounter = new LineCounter();
  const document = parseDocument(asTyped(await readTextFile(path)), { lineCounter, prettyErrors: false, merge: true });
  const near = relative(process.cwd(), path);
  const at = (offset: number): string => `${near.startsWith('..') ? path : near}:${lineCounter.linePos(offset).line}`;
  const [fault] = document.errors;
  if (fault) throw new ConfigError(`${at(fault.pos[0])}: not valid YAML: ${fault.message}`);
  let raw: unknown;
  try {
    raw = document.toJS();
  } catch (error) {
    throw new ConfigError(`${at(0)}: not valid YAML: ${messageOf(error)}`);
  }
  const locate: Locate = (keys) => at(offsetOf(document, keys));
  return { value: parseOrExplain(schema, withoutBlanks(raw), locate), locate };
}

/** Errors name the file, the line and the nearest valid name. */
export async function readYaml<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema>> {
  return (await readLocatedYaml(path, schema)).value;
}
