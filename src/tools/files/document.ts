import { stat } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { offThread } from '../off-thread.js';
import { explainFault } from '../paths.js';
import { type Extracted, extractText, formatOf, type ReadOptions } from './extract.js';

type Options = ReadOptions & { signal?: AbortSignal };

const INLINE_BYTES = 1024 * 1024;

// Paging through a long PDF would otherwise parse all of it for every page. The key changes when the file does.
const recent = new LRUCache<string, Extracted>({
  maxSize: 16 * 1024 * 1024,
  sizeCalculation: ({ text }) => text.length + 1024,
  ttl: 300_000,
  ttlAutopurge: true,
});

/** The text of a text, PDF, DOCX or HTML file. A `ToolError` says why there is none, and leaves naming it to the caller. */
export async function readDocument(realPath: string, options?: Options): Promise<string> {
  return (await openDocument(realPath, options)).text;
}

/** As `readDocument`, with the encoding if that was a guess. */
export async function openDocument(realPath: string, { signal, ...options }: Options = {}): Promise<Extracted> {
  const { size, ino, mtimeMs, ctimeMs } = await stat(realPath).catch(explainFault('It cannot be read'));
  if (size <= INLINE_BYTES && formatOf(realPath) === 'text') return extractText(realPath, options);
  const key = JSON.stringify([realPath, size, ino, mtimeMs, ctimeMs, options]);
  // A file this young could change again within the same tick of the file system's clock.
  const settled = Date.now() - ctimeMs > 2000;
  const known = recent.get(key);
  if (known !== undefined) return known;
  const module = new URL('./extract.js', import.meta.url);
  const found = await offThread<typeof extractText>(module, 'extractText', [realPath, options], signal);
  if (settled) recent.set(key, found);
  return found;
}
