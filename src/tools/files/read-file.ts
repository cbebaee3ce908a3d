import { z } from 'zod';
import { jsonBytes } from '../../core/compaction.js';
import { defineTool } from '../definition.js';
import { ToolError } from '../errors.js';
import { PAGE_BYTES, pageEnd, wordStart } from '../paging.js';
import { openDocument } from './document.js';
import { nothingRead, type Skipped, skip, strings } from './walk.js';

const MAX_PATHS = 100;
/** With less room than this, the next file waits for the next page. */
const LEAST_BYTES = 1000;

type FilePage =
  | { path: string; text: string; guessedEncoding?: string; offset?: number; totalChars?: number; note?: string }
  | Skipped;

export const readFileTool = defineTool({
  name: 'read_file',
  description:
    'Read text, PDF, DOCX or HTML files. Long content comes in pages: when the result has `next`, call again with ' +
    'exactly those arguments to read on.',
  input: z
    .object({
      path: z
        .union([z.string(), z.array(z.string()).max(MAX_PATHS)])
        .optional()
        .describe('One file'),
      paths: strings(z.string(), MAX_PATHS).optional().describe('Several files'),
      offset: z.int().min(0).default(0).describe('The character to start at, in the first file'),
      encoding: z.string().optional().describe('Only if the text came out garbled, such as windows-1252 or gb18030'),
      raw: z.boolean().optional().describe('Give the source of HTML, not its text'),
    })
    .refine(({ path, paths }) => path?.length || paths, 'give either path or paths'),
  effect: 'read',
  timeout: '2m',
  handles: ['path', 'paths'],
  async run({ path, paths, offset, ...options }, { files: workspace, signal }): Promise<object> {
    const wanted = [...new Set([path ?? [], paths ?? []].flat())];
    const files: FilePage[] = [];
    for (const [index, name] of wanted.entries()) {
      const rest = { paths: wanted.slice(index), ...options };
      const room = PAGE_BYTES - jsonBytes([files, rest, name]);
      if (room < LEAST_BYTES && index > 0) return { files, next: rest };
      try {
        const { text, guessedEncoding } = await openDocument(await workspace.readable(name), { ...options, signal });
        if (index === 0 && offset > text.length) {
          throw new ToolError(`The offset is past the file's ${text.length} characters.`);
        }
        const start = index === 0 ? wordStart(text, offset) : 0;
        const end = pageEnd(text, start, Math.max(room, LEAST_BYTES));
        files.push({
          path: name,
          text: text.slice(start, end),
          guessedEncoding,
          ...(end - start < text.length && { offset: start, totalChars: text.length }),
          ...(text === '' && { note: 'The file is empty.' }),
        });
        if (end < text.length) return { files, next: { ...rest, offset: end } };
      } catch (error) {
        files.push(skip(name, error));
      }
    }
    if (files.every((file) => 'error' in file)) throw nothingRead(files);
    return { files };
  },
});
