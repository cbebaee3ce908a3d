// Facts about paths that the workspace and the file tools share.
import { lstat, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { ToolError } from './errors.js';

/** The project's folder that holds every run's output. */
export const OUTPUTS = 'output';

// Windows ignores trailing dots and spaces, and takes `name:stream` for the same file.
const PRIVATE_NAME = /^\.(env(\..*)?|git|errand)[. ]*(:.*)?$/is;

/** Whether any part of `path` is one that no agent may touch. */
export function isPrivate(path: string): boolean {
  return path.split(/[\\/]/).some((name) => PRIVATE_NAME.test(name));
}

/** Whether `path` is `folder` or lies under it, by name alone. */
export function isWithin(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest !== '..' && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

export function exists(path: string): Promise<boolean> {
  return lstat(path).then(
    () => true,
    () => false,
  );
}

/** The real path that `path` has, or would have once made. Undefined when it passes through a broken link. */
export async function realPathOf(path: string): Promise<string | undefined> {
  try {
    return await realpath(path);
  } catch {
    const link = await lstat(path).catch(() => undefined);
    if (link?.isSymbolicLink() || dirname(path) === path) return undefined;
    const parent = await realPathOf(dirname(path));
    return parent && join(parent, basename(path));
  }
}

export function withSlashes(path: string): string {
  return path.split(sep).join('/');
}

const FILE_FAULTS: Record<string, string> = {
  EACCES: 'the worker has no permission for it',
  EPERM: 'the worker has no permission for it, or another program has it open',
  EBUSY: 'another program has it open',
  EROFS: 'the disk is read-only',
  ENOSPC: 'the disk is full',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a part of its path is a file',
  EEXIST: 'a part of its path is a file',
  ENOENT: 'it does not exist',
  ENAMETOOLONG: 'its name is too long',
};

/** For `.catch`: a fault that is known to change nothing becomes a `ToolError`, and any other stays as it is. */
export function explainFault(what: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    const reason = FILE_FAULTS[error.code ?? ''];
    throw reason ? new ToolError(`${what}: ${reason}.`) : error;
  };
}
