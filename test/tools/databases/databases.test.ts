import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import * as fc from 'fast-check';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { databasesSchema } from '../../../src/tools/databases/config.js';
import { exactNumber } from '../../../src/tools/databases/engine.js';
import { databaseTools } from '../../../src/tools/databases/index.js';
import { compile, withoutEnding } from '../../../src/tools/databases/sql.js';
import { caller, failed, folder, variable } from '../commands/project.js';

const SEED = `
  CREATE TABLE orders (id bigint, owner text, code text, total numeric, placed date, paid boolean);
  INSERT INTO orders VALUES (1, 'ann', '007', 12.50, '2026-03-01', true), (2, 'bob', '7', 8, '2026-03-02', false),
    (9007199254740993, 'ann', NULL, 1, '2026-03-03', true);`;
const COUNTING = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)';
const queries = {
  my_orders: {
    description: 'Your orders.',
    sql: 'SELECT code FROM orders WHERE owner = :user AND (:code IS NULL OR code = :code) ORDER BY id;',
    parameters: { code: { optional: true } },
  },
  by_number: {
    description: 'An order.',
    sql: 'SELECT owner FROM orders WHERE code = :number AND paid = :paid',
    parameters: { number: 'integer', paid: 'boolean' },
  },
};

function shop(url = 'my #1 shop.db', settings = {}) {
  const root = folder({ 'private.txt': 'private' });
  for (const name of ['my #1 shop.db', 'other.db']) {
    const db = new DatabaseSync(join(root, name));
    db.exec(SEED);
    db.close();
  }
  const config = databasesSchema.parse({
    shop: { url: variable('SHOP'), queries, ...settings },
    other: { url: 'other.db' },
  });
  const tools = databaseTools(config, root, { SHOP: url });
  onTestFinished(tools.close);
  const calls = caller(root, tools, { databases: ['shop'] });
  return {
    ...calls,
    root,
    secrets: tools.secrets,
    sql: (sql, options = {}) => calls.run('query_database', { sql }, options),
  };
}

function behavesAsADatabase(open: (settings?: object) => ReturnType<typeof shop>) {
  test('it lists its tables, and gives exact values and every column', async () => {
    const { sql } = open();
    expect((await sql(undefined)).value.tables).toEqual([
      { table: 'orders', columns: expect.stringMatching(/^id bigint, owner text/i) },
    ]);
    expect((await sql('SELECT id, code, total, placed FROM orders ORDER BY id DESC; -- all')).value.rows).toEqual([
      { id: '9007199254740993', code: null, total: 1, placed: '2026-03-03' },
      { id: 2, code: '7', total: 8, placed: '2026-03-02' },
      { id: 1, code: '007', total: 12.5, placed: '2026-03-01' },
    ]);
    expect((await sql('SELECT 1 AS a, 2 AS a')).value.rows).toEqual([{ a: 1, 'a:1': 2 }]);
    expect((await sql('SELECT id FROM orders WHERE id = 0')).value).toEqual({
      columns: ['id'],
      rows: [],
      rowCount: 0,
      note: 'No rows were found.',
    });
    expect(await sql('SELECT nope FROM orders')).toMatchObject(failed('nope'));
  });

  test('nothing but one SELECT runs', async () => {
    const { sql } = open();
    for (const statement of [
      'DELETE FROM orders RETURNING id',
      'SELECT 1; DELETE FROM orders',
      'SELECT 1; COMMIT; DELETE FROM orders',
      'WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone',
      'SELECT * INTO copy FROM orders',
      'CREATE TEMP TABLE t (a int)',
      'PRAGMA query_only = OFF',
      'SET TRANSACTION READ WRITE',
    ]) {
      expect(await sql(statement), statement).toMatchObject(failed('read-only'));
    }
    await sql('SELECT 1); DELETE FROM orders; --');
    expect((await sql('SELECT count(*) AS n FROM orders')).value.rows).toEqual([{ n: 3 }]);
  });

  test('endless rows are cut and said to be, and a huge value is refused', async () => {
    const { sql } = open({ maxRows: 5 });
    expect((await sql(`${COUNTING} SELECT i FROM n`)).value).toMatchObject({ rowCount: 5, truncated: true });
    const grow =
      "WITH RECURSIVE s(t, i) AS (SELECT CAST('x' AS text), 0 UNION ALL SELECT t || t, i + 1 FROM s WHERE i < 24)";
    expect(await sql(`${grow} SELECT t FROM s WHERE i > 22`)).toMatchObject(failed('over 16 MB'));
    expect((await sql('SELECT 1')).kind).toBe('done');
  });

  test('a runaway query is stopped by its time cap or a cancel, and holds up no other', async () => {
    const endless = `${COUNTING} SELECT count(*) FROM n`;
    expect(await open({ timeout: '400ms' }).sql(endless)).toMatchObject(failed('stopped after 400 ms'));
    const { sql } = open({ timeout: '1m' });
    const cancel = new AbortController();
    const running = sql(endless, cancel);
    const others = await Promise.all(Array.from({ length: 12 }, (_item, n) => sql(`SELECT ${n} AS n`)));
    expect(others.map(({ value }) => value.rows[0].n)).toEqual([...others.keys()]);
    cancel.abort();
    await expect(running).rejects.toThrow();
  });

  test("a named query is bound to the run's user, whom the model cannot set", async () => {
    const { run, inspect } = open();
    const rows = async (args, user) => (await run('my_orders', args, { user })).value.rows;
    expect(await rows({}, 'ann')).toEqual([{ code: '007' }, { code: null }]);
    expect(await rows({ code: '7' }, 'bob')).toEqual([{ code: '7' }]);
    expect(await rows({ code: '7' }, 'ann')).toEqual([]);
    expect(await rows({ code: "' OR '1'='1" }, 'ann')).toEqual([]);
    expect(await run('my_orders', { user: 'bob' }, { user: 'ann' })).toMatchObject(
      failed('"user" is not a known name'),
    );
    expect(await run('my_orders')).toMatchObject(failed('this run has none'));
    expect((await inspect('my_orders')).kind).toBe('invalid');
    expect((await run('by_number', { number: 7, paid: false })).value.rows).toEqual([{ owner: 'bob' }]);
  });
}

describe('SQLite', () => {
  behavesAsADatabase((settings) => shop(undefined, settings));

  test('a query reaches no other file', async () => {
    const { sql, root } = shop();
    const made = join(root, 'made');
    for (const statement of [
      `ATTACH '${root}/other.db' AS other`,
      `VACUUM INTO '${made}'`,
      `SELECT "ReadFile"('${root}/private.txt')`,
      `SELECT (SELECT writefile('${made}', 'x'))`,
      `SELECT name FROM main.[FSDIR]('${root}')`,
      `SELECT sha3_query('SELECT 1')`,
      `SELECT load_extension('${root}/private.txt')`,
    ]) {
      expect((await sql(statement)).message, statement).toMatch(/no such (function|table)|not authorized|syntax error/);
    }
    await sql(`SELECT 1); VACUUM INTO '${made}'; SELECT * FROM (SELECT 1`);
    expect(existsSync(made)).toBe(false);
    expect((await sql(`SELECT value FROM json_each('["readfile(1)"]')`)).value.rows).toEqual([
      { value: 'readfile(1)' },
    ]);
  });

  test('a query that takes too much memory fails, and no other does', async () => {
    const { sql } = shop();
    const huge = Array.from({ length: 10 }, () => 'randomblob(200000000)').join();
    expect(await sql(`SELECT ${huge}`)).toMatchObject(failed('512 MB'));
    expect((await sql("SELECT x'ff' AS b, CAST(x'61ff' AS text) AS t")).value.rows).toEqual([
      { b: '[1 bytes of binary data]', t: 'a\ufffd' },
    ]);
  });

  test('REGEXP finds text by a pattern', async () => {
    const { sql } = shop();
    expect((await sql("SELECT code FROM orders WHERE code REGEXP '^0+7$'")).value.rows).toEqual([{ code: '007' }]);
  });

  test('a query that is refused halfway leaves no lock behind', async () => {
    const { sql, root } = shop('other.db');
    expect(await sql(`${COUNTING} SELECT hex(zeroblob(100000)) FROM n CROSS JOIN orders`)).toMatchObject(
      failed('16 MB'),
    );
    const writer = new DatabaseSync(join(root, 'other.db'));
    expect(() => writer.exec('PRAGMA busy_timeout = 5000; DELETE FROM orders')).not.toThrow();
    writer.close();
  });

  test('a missing file is named, and not made', async () => {
    const { sql, root } = shop('typo.db');
    expect(await sql('SELECT 1')).toMatchObject(failed('typo.db'));
    expect(existsSync(join(root, 'typo.db'))).toBe(false);
  });

  test("it reads a live database's latest commit while a writer is at work", async () => {
    const { sql, root } = shop('other.db');
    const writer = new DatabaseSync(join(root, 'other.db'));
    writer.exec('PRAGMA journal_mode = WAL; DELETE FROM orders WHERE id = 1; BEGIN; DELETE FROM orders');
    expect((await sql('SELECT count(*) AS n FROM orders')).value.rows).toEqual([{ n: 2 }]);
    writer.close();
  });
});

test('an agent given only a named query can run nothing else', async () => {
  const { run, sql } = shop();
  const options = { allow: { databases: ['shop.my_orders'] }, user: 'ann' };
  expect((await run('my_orders', {}, options)).kind).toBe('done');
  expect(await sql('SELECT 1', options)).toMatchObject(failed('may not run its own SQL'));
  expect(await run('by_number', { number: 7, paid: true }, options)).toMatchObject(failed('allow.databases'));
  expect(await run('query_database', { database: 'other', sql: 'SELECT 1' })).toMatchObject(failed('may not run'));
});

const POSTGRES = process.env.ERRAND_TEST_POSTGRES;

describe.skipIf(!POSTGRES)('Postgres (needs ERRAND_TEST_POSTGRES)', () => {
  const name = `errand_${randomUUID().slice(0, 8)}`;
  const at = (changes) => Object.assign(new URL(POSTGRES!), { pathname: name }, changes).href;
  const owner = () => at({ username: name, password: 'pass%401234567' });
  async function admin(sql, connectionString = POSTGRES) {
    const client = new pg.Client({ connectionString });
    await client.connect();
    return client.query(sql).finally(() => client.end());
  }
  const sessions = `FROM pg_stat_activity WHERE usename = '${name}'`;

  // The role owns its tables, so only the transaction keeps it from writing.
  beforeAll(async () => {
    await admin(`CREATE ROLE ${name} LOGIN PASSWORD 'pass@1234567'`);
    await admin(`CREATE DATABASE ${name} OWNER ${name}`);
    await admin(`${SEED} CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM orders'`, owner());
  });
  afterAll(async () => {
    await admin(`DROP DATABASE ${name} WITH (FORCE)`);
    await admin(`DROP ROLE ${name}`);
  });

  behavesAsADatabase((settings) => shop(owner(), settings));

  test('a function cannot write, and a setting or lock does not outlive its query', async () => {
    const { sql } = shop(owner());
    expect(await sql('SELECT wipe()')).toMatchObject(failed('read-only transaction'));
    expect(await sql("SELECT set_config('transaction_read_only', 'off', false), wipe()")).toMatchObject({
      kind: 'failed',
    });
    await sql("SELECT set_config('search_path', 'nowhere', false), pg_advisory_lock(1)");
    const locks = "SELECT count(*) AS n FROM orders, pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()";
    expect((await sql(locks)).value.rows).toEqual([{ n: 0 }]);
  });

  test('an id inside a JSON value is not rounded', async () => {
    const { value } = await shop(owner()).sql(`SELECT '{"id": 9007199254740993}'::jsonb AS a, '{"id": 7}'::json AS b`);
    expect(value.rows).toEqual([{ a: '{"id": 9007199254740993}', b: { id: 7 } }]);
  });

  test('a cancel ends the query on the server', async () => {
    const sleeping = async () => (await admin(`SELECT 1 ${sessions} AND wait_event = 'PgSleep'`)).rowCount;
    const cancel = new AbortController();
    const running = shop(owner(), { timeout: '5m' }).sql('SELECT pg_sleep(300)', cancel);
    await expect.poll(sleeping, { timeout: 20_000 }).toBe(1);
    cancel.abort();
    await expect(running).rejects.toThrow();
    await expect.poll(sleeping, { timeout: 20_000 }).toBe(0);
  });

  test('a superuser runs named queries, and no free SQL', async () => {
    const { sql, run } = shop(at({}));
    expect(await sql('SELECT 1')).toMatchObject(failed('CREATE ROLE'));
    expect((await run('my_orders', {}, { user: 'bob' })).value.rowCount).toBe(1);
  });

  test('a lost connection is a passing fault, and the password is a secret', async () => {
    const { sql, secrets } = shop(owner());
    const running = sql('SELECT pg_sleep(8)');
    const end = `SELECT pg_terminate_backend(pid) ${sessions} AND wait_event = 'PgSleep'`;
    await expect.poll(async () => (await admin(end)).rowCount, { timeout: 8000 }).toBe(1);
    expect((await running).kind).toBe('retry');
    expect((await sql('SELECT 1')).kind).toBe('done');
    expect(secrets).toContain('pass@1234567');
  });
});

describe('SQL text', () => {
  test('casts, comments and quoted text hold no parameters', () => {
    const inert = `a::int, "b:c", E'\\':d', $f$ :e $f$ /* :g */ -- it's :h\n`;
    expect(compile(`${inert} :x, :y, :x`, 'postgres')).toEqual({ text: `${inert} $1, $2, $1`, names: ['x', 'y'] });
  });

  test('any quoted text is left as it is', async () => {
    await fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...`:a';-/*"$\\\n `) }), (text) => {
        const sql = `SELECT '${text.replaceAll("'", "''")}'`;
        expect(compile(withoutEnding(`${sql} ; -- end`), 'sqlite')).toEqual({ text: sql, names: [] });
      }),
      { seed: 1 },
    );
  });

  test('no digit of a number is lost', () => {
    expect(['100', '12.50', '0.00', '-3.10', '0.1234567890123456789', 'NaN'].map(exactNumber)).toEqual([
      100,
      12.5,
      0,
      -3.1,
      '0.1234567890123456789',
      'NaN',
    ]);
  });

  test.each([
    [{ sql: 'SELECT :user', parameters: { user: 'string' } }, 'cannot set'],
    [{ sql: 'SELECT :id' }, 'not declared'],
    [{ sql: "SELECT ':id'", parameters: { id: 'string' } }, 'unquoted'],
  ])('the query %j is refused: %s', (query, message) => {
    expect(() =>
      databasesSchema.parse({ a: { url: 'a.db', queries: { q: { description: 'Q.', ...query } } } }),
    ).toThrow(message);
  });
});
