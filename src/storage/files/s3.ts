import { setTimeout as sleep } from 'node:timers/promises';
import type { AwsClient } from 'aws4fetch';
import { messageOf } from '../../core/text.js';
import type { S3Location } from '../config.js';
import { plainName } from './folder.js';

const RETRY_DELAYS_MS = [100, 400, 1600];
const REQUEST_LIMIT_MS = 120_000;

/** Keys are below the configured prefix. */
export interface Bucket {
  /** Gives the new ETag. */
  put(key: string, bytes: Uint8Array): Promise<string>;
  get(key: string): Promise<Buffer | undefined>;
  remove(key: string): Promise<void>;
  /** The ETag of every object below `folder`, by its name from there. */
  list(folder: string): Promise<Map<string, string>>;
}

interface Reply {
  status: number;
  etag: string;
  body: Buffer;
}

export function openBucket(location: S3Location): Bucket {
  const { bucket, endpoint, region } = location;
  // Amazon's certificate does not cover a bucket with a dot in its name.
  const base =
    endpoint || bucket.includes('.')
      ? `${endpoint?.replace(/\/+$/, '') ?? `https://s3.${region}.amazonaws.com`}/${bucket}`
      : `https://${bucket}.s3.${region}.amazonaws.com`;
  const fullKey = (key: string): string => [...location.prefix.split('/').filter(Boolean), plainName(key)].join('/');
  const pathOf = (key: string): string => `/${fullKey(key).split('/').map(encodeURIComponent).join('/')}`;
  let signer: AwsClient | undefined;

  const failure = (cause: string): Error =>
    new Error(`The S3 bucket ${base} ${cause}. Check storage.s3, the ERRAND_S3_* variables and the keys.`);

  /** Every request here can safely be made twice. */
  async function send(method: string, path: string, body?: Uint8Array): Promise<Reply> {
    signer ??= new (await import('aws4fetch')).AwsClient({ ...location, service: 's3' });
    for (let attempt = 0; ; attempt++) {
      const delay = RETRY_DELAYS_MS[attempt];
      try {
        const request = await signer.sign(base + path, { method, body: body as Uint8Array<ArrayBuffer> | undefined });
        const response = await fetch(request, { redirect: 'manual', signal: AbortSignal.timeout(REQUEST_LIMIT_MS) });
        const { status, headers } = response;
        const reply = { status, etag: unquote(headers.get('etag')), body: Buffer.from(await response.arrayBuffer()) };
        if ((status < 500 && status !== 429) || delay === undefined) return reply;
      } catch (error) {
        if (delay === undefined) throw failure(`did not answer (${messageOf((error as Error).cause ?? error)})`);
      }
      await sleep(delay);
    }
  }

  async function request(method: string, path: string, body?: Uint8Array): Promise<Reply> {
    let reply = await send(method, path, body);
    if (location.createBucket && errorCode(reply) === 'NoSuchBucket') {
      // Another worker may make it first, so only the second try tells.
      await send('PUT', '');
      reply = await send(method, path, body);
    }
    const code = errorCode(reply);
    if (code !== undefined && code !== 'NoSuchKey') throw failure(`refused a ${method} with ${reply.status} ${code}`);
    return reply;
  }

  return {
    put: async (key, bytes) => (await request('PUT', pathOf(key), bytes)).etag,
    async get(key: string): Promise<Buffer | undefined> {
      const { status, body } = await request('GET', pathOf(key));
      return status === 404 ? undefined : body;
    },
    remove: async (key) => void (await request('DELETE', pathOf(key))),
    async list(folder: string): Promise<Map<string, string>> {
      const { parseDocument, DomUtils } = await import('htmlparser2');
      const field = (name: string, parent: Parameters<typeof DomUtils.getElementsByTagName>[1]): string =>
        DomUtils.textContent(DomUtils.getElementsByTagName(name, parent));
      const prefix = `${fullKey(folder)}/`;
      const objects = new Map<string, string>();
      let token = '';
      do {
        const more = token && `&continuation-token=${encodeURIComponent(token)}`;
        const { body } = await request('GET', `?list-type=2&prefix=${encodeURIComponent(prefix)}${more}`);
        const page = parseDocument(body.toString(), { xmlMode: true });
        for (const object of DomUtils.getElementsByTagName('Contents', page)) {
          objects.set(field('Key', object).slice(prefix.length), unquote(field('ETag', object)));
        }
        token = field('IsTruncated', page) === 'true' ? field('NextContinuationToken', page) : '';
      } while (token);
      return objects;
    },
  };
}

function unquote(etag: string | null): string {
  return etag?.replaceAll('"', '') ?? '';
}

function errorCode({ status, body }: Reply): string | undefined {
  return status < 300 ? undefined : (/<Code>(\w+)</.exec(body.toString())?.[1] ?? 'and no reason');
}
