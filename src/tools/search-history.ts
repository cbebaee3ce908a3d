import { z } from 'zod';
import type { Entry } from '../core/transcript.js';
import { defineTool, type ToolDefinition } from './definition.js';
import { excerpt, literalPattern } from './paging.js';

const MAX_MATCHES = 15;

export function entryText(entry: Entry): string {
  const calls =
    entry.role === 'assistant' ? entry.calls.map((call) => `${call.name} ${JSON.stringify(call.arguments)}`) : [];
  return [entry.text, ...calls].filter(Boolean).join('\n');
}

export function speakerOf(entry: Entry): string {
  return entry.role === 'tool' ? entry.tool : entry.role === 'assistant' ? 'you' : entry.kind;
}

/** `archived` gives what was summarised away, with stored results whole. */
export function searchHistoryTool(archived: () => AsyncIterable<Entry> | Iterable<Entry>): ToolDefinition {
  return defineTool({
    name: 'search_history',
    description: 'Find exact words, names or figures in the earlier steps of this run that were replaced by a summary.',
    input: z.strictObject({
      query: z.string().trim().min(1).max(200).describe('Words that must all appear'),
      fromStep: z.int().nonnegative().default(0),
    }),
    effect: 'read',
    timeout: '60s',
    async run({ query, fromStep }, { signal }): Promise<object> {
      const patterns = query.split(/\s+/).map(literalPattern);
      const phrase = literalPattern(query);
      const matches: { step: number; from: string; text: string; handle?: string }[] = [];
      for await (const entry of archived()) {
        signal.throwIfAborted();
        if (entry.step < fromStep || (entry.role === 'user' && entry.kind === 'summary')) continue;
        const text = entryText(entry);
        const found = patterns.map((pattern) => text.search(pattern));
        if (found.includes(-1)) continue;
        if (matches.length >= MAX_MATCHES && entry.step > fromStep) return { matches, nextFromStep: entry.step };
        const at = text.search(phrase);
        const handle = entry.role === 'tool' ? entry.stored?.handle : undefined;
        matches.push({
          step: entry.step,
          from: speakerOf(entry),
          text: excerpt(text, at === -1 ? Math.min(...found) : at),
          handle,
        });
      }
      return matches.length > 0 ? { matches } : { matches, note: 'Nothing holds all those words. Try fewer.' };
    },
  });
}
