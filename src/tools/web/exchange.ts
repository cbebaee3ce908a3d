// One HTTP request with its redirects, each checked against `allow.hosts`.
import { lookup } from 'node:dns/promises';
import { Client, fetch, Headers, type Response } from 'undici';
import { messageOf } from '../../core/text.js';
import { RetryableError, ToolError } from '../errors.js';
import { checkedLookup, checkUrl, type Resolver } from './addresses.js';
import type { Credential, CredentialsConfig } from './config.js';
import { credentialFor, sign, unsign } from './credentials.js';

const MAX_REDIRECTS = 10;
const MAX_BODY_BYTES = 20 * 1024 * 1024;

export interface Outgoing {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string;
  /** Once a write may have been sent, no failure may claim that nothing happened. */
  write: boolean;
}

export interface Network {
  hosts: readonly string[];
  credentials: CredentialsConfig;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  resolver?: Resolver;
}

export interface Incoming {
  /** After redirects, and without credentials. */
  url: URL;
  status: number;
  headers: Record<string, string>;
  /** An error when the status came and the body did not. */
  body: Uint8Array | Error;
}

export async function exchange(first: Outgoing, network: Network): Promise<Incoming> {
  const usedAt = new Map<Credential, string>();
  let request = first;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const { url } = request;
    checkUrl(url, network.hosts);
    // A credential stays with the origin that got it first, even where its key would cover another port.
    let credential = credentialFor(network.credentials, url);
    if (credential && (usedAt.get(credential) ?? url.origin) !== url.origin) credential = undefined;
    if (credential) usedAt.set(credential, url.origin);

    const response = await send(request, credential, network);
    const { status, headers } = response;
    if (!isRedirect(status) || !headers.location || !URL.canParse(headers.location, url.href)) return response;
    const next = unsign(new URL(headers.location, url), credential, network.env);
    const sameOrigin = next.origin === url.origin;
    // Only 307 and 308 say that a write was not carried out. After the others, the write has had its answer.
    if (request.write && status < 307) return { ...response, headers: { ...headers, location: next.href } };
    if (request.write && !sameOrigin) {
      throw new ToolError(
        `${url.host} sends this request on to ${next.href}, and a write never follows to another host.`,
        {
          next: 'call that URL directly if it is the right one.',
        },
      );
    }
    request = { ...request, url: next, headers: sameOrigin ? request.headers : {} };
  }
  throw new ToolError(`${first.url.href} redirects more than ${MAX_REDIRECTS} times.`, {
    cause: 'the page needs cookies or a login.',
  });
}

function isRedirect(status: number): boolean {
  return [301, 302, 303, 307, 308].includes(status);
}

async function send(request: Outgoing, credential: Credential | undefined, network: Network): Promise<Incoming> {
  const { url, method, body } = request;
  const { hosts, signal, resolver = (hostname) => lookup(hostname, { all: true }) } = network;
  const signed = sign(url, credential, network.env);
  // A connection of its own: it was checked for this agent, and tells whether anything can have been sent.
  const client = new Client(url.origin, { connect: { lookup: checkedLookup(url, hosts, resolver) } });
  let connected = false;
  client.once('connect', () => {
    connected = true;
  });
  try {
    const headers = new Headers({ 'user-agent': 'errand' });
    for (const [name, value] of Object.entries({ ...request.headers, ...signed.headers })) headers.set(name, value);
    const response = await fetch(signed.url, { method, headers, body, signal, redirect: 'manual', dispatcher: client });
    const { status } = response;
    const bytes = isRedirect(status) ? new Uint8Array() : await readBody(response, url);
    return { url, status, headers: Object.fromEntries(response.headers), body: bytes };
  } catch (error) {
    signal.throwIfAborted();
    const cause = causeOf(error);
    if (cause instanceof ToolError) throw cause;
    const code = (cause as NodeJS.ErrnoException).code ?? '';
    const reason = messageOf(cause) || code;
    if (connected && request.write) throw new Error(`The connection to ${url.host} broke after sending: ${reason}`);
    if (connected || /^(ECONN|ETIMEDOUT|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_(CONNECT|SOCKET))/.test(code)) {
      throw new RetryableError(`${url.host} did not answer: ${reason}`);
    }
    throw new ToolError(`Nothing was sent to ${url.host}: ${reason}`, {
      cause: 'a misspelt host, a certificate that is not trusted, or a malformed header.',
      next: 'check the URL and headers.',
    });
  } finally {
    await client.destroy();
  }
}

/** `fetch` wraps every network fault in a TypeError that says nothing. */
function causeOf(error: unknown): unknown {
  return (error instanceof Error && error.cause) || error;
}

/** The limit counts bytes after decompression. */
async function readBody(response: Response, url: URL): Promise<Uint8Array | Error> {
  const tooLarge = new ToolError(`The response of ${url.host} is over ${MAX_BODY_BYTES / 2 ** 20} MB.`, {
    next: 'ask for a smaller part, such as one page of results.',
  });
  if (!response.body) return new Uint8Array();
  if (Number(response.headers.get('content-length')) > MAX_BODY_BYTES) return tooLarge;
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      size += chunk.length;
      if (size > MAX_BODY_BYTES) return tooLarge;
      chunks.push(chunk);
    }
  } catch (error) {
    return new RetryableError(`The response of ${url.host} broke off: ${messageOf(causeOf(error))}`);
  }
  return Buffer.concat(chunks);
}
