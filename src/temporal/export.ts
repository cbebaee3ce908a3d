import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { Zip, ZipDeflate } from 'fflate';
import { ConfigError } from '../core/errors.js';
import { type HistoryItem, traceOf } from '../core/history.js';
import { outputPath } from '../core/run-key.js';
import type { Storage } from '../storage/storage.js';
import { resultKey } from '../tools/results.js';
import type { Holder } from './connection.js';
import { FORMAT, MANIFEST, type Manifest } from './export-file.js';
import { type HistoryEvent, itemsOf, rawHistory } from './history.js';
import { notStartedYet } from './trace.js';

/** Just under what a zip without its 64-bit extension holds. */
const MAX = { files: 65_000, bytes: 4_000_000_000 };

type File = [name: string, bytes: Uint8Array];

function sha256(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** One history of the chain at a time, so that a long run is never all in memory. */
async function* historiesOf({ temporal }: Holder, id: string): AsyncIterable<HistoryEvent[]> {
  let events: HistoryEvent[] = [];
  for await (const { event } of rawHistory(temporal, id)) {
    events.push(event);
    if (!event.workflowExecutionContinuedAsNewEventAttributes) continue;
    yield events;
    events = [];
  }
  if (events.length > 0) yield events;
}

async function* filesOfRun(client: Holder, storage: Storage, id: string, manifest: Manifest): AsyncIterable<File> {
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
  if (key) {
    const output = storage.output(key);
    for (const name of await output.list()) {
      const bytes = await output.read(name);
      if (bytes) yield [outputPath({ key }, name), bytes];
    }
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
  const size = { files: 0, bytes: 0 };
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    chunks.push(chunk);
    size.bytes += chunk.length;
  });
  const add = (...[name, bytes]: File): void => {
    const entry = new ZipDeflate(name, { level: 3 });
    zip.add(entry);
    entry.push(bytes, true);
  };
  for await (const [name, bytes] of files) {
    manifest.files[name] = sha256(bytes);
    add(name, bytes);
    if (++size.files > MAX.files || size.bytes > MAX.bytes)
      throw new ConfigError('An export holds at most 65,000 files and 4 GB, and this run has more.');
    yield* chunks.splice(0);
  }
  add(MANIFEST, Buffer.from(JSON.stringify(manifest, null, 2)));
  zip.end();
  yield* chunks;
}

export async function exportRun(
  client: Holder,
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
