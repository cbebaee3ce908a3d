import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { describe, onTestFinished } from 'vitest';
import { openStorage, type Storage, type StorageOptions } from '../../src/storage/storage.js';

export interface Site {
  root: string;
  env: NodeJS.ProcessEnv;
  /** What went to `onError`. */
  errors: unknown[];
  /** Another connection to the same database, as another worker would have. */
  open(options?: StorageOptions): Storage;
  /** Runs `code` in another process, with `storage` open. */
  spawn(code: string): ChildProcess;
}

export async function adminQuery(text: string) {
  const client = new pg.Client(process.env.ERRAND_TEST_POSTGRES);
  await client.connect();
  return client.query(text).finally(() => client.end());
}

export function newFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'errand-storage-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export async function newSite(kind: 'SQLite' | 'Postgres' = 'SQLite'): Promise<Site> {
  const root = newFolder();
  const env: NodeJS.ProcessEnv = {};
  const errors: unknown[] = [];
  if (kind === 'Postgres') {
    const name = `errand_${randomUUID().replaceAll('-', '')}`;
    await adminQuery(`create database ${name}`);
    onTestFinished(async () => void (await adminQuery(`drop database ${name} with (force)`)));
    env.ERRAND_DATABASE_URL = Object.assign(new URL(process.env.ERRAND_TEST_POSTGRES!), { pathname: name }).href;
  }
  return {
    root,
    env,
    errors,
    open(options) {
      const storage = openStorage({}, root, env, { onError: (error) => errors.push(error), ...options });
      onTestFinished(() => storage.close());
      return storage;
    },
    spawn(code) {
      const script = `import { openStorage } from '${new URL('../../dist/storage/storage.js', import.meta.url)}';
        const storage = openStorage({}, ${JSON.stringify(root)}, ${JSON.stringify(env)}, { onError(error) { console.error(error); process.exit(3); } });
        ${code}`;
      const child = spawn(process.execPath, ['--input-type=module', '-e', script], {
        stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
      });
      onTestFinished(() => kill(child));
      return child;
    },
  };
}

export async function kill(child: ChildProcess) {
  if (child.exitCode === null && child.signalCode === null && child.kill('SIGKILL')) await once(child, 'exit');
}

/** One suite for both databases. */
export function onBothDatabases(name: string, suite: (site: () => Promise<Site>) => void) {
  describe(`${name} on SQLite`, () => suite(() => newSite('SQLite')));
  if (process.env.ERRAND_TEST_POSTGRES) describe(`${name} on Postgres`, () => suite(() => newSite('Postgres')));
  else describe.skip(`${name} on Postgres (set ERRAND_TEST_POSTGRES to run these)`, () => suite(newSite));
}
