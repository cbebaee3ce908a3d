import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../core/json.js';
import { messageOf, oneLine } from '../core/text.js';
import type { ModelConfigInput } from '../models/config.js';
import { type Reply, sendError, sendReply } from './reply.js';
import { describeRequest, type ScriptedRequest } from './request.js';

export type Responder = (request: ScriptedRequest) => Reply | Promise<Reply>;
export type Step = Reply | Responder;

export interface ScriptedModelOptions {
  /** False keeps no requests, for long runs. */
  record?: boolean;
  /** A loopback port; a free one by default. */
  port?: number;
}

export interface ScriptedModel {
  /** The base URL, ending in `/v1`. */
  url: string;
  /** For `models.default`. */
  config: ModelConfigInput;
  /** For a command or a project with no `models`. */
  env: { OPENAI_BASE_URL: string; ERRAND_MODEL: string };
  requests: ScriptedRequest[];
  /** Throws what a responder threw, and on an extra call or an unused step. */
  assertDone(): void;
  close(): Promise<void>;
}

const MODEL = 'scripted';

/**
 * Serves Chat Completions on loopback. A list answers requests in their order, one step each; a function answers all.
 * When the script fails, the request gets a 400, so the run ends at once with the reason and does not retry.
 */
export async function startScriptedModel(
  script: Step[] | Responder,
  options: ScriptedModelOptions = {},
): Promise<ScriptedModel> {
  const requests: ScriptedRequest[] = [];
  const failures: unknown[] = [];
  let received = 0;

  function replyTo(request: ScriptedRequest): Reply | Promise<Reply> {
    const step = Array.isArray(script) ? script[received] : script;
    received += 1;
    if (options.record !== false) requests.push(request);
    if (step) return typeof step === 'function' ? step(request) : step;
    throw new Error(
      `The script has ${script.length} steps but got call ${received}, after: ${oneLine(request.last, 300)}`,
    );
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    if (incoming.method !== 'POST' || !incoming.url?.split('?')[0]?.endsWith('/chat/completions')) {
      return sendError(response, { status: 404, body: { error: { message: 'Only Chat Completions is scripted.' } } });
    }
    const gone = new AbortController();
    response.on('close', () => response.writableEnded || gone.abort());
    try {
      const request = describeRequest((await json(incoming)) as JsonObject, incoming.headers, gone.signal);
      const reply = await replyTo(request);
      if (reply.delayMs) await sleep(reply.delayMs, undefined, { signal: gone.signal });
      if ('status' in reply) sendError(response, reply);
      else sendReply(response, reply, request);
    } catch (error) {
      if (gone.signal.aborted || incoming.errored) return;
      failures.push(error);
      sendError(response, { status: 400, body: { error: { message: `The script failed: ${messageOf(error)}` } } });
    }
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, serve).listen(options.port ?? 0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    url,
    config: { model: MODEL, baseUrl: url },
    env: { OPENAI_BASE_URL: url, ERRAND_MODEL: MODEL },
    requests,
    assertDone(): void {
      if (failures.length > 0) throw failures[0];
      if (Array.isArray(script) && received < script.length) {
        throw new Error(`The script has ${script.length} steps but only ${received} were used.`);
      }
    },
    close(): Promise<void> {
      return new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      });
    },
  };
}
