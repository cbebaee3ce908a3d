import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { z } from 'zod';
import type { Knowledge } from '../../storage/knowledge.js';
import { defineTool, type ToolContext, type ToolDefinition } from '../definition.js';
import { ToolError } from '../errors.js';
import { type FoundFile, findFiles, type Skipped, skippedFields } from '../files/walk.js';
import { isWithin, OUTPUTS } from '../paths.js';

const DOCUMENT = /(\.(md|markdown|mdx|txt|text|rst|adoc|org|tex|html?|pdf|docx|csv|tsv|jsonl?|ya?ml)|(^|\/)[^./]+)$/i;
/** Hidden files, and the lock files that Office keeps beside an open document. */
const CLUTTER = /(^|\/)(\.|~\$)[^/]*$/;

export function searchKnowledgeTool(knowledge: Knowledge): ToolDefinition {
  return defineTool({
    name: 'search_knowledge',
    description:
      'Search a folder of documents (text, Markdown, PDF, Word, HTML) for the passages that best answer a question. ' +
      'Cite the source of each passage that you use.',
    input: z.strictObject({
      query: z.string().trim().min(1),
      folder: z.string().optional().describe('By default, all that you may read'),
      limit: z.int().min(1).max(20).default(5),
    }),
    effect: 'read',
    // The first search of a folder reads all of it. What is indexed by then is kept for the next attempt.
    timeout: '5m',
    group: 'memory',
    async run({ query, folder, limit }, context): Promise<object> {
      const { root, allow, signal } = context;
      const folders = folder && !/^\.[\\/]?$/.test(folder) ? [folder] : allow.read;
      if (folders.length === 0) {
        throw new ToolError('This agent may read no folder.', { cause: 'its allow.read is empty.' });
      }
      const { documents, skipped } = await findDocuments(folders, context);
      const { openDocument, readDocument } = await import('../files/document.js');
      const answer = await knowledge.search({
        query,
        limit,
        signal,
        documents: new Map(documents.map(({ path, real }) => [path, real])),
        read: (path) => readDocument(path, { signal }),
        isGone: async (name) => !(await stat(resolve(root, name)).catch(() => undefined)),
      });
      const unread = answer.skipped.map(({ source, reason }) => ({ path: source, error: reason }));
      const cited = documents.filter(
        ({ path }) => !/\.(pdf|docx)$/i.test(path) && answer.passages.some(({ source }) => source === path),
      );
      const opened = await Promise.all(cited.map(({ real }) => openDocument(real, { signal }).catch(() => undefined)));
      const guessed = new Set(opened.flatMap((document) => document?.guessedEncoding ?? []));
      return {
        passages: answer.passages,
        ...(guessed.size > 0 && { guessedEncodings: [...guessed] }),
        documents: documents.length - unread.length,
        ...skippedFields([...unread, ...skipped]),
      };
    },
  });
}

async function findDocuments(
  folders: string[],
  context: ToolContext,
): Promise<{ documents: FoundFile[]; skipped: Skipped[] }> {
  const { found, skipped } = await findFiles({ paths: folders }, context);
  // What the run wrote is no source for it, unless that is asked for by name.
  const outputs = resolve(context.root, OUTPUTS);
  const isOutput = (path: string): boolean => isWithin(outputs, resolve(context.root, path));
  const files = found.filter(({ path }) => !CLUTTER.test(path) && (!isOutput(path) || folders.some(isOutput)));
  const others = files.filter(({ path }) => !DOCUMENT.test(path));
  return {
    documents: files.filter(({ path }) => DOCUMENT.test(path)),
    // The output folder is missing until something is written, which is no fault.
    skipped: [
      ...skipped.filter(({ path }) => path !== OUTPUTS),
      ...others.map(({ path }) => ({ path, error: 'Files of this kind are not searched.' })),
    ],
  };
}
