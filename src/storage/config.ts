import { join, resolve } from 'node:path';
import { z } from 'zod';
import { ConfigError } from '../core/errors.js';

const s3Schema = z.strictObject({
  bucket: z.string().regex(/^[\w.-]+$/, 'expected the name of a bucket, with no s3:// and no slash'),
  /** For a store other than Amazon's. Its buckets are addressed by path. */
  endpoint: z.url({ protocol: /^https?$/, error: 'expected a URL such as http://localhost:8333' }).optional(),
  region: z.string().min(1).default('us-east-1'),
  prefix: z.string().default(''),
  accessKeyEnv: z.string().min(1).default('AWS_ACCESS_KEY_ID'),
  secretKeyEnv: z.string().min(1).default('AWS_SECRET_ACCESS_KEY'),
  createBucket: z.boolean().default(false),
});

export const storageConfigSchema = z.preprocess(
  (value) => value ?? {},
  z.strictObject({
    /** A `postgres://` URL, or the path of a SQLite file. */
    database: z.string().min(1).optional(),
    /** The folder of large results, when they are not in S3. */
    results: z.string().min(1).optional(),
    s3: s3Schema.optional(),
  }),
);

export type StorageConfig = z.output<typeof storageConfigSchema>;

export type DatabaseLocation = { kind: 'sqlite'; file: string } | { kind: 'postgres'; url: string };

export interface S3Location extends z.output<typeof s3Schema> {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface StorageLocations {
  database: DatabaseLocation;
  results: string;
  s3?: S3Location;
  secrets: string[];
}

/** Joins the settings with the environment, which wins, so that one image serves every deployment. */
export function locateStorage(config: StorageConfig, root: string, env: NodeJS.ProcessEnv): StorageLocations {
  const database = locateDatabase(env.ERRAND_DATABASE_URL || config.database, root);
  const s3 = locateS3(config.s3, env);
  const url = database.kind === 'postgres' ? new URL(database.url) : undefined;
  // Only where it is a password: one such as `errand` must not be struck from every result.
  const secrets = [url?.password && `${url.username}:${url.password}@`, s3?.secretAccessKey, s3?.sessionToken];
  return {
    database,
    results: resolve(root, config.results ?? '.errand/results'),
    s3,
    secrets: secrets.filter((secret): secret is string => Boolean(secret)),
  };
}

function locateDatabase(setting: string | undefined, root: string): DatabaseLocation {
  if (setting === undefined) return { kind: 'sqlite', file: join(root, '.errand', 'errand.db') };
  if (/^postgres(ql)?:\/\//.test(setting) && URL.canParse(setting)) return { kind: 'postgres', url: setting };
  if (!/^[\w+]{2,}:|\bhost=/.test(setting)) return { kind: 'sqlite', file: resolve(root, setting) };
  throw new ConfigError(
    'The database (ERRAND_DATABASE_URL or storage.database) is neither a Postgres URL nor a path. Write ' +
      'postgres://USER:PASSWORD@HOST:5432/NAME, with the password percent-encoded, or the path of a SQLite file.',
  );
}

function locateS3(config: StorageConfig['s3'], env: NodeJS.ProcessEnv): S3Location | undefined {
  const overrides = Object.entries({
    bucket: env.ERRAND_S3_BUCKET,
    endpoint: env.ERRAND_S3_ENDPOINT,
    region: env.ERRAND_S3_REGION,
    prefix: env.ERRAND_S3_PREFIX,
    createBucket: /^(1|true)$/i.test(env.ERRAND_S3_CREATE_BUCKET ?? ''),
  }).filter(([, value]) => value);
  if (!config && overrides.length === 0) return undefined;
  const parsed = s3Schema.safeParse({ ...config, ...Object.fromEntries(overrides) });
  if (!parsed.success) {
    throw new ConfigError(`The ERRAND_S3_* variables are incomplete or wrong:\n${z.prettifyError(parsed.error)}`);
  }
  const required = (name: string): string => {
    const value = env[name];
    if (!value) throw new ConfigError(`Storage in S3 needs ${name}, which is not set. Add it to .env.`);
    return value;
  };
  const { accessKeyEnv, secretKeyEnv } = parsed.data;
  return {
    ...parsed.data,
    accessKeyId: required(accessKeyEnv),
    secretAccessKey: required(secretKeyEnv),
    sessionToken: (accessKeyEnv === 'AWS_ACCESS_KEY_ID' && env.AWS_SESSION_TOKEN) || undefined,
  };
}
