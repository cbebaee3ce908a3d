import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cipherFromEnv } from '../../src/storage/cipher.js';
import { listFiles } from '../../src/storage/files/folder.js';
import { openStorage } from '../../src/storage/storage.js';
import { newFolder } from './support.js';

const S3 = process.env.ERRAND_TEST_S3;
const NEEDS_S3 = S3 ? '' : ' (set ERRAND_TEST_S3 to run these)';
const s3Env = () => ({
  ERRAND_S3_ENDPOINT: S3,
  ERRAND_S3_BUCKET: 'errand-storage-tests',
  ERRAND_S3_CREATE_BUCKET: 'true',
  ERRAND_S3_PREFIX: `${randomUUID()}/`,
  AWS_ACCESS_KEY_ID: process.env.ERRAND_TEST_S3_ACCESS_KEY,
  AWS_SECRET_ACCESS_KEY: process.env.ERRAND_TEST_S3_SECRET_KEY,
});

function write(dir: string, name: string, text: string) {
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  writeFileSync(join(dir, name), text);
}

for (const [name, envOf, skip] of [
  ['a folder', () => ({}), false],
  [`S3${NEEDS_S3}`, s3Env, !S3],
] as const) {
  describe.skipIf(skip)(`files in ${name}`, () => {
    test('a blob comes back as it was put, and a key cannot leave the store', async () => {
      const { blobs } = openStorage({}, newFolder(), envOf());
      await blobs.put('a/b', Uint8Array.from([9, 0, 255, 1]).subarray(1));
      await blobs.put('empty', new Uint8Array());
      expect(await blobs.get('a/b')).toEqual(Buffer.from([0, 255, 1]));
      expect(await blobs.get('empty')).toHaveLength(0);
      expect(await blobs.get('a/c')).toBeUndefined();
      await expect(blobs.put('../a', new Uint8Array())).rejects.toThrow(/cannot name/);
    });

    test('an encrypted blob reads only with its key', async () => {
      const [root, env] = [newFolder(), envOf()];
      const { blobs } = openStorage({}, root, env, {
        cipher: cipherFromEnv({ ERRAND_ENCRYPTION_KEYS: 'a'.repeat(64) }),
      });
      await blobs.put('a', Buffer.from('salaries'));
      expect(String(await blobs.get('a'))).toBe('salaries');
      await expect(openStorage({}, root, env).blobs.get('a')).rejects.toThrow(/ERRAND_ENCRYPTION_KEYS/);
    });

    test('an output folder lists and reads its own regular files, whatever their names', async () => {
      const root = newFolder();
      const storage = openStorage({}, root, envOf());
      const output = storage.output('run-1');
      expect(await output.list()).toEqual([]);
      const names = ["a b+c&d=%41 #(it's).md", 'charts/报告.svg'];
      for (const file of names) write(output.dir, file, file);
      write(storage.output('run-10').dir, 'other.md', 'another run');
      write(root, 'private.txt', 'private');
      symlinkSync(root, join(output.dir, 'link'), 'junction');
      await Promise.all([output.push(), storage.output('run-10').push()]);
      expect(await output.list()).toEqual(names);
      for (const file of names) expect(String(await output.read(file))).toBe(file);
      for (const file of ['link/private.txt', '../run-10/other.md', 'charts', 'missing', '', 'a\0']) {
        expect(await output.read(file), file).toBeUndefined();
      }
    });
  });
}

describe.skipIf(!S3)(`workers that share only a bucket${NEEDS_S3}`, () => {
  test("see each other's new, changed and deleted files, and never push a stale copy", async () => {
    const env = s3Env();
    const [one, two] = [0, 1].map(() => openStorage({}, newFolder(), env).output('run'));
    write(one.dir, 'report.md', 'first');
    write(one.dir, 'draft.md', 'draft');
    await one.push();
    await two.pull();
    write(two.dir, 'report.md', 'later');
    rmSync(join(two.dir, 'draft.md'));
    await two.push();
    await one.push();
    await one.pull();
    expect(readFileSync(join(one.dir, 'report.md'), 'utf8')).toBe('later');
    expect(await listFiles(one.dir)).toEqual(['report.md']);
    rmSync(one.dir, { recursive: true });
    await one.push();
    expect(await two.list()).toEqual(['report.md']);
  });

  test('are told when the key is wrong', async () => {
    const { blobs } = openStorage({}, newFolder(), { ...s3Env(), AWS_SECRET_ACCESS_KEY: 'mistyped' });
    await expect(blobs.get('a')).rejects.toThrow(/403 SignatureDoesNotMatch.*keys/);
  });
});
