// The notes live in the run's output folder, so neither a long run's summaries nor a restart can lose one.
import { existsSync } from 'node:fs';
import { readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readDocument, type ToolContext } from 'errand';

export interface Note {
  path: string;
  topic: string;
  finding: string;
  quotation?: string;
}

export interface Progress {
  /** A few documents that still lack a note. */
  next: string[];
  /** Those that were passed over on the way. With nothing next, these are all of them. */
  unreadable: { path: string; reason: string }[];
}

const BATCH = { documents: 10, characters: 12_000 };

export function topicsOf({ inputs }: ToolContext): string[] {
  const topics = String(inputs.topics ?? '').split(/[,，、]/);
  const named = topics.map((topic) => topic.trim().toLowerCase()).filter(Boolean);
  return named.length > 0 ? [...new Set(named)] : ['summary'];
}

export function keyOf({ path, topic }: Pick<Note, 'path' | 'topic'>): string {
  return `${path}\n${topic}`;
}

export async function loadNotes({ files }: ToolContext): Promise<Map<string, Note>> {
  const file = join(await files.outputDir(), 'notes.json');
  const notes: Note[] = existsSync(file) ? JSON.parse(await readFile(file, 'utf8')) : [];
  return new Map(notes.map((note) => [keyOf(note), note]));
}

export async function storeNotes(notes: Map<string, Note>, { files }: ToolContext): Promise<void> {
  const file = join(await files.outputDir(), 'notes.json');
  await writeFile(`${file}.new`, JSON.stringify([...notes.values()]));
  await rename(`${file}.new`, file);
}

/** Every file under data/ that is not hidden. */
export async function listDocuments(context: ToolContext, folder = 'data'): Promise<string[]> {
  const paths: string[] = [];
  for (const entry of await readdir(await context.files.readable(folder), { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (entry.name.startsWith('.')) continue;
    // A folder that cannot be opened stays in the list, and so is named as unreadable.
    paths.push(...(entry.isDirectory() ? await listDocuments(context, path).catch(() => [path]) : [path]));
  }
  return paths.sort();
}

export async function textOf(path: string, { files, signal }: ToolContext): Promise<string> {
  const text = await readDocument(await files.readable(path), { signal });
  if (text.trim() === '') throw new Error('It is empty.');
  return text;
}

export async function progressOf(notes: Map<string, Note>, context: ToolContext): Promise<Progress> {
  const topics = topicsOf(context);
  const progress: Progress = { next: [], unreadable: [] };
  let characters = 0;
  for (const path of await listDocuments(context)) {
    if (topics.every((topic) => notes.has(keyOf({ path, topic })))) continue;
    try {
      characters += (await textOf(path, context)).length;
    } catch (error) {
      context.signal.throwIfAborted();
      progress.unreadable.push({ path, reason: (error as Error).message });
      continue;
    }
    if (progress.next.length > 0 && characters > BATCH.characters) break;
    if (progress.next.push(path) === BATCH.documents) break;
  }
  return progress;
}
