import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { defineTool, ToolError, z } from 'errand';
import { keyOf, loadNotes, progressOf, topicsOf } from '../lib/notes.js';

/** A document's text must not become a link, a tag or another cell. */
function plain(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\|<[*`]/g, '\\$&');
}

function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.map(plain).join(' | ')} |`).join('\n');
}

// Code builds the tables, so the report has every document however many there are.
export default defineTool({
  name: 'write_report',
  description: 'Write report.md from your overview and all the saved notes, once every document has its notes.',
  input: z.object({ overview: z.string().trim().min(1).max(3000) }),
  effect: 'idempotent',
  approval: false,
  timeout: '5m',
  async run({ overview }, context) {
    const notes = await loadNotes(context);
    const { next, unreadable } = await progressOf(notes, context);
    if (next.length > 0) throw new ToolError(`These documents still need notes: ${next.join(', ')}.`);
    const paths = [...new Set([...notes.values()].map(({ path }) => path))].sort();
    const rest = paths.reduce((text, path) => text.replaceAll(`[${path}]`, ''), overview);
    if (paths.length > 0 && (rest === overview || rest.includes('[data/'))) {
      throw new ToolError(`Cite only documents that have notes, each in its own brackets, as in [${paths[0]}].`);
    }

    const topics = topicsOf(context);
    const cell = (path: string, topic: string): string => {
      const { finding = '', quotation } = notes.get(keyOf({ path, topic })) ?? {};
      return quotation ? `${finding} (“${quotation}”)` : finding;
    };
    const found = paths.map((path) => [path, ...topics.map((topic) => cell(path, topic))]);
    const missed = unreadable.map(({ path, reason }) => [path, reason]);
    const report = [
      '## Overview',
      overview,
      '## Documents',
      table(['Document', ...topics], found),
      '## Not read',
      missed.length > 0 ? table(['File', 'Reason'], missed) : 'Every file was read.',
    ];
    await writeFile(join(await context.files.outputDir(), 'report.md'), `${report.join('\n\n')}\n`);
    return { path: 'output/report.md', documents: paths.length, unreadable };
  },
});
