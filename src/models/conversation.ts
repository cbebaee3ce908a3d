// Makes any transcript into a conversation that providers accept, whatever its protocol.
import { createHash } from 'node:crypto';
import { asData } from '../core/text.js';
import type { AssistantEntry, Entry, ToolCall, ToolEntry } from '../core/transcript.js';
import type { Dialect } from './dialect.js';

/** `source` is the entry that a turn's wire form is cached on; `key` holds all else that the form depends on. */
export type Turn = { source: object; key: string } & (
  | { role: 'user'; text: string }
  | { role: 'assistant'; entry: AssistantEntry; ids: string[]; own: boolean }
  | { role: 'tool'; id: string; tool: string; text: string }
);

const NO_RESULT = 'No result was recorded for this call.';

/** Every call gets a unique id and exactly one result, straight after it and in its order. */
export function turnsOf(entries: readonly Entry[], dialect: Pick<Dialect, 'origin' | 'idPattern'>): Turn[] {
  const turns: Turn[] = [];
  const used = new Set<string>();
  let open: { call: ToolCall; id: string; result?: ToolEntry }[] = [];
  let later: Turn[] = [];

  function closeStep(): void {
    for (const { call, id, result } of open) {
      turns.push({
        role: 'tool',
        source: result ?? call,
        key: id,
        id,
        tool: call.name,
        text: result?.text ?? NO_RESULT,
      });
    }
    for (const turn of later) turns.push(turn);
    open = [];
    later = [];
  }

  for (const entry of entries) {
    if (entry.role === 'user') {
      if (/\S/.test(entry.text)) later.push({ role: 'user', source: entry, key: '', text: entry.text });
    } else if (entry.role === 'tool') {
      const slot = open.find(({ call, result }) => !result && call.id === entry.callId);
      if (slot) slot.result = entry;
      else later.push({ role: 'user', source: entry, key: '', text: asData(entry.tool, entry.text) });
    } else if (entry.calls.length > 0 || /\S/.test(entry.text)) {
      closeStep();
      const own = entry.origin === dialect.origin;
      open = entry.calls.map((call) => {
        const fits = call.id !== '' && (own || dialect.idPattern.test(call.id));
        return { call, id: claimId(fits ? call.id : undefined, call.id, used) };
      });
      const ids = open.map(({ id }) => id);
      turns.push({ role: 'assistant', source: entry, key: ids.join(), entry, ids, own });
    }
  }
  closeStep();
  return turns;
}

/** Takes `wanted` if it is free, else makes an id from `seed`: nine letters and digits, which every provider accepts. */
export function claimId(wanted: string | undefined, seed: string, used: Set<string>): string {
  let id = wanted;
  for (let round = 0; !id || used.has(id); round++) {
    id = createHash('sha256').update(`${seed} ${used.size} ${round}`).digest('hex').slice(0, 9);
  }
  used.add(id);
  return id;
}

/** A name that the model made up may be one that its provider refuses to be sent. */
export function wireName(name: string): string {
  return name.replace(/[^\w-]/g, '_').slice(0, 64) || '_';
}

/** `required` holds only until a tool has answered the latest message from a person, or the run could never end. */
export function toolChoiceFor(choice: string | undefined, entries: readonly Entry[]): string | undefined {
  if (choice !== 'required') return choice;
  const last = entries.findLast((one) => one.role === 'tool' || (one.role === 'user' && /brief|person/.test(one.kind)));
  return last?.role === 'tool' ? 'auto' : choice;
}
