import { z } from 'zod';
import { messageOf } from '../../core/text.js';
import { defineTool, type Workspace } from '../definition.js';
import { ToolError } from '../errors.js';
import { exists } from '../paths.js';
import { diffOf, MAX_EDIT_BYTES, refuseBinaryFormat, refuseFormulas, save } from './change.js';
import { plainText, readBytes } from './extract.js';

const input = z.object({
  path: z.string().min(1).describe('A file name such as report.md'),
  content: z.string().describe('The whole text, or the handle of a large result'),
});

async function targetOf(
  { path, content }: z.output<typeof input>,
  files: Workspace,
): ReturnType<Workspace['writable']> {
  refuseBinaryFormat(path);
  if (/[\\/]$/.test(path)) throw new ToolError(`"${path}" names a folder.`, { next: 'add a file name.' });
  const target = await files.writable(path);
  if (target.inOutput) await refuseFormulas(path, content);
  return target;
}

export const writeFileTool = defineTool({
  name: 'write_file',
  description:
    "Save a text file, replacing any of that name. It goes to this run's output folder, unless the path is in a " +
    'project folder that you may write to. output/NAME always means the output folder.',
  input,
  effect: 'idempotent',
  timeout: '1m',
  approval: async ({ path }, { files }): Promise<boolean> => !(await files.writable(path)).inOutput,
  async preview(args, { files }): Promise<string | undefined> {
    const { path, inOutput } = await targetOf(args, files);
    if (inOutput) return undefined;
    const before = (await exists(path)) ? await currentText(path) : undefined;
    return diffOf(files.display(path), before, args.content);
  },
  async run(args, { files }): Promise<object> {
    const { path, inOutput } = await targetOf(args, files);
    const bytes = Buffer.from(args.content);
    await save(args.path, path, bytes);
    const note = "Saved in this run's output folder. No project file was changed.";
    return { path: files.display(path), bytes: bytes.length, ...(inOutput && { note }) };
  },
});

async function currentText(path: string): Promise<string> {
  try {
    return (await plainText(await readBytes(path, MAX_EDIT_BYTES))).text;
  } catch (error) {
    return `(The file that would be replaced cannot be shown. ${messageOf(error).split('\n', 1)[0]})\n`;
  }
}
