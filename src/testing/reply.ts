import type { ServerResponse } from 'node:http';
import type { ScriptedRequest } from './request.js';

export interface ModelReply {
  text?: string;
  /** Arguments given as a string are sent as they are, valid JSON or not. */
  calls?: { name: string; arguments?: object | string; id?: string }[];
  /** The `finish_reason`, such as `length`. */
  finish?: string;
  refusal?: string;
  /** By default, a token for every four bytes. */
  usage?: { inputTokens: number; outputTokens: number };
  delayMs?: number;
}

/** An HTTP answer of the script's own making, usually an error. */
export interface ErrorReply {
  status: number;
  body?: object | string;
  headers?: Record<string, string>;
  delayMs?: number;
}

export type Reply = ModelReply | ErrorReply;

export function call(name: string, args: object | string = {}): ModelReply {
  return { calls: [{ name, arguments: args }] };
}

export function answer(text: string): ModelReply {
  return { text };
}

export function sendError(response: ServerResponse, { status, body, headers }: ErrorReply): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(
    typeof body === 'string' ? body : JSON.stringify(body ?? { error: { message: `Scripted error ${status}` } }),
  );
}

export function sendReply(response: ServerResponse, reply: ModelReply, request: ScriptedRequest): void {
  const calls = (reply.calls ?? []).map(({ name, arguments: args = {}, id }, index) => ({
    index,
    id: id ?? `call_${request.step}_${index + 1}`,
    type: 'function',
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
  const message = {
    role: 'assistant',
    content: reply.text ?? null,
    refusal: reply.refusal,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
  const input = reply.usage?.inputTokens ?? Math.ceil(Number(request.headers['content-length'] ?? 0) / 4);
  const output = reply.usage?.outputTokens ?? Math.ceil(JSON.stringify(message).length / 4);
  const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
  const finish = reply.finish ?? (calls.length > 0 ? 'tool_calls' : 'stop');
  const head = { id: `scripted-${request.step}`, created: 0, model: request.body.model };
  if (!request.body.stream) {
    const choices = [{ index: 0, message, finish_reason: finish }];
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ ...head, object: 'chat.completion', choices, usage }));
    return;
  }
  const chunks = [
    ...pieces(reply.text ?? '').map((content) => ({ choices: [{ index: 0, delta: { content } }] })),
    { choices: [{ index: 0, delta: { ...message, content: undefined }, finish_reason: finish }], usage },
  ];
  const events = chunks.map((chunk) => JSON.stringify({ ...head, object: 'chat.completion.chunk', ...chunk }));
  response.setHeader('content-type', 'text/event-stream');
  response.end([...events, '[DONE]'].map((event) => `data: ${event}\n\n`).join(''));
}

/** Small enough to split words, as real streams do, and never more than about fifty. */
function pieces(text: string): string[] {
  return text.match(new RegExp(`.{1,${Math.max(8, Math.ceil(text.length / 50))}}`, 'gsu')) ?? [];
}
