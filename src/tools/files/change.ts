// What write_file and edit_file share: showing a change, and making it.
import { mkdir } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { ToolError } from '../errors.js';
import { explainFault } from '../paths.js';

/** The largest file that is edited, or compared for a diff. */
export const MAX_EDIT_BYTES = 8 * 1024 * 1024;
const DIFF_MS = 300;

/** A unified diff. When the texts differ too much to compare quickly, it shows one replacing the other. */
export async function diffOf(name: string, before: string | undefined, after: string): Promise<string> {
  const { structuredPatch } = await import('diff');
  const options = { context: 3, timeout: DIFF_MS };
  const marked = (mark: string, text: string): string[] => (text ? [text.replace(/^(?=[\s\S])/gm, mark)] : []);
  const patch = before ? structuredPatch(name, name, before, after, '', '', options) : undefined;
  const body = patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    lines.join('\n'),
  ]) ?? [...marked('-', before ?? ''), ...marked('+', after)];
  const lines = body.length > 0 ? body : ['(no lines change)'];
  return [`--- ${before === undefined ? '/dev/null' : name}`, `+++ ${name}`, ...lines].join('\n');
}

/** Readers see the old file or the new one, never a part. The file keeps its mode. */
export async function save(name: string, real: string, bytes: Buffer): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  await mkdir(dirname(real), { recursive: true })
    .then(() => writeFileAtomic(real, bytes))
    .catch(explainFault(`"${name}" was not written`));
}

export function refuseBinaryFormat(name: string): void {
  if (!/^\.(pdf|docx?|xlsx?|pptx?|od[tsp]|png|jpe?g|gif|zip)$/i.test(extname(name))) return;
  throw new ToolError(`"${name}" was not written: text under that name would be a broken file.`, {
    next: 'a text format such as .md, .csv, .html or .svg.',
  });
}

/** Nobody approves what goes to the output folder, so a table there must hold nothing that a spreadsheet would run. */
export async function refuseFormulas(name: string, text: string): Promise<void> {
  if (!/\.[ct]sv$/i.test(name)) return;
  const { default: papa } = await import('papaparse');
  papa.parse<string[]>(text, {
    step({ data }): void {
      const formula = data.find((cell) => /^(=.|[+@-][^(|]{0,100}([a-z]\(|\|))/is.test(cell));
      if (formula === undefined) return;
      throw new ToolError(
        `"${name}" was not written: a spreadsheet would run ${JSON.stringify(formula.slice(0, 60))}.`,
        {
          next: "write the value itself, or put ' in front of the cell to keep it as text.",
        },
      );
    },
  });
}
