import { stat } from 'node:fs/promises';
import { z } from 'zod';
import { jsonBytes } from '../../core/compaction.js';
import { defineTool } from '../definition.js';
import { PAGE_BYTES } from '../paging.js';
import { extensionsSchema, findFiles, skippedFields } from './walk.js';

export const listFilesTool = defineTool({
  name: 'list_files',
  description: 'List the files in a folder and its subfolders, with their sizes. With no path, list all you may read.',
  input: z.object({
    path: z.string().optional().describe('A folder'),
    extensions: extensionsSchema,
    offset: z.int().min(0).default(0).describe('The nextOffset of the page before'),
  }),
  effect: 'read',
  timeout: '1m',
  async run({ path = '.', extensions, offset }, context): Promise<object> {
    const { found, skipped } = await findFiles({ paths: [path], extensions }, context);
    const left = skippedFields(skipped);
    const files: { path: string; bytes?: number }[] = [];
    let room = PAGE_BYTES - jsonBytes(left);
    for (const file of found.slice(offset)) {
      const entry = { path: file.path, bytes: (await stat(file.real).catch(() => undefined))?.size };
      room -= jsonBytes(entry) + 1;
      if (room < 0 && files.length > 0) break;
      files.push(entry);
    }
    const end = offset + files.length;
    return {
      files,
      total: found.length,
      ...(end < found.length && { nextOffset: end }),
      ...(found.length === 0 && { note: 'There are no such files.' }),
      ...left,
    };
  },
});
