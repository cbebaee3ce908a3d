// Decides which files one call may touch. Every decision is made on real paths, after links are followed.
import { mkdir, mkdtemp, readdir, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join, normalize, relative, resolve, sep } from 'node:path';
import { didYouMean } from '../core/nearest.js';
import type { Allow } from '../core/schemas.js';
import { messageOf } from '../core/text.js';
import { HANDLE_PATTERN } from '../core/transcript.js';
import type { BlobStore, OutputFolder } from '../storage/blobs.js';
import type { Workspace } from './definition.js';
import { RetryableError, ToolError } from './errors.js';
import { exists, isPrivate, isWithin, OUTPUTS, realPathOf, withSlashes } from './paths.js';
import { requireResult } from './results.js';
import { includesHost } from './web/hosts.js';

const DATA = 'data';

export interface WorkspaceOptions {
  root: string;
  /** A folder that stands in for the project's own `data`. */
  data?: string;
  allow: Allow;
  output: OutputFolder;
  blobs: BlobStore;
}

export interface CallWorkspace extends Workspace {
  /** Whether the call was given a place in the output folder to write to. */
  readonly mayHaveWritten: boolean;
  /** Removes the files that stood for handles. */
  close(): Promise<void>;
}

/** The real paths of the folders that the rules speak of. */
interface Places {
  root: string;
  own: string;
  outputs: string;
  read: string[];
  write: string[];
}

/** A workspace serves one call. Making one touches no file. */
export function createWorkspace(options: WorkspaceOptions): CallWorkspace {
  return new ConfinedWorkspace(options);
}

class ConfinedWorkspace implements CallWorkspace {
  mayHaveWritten = false;
  private loading?: Promise<Places>;
  private places?: Places;
  /** The handle that each temporary file stands for. */
  private readonly handles = new Map<string, string>();

  constructor(private readonly options: WorkspaceOptions) {}

  // The four below are bound, since tools destructure their context.
  readonly readable = async (path: string): Promise<string> => {
    if (HANDLE_PATTERN.test(path)) return this.fileFor(path);
    const places = await this.load();
    const inProject = await this.target(path);
    const inOwn = await this.ownTarget(path);
    const granted = covers(places, places.read, inProject) || covers(places, places.write, inProject);
    const own = inOwn && (await this.meansOwn(path, inOwn, granted && (await exists(inProject))));
    const real = own ? inOwn : inProject;
    if (!own && !granted && !isWithin(places.own, real)) {
      throw new ToolError(`"${path}" is outside what this agent may read, or does not exist.`, {
        next: `a path under ${this.listed('read', 'write')}.`,
      });
    }
    const info = await stat(real).catch(() => undefined);
    if (!info) throw await missing(path, real, (folder) => covers(places, places.read, folder));
    if (!info.isFile() && !info.isDirectory()) throw new ToolError(`"${path}" is not a regular file or a folder.`);
    return real;
  };

  readonly writable = async (path: string): Promise<{ path: string; inOutput: boolean }> => {
    const places = await this.load();
    const inProject = await this.target(path);
    const named = isWithin(places.own, inProject);
    if (!named && covers(places, places.write, inProject)) return { path: inProject, inOutput: false };
    const real = named ? inProject : await this.ownTarget(path);
    if (!real || (!named && (await aimsAtProject(places, this.options.data, path, inProject)))) {
      throw new ToolError(`"${path}" is outside what this agent may write. Nothing was changed.`, {
        next: `a path under ${this.listed('write')}, such as ${OUTPUTS}/${basename(path) || 'result.txt'}.`,
      });
    }
    if (real === places.own) throw new ToolError(`"${path}" is a folder.`, { next: 'a file name such as report.md.' });
    this.mayHaveWritten = true;
    return { path: real, inOutput: true };
  };

  readonly outputDir = async (): Promise<string> => {
    const { own } = await this.load();
    this.mayHaveWritten = true;
    await mkdir(own, { recursive: true });
    return own;
  };

  readonly display = (realPath: string): string => {
    const { root } = this.places ?? this.options;
    const { data } = this.options;
    const placed = data && isWithin(data, realPath) ? join(root, DATA, relative(data, realPath)) : realPath;
    const shown = isWithin(root, placed) ? relative(root, placed) || '.' : placed;
    return this.handles.get(realPath) ?? withSlashes(shown);
  };

  async close(): Promise<void> {
    for (const file of this.handles.keys()) await rm(dirname(file), { recursive: true, force: true });
  }

  private load(): Promise<Places> {
    this.loading ??= findPlaces(this.options).then((places) => {
      this.places = places;
      return places;
    });
    return this.loading;
  }

  /** The real path that `path` has when taken from the project folder. */
  private async target(path: string): Promise<string> {
    if (path.includes('\0') || path.length > 4096) throw new ToolError('That is not a path.');
    const { root, own } = await this.load();
    const written = locate(root, this.options.data, path);
    const real = await realPathOf(written);
    if (!real) throw new ToolError(`"${path}" leads through a link that points nowhere.`);
    if ([written, real].some((place) => isPrivate(relative(isWithin(own, place) ? own : root, place)))) {
      throw new ToolError(`"${path}" is private: no agent may touch .env files, .git or .errand.`);
    }
    return real;
  }

  /** The real path that `NAME` or `output/NAME` has in the run's own folder, unless it leaves that folder. */
  private async ownTarget(path: string): Promise<string | undefined> {
    const { root, own, outputs } = await this.load();
    if (isAbsolute(path) && !isWithin(outputs, path)) return undefined;
    const written = resolve(root, path);
    const alias = join(root, OUTPUTS);
    const name = relative(isWithin(alias, written) ? alias : root, written);
    const real = await realPathOf(resolve(own, name));
    return real && isWithin(own, real) && !isPrivate(relative(own, real)) ? real : undefined;
  }

  /** The run reads back what it wrote by the same name, but never in place of a project file that it can see. */
  private async meansOwn(path: string, inOwn: string, visibleInProject: boolean): Promise<boolean> {
    const { root } = await this.load();
    return !visibleInProject && resolve(root, path) !== root && (await exists(inOwn));
  }

  private async fileFor(handle: string): Promise<string> {
    const text = await requireResult(this.options.blobs, handle);
    const folder = await realpath(await mkdtemp(join(tmpdir(), 'errand-')));
    const file = join(folder, /^\s*(\{|\[\s*[[{"\d\]-])/.test(text) ? 'result.json' : 'result.txt');
    this.handles.set(file, handle);
    await writeFile(file, text);
    return file;
  }

  private listed(...kinds: ('read' | 'write')[]): string {
    const entries = new Set(kinds.flatMap((kind) => this.options.allow[kind]));
    return [...entries, `${OUTPUTS}/ (this run's own files)`].join(', ');
  }
}

function locate(root: string, data: string | undefined, path: string): string {
  const written = resolve(root, path);
  // The stand-in may lie inside the folder that it replaces, and a real path in it must not be moved again.
  if (!data || !isWithin(join(root, DATA), written) || (isAbsolute(path) && isWithin(data, path))) return written;
  return join(data, relative(join(root, DATA), written));
}

async function findPlaces({ root: given, data, allow, output }: WorkspaceOptions): Promise<Places> {
  await output.pull().catch((error) => {
    throw new RetryableError(`The run's output folder could not be fetched: ${messageOf(error)}`);
  });
  const root = await realpath(given);
  const real = async (path: string): Promise<string> =>
    (await realPathOf(locate(root, data, path))) ?? locate(root, data, path);
  // An entry above `data`, such as `.`, covers its stand-in too.
  const granted = (entries: string[]): Promise<string[]> => {
    const above = data && entries.some((entry) => isWithin(resolve(root, entry), join(root, DATA)));
    return Promise.all([...entries, ...(above ? [DATA] : [])].map(real));
  };
  const [own, outputs, read, write] = await Promise.all([
    real(resolve(output.dir)),
    real(OUTPUTS),
    granted(allow.read),
    granted(allow.write),
  ]);
  return { root, own, outputs, read, write };
}

/** Runs' output is reached only by an entry that names it: `.` does not open other users' files. */
function covers({ outputs }: Pick<Places, 'outputs'>, entries: string[], path: string): boolean {
  return entries.some((entry) => isWithin(entry, path) && (isWithin(outputs, entry) || !isWithin(outputs, path)));
}

/** Saving such a path in the output folder would let the model believe that it had changed the project. */
async function aimsAtProject(
  places: Places,
  data: string | undefined,
  path: string,
  inProject: string,
): Promise<boolean> {
  const names = relative(places.root, resolve(places.root, path)).split(sep);
  const depth = names[0] === OUTPUTS ? 2 : 1;
  if (names.length > depth) return exists(locate(places.root, data, join(...names.slice(0, depth))));
  return depth === 1 && covers(places, places.read, inProject) && exists(inProject);
}

async function missing(path: string, real: string, mayList: (folder: string) => boolean): Promise<ToolError> {
  const names = mayList(dirname(real)) ? await readdir(dirname(real)).catch(() => []) : [];
  const visible = names.filter((name) => !isPrivate(name));
  return new ToolError(`"${path}" does not exist.${didYouMean(basename(real), visible)}`, {
    cause: path.includes('*') ? 'paths take no wildcards.' : undefined,
    next: 'list its folder to see what is there.',
  });
}

/** What both allow. */
export function intersectAllow(a: Allow, b: Allow): Allow {
  const both = (kind: keyof Allow, includes?: (wide: string, narrow: string) => boolean): string[] => {
    const kept = (own: string[], other: string[]): string[] =>
      own.filter((item) => other.some((entry) => entry === item || includes?.(entry, item)));
    return [...new Set([...kept(a[kind], b[kind]), ...kept(b[kind], a[kind])])];
  };
  return {
    read: both('read', includesPath),
    write: both('write', includesPath),
    hosts: both('hosts', includesHost),
    commands: both('commands'),
    databases: both('databases', (database, query) => query.startsWith(`${database}.`)),
  };
}

function includesPath(wide: string, narrow: string): boolean {
  // Entries that start from different places cannot be compared without the project folder, so they share nothing.
  const origin = (path: string): string =>
    isAbsolute(path) ? '/' : (/^(\.\.[\\/]?)*/.exec(normalize(path))?.[0] ?? '');
  return origin(wide) === origin(narrow) && covers({ outputs: OUTPUTS }, [wide], narrow);
}
