// A batch's results files: one line an item, in the order of the list.
import { createWriteStream } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type ItemResult, itemResult } from '../../core/batch.js';
import { isRecord, type JsonObject } from '../../core/json.js';
import { emptyResult, type RunResult } from '../../core/run.js';
import { outputPath } from '../../core/run-key.js';
import type { Storage } from '../../storage/storage.js';
import { csvLine } from '../../tools/tables/csv.js';
import { BatchStore } from './store.js';

const COLUMNS = ['status', 'reason', 'answer', 'verified', 'costUsd', 'files', 'runId', 'message'];
/** Items with ever new fields would make a table that grows with the square. JSON Lines holds them all. */
const MAX_FIELD_COLUMNS = 500;

type Line = ItemResult & { fields: JsonObject };

export async function writeResultFiles(storage: Storage, key: string, stop: RunResult['reason']): Promise<string[]> {
  const store = new BatchStore(storage.blobs);
  const manifest = await store.manifest(key);
  const skipped = emptyResult('failed', stop, 'The batch stopped before this item.');
  async function* lines(): AsyncIterable<Line> {
    for await (const [item, { fields, result }] of store.outcomes(manifest)) {
      yield { ...(result ?? { ...itemResult(item, undefined, skipped), status: 'skipped' }), fields };
    }
  }

  const [inputs, outputs] = [new Set<string>(), new Set<string>()];
  const gather = (names: Set<string>, values: unknown): void => {
    for (const name of isRecord(values) ? Object.keys(values) : []) if (names.size < MAX_FIELD_COLUMNS) names.add(name);
  };
  async function* jsonLines(): AsyncIterable<string> {
    for await (const line of lines()) {
      gather(inputs, line.fields);
      gather(outputs, line.output);
      yield `${JSON.stringify(line)}\n`;
    }
  }
  async function* csvLines(): AsyncIterable<string> {
    const taken = (name: string): boolean => /^(item$|(in|out)put\.)/.test(name) || COLUMNS.includes(name);
    const named = [...inputs].map((name) => (taken(name) ? `input.${name}` : name));
    // Without the mark, Excel reads the file in the machine's own code page.
    yield `\ufeff${csvLine(['item', ...named, ...COLUMNS, ...[...outputs].map((name) => `output.${name}`)])}`;
    for await (const line of lines()) {
      const message = [line.message, line.held].filter(Boolean).join(' ');
      const own = { ...line, costUsd: line.usage.costUsd, files: line.files.join('\n'), message };
      yield csvLine([line.item, ...cells(inputs, line.fields), ...cells(COLUMNS, own), ...cells(outputs, line.output)]);
    }
  }

  const output = storage.output(key);
  await mkdir(output.dir, { recursive: true });
  const files = { 'results.jsonl': jsonLines, 'results.csv': csvLines };
  for (const [name, text] of Object.entries(files)) {
    const partial = join(output.dir, `${name}.partial`);
    await pipeline(text(), createWriteStream(partial, { flush: true }));
    await rename(partial, join(output.dir, name));
  }
  await output.push();
  return Object.keys(files).map((name) => outputPath({ key }, name));
}

function cells(names: Iterable<string>, values: unknown): unknown[] {
  return [...names].map((name) => (isRecord(values) && Object.hasOwn(values, name) ? values[name] : undefined));
}
