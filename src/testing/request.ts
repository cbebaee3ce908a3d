import type { IncomingHttpHeaders } from 'node:http';
import type { Json, JsonObject } from '../core/json.js';

/** A Chat Completions message, as it was sent. */
export interface ScriptedMessage {
  role: string;
  content?: string | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

export interface ScriptedResult {
  tool: string;
  arguments: JsonObject;
  text: string;
  /** The text parsed as JSON, or the text itself. */
  value: Json;
}

export interface ScriptedRequest {
  /** Assistant messages so far, plus one. A summary of older steps lowers it. */
  step: number;
  instructions: string;
  /** The first user message. */
  task: string;
  messages: ScriptedMessage[];
  /** The text of the last message. */
  last: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** Every tool result in the request, oldest first. */
  readonly results: ScriptedResult[];
  body: JsonObject;
  headers: IncomingHttpHeaders;
  /** Aborts when the caller goes. */
  signal: AbortSignal;
}

export function describeRequest(body: JsonObject, headers: IncomingHttpHeaders, signal: AbortSignal): ScriptedRequest {
  const { messages, tools = [] } = body as unknown as {
    messages: ScriptedMessage[];
    tools?: { function: { name: string } }[];
  };
  let results: ScriptedResult[] | undefined;
  return {
    step: messages.filter(({ role }) => role === 'assistant').length + 1,
    instructions: messages.find(({ role }) => role === 'system' || role === 'developer')?.content ?? '',
    task: messages.find(({ role }) => role === 'user')?.content ?? '',
    messages,
    last: messages.at(-1)?.content ?? '',
    tools: tools.map((tool) => tool.function.name),
    // Parsed on demand, so that a long run whose script ignores them stays cheap.
    get results(): ScriptedResult[] {
      results ??= resultsOf(messages);
      return results;
    },
    body,
    headers,
    signal,
  };
}

function resultsOf(messages: ScriptedMessage[]): ScriptedResult[] {
  const calls = new Map(messages.flatMap((message) => message.tool_calls ?? []).map((one) => [one.id, one.function]));
  return messages.flatMap((message) => {
    const called = calls.get(message.tool_call_id ?? '');
    const text = message.content ?? '';
    return called
      ? [{ tool: called.name, arguments: JSON.parse(called.arguments), text, value: jsonOrText(text) }]
      : [];
  });
}

function jsonOrText(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
