import { z } from 'zod';
import { MAX_MEMORY_CHARS, MEMORY_KINDS } from '../../storage/memory.js';
import type { Storage } from '../../storage/storage.js';
import { defineTool, type ToolDefinition } from '../definition.js';
import { searchKnowledgeTool } from './search-knowledge.js';

/** The agent and the user come from the run, never from the model's arguments. */
export function memoryTools({ memory, knowledge }: Pick<Storage, 'memory' | 'knowledge'>): ToolDefinition[] {
  const remember = defineTool({
    name: 'remember',
    description:
      'Keep one thing for later runs with this user. Write it so that it is clear on its own. ' +
      'If it replaces an older memory, forget that one.',
    input: z.strictObject({
      text: z.string().trim().min(1).max(MAX_MEMORY_CHARS),
      kind: z
        .enum(MEMORY_KINDS)
        .default('conclusion')
        .describe('preference: the user stated it. conclusion: you worked it out. fact: a tool result confirmed it.'),
    }),
    effect: 'idempotent',
    approval: false,
    timeout: '30s',
    group: 'memory',
    async run({ text, kind }, { agent, user, runId }): Promise<object> {
      const [id] = await memory.add({ agent, user }, { kind, text, runId });
      return { id, remembered: true };
    },
  });

  const recall = defineTool({
    name: 'recall',
    description: 'Search what earlier runs with this user remembered. The best matches come first.',
    input: z.strictObject({ query: z.string().trim().min(1), limit: z.int().min(1).max(50).default(5) }),
    effect: 'read',
    timeout: '30s',
    group: 'memory',
    async run({ query, limit }, { agent, user }): Promise<object> {
      const found = await memory.recall({ agent, user }, query, limit);
      return { memories: found.map(({ id, kind, text, runId, createdAt }) => ({ id, kind, text, runId, createdAt })) };
    },
  });

  const forget = defineTool({
    name: 'forget',
    description: 'Delete one memory that is wrong, out of date or no longer wanted.',
    input: z.strictObject({ id: z.string().trim().min(1).describe('As given by recall or remember') }),
    effect: 'idempotent',
    approval: false,
    timeout: '30s',
    group: 'memory',
    async run({ id }, { agent, user }): Promise<object> {
      if (await memory.forget({ agent, user }, id)) return { id, forgotten: true };
      // Not an error, since an earlier attempt of this very call may have deleted it.
      return { id, forgotten: false, note: 'No memory has this id now. Use recall to see what is still kept.' };
    },
  });

  return [remember, recall, forget, searchKnowledgeTool(knowledge)];
}
