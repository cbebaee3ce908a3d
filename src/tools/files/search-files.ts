import { z } from 'zod';
import { messageOf } from '../../core/text.js';
import { defineTool } from '../definition.js';
import { ToolError } from '../errors.js';
import { offThread } from '../off-thread.js';
import { literalPattern, PAGE_BYTES } from '../paging.js';
import type { searchTexts } from './scan.js';
import { extensionsSchema, findFiles, nothingRead, pathsSchema, skippedFields } from './walk.js';

/** Room for the names of skipped files. */
const SKIPPED_BYTES = 4000;

export const searchFilesTool = defineTool({
  name: 'search_files',
  description:
    'Find the lines that hold some text, in text, PDF, DOCX and HTML files. To read around a match, give its path ' +
    'and offset to read_file.',
  input: z.object({
    query: z.string().min(1).max(1000).describe('Text to find within one line'),
    paths: pathsSchema.optional().describe('Files or folders; by default all you may read'),
    extensions: extensionsSchema,
    regex: z.boolean().default(false).describe('The query is a JavaScript regular expression'),
    caseSensitive: z.boolean().default(false),
    offset: z.int().min(0).default(0).describe('The nextOffset of the page before'),
  }),
  effect: 'read',
  timeout: '2m',
  handles: ['paths'],
  async run({ query, regex, caseSensitive, offset, ...selection }, context): Promise<object> {
    const pattern = compile(regex ? query.normalize() : literalPattern(query.normalize()).source, caseSensitive);
    const { found, skipped } = await findFiles(selection, context);
    const { matches, total, ...scan } = await offThread<typeof searchTexts>(
      new URL('./scan.js', import.meta.url),
      'searchTexts',
      [found, { pattern, offset, pageBytes: PAGE_BYTES - SKIPPED_BYTES }],
      context.signal,
    );
    const filesSearched = found.length - scan.skipped.length;
    const left = [...skipped, ...scan.skipped];
    if (filesSearched === 0 && left.length > 0) throw nothingRead(left);
    const hint = !regex && /[|*\\^$[]/.test(query) ? ' It was taken as plain text; set regex for a pattern.' : '';
    return {
      matches,
      total,
      filesSearched,
      guessedEncodings: scan.guessedEncodings,
      ...(offset + matches.length < total && { nextOffset: offset + matches.length }),
      ...(total === 0 && { note: `No line matches the query.${hint}` }),
      ...skippedFields(left),
    };
  },
});

function compile(source: string, caseSensitive: boolean): RegExp {
  // Unicode mode refuses harmless escapes such as \- and \_, so it is on only where the pattern needs it.
  const unicode = /\\[pPu]\{|[^\0-\uffff]/u.test(source);
  try {
    return new RegExp(source, (caseSensitive ? '' : 'i') + (unicode ? 'u' : ''));
  } catch (error) {
    throw new ToolError(messageOf(error), { next: 'correct the pattern, or leave regex out to find plain text.' });
  }
}
