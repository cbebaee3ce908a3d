// What the table tools share on the worker's own thread.
import { stat } from 'node:fs/promises';
import { extname } from 'node:path';
import type { ToolContext } from '../definition.js';
import { ToolError } from '../errors.js';
import { hasThread, loadOffThread, offThread } from '../off-thread.js';
import { type ReadOptions, readOptionsSchema, type TableFile } from './options.js';
import { readWhole } from './read.js';

/** Below this, starting a thread takes longer than the work. */
const INLINE_BYTES = 256 * 1024;

export const TABLE_TIMEOUT = '2m';

/** Clears the path with the workspace, and picks the reader's options out of a tool's arguments. */
export async function tableFile(args: ReadOptions & { path: string }, { files }: ToolContext): Promise<TableFile> {
  const file = await files.readable(args.path);
  // Models often fill an option that they do not need with an empty string.
  const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== ''));
  return { file, label: files.display(file), options: readOptionsSchema.strip().parse(given) };
}

/** Calls a function on a table: in a thread, unless the file is small text. A small workbook may unpack to any size. */
export async function onTable<Call extends (source: TableFile, ...rest: never[]) => unknown>(
  module: URL,
  name: string,
  args: Parameters<Call>,
  signal?: AbortSignal,
): Promise<Awaited<ReturnType<Call>>> {
  const [source, ...rest] = args;
  const { file } = source;
  const small = /^\.(?:csv|tsv|txt|json|jsonl|ndjson)$/i.test(extname(file)) && (await stat(file)).size <= INLINE_BYTES;
  if (small) return (await import(module.href))[name](...args);
  // Calls that queue for a thread must not each hold a file meanwhile.
  if (hasThread()) return offThread<Call>(module, name, args, signal);
  // One core reads while another starts the thread.
  const [content] = await Promise.all([readWhole(source, 1), loadOffThread(module, signal)]);
  return offThread<Call>(module, name, [{ ...source, content }, ...rest] as Parameters<Call>, signal, [content]);
}

/** The place for a file in the run's output folder, the one place where these tools write. */
export async function outputFile(name: string, extension: string, { files }: ToolContext): Promise<string> {
  const given = extname(name).toLowerCase();
  if (given !== extension && /^\.[a-z]{2,4}$/.test(given)) {
    throw new ToolError(`${JSON.stringify(name)} must end in ${extension}, the only format that this tool writes.`);
  }
  const target = await files.writable(given === extension ? name : name + extension);
  if (target.inOutput) return target.path;
  throw new ToolError(`${JSON.stringify(name)} is outside the run's output folder. Nothing was saved.`, {
    next: `a name such as output/result${extension}`,
  });
}
