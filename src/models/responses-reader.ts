// Replies in the Responses protocol.
import { isRecord, type Json } from '../core/json.js';
import type { Draft, DraftCall } from './draft.js';
import { type Fields, fieldsOf, itemsOf, textOf } from './loose-json.js';
import type { Reader } from './protocol.js';
import type { Progress } from './transport.js';

const LAST_EVENT = /^response\.(completed|incomplete|failed|done|cancelled)$/;

export function responsesReader(onText: (delta: string) => void): Reader {
  /** By output index, since some providers change an item's id with every event. */
  const streamedItems = new Map<number, Fields>();
  let response: Fields | undefined;
  let latest = 0;
  let said = false;
  let size = 0;

  function addDelta(type: string, item: Fields, delta: string): void {
    if (type === 'response.function_call_arguments.delta') item.arguments = textOf(item.arguments) + delta;
    if (type !== 'response.output_text.delta') return;
    item.content = [{ type: 'output_text', text: partsOf(item, 'text') + delta }];
    said = true;
    onText(delta);
  }

  return {
    take(value, streamed): Progress {
      const event = fieldsOf(value);
      const type = textOf(event.type);
      if (!streamed || LAST_EVENT.test(type)) {
        if (streamed) response = { status: type.slice('response.'.length), ...fieldsOf(event.response) };
        else if ('output' in event || 'status' in event) response = event;
        return 'done';
      }
      const added = type === 'response.output_item.added';
      latest = typeof event.output_index === 'number' ? event.output_index : added ? streamedItems.size : latest;
      if (added || type === 'response.output_item.done') {
        streamedItems.set(latest, { ...streamedItems.get(latest), ...fieldsOf(event.item) });
        size += added ? 1 : JSON.stringify(event.item ?? '').length;
      } else if (type.endsWith('.delta')) {
        if (!streamedItems.has(latest)) streamedItems.set(latest, { type: 'message' });
        addDelta(type, streamedItems.get(latest) ?? {}, textOf(event.delta));
        size += textOf(event.delta).length;
      } else return 'idle';
      return 'output';
    },
    size: () => size,
    ended: () => response !== undefined,
    draft(): Draft {
      const { output, status, incomplete_details: incomplete, error, usage, model } = response ?? {};
      // Some providers leave the final list empty, or leave out what the stream has already given.
      const seen = [...streamedItems].sort(([a], [b]) => a - b).map(([, item]) => item);
      const listed = itemsOf(output);
      const items = listed.length < seen.length ? seen : listed.map((item, index) => completed(item, seen[index]));
      const messages = items.filter(({ type }) => type === 'message');
      const text = messages.map((item) => partsOf(item, 'text')).join('');
      if (text && !said) onText(text);
      return {
        text,
        ...callsAndOutline(items),
        refusal: messages.map((item) => partsOf(item, 'refusal')).join(''),
        finish: `${response ? textOf(status) : 'abort'} ${textOf(fieldsOf(incomplete).reason)}`,
        error: error ?? undefined,
        usage: isRecord(usage) ? usage : undefined,
        model: textOf(model),
      };
    },
  };
}

function completed(item: Fields, seen: Fields | undefined): Fields {
  if (!seen || seen.type !== item.type) return item;
  if (item.type === 'reasoning') return !item.encrypted_content && seen.encrypted_content ? seen : item;
  return item.type === 'function_call' ? { ...item, arguments: item.arguments || seen.arguments } : item;
}

function partsOf(item: Fields, field: 'text' | 'refusal'): string {
  if (typeof item.content === 'string') return field === 'text' ? item.content : '';
  return itemsOf(item.content).reduce((text, one) => text + textOf(one[field]), '');
}

/**
 * The outline is the output in its order, without what the entry holds anyway. A reasoning item with nothing in it
 * would be looked up by id and not found; it is left out, and so are the ids that would point the provider to it.
 */
function callsAndOutline(output: Fields[]): { calls: DraftCall[]; opaque?: Json } {
  const spoken = (item: Fields): boolean => item.type === 'message' && /\S/.test(partsOf(item, 'text'));
  const last = output.findLastIndex((item) => item.type === 'function_call' || spoken(item));
  const reasoning = output.slice(0, last + 1).filter(({ type }) => type === 'reasoning');
  const kept = reasoning.filter((item) => item.encrypted_content || partsOf(item, 'text'));
  const linked = kept.length > 0 && kept.length === reasoning.length;
  const severalMessages = output.filter(spoken).length > 1;
  const calls: DraftCall[] = [];
  const outline: Fields[] = [];
  for (const item of output) {
    const { type, id, call_id: callId, name, arguments: args, content: _content, status, ...own } = item;
    if (kept.includes(item)) {
      outline.push(item);
    } else if (spoken(item)) {
      const text = severalMessages && { text: partsOf(item, 'text') };
      outline.push({ ...own, type, role: 'assistant', ...(linked && id ? { id, status } : {}), ...text });
    } else if (type === 'function_call') {
      outline.push({ type });
      const fields = Object.entries({ ...own, id: linked ? id : null }).filter(([, value]) => value != null);
      calls.push({
        id: textOf(callId),
        name: textOf(name),
        arguments: isRecord(args) ? JSON.stringify(args) : textOf(args),
        opaque: fields.length > 0 ? (Object.fromEntries(fields) as Json) : undefined,
      });
    }
  }
  const plain = kept.length === 0 && !outline.some(({ phase }) => phase);
  return { calls, opaque: plain ? undefined : (outline as Json) };
}
