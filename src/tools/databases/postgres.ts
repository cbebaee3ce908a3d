import { addAbortListener } from 'node:events';
import pg from 'pg';
import { messageOf } from '../../core/text.js';
import { RetryableError } from '../errors.js';
import {
  type Engine,
  exactNumber,
  holdsLongNumber,
  MAX_RESULT_BYTES,
  type Rows,
  type Statement,
  TOO_LARGE,
  toCell,
} from './engine.js';

const TABLES = `
  SELECT c.oid::regclass::text AS "table",
    string_agg(quote_ident(a.attname) || ' ' || format_type(a.atttypid, a.atttypmod), ', ' ORDER BY a.attnum) AS columns
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
  WHERE c.relkind IN ('r', 'v', 'm', 'p', 'f') AND NOT c.relispartition AND a.attnum > 0 AND NOT a.attisdropped
    AND n.nspname !~ '^(pg_|information_schema$)' AND has_column_privilege(c.oid, a.attnum, 'SELECT')
  GROUP BY 1 ORDER BY 1`;

/** A read-only transaction does not stop these roles from using the server's files or ending others' sessions. */
const PRIVILEGED = `
  SELECT 1 FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER') AND (rolsuper OR rolname IN
    ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program', 'pg_signal_backend'))`;

/** SQLSTATE classes of lost connections, conflicts, exhausted resources and restarts. */
const PASSING = /^(08(?!P01)|40|53|57P)/;

const { BOOL, BYTEA, FLOAT4, FLOAT8, INT2, INT4, INT8, JSON: JSON_TEXT, JSONB, NUMERIC } = pg.types.builtins;

/** Any other type stays as Postgres writes it: pg would move a date into the worker's time zone. */
function getTypeParser(type: number): (text: string) => unknown {
  if ([INT2, INT4, INT8, NUMERIC].includes(type)) return exactNumber;
  if ([JSON_TEXT, JSONB].includes(type)) return (text) => (holdsLongNumber(text) ? text : JSON.parse(text));
  return [BOOL, BYTEA, FLOAT4, FLOAT8].includes(type) ? pg.types.getTypeParser(type) : String;
}

export function openPostgres(url: string, timeoutMs: number): Engine {
  const settings = { connectionString: url, application_name: 'errand', connectionTimeoutMillis: timeoutMs };
  const pool = new pg.Pool({ ...settings, max: 8, allowExitOnIdle: true, types: { getTypeParser } });
  // A broken connection fails its query, or leaves the pool if idle. Unheard, the event would end the process.
  pool.on('error', () => undefined).on('connect', (client) => client.on('error', () => undefined));

  /** A server does not notice a closed connection until its query has a row to send. */
  async function cancel(backend: number): Promise<void> {
    const client = new pg.Client(settings).on('error', () => undefined);
    await client.connect();
    await client.query('SELECT pg_cancel_backend($1)', [backend]).finally(() => client.end());
  }

  async function select(statement: Statement, signal: AbortSignal): Promise<Rows> {
    const client = await pool.connect();
    const { connection, processID } = client as unknown as pg.Client & { processID: number };
    let received = 0;
    const count = ({ length }: Buffer): void => {
      received += length;
      if (received > MAX_RESULT_BYTES) connection.stream.destroy();
    };
    connection.stream.on('data', count);
    const listener = addAbortListener(signal, () => {
      connection.stream.destroy();
      // Should this fail, statement_timeout still ends the query.
      cancel(processID).catch(() => undefined);
    });
    try {
      return await readOnly(client, statement, timeoutMs);
    } catch (error) {
      throw received > MAX_RESULT_BYTES ? new Refusal(TOO_LARGE) : error;
    } finally {
      // Advisory locks outlive a rollback.
      const reset = client.query('ROLLBACK; SELECT pg_advisory_unlock_all()');
      const broken = await reset.then(() => false, Boolean);
      listener[Symbol.dispose]();
      connection.stream.off('data', count);
      client.release(broken);
    }
  }

  return {
    dialect: 'postgres',
    tablesSql: TABLES,
    select: (statement, signal) =>
      select(statement, signal).catch((error: NodeJS.ErrnoException) => {
        if (error instanceof Refusal) throw error;
        if (error instanceof pg.DatabaseError && !PASSING.test(error.code ?? '')) {
          throw new Error([error.message, error.hint].filter(Boolean).join('. '));
        }
        throw new RetryableError(`The database is not available: ${messageOf(error) || error.code}`);
      }),
    close: () => pool.end(),
  };
}

class Refusal extends Error {}

async function readOnly(
  client: pg.PoolClient,
  { sql, values, limit, free }: Statement,
  timeoutMs: number,
): Promise<Rows> {
  await client.query(`BEGIN READ ONLY; SET LOCAL statement_timeout = ${timeoutMs + 500}`);
  if (free && (await client.query(PRIVILEGED)).rowCount) {
    throw new Refusal(
      "free SQL is refused for a superuser, or any role that can use the server's files or end others' sessions. " +
        "The user must connect as a reader: CREATE ROLE reader LOGIN PASSWORD '…' IN ROLE pg_read_all_data",
    );
  }
  // A cursor takes only a SELECT, and the extended protocol only one statement, so none can COMMIT and go on.
  const declare = { text: `DECLARE errand NO SCROLL CURSOR FOR ${sql}`, values, queryMode: 'extended' };
  await client.query(declare);
  const { fields, rows } = await client.query({ text: `FETCH ${limit} FROM errand`, rowMode: 'array' });
  return { columns: fields.map(({ name }) => name), rows: rows.map((row) => row.map(toCell)) };
}
