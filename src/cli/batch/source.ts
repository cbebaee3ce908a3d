import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import type { BatchInput } from '../../core/batch.js';
import { ConfigError } from '../../core/errors.js';
import { isPrivate, isWithin, OUTPUTS, realPathOf, withSlashes } from '../../tools/paths.js';
import type { Session } from '../session.js';

/** What was typed, as workers name it: from the project folder. A shell turns an unquoted pattern into many files. */
export function sourceOf(session: Session, typed: string[]): Pick<BatchInput, 'file' | 'files'> {
  const files = typed.map((path) => {
    const meant = session.path(path);
    const start = session.path(path.replace(/[^/\\]*[*?[{].*/s, ''));
    const inside = isWithin(session.root, meant);
    // With -C, or another machine's workers, a path may be written from the project folder already.
    if (!inside && (!existsSync(start) || start === session.path('.'))) return withSlashes(path);
    return withSlashes(inside ? relative(session.root, meant) : meant);
  });
  return files.length > 1 ? { files } : { file: files[0] };
}

/** Whether the list, or a file that it matches, was written after `time`. False for what is not on this machine. */
export async function changedSince({ root }: Session, { file = '', files }: BatchInput, time: Date): Promise<boolean> {
  const { glob } = await import('tinyglobby');
  const paths =
    files ?? (existsSync(resolve(root, file)) ? [file] : await glob(file, { cwd: root, ignore: [OUTPUTS] }));
  for (const path of paths) {
    if (((await stat(resolve(root, path)).catch(() => undefined))?.mtime ?? time) > time) return true;
  }
  return false;
}

/** A worker opens only the project's files. A list from elsewhere is read here, with the user's own rights. */
export async function handOver(session: Session, input: BatchInput): Promise<BatchInput> {
  const { file, ...rest } = input;
  const { root, storage } = await session.project();
  const path = file === undefined ? undefined : await realPathOf(resolve(root, file));
  if (!file || !path || !existsSync(path) || isPrivate(relative(root, path))) return input;
  if (isWithin(root, path) && !isWithin(join(root, OUTPUTS), path)) return input;
  const [{ itemsOfFile }, { BatchStore }] = await Promise.all([
    import('../../activities/batch/items.js'),
    import('../../activities/batch/store.js'),
  ]);
  const { entries, notes } = await itemsOfFile(path, file).catch((error: Error) => {
    throw error.name === 'ToolError' ? new ConfigError(error.message) : error;
  });
  return { ...rest, snapshot: (await new BatchStore(storage.blobs).putSnapshot(entries, notes)).id };
}
