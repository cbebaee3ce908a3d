// An export is a zip: Temporal's own history of each run of the family, stored results, output files, and their hashes.
import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { readFile, rename, rm } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { unzipSync, Zip, ZipDeflate } from 'fflate';
import type { RunClient } from '../core/client.js';
import { ConfigError } from '../core/errors.js';
import { type HistoryItem, promptFrom, traceOf } from '../core/history.js';
import { outputPath } from '../core/run-key.js';
import { messageOf } from '../core/text.js';
import type { Storage } from '../storage/storage.js';
import { resultKey } from '../tools/results.js';
import { type HistoryEvent, itemsOf, notFound, rawHistory, type TemporalHolder } from './history.js';
import { familyTrace, notStartedYet } from './trace.js';

const FORMAT = 1;
const MANIFEST = 'manifest.json';

interface Manifest {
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

type File = [name: string, bytes: Uint8Array];

function sha256(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** One history of the chain at a time, so that a long run is never all in memory. */
async function* historiesOf({ temporal }: TemporalHolder, id: string): AsyncIterable<HistoryEvent[]> {
  let events: HistoryEvent[] = [];
  for await (const { event } of rawHistory(temporal, id)) {
    events.push(event);
    if (!event.workflowExecutionContinuedAsNewEventAttributes) continue;
    yield events;
    events = [];
  }
  if (events.length > 0) yield events;
}

async function* filesOfRun(
  client: TemporalHolder,
  storage: Storage,
  id: string,
  manifest: Manifest,
): AsyncIterable<File> {
  const run: Manifest['runs'][number] = { id, parts: [] };
  const folder = `runs/${manifest.runs.push(run)}`;
  const children: string[] = [];
  let key: string | undefined;
  for await (const events of historiesOf(client, id)) {
    const part = run.parts.length + 1;
    const items: HistoryItem[] = [];
    for await (const item of itemsOf(
      client.temporal,
      events.map((event) => ({ event })),
    ))
      if (part === 1 || item.kind !== 'input') items.push(item);
    run.parts.push(`${folder}/records-${part}.json`);
    yield [`${folder}/history-${part}.json`, Buffer.from(historyToJSON({ events }))];
    yield [`${folder}/records-${part}.json`, Buffer.from(JSON.stringify(items))];
    for await (const event of traceOf(id, items)) {
      if (event.type === 'started') key = event.key;
      if (event.type === 'child') children.push(event.childId);
      const name = event.type === 'tool' && event.stored && resultKey(event.stored.handle);
      if (!name || name in manifest.files) continue;
      const bytes = await storage.blobs.get(name);
      if (bytes) yield [name, bytes];
      else manifest.missing.push(name);
    }
  }
  for (const name of key ? await storage.output(key).list() : []) {
    const bytes = key && (await storage.output(key).read(name));
    if (key && bytes) yield [outputPath({ key }, name), bytes];
  }
  for (const child of children) {
    try {
      yield* filesOfRun(client, storage, child, manifest);
    } catch (error) {
      notStartedYet(error);
    }
  }
}

async function* zipped(files: AsyncIterable<File>, manifest: Manifest): AsyncIterable<Uint8Array> {
  const chunks: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    chunks.push(chunk);
  });
  const add = (...[name, bytes]: File): void => {
    const entry = new ZipDeflate(name, { level: 3 });
    zip.add(entry);
    entry.push(bytes, true);
  };
  for await (const [name, bytes] of files) {
    manifest.files[name] = sha256(bytes);
    add(name, bytes);
    yield* chunks.splice(0);
  }
  add(MANIFEST, Buffer.from(JSON.stringify(manifest, null, 2)));
  zip.end();
  yield* chunks;
}

export async function exportRun(
  client: TemporalHolder,
  storage: Storage,
  id: string,
  file: string,
): Promise<{ missing: string[] }> {
  const manifest: Manifest = {
    format: FORMAT,
    id,
    exportedAt: new Date().toISOString(),
    runs: [],
    files: {},
    missing: [],
  };
  const draft = `${file}.${process.pid}.part`;
  try {
    await pipeline(
      Readable.from(zipped(filesOfRun(client, storage, id, manifest), manifest)),
      createWriteStream(draft, { mode: 0o600 }),
    );
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
  return { missing: manifest.missing };
}

/** Checks every hash first, so a damaged or altered file is never shown as a trace. */
export async function openExport(file: string): Promise<Pick<RunClient, 'trace' | 'prompt'> & { id: string }> {
  const zip = await readFile(file);
  const read = (name: string): Buffer => {
    const bytes = unzipSync(zip, { filter: (entry) => entry.name === name })[name];
    if (!bytes) throw new Error(`it has no ${name}`);
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  };
  let manifest: Manifest;
  try {
    manifest = JSON.parse(read(MANIFEST).toString()) as Manifest;
    if (manifest.format > FORMAT) throw new Error('a later version of Errand made it');
    for (const [name, hash] of Object.entries(manifest.files))
      if (sha256(read(name)) !== hash) throw new Error(`${name} does not match its hash`);
  } catch (error) {
    throw new ConfigError(`${file} is not a sound export: ${messageOf(error)}.`);
  }
  function* historyOf(id: string): Iterable<HistoryItem> {
    const run = manifest.runs.find((one) => one.id === id);
    if (!run) throw notFound(id);
    for (const part of run.parts) yield* JSON.parse(read(part).toString()) as HistoryItem[];
  }
  return {
    id: manifest.id,
    trace: (id) => familyTrace(id, historyOf),
    prompt: (id, step) => promptFrom(historyOf(id), step),
  };
}
