// Tools as an eval runs them: reads are real, and nothing else leaves the run's output folder.
import { copyFile, mkdir, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Stub, Stubs } from '../core/eval-case.js';
import { fits } from '../core/eval-match.js';
import type { JsonObject } from '../core/json.js';
import type { OutputFolder } from '../storage/blobs.js';
import type { ToolContext, ToolDefinition, Workspace } from '../tools/definition.js';
import { save } from '../tools/files/change.js';
import { exists, OUTPUTS, realPathOf, withSlashes } from '../tools/paths.js';
import { resultText } from '../tools/result-text.js';

/** The built-in effects that change nothing but what `files.writable` gives them. No other tool can take these names. */
export const FILE_WRITERS = ['write_file', 'edit_file', 'make_chart', 'query_table'];
/** The folder, in a run's output, that holds its copies of project files. */
const COPIES = 'project';

/** What one run's stubs remember. */
export interface Tally {
  count(name: string): Promise<number>;
  /** Adds one, and gives the new count. */
  add(name: string): Promise<number>;
}

export interface Stage {
  stubs(): Promise<Stubs>;
  tally: Tally;
  output: OutputFolder;
}

async function isFile(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isFile() === true;
}

/** A write to a project file goes to a copy, which later reads of that path then see. */
function withCopies({ files, root }: ToolContext, output: OutputFolder): Workspace {
  const originals = new Map<string, string>();
  const copyOf = async (real: string): Promise<string> => {
    const name = withSlashes(files.display(real)).replace(/(?<=^|\/)\.\.(?=\/|$)|:/g, '_');
    return join((await realPathOf(output.dir)) ?? output.dir, COPIES, name);
  };
  const writable: Workspace['writable'] = async (path) => {
    const target = await files.writable(path);
    if (target.inOutput) return target;
    await files.outputDir();
    const copy = await copyOf(target.path);
    await mkdir(dirname(copy), { recursive: true });
    if (!(await exists(copy)) && (await isFile(target.path))) await copyFile(target.path, copy);
    originals.set(copy, target.path);
    return { path: copy, inOutput: false };
  };
  return {
    writable,
    async readable(path) {
      // Asked first, since that also fetches what other workers wrote.
      const original = files.readable(path);
      await original.catch(() => undefined);
      const copied = await isFile(await copyOf(resolve(root, path)));
      return copied ? (await writable(path)).path : original;
    },
    outputDir: () => files.outputDir(),
    display: (real) => files.display(originals.get(real) ?? real),
  };
}

async function stubFor(tool: string, args: JsonObject, stubs: Stubs, tally: Tally): Promise<Stub | undefined> {
  const listed = Object.hasOwn(stubs, tool) ? (stubs[tool] ?? []) : [];
  for (const [at, stub] of listed.entries()) {
    if (!fits(stub.when ?? {}, args)) continue;
    if (stub.after !== undefined && (await tally.count(stub.after)) === 0) continue;
    if (stub.times === undefined || (await tally.add(`${tool} ${at}`)) <= stub.times) return stub;
  }
  return undefined;
}

async function play(
  { result, files: written = {}, error, as = 'ToolError' }: Stub,
  files: Workspace,
): Promise<unknown> {
  for (const [name, text] of Object.entries(written))
    await save(name, (await files.writable(`${OUTPUTS}/${name}`)).path, Buffer.from(text));
  // The toolbox knows its errors by name.
  if (error !== undefined) throw Object.assign(new Error(error), { name: as });
  return result;
}

/** Validation, effect, approval and fallback stay as they are. Usable by any loop that runs tools through the toolbox. */
export function stagedTool(tool: ToolDefinition, { stubs: load, tally, output }: Stage): ToolDefinition {
  const staged = (context: ToolContext): ToolContext => ({ ...context, files: withCopies(context, output) });
  const { preview } = tool;
  return {
    ...tool,
    // A stub must not be served to a real run, nor the reverse, and a simulated result fits no schema.
    cache: undefined,
    output: undefined,
    preview: preview && ((args, context) => preview.call(tool, args, staged(context))),
    async run(input, given) {
      const [args, context, stubs] = [input as JsonObject, staged(given), await load()];
      const stub = await stubFor(tool.name, args, stubs, tally);
      const harmless = (tool.effectOf?.(args) ?? tool.effect) === 'read' || FILE_WRITERS.includes(tool.name);
      let value: unknown = { ok: true };
      if (stub && !stub.real) value = await play(stub, context.files);
      else if (stub || harmless) {
        value = await tool.run(args, context);
        if (tool.output) value = await resultText(tool, value);
      }
      if (Object.values(stubs).some((list) => list.some(({ after }) => after === tool.name)))
        await tally.add(tool.name);
      return value;
    },
  };
}
