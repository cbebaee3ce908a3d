import { stat } from 'node:fs/promises';
import { MessageChannel } from 'node:worker_threads';
import { offThread, spareCores } from '../off-thread.js';
import type { help } from './helper.js';
import type { TableFile } from './options.js';

/** Below this, starting a thread takes longer than the work. */
const INLINE_BYTES = 256 * 1024;
/** A helper earns its start on this much of a file. */
const BYTES_A_HELPER = 16 * 1024 * 1024;
const MAX_HELPERS = 3;

export async function isSmall(file: string): Promise<boolean> {
  return /\.(?:csv|tsv|txt|json|jsonl|ndjson)$/i.test(file) && (await stat(file)).size <= INLINE_BYTES;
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
  const size = source.kept || /\.(?:xlsx|\w*json\w*)$/i.test(source.file) ? 0 : (await stat(source.file)).size;
  const length = Math.min(Math.floor(size / BYTES_A_HELPER), MAX_HELPERS, spareCores() - 1);
  const channels = Array.from({ length }, () => new MessageChannel());
  const helpers = channels.map(({ port1 }) => port1);
  const result = offThread<Call>(module, name, [{ ...source, helpers }, ...rest] as Parameters<Call>, signal, helpers);
  for (const { port2 } of channels) {
    // Whatever fails a helper fails the table's thread too, if it matters.
    offThread<typeof help>(new URL('./helper.js', import.meta.url), 'help', [port2], signal, [port2]).catch(() => {});
  }
  return result;
}
