// An export is a zip: Temporal's own history of each run of the family, stored results, output files, and their hashes.
// Reading one needs nothing of Temporal's.
import { createHash } from 'node:crypto';
import type { RunClient } from '../core/client.js';
import { ConfigError, RunError } from '../core/errors.js';
import { type HistoryItem, promptFrom } from '../core/history.js';
import { messageOf } from '../core/text.js';
import { familyTrace } from './trace.js';

export const FORMAT = 1;
export const MANIFEST = 'manifest.json';
const RECORDS = /^runs\/\d+\/records-\d+\.json$/;

export interface Manifest {
  format: number;
  id: string;
  exportedAt: string;
  /** Each run's records, decoded, in parts. `trace` reads these. */
  runs: { id: string; parts: string[] }[];
  /** The SHA-256 of every other file. */
  files: Record<string, string>;
  /** What the history names and the store does not have. */
  missing: string[];
}

/** One pass over the file, which keeps only the manifest and the records. */
async function unpack(file: string): Promise<Map<string, { hash: string; text: string }>> {
  const zip = await (await import('yauzl')).default.openPromise(file);
  const entries = new Map<string, { hash: string; text: string }>();
  for await (const entry of zip.eachEntry()) {
    const hash = createHash('sha256');
    const kept: Buffer[] = [];
    for await (const chunk of await zip.openReadStreamPromise(entry)) {
      hash.update(chunk);
      if (entry.fileName === MANIFEST || RECORDS.test(entry.fileName)) kept.push(chunk);
    }
    entries.set(entry.fileName, { hash: hash.digest('hex'), text: Buffer.concat(kept).toString() });
  }
  return entries;
}

/** Checks every hash first, so a damaged or altered file is never shown as a trace. */
export async function openExport(file: string): Promise<Pick<RunClient, 'trace' | 'prompt'> & { id: string }> {
  try {
    const entries = await unpack(file);
    const read = (name: string): { hash: string; text: string } => {
      const entry = entries.get(name);
      if (!entry) throw new Error(`it has no ${name}`);
      return entry;
    };
    const manifest = JSON.parse(read(MANIFEST).text) as Manifest;
    if (manifest.format > FORMAT) throw new Error('a later version of Errand made it');
    for (const [name, hash] of Object.entries(manifest.files))
      if (read(name).hash !== hash) throw new Error(`${name} does not match its hash`);

    const parts = new Map(manifest.runs.map((run) => [run.id, run.parts]));
    const historyOf = function* (id: string): Iterable<HistoryItem> {
      if (!parts.has(id)) throw new RunError('not_found', `${file} has no run "${id}".`);
      for (const part of parts.get(id) ?? []) yield* JSON.parse(read(part).text) as HistoryItem[];
    };
    return {
      id: manifest.id,
      trace: (id) => familyTrace(id, historyOf),
      prompt: (id, step) => promptFrom(historyOf(id), step),
    };
  } catch (error) {
    throw new ConfigError(`${file} is not a sound export: ${messageOf(error).replace(/\.$/, '')}.`);
  }
}
