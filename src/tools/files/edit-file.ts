import { z } from 'zod';
import { defineTool, type Workspace } from '../definition.js';
import { ToolError } from '../errors.js';
import { exists } from '../paths.js';
import { diffOf, MAX_EDIT_BYTES, refuseBinaryFormat, refuseFormulas, save } from './change.js';
import { plainText, readBytes } from './extract.js';

const input = z.object({
  path: z.string().min(1),
  oldText: z.string().min(1).describe('The exact text to replace, with enough around it to occur only once'),
  newText: z.string(),
  all: z.boolean().default(false).describe('Replace every occurrence'),
});

interface Edit {
  path: string;
  inOutput: boolean;
  before: string;
  after: string;
  bytes: Buffer;
  replaced: number;
}

export const editFileTool = defineTool({
  name: 'edit_file',
  description: 'Replace a piece of text in a text file, and leave the rest of it exactly as it is.',
  input,
  // Made twice, an edit whose new text holds the old would apply twice.
  effect: 'write',
  timeout: '1m',
  approval: async ({ path }, { files }): Promise<boolean> => !(await files.writable(path)).inOutput,
  async preview(args, { files }): Promise<string | undefined> {
    // An output file may come from an earlier call of the same step, so it need not exist yet.
    if ((await files.writable(args.path)).inOutput) return undefined;
    const { path, before, after } = await planEdit(args, files);
    return diffOf(files.display(path), before, after);
  },
  async run(args, { files }): Promise<object> {
    const { path, inOutput, after, bytes, replaced } = await planEdit(args, files);
    if (inOutput) await refuseFormulas(args.path, after);
    await save(args.path, path, bytes);
    return { path: files.display(path), replaced };
  },
});

async function planEdit(
  { path: name, oldText, newText, all }: z.output<typeof input>,
  files: Workspace,
): Promise<Edit> {
  refuseBinaryFormat(name);
  const { path, inOutput } = await files.writable(name);
  if (!(await exists(path))) {
    throw new ToolError(`"${name}" is not among the files that this agent may change.`, { next: 'write_file.' });
  }
  const original = await readBytes(path, MAX_EDIT_BYTES);
  const { text: before, encoding } = await plainText(original);

  // read_file shows every line ending as \n and every accent composed, so the model's text may differ in those.
  const ending = /\r\n?|\n/.exec(before)?.[0] ?? '\n';
  const asSaved = (text: string): string => text.replace(/\r?\n/g, ending);
  const forms = [asSaved(oldText), oldText, asSaved(oldText).normalize('NFD')];
  const parts = before.split(forms.find((form) => before.includes(form)) ?? oldText);
  const replaced = parts.length - 1;
  if (replaced === 0) {
    throw new ToolError(`oldText is not in "${name}". Nothing was changed.`, {
      next: 'read the file again (with raw for HTML) and copy the text exactly, with its spaces.',
    });
  }
  if (replaced > 1 && !all) {
    throw new ToolError(`oldText occurs ${replaced} times in "${name}". Nothing was changed.`, {
      next: 'include more of the text around it, or set all.',
    });
  }
  if (replaced * newText.length > MAX_EDIT_BYTES) {
    throw new ToolError(`The edit would add more than ${MAX_EDIT_BYTES >> 20} MB. Nothing was changed.`);
  }
  const after = parts.join(asSaved(newText));
  return { path, inOutput, before, after, replaced, bytes: await encodeLike(original, encoding, before, after) };
}

/** Writes `after` in the file's own encoding, byte order and mark, or refuses when any character would be lost. */
async function encodeLike(original: Buffer, encoding: string, before: string, after: string): Promise<Buffer> {
  const { default: iconv } = await import('iconv-lite');
  for (const addBOM of [false, true]) {
    if (!original.equals(iconv.encode(before, encoding, { addBOM }))) continue;
    const bytes = iconv.encode(after, encoding, { addBOM });
    if (iconv.decode(bytes, encoding) === after) return bytes;
  }
  throw new ToolError(`The file is in ${encoding}, and saving this edit in it would lose characters.`, {
    next: 'other characters, or write_file, which saves the whole file as UTF-8.',
  });
}
