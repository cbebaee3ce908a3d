import { accessSync, constants, statSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { delimiter, join, resolve } from 'node:path';
import { ConfigError } from '../../core/errors.js';
import { messageOf, oneLine } from '../../core/text.js';
import { cacheFolder } from './cache-folder.js';

const WINDOWS = process.platform === 'win32';
const INSTALL_TIMEOUT_MS = 600_000;

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function onPath(name: string, env: NodeJS.ProcessEnv): string | undefined {
  const files = WINDOWS ? [`${name}.exe`, `${name}.bat`] : [name];
  return (env.PATH ?? env.Path ?? '')
    .split(delimiter)
    .filter(Boolean)
    .flatMap((folder) => files.map((file) => resolve(folder, file)))
    .find(isProgram);
}

/** A command that leaves Temporal's CLI somewhere under the folder that it is given. */
interface Installer {
  source: string;
  command(folder: string): [string, ...string[]];
}

function installers(env: NodeJS.ProcessEnv): Installer[] {
  const conda = [
    env.MAMBA_EXE,
    ...['micromamba', 'mamba', 'conda'].map((name) => onPath(name, env)),
    env.CONDA_EXE,
  ].find((path) => path && isProgram(path));
  // The SDK downloads only as part of starting a server, and leaves its runtime loaded: hence a process of its own.
  const download = `
    const { TestWorkflowEnvironment } = require(process.argv[1]);
    const executable = { type: 'cached-download', downloadDir: process.argv[2] };
    TestWorkflowEnvironment.createLocal({ server: { executable } })
      .then((started) => started.teardown(), (error) => { console.error(error.message); process.exit(1); });`;
  const sdk: Installer = {
    source: 'temporal.download',
    command: (folder) => [
      process.execPath,
      '-e',
      download,
      createRequire(import.meta.url).resolve('@temporalio/testing'),
      folder,
    ],
  };
  if (!conda) return [sdk];
  const only = ['--override-channels', '-c', 'conda-forge', 'temporalio-cli'];
  return [
    { source: 'conda-forge', command: (folder) => [conda, 'create', '-y', '-p', join(folder, 'env'), ...only] },
    sdk,
  ];
}

/** The program reaches `target` by one rename, so an install that is cut short or runs twice does no harm. */
async function install(installer: Installer, cache: string, target: string, env: NodeJS.ProcessEnv): Promise<void> {
  const [{ execa }, { glob }] = await Promise.all([import('execa'), import('tinyglobby')]);
  await mkdir(cache, { recursive: true });
  const folder = await mkdtemp(join(cache, 'install-'));
  try {
    const [file, ...args] = installer.command(folder);
    const run = await execa(file, args, { env, stdin: 'ignore', timeout: INSTALL_TIMEOUT_MS, reject: false });
    if (run.failed) throw new Error(run.stderr.trim().slice(-300) || run.shortMessage);
    const [program] = await glob(['temporal*', 'env/**/temporal{,.exe}'], { cwd: folder, absolute: true });
    if (!program) throw new Error('it left no program named temporal');
    await rename(program, target);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Temporal's CLI where it already is: `ERRAND_TEMPORAL_CLI`, the PATH, or an earlier install. */
function installedTemporalCli(env: NodeJS.ProcessEnv): string | undefined {
  const named = env.ERRAND_TEMPORAL_CLI;
  if (!named) return onPath('temporal', env) ?? onPath('temporal', { PATH: cacheFolder(env) });
  const path = isProgram(named) ? resolve(named) : onPath(named, env);
  if (path) return path;
  throw new ConfigError(
    `ERRAND_TEMPORAL_CLI is "${named}", which is not a program. Point it at Temporal's CLI, or unset it.`,
  );
}

/** Finds Temporal's CLI, or installs it in the user's cache. `report` hears of each attempt to install. */
export async function findTemporalCli(
  env: NodeJS.ProcessEnv = process.env,
  report: (line: string) => void = () => {},
): Promise<string> {
  const found = installedTemporalCli(env);
  if (found) return found;
  const cache = cacheFolder(env);
  const target = join(cache, WINDOWS ? 'temporal.exe' : 'temporal');
  const failures: string[] = [];
  for (const installer of installers(env)) {
    report(`Installing Temporal's CLI from ${installer.source} into ${cache}. This happens once.`);
    try {
      await install(installer, cache, target, env);
      return target;
    } catch (error) {
      failures.push(`  ${installer.source}: ${oneLine(messageOf(error), 300)}`);
    }
  }
  throw new ConfigError(
    [
      "The embedded server is Temporal's CLI, which is not on the PATH and could not be installed.",
      ...failures,
      'Install it with `brew install temporal` or from https://docs.temporal.io/cli, then put it on the PATH or name it in',
      'ERRAND_TEMPORAL_CLI. To use a Temporal server that you already have, set TEMPORAL_ADDRESS.',
    ].join('\n'),
  );
}
