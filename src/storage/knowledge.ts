import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../core/text.js';
import type { Database, GetDatabase } from './database/database.js';
import type { DocumentRow } from './database/schema.js';
import {
  markDocument,
  type NewDocument,
  PASSAGES_PER_WRITE,
  removeDocuments,
  SHELF,
  UNFINISHED,
  writeDocuments,
} from './search/documents.js';
import { splitPassages } from './search/passages.js';
import type { Search } from './search/search.js';

const MAX_FILE_BYTES = 50 * 1024 * 1024;
const MAX_DOCUMENT_CHARS = 5_000_000;
const EMBED_MS = 60_000;

export interface KnowledgeQuery {
  query: string;
  limit: number;
  /** The only documents that may be found: each one's file, by a name that is the same on every worker. */
  documents: Map<string, string>;
  /** Asked of the other documents in the index, which leave it if their file was deleted. */
  isGone(name: string): Promise<boolean>;
  read(path: string): Promise<string>;
  signal: AbortSignal;
}

export interface KnowledgeAnswer {
  /** Best first. `part` counts a document's passages from 1. */
  passages: { source: string; part: number; parts: number; text: string }[];
  /** How many documents were new or changed. */
  indexed: number;
  skipped: { source: string; reason: string }[];
}

export interface Knowledge {
  /** Indexes what has changed, and then searches. */
  search(query: KnowledgeQuery): Promise<KnowledgeAnswer>;
}

class Unreadable extends Error {}

export function createKnowledge(getDatabase: GetDatabase, search: Search): Knowledge {
  let line: Promise<unknown> = Promise.resolve();

  return {
    async search(request: KnowledgeQuery): Promise<KnowledgeAnswer> {
      // Runs that ask at once take turns, so that only the first reads and embeds a changed file.
      const refreshing = line.then(async () => {
        const refreshed = await refresh(await getDatabase(), request);
        await search.embedFor(SHELF, EMBED_MS);
        return refreshed;
      });
      line = refreshing.catch(() => {});
      const { current, indexed, skipped } = await refreshing;
      const allowed = new Set<number>();
      for (const { first_n, parts } of current.values()) for (let n = 0; n < parts; n++) allowed.add(first_n + n);
      const found = await search.find(SHELF, request.query, request.limit, (n) => allowed.has(n));
      const passages = found.map(({ n, source, text }) => {
        const { first_n, parts } = current.get(source) as DocumentRow;
        return { source, part: n - first_n + 1, parts, text };
      });
      return { passages, indexed, skipped };
    },
  };
}

async function refresh(
  database: Database,
  request: KnowledgeQuery,
): Promise<Omit<KnowledgeAnswer, 'passages'> & { current: Map<string, DocumentRow> }> {
  const rows = await database.db.selectFrom('errand_documents').selectAll().execute();
  const known = new Map(rows.map((row) => [row.name, row]));
  const current = new Map<string, DocumentRow>();
  const skipped: KnowledgeAnswer['skipped'] = [];
  let indexed = 0;
  const changed: NewDocument[] = [];
  let waiting = 0;
  const write = async (): Promise<void> => {
    waiting = 0;
    for (const row of await writeDocuments(database, changed.splice(0))) current.set(row.name, row);
  };
  for (const [name, path] of request.documents) {
    // What was read is still written, so that the next search goes on from there.
    if (request.signal.aborted) break;
    try {
      const found = await examine(database, name, path, known.get(name), request);
      if (found.hash !== known.get(name)?.hash) indexed++;
      if ('texts' in found) {
        changed.push(found);
        waiting += found.texts.length;
      } else current.set(name, found);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      skipped.push({ source: name, reason: error.message });
    }
    if (waiting >= PASSAGES_PER_WRITE) await write();
  }
  await write();
  request.signal.throwIfAborted();
  const gone: DocumentRow[] = [];
  for (const row of rows) if (!current.has(row.name) && (await request.isGone(row.name))) gone.push(row);
  await removeDocuments(database, gone);
  return { current, indexed, skipped };
}

/** Gives the document's row while that is current, and otherwise what to write. */
async function examine(
  database: Database,
  name: string,
  path: string,
  known: DocumentRow | undefined,
  { read }: KnowledgeQuery,
): Promise<DocumentRow | NewDocument> {
  const unreadable = (error: unknown): never => {
    throw new Unreadable(messageOf(error));
  };
  const { size, mtimeMs, ctimeMs } = await stat(path).catch(unreadable);
  const stamp = `${size}:${mtimeMs}:${ctimeMs}`;
  if (known?.stamp === stamp) return known;
  if (size > MAX_FILE_BYTES) throw new Unreadable('It is over 50 MB. Split it.');
  const hasher = createHash('sha256');
  await pipeline(createReadStream(path), hasher).catch(unreadable);
  const hash = hasher.digest('hex');
  if (known?.hash === hash && known.stamp !== UNFINISHED) {
    await markDocument(database, known, { stamp });
    return known;
  }
  const text = await read(path).catch(unreadable);
  if (text.length > MAX_DOCUMENT_CHARS) throw new Unreadable('It has over 5 million characters. Split it.');
  return { name, stamp, hash, texts: splitPassages(text) };
}
