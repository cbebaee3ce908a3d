import { z } from 'zod';
import { defineTool } from '../definition.js';
import { ToolError } from '../errors.js';
import { offThread } from '../off-thread.js';
import type { countInTexts } from './scan.js';
import { extensionsSchema, findFiles, nothingRead, pathsSchema, skippedFields, strings } from './walk.js';

export const countKeywordsTool = defineTool({
  name: 'count_keywords',
  description: 'Count how often each keyword occurs in files, in any case and language, also inside longer words.',
  input: z.object({
    paths: pathsSchema.describe('Files or folders'),
    keywords: strings(z.string().min(1).max(200), 200),
    extensions: extensionsSchema,
    wholeWord: z.boolean().default(false).describe('Do not count a keyword inside a longer word'),
    perFile: z.boolean().default(false).describe("Also give each file's counts"),
  }),
  effect: 'read',
  timeout: '2m',
  handles: ['paths'],
  async run({ keywords, wholeWord, perFile, ...selection }, context): Promise<object> {
    const { found, skipped } = await findFiles(selection, context);
    if (found.length === 0) throw new ToolError('There are no files there to count in.', { next: 'list_files.' });
    const { counted, ...scan } = await offThread<typeof countInTexts>(
      new URL('./scan.js', import.meta.url),
      'countInTexts',
      [found, keywords, wholeWord],
      context.signal,
    );
    const left = [...skipped, ...scan.skipped];
    if (counted.length === 0) throw nothingRead(left);
    const sum = (files: typeof counted): Record<string, number> =>
      Object.fromEntries(keywords.map((word, at) => [word, files.reduce((n, file) => n + (file.counts[at] ?? 0), 0)]));
    return {
      counts: sum(counted),
      filesCounted: counted.length,
      guessedEncodings: scan.guessedEncodings,
      ...(perFile && { perFile: counted.map((file) => ({ path: file.path, counts: sum([file]) })) }),
      ...skippedFields(left),
    };
  },
});
