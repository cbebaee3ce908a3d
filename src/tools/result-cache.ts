import { createHash } from 'node:crypto';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';
import { canonicalJson, type Json, type JsonObject } from '../core/json.js';
import { HANDLE_PATTERN } from '../core/transcript.js';
import type { ToolContext } from './definition.js';
import { isPrivate, isWithin } from './paths.js';
import type { CallWorkspace } from './workspace.js';

const MAX_CACHED_CHARS = 32 * 1024 * 1024;
const MAX_HASHED_BYTES = 1024 * 1024;
const MAX_STAMPED_ENTRIES = 2000;

type CallContext = ToolContext & { files: CallWorkspace };

/** A path that a result may depend on. `direct` ones are arguments, which a tool may open without the workspace. */
interface Source {
  path: string;
  direct: boolean;
  stamp: string;
}

export interface ResultCache {
  /** Gives the text of an equal earlier call while its files are unchanged; otherwise calls `produce`. */
  through(
    call: { tool: string; args: JsonObject; lifetimeMs: number },
    context: CallContext,
    produce: (context: ToolContext) => Promise<string>,
  ): Promise<string>;
}

export function createResultCache(): ResultCache {
  const entries = new LRUCache<string, { text: string; sources: Source[] }>({
    max: 5000,
    maxSize: MAX_CACHED_CHARS,
    sizeCalculation: ({ text, sources }) => text.length + 200 * (sources.length + 1),
  });
  return {
    async through({ tool, args, lifetimeMs }, context, produce) {
      const { agent, user, allow, inputs, files } = context;
      const key = sha256(canonicalJson({ tool, args, agent, user, allow, inputs }));
      const known = entries.get(key);
      if (known && (await unchanged(known.sources, context))) return known.text;

      // Each stamp is taken before its file is read, so a change during the call spoils the entry.
      const sources: Source[] = [];
      const note = async (path: string, direct: boolean): Promise<void> => {
        sources.push({ path, direct, stamp: await stampOf(path, direct, context) });
      };
      for (const path of new Set(possiblePaths(args))) await note(path, true);
      const { writable, outputDir, display } = files;
      const readable = (path: string): Promise<string> => note(path, false).then(() => files.readable(path));
      const text = await produce({ ...context, files: { readable, writable, outputDir, display } });
      if (!files.mayHaveWritten) entries.set(key, { text, sources }, { ttl: lifetimeMs });
      return text;
    },
  };
}

function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

function possiblePaths(value: Json): string[] {
  if (typeof value === 'string') return value !== '' && value.length < 1024 && !value.includes('\n') ? [value] : [];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(possiblePaths) : [];
}

async function unchanged(sources: Source[], context: ToolContext): Promise<boolean> {
  for (const { path, direct, stamp } of sources) if (stamp !== (await stampOf(path, direct, context))) return false;
  return true;
}

/** Names are resolved afresh for each run, since `report.md` is another file in every one. */
async function stampOf(path: string, direct: boolean, { root, files }: ToolContext): Promise<string> {
  if (HANDLE_PATTERN.test(path)) return path;
  const real = direct ? resolve(root, path) : await files.readable(path).catch(() => undefined);
  if (real === undefined) return '';
  const lines: string[] = [];
  const queue = [real];
  for (const entry of queue) {
    // A folder this large is not watched: its stamp matches no other.
    if (queue.length > MAX_STAMPED_ENTRIES) return crypto.randomUUID();
    const info = await stat(entry, { bigint: true }).catch(() => undefined);
    if (info?.isDirectory()) {
      const names = await readdir(entry).catch(() => []);
      for (const name of names) if (!isPrivate(name)) queue.push(join(entry, name));
      lines.push(entry);
    } else if (info?.isFile()) {
      // Two writes within one tick of the file system's clock leave the same times.
      const small = entry === real && info.size <= MAX_HASHED_BYTES && (!direct || isWithin(root, real));
      const content = small ? await readFile(entry).then(sha256, () => '') : '';
      lines.push([entry, info.ino, info.size, info.mtimeNs, info.ctimeNs, content].join(' '));
    }
  }
  return sha256(lines.join('\n'));
}
