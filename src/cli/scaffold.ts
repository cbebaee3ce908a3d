import { existsSync, readdirSync, statSync } from 'node:fs';
import { appendFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ConfigError } from '../core/errors.js';
import { PROVIDERS, type Provider } from '../models/providers.js';

export const EXAMPLES = fileURLToPath(new URL('../../examples', import.meta.url));
const STARTER = 'starter';
/** What running an example leaves in its folder. */
const LEFTOVERS = ['.errand/**', 'output/**', '**/node_modules/**', '.env', '.gitignore'];
const IGNORED = ['.env', '.errand/', 'output/', 'node_modules/'];
const MODEL_VARIABLES = `# The model. For OpenAI, fill in the first two. For another provider or a local server, give its address too.
# ERRAND_MODEL=gpt-5-mini
# OPENAI_API_KEY=
# OPENAI_BASE_URL=http://127.0.0.1:8080/v1`;

export interface Scaffold {
  example?: string;
  provider?: string;
}

export function exampleNames(): string[] {
  return readdirSync(EXAMPLES).filter((name) => existsSync(join(EXAMPLES, name, 'agents')));
}

async function readIfThere(path: string): Promise<Buffer | undefined> {
  return existsSync(path) ? readFile(path) : undefined;
}

async function exampleFiles(name: string): Promise<Map<string, Buffer>> {
  const { glob } = await import('tinyglobby');
  const cwd = join(EXAMPLES, name);
  const paths = (await glob('**', { cwd, dot: true, ignore: LEFTOVERS })).sort();
  return new Map(await Promise.all(paths.map(async (path) => [path, await readFile(join(cwd, path))] as const)));
}

async function withProvider(settings: Buffer | undefined, provider: string): Promise<Buffer> {
  const { model, baseUrl, apiKeyEnv } = PROVIDERS[provider] as Provider;
  const { parseDocument } = await import('yaml');
  const document = parseDocument(settings?.toString() ?? '');
  if (document.errors.length > 0) throw new ConfigError(`errand.yaml: ${document.errors[0]?.message}`);
  if (document.hasIn(['models', 'default'])) {
    throw new ConfigError('errand.yaml already has a default model. Change it there, or remove it and run this again.');
  }
  if (!document.get('models')) document.set('models', document.createNode({}));
  document.setIn(['models', 'default'], document.createNode({ provider, model, baseUrl, apiKeyEnv }));
  return Buffer.from(document.toString());
}

/** Appends the lines that the file lacks, and says whether there were any. */
async function addLines(
  path: string,
  lines: string[],
  isThere: (line: string, had: string[]) => boolean,
  mode?: number,
): Promise<boolean> {
  const text = (await readIfThere(path))?.toString();
  const had = (text ?? '').split('\n').map((line) => line.trim());
  const missing = lines.filter((line) => !isThere(line, had));
  if (missing.length === 0 && text !== undefined) return false;
  await appendFile(path, `${text && !text.endsWith('\n') ? '\n' : ''}${missing.join('\n')}\n`, { mode });
  return true;
}

/** The command that the example's page starts with, after any that starts its sample servers. */
function firstRunOf(files: Map<string, Buffer>): string {
  const agent = [...files.keys()].find((path) => path.startsWith('agents/'));
  const shown = /^(?:node .*\n)*errand (run|batch|chat|dev)\b.*[^\\\s]$/m.exec(
    files.get('README.md')?.toString() ?? '',
  );
  return shown?.[0] ?? `errand run ${agent ? parse(agent).name : 'AGENT'} "TASK"`;
}

/** Checks everything before it writes anything. In a project that exists, with no example named, it only adds the model. */
export async function scaffold(folder: string, options: Scaffold): Promise<{ written: string[]; firstRun: string }> {
  if (statSync(folder, { throwIfNoEntry: false })?.isFile())
    throw new ConfigError(`${folder} is a file, not a folder.`);
  const isProject = existsSync(join(folder, 'agents'));
  const files =
    isProject && !options.example ? new Map<string, Buffer>() : await exampleFiles(options.example ?? STARTER);
  const firstRun = firstRunOf(files);
  const clashes: string[] = [];
  for (const [path, content] of files) {
    const there = await readIfThere(join(folder, path));
    if (!there) continue;
    if (!there.equals(content) && path !== 'README.md') clashes.push(path);
    files.delete(path);
  }
  if (clashes.length > 0) {
    throw new ConfigError(`${folder} already has ${clashes.join(', ')}, so nothing was written. Name an empty folder.`);
  }
  const provider = options.provider === undefined ? undefined : PROVIDERS[options.provider];
  if (options.provider) {
    const settings = files.get('errand.yaml') ?? (await readIfThere(join(folder, 'errand.yaml')));
    files.set('errand.yaml', await withProvider(settings, options.provider));
  }

  for (const [path, content] of files) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  // Both are written here because npm leaves them out of a package.
  const ignored = await addLines(join(folder, '.gitignore'), IGNORED, (line, had) => had.includes(line));
  const variables = provider ? [provider.apiKeyEnv ? `${provider.apiKeyEnv}=` : '# Keys go here.'] : [MODEL_VARIABLES];
  const isSet = (line: string, had: string[]): boolean =>
    had.some((other) => other.includes(line === MODEL_VARIABLES ? 'ERRAND_MODEL' : line));
  const env = await addLines(join(folder, '.env'), variables, isSet, 0o600);
  const tops = new Set([...files.keys()].map((path) => path.replace(/\/.*/, '/')));
  return { written: [...tops, ...(ignored ? ['.gitignore'] : []), ...(env ? ['.env'] : [])], firstRun };
}
