import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { locateStorage, storageConfigSchema } from '../../src/storage/config.js';
import { adminQuery, kill, newSite, onBothDatabases } from './support.js';

const scope = { agent: 'a' };
const run = { id: 'r', key: 'k', agent: 'a' };
const waiting = { type: 'state', state: 'waiting', at: new Date().toISOString(), step: 1 } as const;

onBothDatabases('the database', (site) => {
  test('processes that start together and are killed while writing lose nothing that was confirmed', async () => {
    const place = await site();
    const confirmed: string[] = [];
    const writer = async (name: string) => {
      const child = place.spawn(`for (let n = 0; ; n++) {
        const [id] = await storage.memory.add({ agent: 'a' }, { kind: 'fact', text: 'note ${name}x' + n });
        await new Promise((sent) => process.send(id, sent));
        await new Promise((resume) => setTimeout(resume, 1));
      }`);
      let count = 0;
      await new Promise((enough, fail) => {
        child.on('message', (id: string) => confirmed.push(id) && ++count === 25 && enough(0));
        child.on('exit', fail);
      });
      await kill(child);
    };
    await Promise.all(['a', 'b', 'c'].map(writer));
    const { memory } = place.open();
    const kept = await memory.list({ limit: 10_000 });
    expect(kept.map(({ id }) => id)).toEqual(expect.arrayContaining(confirmed));
    expect((await memory.recall(scope, kept[0]!.text, 1))[0]?.id).toBe(kept[0]!.id);
  });
});

describe('SQLite', () => {
  test('a write waits for a locked file without stopping the event loop, and later writes still commit', async () => {
    const place = await newSite();
    const storage = place.open();
    await storage.check();
    const rival = new DatabaseSync(join(place.root, '.errand/errand.db'));
    rival.exec('begin immediate');
    let done = false;
    const adding = storage.memory.add(scope, { kind: 'fact', text: 'one' }).then(() => (done = true));
    await sleep(100);
    expect(done).toBe(false);
    rival.exec('commit');
    await adding;
    await storage.memory.add(scope, { kind: 'fact', text: 'two' });
    expect(rival.prepare('select text from errand_passages').all()).toHaveLength(2);
    rival.close();
  });

  test('a database from a newer version is refused', async () => {
    const place = await newSite();
    await place.open().check();
    const file = new DatabaseSync(join(place.root, '.errand/errand.db'));
    file.exec('insert into errand_migrations values (999)');
    file.close();
    await expect(place.open().check()).rejects.toThrow(/version 999.*Upgrade Errand/);
  });

  test('a file that is no database is named, and the events wait until it is mended', async () => {
    const place = await newSite();
    mkdirSync(join(place.root, '.errand'));
    writeFileSync(join(place.root, '.errand/errand.db'), 'not a database, '.repeat(100));
    const storage = place.open();
    storage.index.apply(run, waiting);
    await storage.index.flush();
    expect(String(place.errors[0])).toMatch(/Cannot open the database .*errand\.db.*SQLite file/);
    writeFileSync(join(place.root, '.errand/errand.db'), '');
    expect(await storage.index.run('r')).toMatchObject({ state: 'waiting' });
  });

  test('opening, an unlimited call and closing make no file', async () => {
    const place = await newSite();
    const child = place.spawn(`
      (await storage.limiter.enter({ key: 'model:m', limits: {}, tokens: 1, priority: 'interactive', holdMs: 1 })).leave({});
      await storage.close();
      process.disconnect();`);
    expect(await once(child, 'exit')).toEqual([0, null]);
    expect(existsSync(join(place.root, '.errand'))).toBe(false);
  });
});

test.skipIf(!process.env.ERRAND_TEST_POSTGRES)('events outlast connections that Postgres drops', async () => {
  const place = await newSite('Postgres');
  const storage = place.open();
  await storage.check();
  const name = new URL(place.env.ERRAND_DATABASE_URL!).pathname.slice(1);
  await adminQuery(`select pg_terminate_backend(pid) from pg_stat_activity where datname = '${name}'`);
  storage.index.apply(run, waiting);
  const reader = place.open();
  await vi.waitFor(async () => expect(await reader.index.run('r')).toBeDefined(), 10_000);
});

describe('settings', () => {
  const locate = (config: unknown, env = {}) => locateStorage(storageConfigSchema.parse(config), '/project', env);

  test('the environment wins over the file, and credentials are listed as secrets', () => {
    const { database, s3, secrets } = locate(
      { database: 'my.db', s3: { bucket: 'one', prefix: 'p' } },
      {
        ERRAND_DATABASE_URL: 'postgres://me:hunter22@db/x',
        ERRAND_S3_BUCKET: 'two',
        AWS_ACCESS_KEY_ID: 'id',
        AWS_SECRET_ACCESS_KEY: 'the-secret',
      },
    );
    expect(database.kind).toBe('postgres');
    expect(s3).toMatchObject({ bucket: 'two', prefix: 'p' });
    expect(secrets.join()).toMatch(/hunter22.*the-secret/);
  });

  test.each([
    [null, { ERRAND_DATABASE_URL: 'mysql://me:hunter22@db/x' }, /neither a Postgres URL nor a path/],
    [null, { ERRAND_S3_ENDPOINT: 'http://localhost:1' }, /bucket/],
    [{ s3: { bucket: 'b' } }, {}, /needs AWS_ACCESS_KEY_ID/],
  ])('a wrong setting is refused at once: %j %j', (config, env, message) => {
    expect(() => locate(config, env)).toThrow(message);
  });
});
