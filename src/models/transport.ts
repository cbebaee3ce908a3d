// One HTTP exchange with a provider: JSON values out of its reply, within bounds of time and size.
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import OpenAI from 'openai';
import { isRecord } from '../core/json.js';
import type { Endpoint } from './endpoint.js';
import type { Failure } from './faults.js';
import { createFetch, type RawResponse } from './http.js';
import { parseJson } from './loose-json.js';

/** What a value meant: output, a mere sign of life, the end of the reply, or more than will be read. */
export type Progress = 'output' | 'idle' | 'done' | 'oversize';

export interface Exchange {
  path: string;
  /** Without one, the request is a GET. */
  body?: Buffer;
  signal?: AbortSignal;
  /** The longest time without output. */
  timeoutMs: number;
  maxTimeMs: number;
  /** For one event, or for a whole body that is not streamed. */
  maxValueBytes: number;
  onHeaders?(headers: IncomingHttpHeaders): void;
  /** Gets each event of a stream, or the whole body once. An error never comes here. */
  onValue(value: unknown, streamed: boolean): Progress;
}

export type Ending =
  | { kind: 'done' }
  /** The stream closed with no `[DONE]`, and before `onValue` said that it was done. */
  | { kind: 'closed' }
  | { kind: 'oversize' }
  | { kind: 'failed'; failure: Failure };

/** Throws only when the exchange's signal aborts. */
export type Transport = (exchange: Exchange) => Promise<Ending>;

const MAX_ERROR_BYTES = 512 * 1024;
/** How long a finished reply may take to close, so that its connection can be used again. */
const DRAIN_MS = 1000;

/** The package reads keys, ids and headers from OPENAI_* variables and would send them to any host. */
class Client extends OpenAI {
  constructor(endpoint: Endpoint, fetch: typeof globalThis.fetch) {
    super({
      baseURL: endpoint.baseUrl,
      defaultQuery: endpoint.query,
      apiKey: 'unused',
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
      maxRetries: 0,
      logLevel: 'off',
      fetch,
    });
    this._options.defaultHeaders = { authorization: null, ...endpoint.headers };
  }
}

export async function createTransport(endpoint: Endpoint): Promise<Transport> {
  const client = new Client(endpoint, await createFetch(endpoint));

  return (exchange) =>
    new Promise((resolve, reject) => {
      const { signal, path, body, timeoutMs, maxTimeMs } = exchange;
      signal?.throwIfAborted();
      const request = new AbortController();
      const stall = setTimeout(stop, timeoutMs, { kind: 'failed', failure: { kind: 'stalled', ms: timeoutMs } });
      const limit = setTimeout(stop, maxTimeMs, { kind: 'failed', failure: { kind: 'overtime', ms: maxTimeMs } });
      signal?.addEventListener('abort', cancel);

      function settle(ending: Ending): void {
        clearTimeout(stall);
        clearTimeout(limit);
        signal?.removeEventListener('abort', cancel);
        resolve(ending);
      }

      function stop(ending: Ending): void {
        settle(ending);
        request.abort();
      }

      function cancel(): void {
        reject(signal?.reason);
        stop({ kind: 'closed' });
      }

      const headers = { 'content-type': 'application/json' };
      client
        .request({
          method: body ? 'post' : 'get',
          path,
          body,
          headers,
          signal: request.signal,
          timeout: maxTimeMs + DRAIN_MS,
        })
        .asResponse()
        .then((response) => read((response as unknown as RawResponse).incoming, exchange, () => stall.refresh()))
        .then(settle, (error: unknown) => stop({ kind: 'failed', failure: { kind: 'connection', error } }));
    });
}

/** Providers mislabel their replies, so the first character tells JSON or a web page from an event stream. */
function read(incoming: IncomingMessage, exchange: Exchange, onOutput: () => void): Promise<Ending> {
  return new Promise((resolve, reject) => {
    const { statusCode: status = 0, headers } = incoming;
    exchange.onHeaders?.(headers);
    const failed = status >= 300;
    let mode: 'whole' | 'events' | undefined = failed ? 'whole' : undefined;
    let whole = '';
    let unparsedBytes = 0;
    let ended = false;

    function end(ending: Ending): void {
      if (ended) return;
      ended = true;
      resolve(ending);
      if (incoming.complete) return;
      const drain = setTimeout(() => incoming.destroy(), ending.kind === 'done' ? DRAIN_MS : 0).unref();
      incoming.once('close', () => clearTimeout(drain));
    }

    function refuse(body: unknown): void {
      end({ kind: 'failed', failure: { kind: 'reply', status, headers, body } });
    }

    function take(text: string, event?: string): void {
      if (ended) return;
      const last = text.trim() === '[DONE]';
      const value = last ? undefined : parseJson(text);
      if (failed || event === 'error' || holdsError(value)) refuse(value ?? text);
      else if (last) end({ kind: 'done' });
      else if (value === undefined) end({ kind: 'failed', failure: { kind: 'garbled', text } });
      else {
        const progress = exchange.onValue(value, mode === 'events');
        if (progress === 'output') onOutput();
        else if (progress !== 'idle') end({ kind: progress });
      }
    }

    const events = createParser({
      onEvent({ data, event }): void {
        unparsedBytes = 0;
        if (data.trim() !== '' && !/^(ping|keep-?alive)$/i.test(event ?? data)) take(data, event);
      },
      // Older llama.cpp servers send an `error:` line in place of `data:`.
      onError: ({ field, value = '' }) => field === 'error' && take(value, 'error'),
    });

    function feed(received: string): void {
      if (ended) return;
      const text = mode ? received : received.trimStart();
      if (text === '') return;
      mode ??= /^[{[<]/.test(text) ? 'whole' : 'events';
      unparsedBytes += text.length;
      if (mode === 'events') events.feed(text);
      else {
        whole += text;
        if (/\S/.test(text)) onOutput();
      }
      if (unparsedBytes <= (failed ? MAX_ERROR_BYTES : exchange.maxValueBytes)) return;
      if (failed) refuse(whole);
      else end({ kind: 'oversize' });
    }

    function finish(): void {
      if (mode === 'events') events.feed('\n\n');
      else take(whole);
      end({ kind: mode === 'events' ? 'closed' : 'done' });
    }

    function guarded(step: (text: string) => void): (text: string) => void {
      return (text) => {
        try {
          step(text);
        } catch (error) {
          reject(error);
        }
      };
    }

    incoming.setEncoding('utf8');
    incoming.on('data', guarded(feed)).on('end', guarded(finish));
    // An error's status says enough, even when its body breaks off.
    incoming.on('error', (error) => (failed ? refuse(whole) : reject(error)));
  });
}

function holdsError(value: unknown): boolean {
  const first: unknown = Array.isArray(value) ? value[0] : value;
  if (!isRecord(first)) return false;
  const { error, type, object } = first;
  return type === 'error' || object === 'error' || (isRecord(error) ? Object.values(error).some(Boolean) : !!error);
}
