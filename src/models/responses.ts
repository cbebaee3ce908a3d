// Requests in the Responses protocol. Nothing is stored at the provider, so reasoning travels with the transcript.
import type { JsonObject } from '../core/json.js';
import type { ToolSpec } from '../core/transcript.js';
import { createPartCache, encodeBody, toJson } from './body.js';
import type { ModelConfig } from './config.js';
import { type Turn, toolChoiceFor, turnsOf, wireName } from './conversation.js';
import type { Dialect } from './dialect.js';
import { type Fields, fieldsOf, itemsOf } from './loose-json.js';
import type { Protocol } from './protocol.js';
import { responsesReader } from './responses-reader.js';

export function responsesProtocol(config: ModelConfig, dialect: Dialect): Protocol {
  const cached = createPartCache();
  return {
    path: '/responses',
    body({ instructions, entries, tools, parallelCalls }): Buffer {
      const fields = {
        model: config.model,
        stream: config.stream,
        store: false,
        include: dialect.encryptsReasoning ? ['reasoning.encrypted_content'] : undefined,
        temperature: config.temperature,
        top_p: config.topP,
        reasoning: config.reasoningEffort && { effort: config.reasoningEffort },
        max_output_tokens: config.maxOutputTokens,
        ...(tools.length > 0 && {
          tool_choice: toolChoiceFor(config.toolChoice, entries),
          parallel_tool_calls: parallelCalls ? undefined : false,
        }),
        instructions: instructions || undefined,
        ...config.body,
      };
      const input = turnsOf(entries, dialect).map((turn) => cached(turn.source, turn.key, () => inputOf(turn)));
      return encodeBody(fields, { tools: [cached(tools, '', () => tools.map(toolOf))], input });
    },
    reader: (_request, onText) => responsesReader(onText),
  };
}

/** Left unset, `strict` is on in this protocol, and an open object or an optional field then breaks. */
function toolOf({ name, description, parameters }: ToolSpec): JsonObject {
  return { type: 'function', name, description, parameters, strict: false };
}

function inputOf(turn: Turn): Fields[] {
  if (turn.role === 'user') return [{ role: 'user', content: turn.text }];
  if (turn.role === 'tool') return [{ type: 'function_call_output', call_id: turn.id, output: turn.text }];
  const { entry, ids, own } = turn;
  const calls = entry.calls.map((call, index) => ({
    ...(own && fieldsOf(call.opaque)),
    type: 'function_call',
    call_id: ids[index],
    name: wireName(call.name),
    arguments: toJson(call.arguments),
  }));
  const outline = own ? itemsOf(entry.opaque) : [];
  const items = outline.flatMap((item): Fields[] => {
    if (item.type === 'function_call') return calls.splice(0, 1);
    if (item.type !== 'message') return [item];
    const { text = entry.text, ...message } = item;
    return [{ ...message, content: message.id ? [{ type: 'output_text', text, annotations: [] }] : text }];
  });
  const unsaid = /\S/.test(entry.text) && !outline.some(({ type }) => type === 'message');
  return [...(unsaid ? [{ role: 'assistant', content: entry.text }] : []), ...items, ...calls];
}
