import { readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { OutputFolder } from '../blobs.js';
import { isPlainName, listFiles, unlessMissing, writeWhole } from './folder.js';
import type { Bucket } from './s3.js';

const MAX_FILE_BYTES = 512 * 1024 * 1024;
const REMEMBERED_RUNS = 2000;

interface Mirror {
  /** Each file as it was when this machine and the bucket last agreed on it. */
  agreed: Map<string, { etag: string; stamp: string | undefined }>;
  /** One run's pulls and pushes take turns. */
  line: Promise<unknown>;
}

/** Output folders whose truth is in a bucket. The folder on this machine is a working copy. */
export function sharedOutputs(bucket: Bucket): (key: string, dir: string) => OutputFolder {
  const mirrors = new LRUCache<string, Mirror>({ max: REMEMBERED_RUNS });

  function inTurn(key: string, work: (agreed: Mirror['agreed']) => Promise<void>): Promise<void> {
    const mirror = mirrors.get(key) ?? { agreed: new Map(), line: Promise.resolve() };
    mirrors.set(key, mirror);
    const done = mirror.line.then(() => work(mirror.agreed));
    mirror.line = done.catch(() => {});
    return done;
  }

  return (key, dir) => {
    const folder = `output/${key}`;
    const remote = async (): Promise<Map<string, string>> =>
      new Map([...(await bucket.list(folder))].filter(([name]) => isPlainName(name)));

    async function pull(agreed: Mirror['agreed']): Promise<void> {
      const objects = await remote();
      for (const [name, etag] of objects) {
        const path = join(dir, name);
        if (agreed.get(name)?.etag === etag && (await stampOf(path))) continue;
        const bytes = await bucket.get(`${folder}/${name}`);
        if (!bytes) continue;
        await writeWhole(path, bytes);
        agreed.set(name, { etag, stamp: await stampOf(path) });
      }
      for (const [name, { stamp }] of agreed) {
        if (objects.has(name)) continue;
        if ((await stampOf(join(dir, name))) === stamp) await rm(join(dir, name), { force: true });
        agreed.delete(name);
      }
    }

    async function push(agreed: Mirror['agreed']): Promise<void> {
      const names = new Set(await listFiles(dir));
      for (const name of names) {
        const path = join(dir, name);
        const stamp = await stampOf(path);
        if (!stamp || stamp === agreed.get(name)?.stamp) continue;
        if ((await stat(path)).size > MAX_FILE_BYTES) {
          throw new Error(`The output file ${name} is over 512 MB, too large to share through S3. Split it.`);
        }
        agreed.set(name, { etag: await bucket.put(`${folder}/${name}`, await readFile(path)), stamp });
      }
      // A working copy that was cleared away as a whole says nothing about the run's files.
      if (!(await stampOf(dir))) return;
      for (const name of agreed.keys()) {
        if (names.has(name)) continue;
        await bucket.remove(`${folder}/${name}`);
        agreed.delete(name);
      }
    }

    return {
      dir,
      pull: () => inTurn(key, pull),
      push: () => inTurn(key, push),
      list: async () => [...(await remote()).keys()].sort(),
      async read(name: string): Promise<Buffer | undefined> {
        const bytes = isPlainName(name) ? await bucket.get(`${folder}/${name}`) : undefined;
        // Some stores give a folder as an empty object.
        return bytes?.length === 0 && !(await remote()).has(name) ? undefined : bytes;
      },
    };
  };
}

async function stampOf(path: string): Promise<string | undefined> {
  const file = await unlessMissing(stat(path));
  return file && `${file.ino}:${file.size}:${file.mtimeMs}`;
}
