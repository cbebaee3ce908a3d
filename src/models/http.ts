// The `fetch` that the openai client is given. The built-in one takes more CPU and memory for a call, and gives up
// after five minutes without headers. This one never follows a redirect, which could take a key to another host.
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { createRequire } from 'node:module';
import type { Endpoint } from './endpoint.js';
import { isLlamaCpp } from './llama-cpp.js';

/** What the openai client hands back in place of a `Response`: the unread reply. */
export interface RawResponse {
  incoming: IncomingMessage;
}

const AGENT_OPTIONS = { keepAlive: true, timeout: 30_000 };

export async function createFetch(endpoint: Endpoint): Promise<typeof fetch> {
  const scheme = endpoint.baseUrl.startsWith('https:') ? https : http;
  const agent = (await proxyAgent(endpoint)) ?? new scheme.Agent(AGENT_OPTIONS);

  function send(url: string, init: RequestInit & { headers: Headers; body?: Buffer }): Promise<RawResponse> {
    return new Promise((resolve, reject) => {
      const headers = { ...Object.fromEntries(init.headers), 'content-length': init.body?.length ?? 0 };
      const request = scheme.request(url, { method: init.method, agent, headers }, (incoming) => {
        if (isLlamaCpp(incoming.headers)) request.shouldKeepAlive = false;
        // Always "ok": the client would read an error's body without a bound, and keep only one field of it.
        resolve({ ok: true, status: incoming.statusCode, headers: new Headers(), incoming } as RawResponse);
      });
      // Rejecting here too ends a call whose proxy never hands over a socket.
      const abort = (): void => {
        request.destroy();
        reject(init.signal?.reason);
      };
      init.signal?.addEventListener('abort', abort, { once: true });
      // The client's signal is a composed one, which Node keeps for as long as it has a listener.
      request.once('close', () => init.signal?.removeEventListener('abort', abort));
      request.on('error', reject).end(init.body);
    });
  }

  return send as unknown as typeof fetch;
}

async function proxyAgent({ baseUrl, local }: Endpoint): Promise<http.Agent | undefined> {
  if (local) return undefined;
  const { getProxyForUrl } = createRequire(import.meta.url)('proxy-from-env') as {
    getProxyForUrl(url: string): string;
  };
  const proxy = getProxyForUrl(baseUrl);
  if (!proxy.startsWith('http')) return undefined;
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  return new HttpsProxyAgent(proxy, AGENT_OPTIONS);
}
