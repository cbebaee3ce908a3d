// What the table tools share on the worker's own thread.
import { extname } from 'node:path';
import type { ToolContext } from '../definition.js';
import { ToolError } from '../errors.js';
import { claimAhead } from './ahead.js';
import { type ReadOptions, readOptionsSchema, type TableFile } from './options.js';

export const TABLE_TIMEOUT = '2m';

/** Clears the path with the workspace, and picks the reader's options out of a tool's arguments. */
export async function tableFile(args: ReadOptions & { path: string }, { files }: ToolContext): Promise<TableFile> {
  const file = await files.readable(args.path);
  // Models often fill an option that they do not need with an empty string.
  const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== ''));
  return claimAhead({ file, label: files.display(file), options: readOptionsSchema.strip().parse(given) });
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
