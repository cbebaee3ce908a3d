import { stat } from 'node:fs/promises';
import { hasThread, loadOffThread, offThread } from '../off-thread.js';
import type { TableFile } from './options.js';
import { readWhole } from './read.js';

/** Below this, starting a thread takes longer than the work. */
const INLINE_BYTES = 256 * 1024;

export async function isSmall(file: string): Promise<boolean> {
  return /\.(?:csv|tsv|txt|json|jsonl|ndjson)$/i.test(file) && (await stat(file)).size <= INLINE_BYTES;
}

/** One core reads the file while another starts a thread on `module`. */
export async function readWhileStarting(source: TableFile, module: URL, signal?: AbortSignal): Promise<ArrayBuffer> {
  const [content] = await Promise.all([readWhole(source, 1), loadOffThread(module, signal)]);
  return content;
}

/** Calls a function on a table: in a thread, unless the file is small text. A small workbook may unpack to any size. */
export async function onTable<Call extends (source: TableFile, ...rest: never[]) => unknown>(
  module: URL,
  name: string,
  args: Parameters<Call>,
  signal?: AbortSignal,
): Promise<Awaited<ReturnType<Call>>> {
  const [source, ...rest] = args;
  if (await isSmall(source.file)) return (await import(module.href))[name](...args);
  // Calls that queue for a thread must not each hold a file meanwhile.
  if (hasThread()) return offThread<Call>(module, name, args, signal);
  const content = await readWhileStarting(source, module, signal);
  return offThread<Call>(module, name, [{ ...source, content }, ...rest] as Parameters<Call>, signal, [content]);
}
