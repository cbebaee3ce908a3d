import { defineTool, type ToolContext, ToolError, z } from 'errand';
import { keyOf, listDocuments, loadNotes, type Note, progressOf, storeNotes, textOf, topicsOf } from '../lib/notes.js';

function letters(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

function figures(text: string): string[] {
  return (text.normalize('NFKC').match(/\d+(?:[.,]\d+)*/g) ?? []).map((figure) => figure.replaceAll(',', ''));
}

/** Errand's grounding does not see what a model stores through a project's own tool, so the tool holds it to the text. */
function problemWith({ topic, finding, quotation = '' }: Note, text: string, topics: string[]): string | undefined {
  if (!topics.includes(topic)) return `the topic must be one of: ${topics.join(', ')}`;
  if (letters(finding) === 'notstated' && quotation === '') return undefined;
  if (letters(quotation) === '' || !letters(text).includes(letters(quotation)))
    return 'the quotation must be a passage copied exactly from this document';
  const known = new Set(figures(text));
  const unknown = figures(finding).filter((figure) => !known.has(figure));
  return unknown.length > 0 ? `this document does not have the figure ${unknown.join(', ')}` : undefined;
}

async function whatNext(notes: Map<string, Note>, context: ToolContext): Promise<object> {
  const { next, unreadable } = await progressOf(notes, context);
  return next.length > 0 ? { next, topics: topicsOf(context) } : { next, unreadable };
}

const nextDocuments = defineTool({
  name: 'next_documents',
  description: 'The next few documents that still need notes.',
  input: z.object({}),
  effect: 'read',
  timeout: '5m',
  run: async (_args, context) => whatNext(await loadNotes(context), context),
});

const saveNotes = defineTool({
  name: 'save_notes',
  description: 'Save notes on documents that you have read, and get the next documents.',
  input: z.object({
    notes: z
      .array(
        z.object({
          path: z.string(),
          topic: z.string().trim().toLowerCase(),
          finding: z.string().trim().min(1).max(600),
          quotation: z.string().trim().max(600).optional(),
        }),
      )
      .min(1),
  }),
  // It changes only the run's own output folder, and a note saved twice replaces itself.
  effect: 'idempotent',
  approval: false,
  timeout: '5m',
  async run({ notes }, context) {
    const saved = await loadNotes(context);
    const paths = new Set(await listDocuments(context));
    const texts = new Map<string, string>();
    const refused: string[] = [];
    for (const note of notes) {
      const { path, topic } = note;
      if (paths.has(path) && !texts.has(path)) texts.set(path, await textOf(path, context).catch(() => ''));
      const text = texts.get(path);
      const problem = text ? problemWith(note, text, topicsOf(context)) : 'there is no such readable document';
      if (problem) refused.push(`${path}, ${topic}: ${problem}.`);
      else saved.set(keyOf(note), note);
    }
    if (refused.length === notes.length) throw new ToolError(`No note was saved. ${refused.join(' ')}`);
    await storeNotes(saved, context);
    return { ...(refused.length > 0 && { refused }), ...(await whatNext(saved, context)) };
  },
});

export default [nextDocuments, saveNotes];
