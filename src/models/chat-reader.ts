// Replies in the Chat Completions protocol, as its many servers really write them.
import { isRecord, type Json } from '../core/json.js';
import type { Draft, DraftCall } from './draft.js';
import { type Fields, fieldsOf, itemsOf, parseJson, textOf } from './loose-json.js';
import type { Reader } from './protocol.js';
import type { Progress } from './transport.js';

/** Read by Errand, or sent by providers that would refuse to have them back. All other fields are opaque. */
const MESSAGE_FIELDS = new Set(
  'role content tool_calls function_call refusal annotations audio name index channel token_id tool_call_id prefix logprobs'.split(
    ' ',
  ),
);
const CALL_FIELDS = new Set(['id', 'index', 'type', 'function', 'custom', 'name', 'arguments']);
/** Counting this much for each call also bounds how many a stream can open. */
const CALL_OVERHEAD = 64;

interface OpenCall extends DraftCall {
  index: unknown;
  fields: Fields;
}

export function chatReader(onText: (delta: string) => void): Reader {
  const calls: OpenCall[] = [];
  const fields: Fields = {};
  let text = '';
  let thinking = '';
  let refusal = '';
  let finish = '';
  let model = '';
  let usage: Fields | undefined;
  let error: unknown;
  let ended = false;
  let size = 0;

  function addContent(content: unknown): void {
    if (Array.isArray(content) && content.every((item) => isRecord(item) && 'type' in item)) {
      for (const item of itemsOf(content)) {
        if (item.type === 'thinking')
          thinking +=
            textOf(item.thinking) ||
            itemsOf(item.thinking)
              .map((one) => textOf(one.text))
              .join('');
        else if (item.type === 'refusal') refusal += textOf(item.refusal);
        else if (item.type === 'text' || item.type === 'output_text') addContent(item.text);
      }
    } else if (content != null && content !== '') {
      // Cloudflare parses an answer that happens to be JSON.
      const delta = typeof content === 'string' ? content : JSON.stringify(content);
      text += delta;
      onText(delta);
    }
  }

  function addCall(delta: Fields, streamed: boolean): void {
    const called = fieldsOf(delta.function ?? delta);
    const id = delta.id === 'null' ? '' : textOf(delta.id);
    const name = textOf(called.name);
    const args =
      typeof called.arguments === 'string' ? called.arguments : (JSON.stringify(called.arguments ?? undefined) ?? '');
    let call = streamed ? continued(calls, { index: delta.index, id, name, arguments: args }) : undefined;
    if (!call) {
      if (!id && !name && !args) return;
      call = { index: delta.index, id, name: '', arguments: '', fields: {} };
      calls.push(call);
      size += CALL_OVERHEAD;
    }
    call.id ||= id;
    if (name !== call.name) call.name += name;
    // Some servers open with empty braces, or close by sending the whole arguments again.
    const restated = call.arguments === '{}' || (args === call.arguments && isWhole(args));
    if (args) call.arguments = restated && args.startsWith('{') ? args : call.arguments + args;
    size += id.length + name.length + args.length + mergeFields(call.fields, delta, CALL_FIELDS);
  }

  function gathered(): number {
    return size + text.length + thinking.length + refusal.length;
  }

  return {
    take(value, streamed): Progress {
      const chunk = fieldsOf(value);
      const [choice] = itemsOf(chunk.choices);
      const reported = chunk.usage ?? fieldsOf(chunk.x_groq).usage ?? choice?.usage;
      if (isRecord(reported)) usage = reported;
      model = textOf(chunk.model) || model;
      if (!choice) {
        // Usage on its own is a stream's last chunk, even where no finish reason came.
        ended ||= streamed && isRecord(reported) && gathered() > 0;
        return 'idle';
      }
      const before = gathered();
      const delta = fieldsOf(streamed ? (choice.delta ?? choice.message) : choice.message);
      addContent(delta.content);
      refusal += textOf(delta.refusal);
      const deltas = isRecord(delta.tool_calls) ? [delta.tool_calls] : itemsOf(delta.tool_calls);
      for (const call of deltas) addCall(call, streamed);
      if (deltas.length === 0 && isRecord(delta.function_call)) addCall(delta.function_call, streamed);
      size += mergeFields(fields, delta, MESSAGE_FIELDS);
      // OpenRouter says `tool_calls` for a reply that the provider behind it cut short.
      finish += ` ${textOf(choice.finish_reason)} ${textOf(choice.native_finish_reason)}`.trimEnd();
      error ??= choice.error;
      ended ||= !streamed || finish !== '';
      return error ? 'done' : gathered() > before ? 'output' : 'idle';
    },
    size: gathered,
    ended: () => ended,
    draft(): Draft {
      // OpenRouter gives the same reasoning twice, and asks for the signed form.
      if (itemsOf(fields.reasoning_details).length > 0) delete fields.reasoning;
      if (thinking) fields.content = [{ type: 'thinking', thinking: [{ type: 'text', text: thinking }] }];
      const made = calls.map((call) => ({
        id: call.id,
        name: call.name,
        arguments: call.arguments,
        opaque: unlessEmpty(call.fields),
      }));
      return { text, calls: made, opaque: unlessEmpty(fields), refusal, finish, error, usage, model };
    },
  };
}

/** The call that a delta goes on with. Indexes may be missing, negative or all zero, and ids and names repeated. */
function continued(calls: OpenCall[], delta: DraftCall & { index: unknown }): OpenCall | undefined {
  const candidates = delta.index == null ? calls : calls.filter(({ index }) => index === delta.index);
  const call = (delta.id ? candidates.findLast(({ id }) => id === delta.id) : undefined) ?? candidates.at(-1);
  if (!call || !delta.name || !call.name) return call;
  const otherName = delta.name !== call.name;
  if (delta.id && call.id && delta.id !== call.id) {
    return otherName || call.arguments === '' || isWhole(call.arguments) ? undefined : call;
  }
  if (otherName) return call.arguments === '' && delta.index != null ? call : undefined;
  // A second whole object cannot be more of the first.
  const again = delta.id !== '' && (call.arguments === '{}' || call.arguments === delta.arguments);
  return !again && delta.arguments.startsWith('{') && isWhole(call.arguments) ? undefined : call;
}

function isWhole(args: string): boolean {
  return args.trimEnd().endsWith('}') && parseJson(args) !== undefined;
}

/** Adds a delta's opaque fields to those so far, and returns about how many characters that was. */
function mergeFields(into: Fields, delta: Fields, known: ReadonlySet<string>): number {
  let size = 0;
  for (const [name, value] of Object.entries(delta)) {
    if (known.has(name) || value === null || name === '__proto__') continue;
    const old = into[name];
    if (typeof value === 'string') {
      into[name] = old === value && /signature|opaque|_id$/.test(name) ? value : textOf(old) + value;
      size += value.length;
    } else if (Array.isArray(value)) {
      if (value.length === 0) continue;
      const items: unknown[] = Array.isArray(old) ? old : [];
      for (const item of value) size += mergeItem(items, item);
      into[name] = items;
    } else {
      into[name] = isRecord(old) && isRecord(value) ? { ...old, ...value } : value;
      size += JSON.stringify(value).length;
    }
  }
  return size;
}

/** A block of reasoning is streamed in pieces and signed as a whole, so it goes back in one piece. */
function mergeItem(items: unknown[], item: unknown): number {
  const last = fieldsOf(items.at(-1));
  const { type, index } = fieldsOf(item);
  const field = type === 'reasoning.text' ? 'text' : type === 'reasoning.summary' ? 'summary' : undefined;
  if (!field || last.type !== type || last.index !== index || last.signature) {
    items.push(item);
    return JSON.stringify(item).length;
  }
  const piece = textOf(fieldsOf(item)[field]);
  const stated = Object.entries(fieldsOf(item)).filter(([, value]) => value);
  items[items.length - 1] = { ...last, ...Object.fromEntries(stated), [field]: textOf(last[field]) + piece };
  return piece.length;
}

function unlessEmpty(fields: Fields): Json | undefined {
  return Object.keys(fields).length > 0 ? (fields as Json) : undefined;
}
