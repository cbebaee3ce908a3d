// Finds the files that a call names, for the tools that take folders.
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../core/text.js';
import type { ToolContext } from '../definition.js';
import { ToolError } from '../errors.js';
import { isPrivate, isWithin, OUTPUTS } from '../paths.js';

export const MAX_FILES = 50_000;
const MAX_NAMED = 10;

/** Offered as a list, and taken as one string too, as small models write it. */
export function strings(item: z.ZodString, max: number): z.ZodType<string[], string | string[]> {
  const list = z.array(item).min(1).max(max);
  return z.preprocess((value) => (typeof value === 'string' ? [value] : value), list) as never;
}

export const pathsSchema = strings(z.string(), 1000);

export const extensionsSchema = strings(z.string().min(1), 50)
  .optional()
  .describe('In folders, only files with these endings, such as ["csv", "md"]');

export interface FoundFile {
  real: string;
  /** As the model is to name it. */
  path: string;
}

export interface Skipped {
  path: string;
  error: string;
}

export interface Selection {
  /** By default, all that the agent may read, and what the run wrote. */
  paths?: string[];
  extensions?: string[];
}

/** Files in a stable order, each once. Folders lose what is private or not allowed, and `node_modules`. */
export async function findFiles(
  { paths, extensions }: Selection,
  { files, allow, signal }: ToolContext,
): Promise<{ found: FoundFile[]; skipped: Skipped[] }> {
  const endings = extensions?.map((ending) => `.${ending.replace(/^\*?\./, '').toLowerCase()}`);
  const wanted = (name: string): boolean => endings?.some((ending) => name.toLowerCase().endsWith(ending)) ?? true;
  const found = new Set<string>();
  const visited = new Set<string>();
  const skipped: Skipped[] = [];

  async function enter(real: string, named: boolean): Promise<void> {
    if (!(await stat(real)).isDirectory()) {
      if (named || wanted(real)) found.add(real);
    } else if (!visited.has(real)) {
      visited.add(real);
      await walk(real);
    }
  }

  async function walk(folder: string): Promise<void> {
    const entries = await readdir(folder, { withFileTypes: true }).catch((error) => {
      skipped.push({ path: files.display(folder), error: `The folder cannot be opened (${error.code}).` });
      return [];
    });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (found.size > MAX_FILES || signal.aborted) return;
      if (isPrivate(entry.name) || entry.name === 'node_modules') continue;
      const path = join(folder, entry.name);
      if (entry.isFile()) {
        if (wanted(path)) found.add(path);
        continue;
      }
      const real = await files.readable(path).catch(() => undefined);
      // A link back up the tree would widen the search beyond the folder that was asked for.
      if (real && !isWithin(real, folder)) await enter(real, false);
    }
  }

  const everything = paths === undefined || paths.some((path) => /^(\.[\\/]?)?$/.test(path));
  const roots = everything ? [...allow.read, ...allow.write, OUTPUTS] : [];
  for (const path of roots) {
    const real = await files.readable(path).catch(() => undefined);
    if (real) await enter(real, false);
  }
  const named = paths?.filter((path) => !/^(\.[\\/]?)?$/.test(path)) ?? [];
  for (const path of named) {
    try {
      await enter(await files.readable(path), true);
    } catch (error) {
      skipped.push(skip(path, error));
    }
  }
  signal.throwIfAborted();
  if (found.size > MAX_FILES) {
    throw new ToolError(`There are more than ${MAX_FILES} files there.`, { next: 'one of the folders inside it.' });
  }
  if (found.size === 0 && skipped.length > 0) throw nothingRead(skipped);
  return { found: [...found].map((real) => ({ real, path: files.display(real) })), skipped };
}

/** One file's own fault lets the others go on. Any other error ends the call. */
export function skip(path: string, error: unknown): Skipped {
  if (error instanceof ToolError) return { path, error: messageOf(error) };
  throw error;
}

export function nothingRead(skipped: Skipped[]): ToolError {
  const lines = skipped.map(({ path, error }) => (error.includes(`"${path}"`) ? error : `${path}: ${error}`));
  return new ToolError(lines.slice(0, MAX_NAMED).join('\n'));
}

/** The fields of a result that name what was left out. */
export function skippedFields(skipped: Skipped[]): { skipped?: Skipped[]; skippedCount?: number } {
  return skipped.length > 0 ? { skipped: skipped.slice(0, MAX_NAMED), skippedCount: skipped.length } : {};
}
