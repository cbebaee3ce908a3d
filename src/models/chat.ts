// Requests in the Chat Completions protocol.
import type { JsonObject } from '../core/json.js';
import type { ToolSpec } from '../core/transcript.js';
import { createPartCache, encodeBody, part, toJson } from './body.js';
import { chatReader } from './chat-reader.js';
import type { ModelConfig } from './config.js';
import { type Turn, toolChoiceFor, turnsOf, wireName } from './conversation.js';
import type { Dialect } from './dialect.js';
import { fieldsOf } from './loose-json.js';
import type { Protocol, Wire } from './protocol.js';

const BRIDGE = part([{ role: 'assistant', content: 'Understood.' }]);

export function chatProtocol(config: ModelConfig, dialect: Dialect): Protocol {
  const cached = createPartCache();
  return {
    path: '/chat/completions',
    body({ instructions, entries, tools, parallelCalls }): Buffer {
      const messages = instructions
        ? [part([{ role: config.instructionsRole ?? 'system', content: instructions }])]
        : [];
      let previous: Turn | undefined;
      for (const turn of turnsOf(entries, dialect)) {
        if (dialect.alternates && turn.role === 'user' && previous && previous.role !== 'assistant')
          messages.push(BRIDGE);
        messages.push(cached(turn.source, turn.key, () => [messageOf(turn, dialect)]));
        previous = turn;
      }
      const fields = {
        ...chatSettings(config, dialect),
        ...(tools.length > 0 && {
          tool_choice: toolChoiceFor(config.toolChoice, entries),
          parallel_tool_calls: parallelCalls || !dialect.takesParallelSetting ? undefined : false,
        }),
        ...config.body,
      };
      return encodeBody(fields, { tools: [cached(tools, '', () => tools.map(toolOf))], messages });
    },
    reader: (_request, onText) => chatReader(onText),
  };
}

export function chatSettings(config: ModelConfig, dialect: Dialect): Wire {
  return {
    model: config.model,
    stream: config.stream,
    stream_options: config.stream && dialect.asksForUsage ? { include_usage: true } : undefined,
    temperature: config.temperature,
    top_p: config.topP,
    reasoning_effort: config.reasoningEffort,
    [dialect.outputLimitField]: config.maxOutputTokens,
  };
}

/** Never strict: strict mode refuses optional fields and open objects, and arguments are validated before a run anyway. */
function toolOf({ name, description, parameters }: ToolSpec): JsonObject {
  return { type: 'function', function: { name, description, parameters, strict: false } };
}

function messageOf(turn: Turn, { standIn }: Dialect): object {
  if (turn.role === 'user') return { role: 'user', content: turn.text };
  if (turn.role === 'tool') return { role: 'tool', tool_call_id: turn.id, content: turn.text };
  const { entry, ids, own } = turn;
  const { content: thinking, ...fields } = own ? fieldsOf(entry.opaque) : {};
  const text = /\S/.test(entry.text) ? entry.text : null;
  const content = Array.isArray(thinking) ? thinking.concat(text ? { type: 'text', text } : []) : text;
  if (entry.calls.length === 0) return { ...standIn.message, ...fields, role: 'assistant', content };
  const calls = entry.calls.map((call, index) => ({
    ...(own ? fieldsOf(call.opaque) : index === 0 && standIn.call),
    id: ids[index],
    type: 'function',
    function: { name: wireName(call.name), arguments: toJson(call.arguments) },
  }));
  return { ...standIn.message, ...fields, role: 'assistant', content, tool_calls: calls };
}
