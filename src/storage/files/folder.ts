import { mkdir, open, readdir, readFile, realpath, stat } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import type { BlobStore, OutputFolder } from '../blobs.js';

/** True for a `/`-separated name that stays below the folder or prefix it is joined to. */
export function isPlainName(name: string): boolean {
  const parts = name.split(sep === '/' ? '/' : /[\\/]/);
  return !name.includes('\0') && parts.every((part) => part !== '' && part !== '.' && part !== '..');
}

export function plainName(name: string): string {
  if (!isPlainName(name)) throw new Error(`${JSON.stringify(name)} cannot name anything in storage.`);
  return name;
}

export async function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    const code = (error as NodeJS.ErrnoException).code ?? '';
    if (['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG'].includes(code)) return undefined;
    throw error;
  }
}

export async function writeWhole(path: string, bytes: Uint8Array, mode?: number): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  await mkdir(dirname(path), { recursive: true });
  await writeFileAtomic(path, Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength), { mode });
}

export function folderBlobs(dir: string): BlobStore {
  return {
    async put(key: string, bytes: Uint8Array): Promise<void> {
      const path = join(dir, plainName(key));
      await writeWhole(path, bytes, 0o600);
      // The new name outlasts a power cut only once its folder is flushed, which Windows does not offer.
      if (process.platform === 'win32') return;
      const folder = await open(dirname(path));
      await folder.sync().finally(() => folder.close());
    },
    get: async (key) => unlessMissing(readFile(join(dir, plainName(key)))),
  };
}

/** The regular files below `dir`, sorted. Links are not followed. */
export async function listFiles(dir: string): Promise<string[]> {
  const names: string[] = [];
  const visit = async (prefix: string): Promise<void> => {
    for (const entry of (await unlessMissing(readdir(join(dir, prefix), { withFileTypes: true }))) ?? []) {
      if (entry.isDirectory()) await visit(`${prefix}${entry.name}/`);
      else if (entry.isFile()) names.push(prefix + entry.name);
    }
  };
  await visit('');
  return names.sort();
}

export function localOutput(dir: string): OutputFolder {
  return {
    dir,
    pull: async () => {},
    push: async () => {},
    list: () => listFiles(dir),
    async read(name: string): Promise<Buffer | undefined> {
      if (!isPlainName(name)) return undefined;
      const path = await unlessMissing(realpath(join(dir, name)));
      if (!path?.startsWith((await realpath(dir)) + sep)) return undefined;
      return (await stat(path)).isFile() ? readFile(path) : undefined;
    },
  };
}
