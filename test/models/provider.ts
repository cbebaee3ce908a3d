// A provider that says exactly what a test tells it to, in any protocol, however wrong.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterAll, expect } from 'vitest';
import type { ModelOutcome, ModelRequest } from '../../src/core/model.js';
import type { AssistantEntry, Entry, ToolSpec } from '../../src/core/transcript.js';
import { type ModelConfigInput, modelConfigSchema } from '../../src/models/config.js';
import { createModel } from '../../src/models/model.js';

export type Answer = (response: ServerResponse) => void;

export const TOOLS: ToolSpec[] = [
  { name: 'lookup', description: 'Looks a word up.', parameters: { type: 'object', properties: {} } },
];
export const BRIEF: Entry = { role: 'user', kind: 'brief', step: 0, text: 'Define "errand".' };

export function request(entries: Entry[] = [BRIEF], more: Partial<ModelRequest> = {}): ModelRequest {
  return { instructions: 'Be brief.', entries, tools: TOOLS, parallelCalls: true, step: 1, ...more };
}

export function modelOf(config: Partial<ModelConfigInput>, env = {}) {
  return createModel('default', modelConfigSchema.parse({ model: 'test', ...config }), env);
}

/** Call it at the top of a file; it closes after the file's tests. */
export async function startProvider() {
  const seen: { url: string; headers: IncomingHttpHeaders; body: any }[] = [];
  let answer: Answer = says('Fine.');
  let connections = 0;
  const server = createServer(async (incoming, response) => {
    const body = incoming.method === 'POST' ? await json(incoming) : undefined;
    seen.push({ url: incoming.url!, headers: incoming.headers, body });
    answer(response);
  });
  server.on('connection', () => connections++).listen(0, '127.0.0.1');
  await once(server, 'listening');
  afterAll(() => {
    server.close();
    server.closeAllConnections();
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const model = (config: Partial<ModelConfigInput> = {}, env = {}) => modelOf({ baseUrl: url, ...config }, env);
  return {
    url,
    server,
    seen,
    model,
    connections: () => connections,
    last: () => seen.at(-1)!,
    answer: (next: Answer) => {
      answer = next;
    },
    /** One call, which must make exactly one request. */
    async ask(next: Answer, by = model(), asked = request(), onText?: (delta: string) => void) {
      answer = next;
      const before = seen.length;
      const outcome = await by.complete(asked, { signal: new AbortController().signal, onText });
      expect(seen.length - before).toBe(1);
      return outcome;
    },
  };
}

export function sends(body: unknown, status = 200, headers = {}): Answer {
  return (response) => response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
}

export function sse(...events: unknown[]): string {
  return events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
}

export function delta(fields: object, finish: string | null = null) {
  return { choices: [{ index: 0, delta: fields, finish_reason: finish }] };
}

export function streams(...deltas: object[]): Answer {
  return sends(sse(...deltas.map((one) => delta(one)), delta({}, 'stop'), '[DONE]'));
}

export function says(message: string | object, finish = 'stop', more = {}): Answer {
  const fields = typeof message === 'string' ? { content: message } : message;
  return sends({ choices: [{ message: { role: 'assistant', ...fields }, finish_reason: finish }], ...more });
}

export function toolCall(id: string | undefined, args: unknown = '{}', more = {}) {
  return { id, type: 'function', function: { name: 'lookup', arguments: args }, ...more };
}

export function entryOf(outcome: ModelOutcome): AssistantEntry {
  if (outcome.kind !== 'reply') throw new Error(`Expected a reply, got ${JSON.stringify(outcome)}`);
  return outcome.entry;
}

/** The next request after `entry`, which has been through JSON as it is in history. */
export function after(entry: AssistantEntry): ModelRequest {
  const results = entry.calls.map(
    ({ id, name }): Entry => ({ role: 'tool', step: 1, callId: id, tool: name, ok: true, text: 'a short trip' }),
  );
  return request([BRIEF, JSON.parse(JSON.stringify(entry)), ...results], { step: 2 });
}
