// `errand tool` spends as long on loading the project as on reading a large table, so a thread reads meanwhile.
// This file loads before the project does, and must import nothing heavy.
import { realpath } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../core/json.js';
import { loadOffThread, offThread } from '../off-thread.js';
import { isPrivate, isWithin, withSlashes } from '../paths.js';
import { isSmall } from './on-table.js';
import type { TableFile } from './options.js';
import type { keepTable } from './table.js';

const TABLE_TOOLS = ['read_table', 'query_table', 'detect_anomalies', 'make_chart'];

let ahead: { source: TableFile; stop: AbortController; kept: Promise<boolean> } | undefined;

/** Starts on the table that a call names, for a caller that may read the project folder. Any fault is left to the call. */
export async function readAhead(root: string, tool: string, { path }: JsonObject): Promise<void> {
  if (!TABLE_TOOLS.includes(tool) || typeof path !== 'string') return;
  const file = await realpath(resolve(root, path)).catch(() => undefined);
  if (!file || !isWithin(root, file) || isPrivate(relative(root, file)) || (await isSmall(file))) return;
  const source = { file, label: withSlashes(relative(root, file)), options: {} };
  const module = new URL('./table.js', import.meta.url);
  // Only a thread that has started takes a job while this one is busy.
  await loadOffThread(module).catch(() => undefined);
  const stop = new AbortController();
  const keeping = offThread<typeof keepTable>(module, 'keepTable', [source], stop.signal);
  ahead = { source, stop, kept: keeping.then(() => true).catch(() => false) };
}

/** Takes a file that the workspace has cleared. What was read ahead is used only if it is that file, read that way. */
export async function claimAhead(source: TableFile): Promise<TableFile> {
  const started = ahead;
  ahead = undefined;
  if (!started) return source;
  if (!isDeepStrictEqual(source, started.source)) started.stop.abort();
  return { ...source, kept: (await started.kept) && !started.stop.signal.aborted };
}
