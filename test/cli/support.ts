import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import { type Responder, startScriptedModel } from '../../src/testing/index.js';

export const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN = join(REPOSITORY, 'dist/cli/main.js');

/** The machine's environment, less whatever would point a command at a real model, server or database. */
export const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(TEMPORAL_|OPENAI_|ERRAND_(?!TEMPORAL_CLI))/.test(name)),
);

export function eventually<Value>(check: () => Value | Promise<Value>) {
  return vi.waitFor(check, { timeout: 30_000, interval: 50 });
}

/** A process that has ended but was not reaped, as happens in a container with no init, counts as gone. */
export function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** A project folder that is stopped and removed when the test ends. */
export async function makeProject(files: Record<string, string> = {}, script?: Responder) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'errand-cli-')));
  const model = script && (await startScriptedModel(script));
  const env: NodeJS.ProcessEnv = { ...CLEAN_ENV, ...model?.env };
  const started: ReturnType<typeof execa>[] = [];

  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  /** Starts a program in the project. Await it for its outcome, or watch `seen` while it runs. */
  const start = (file: string, args: string[], input?: string | Readable) => {
    const child = execa(file, args, { cwd: root, env, extendEnv: false, reject: false, input: input ?? '' });
    const seen = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (seen[name] += chunk));
    started.push(child as never);
    return Object.assign(child, { seen });
  };
  const errand = (...args: string[]) => start(process.execPath, [MAIN, ...args]);
  const json = async (...args: string[]) => {
    const { stdout, stderr, exitCode } = await errand(...args, '--json');
    expect(exitCode, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  const state = () => JSON.parse(readFileSync(join(root, '.errand/server.json'), 'utf8'));
  const isUp = () => existsSync(join(root, '.errand/server.json'));

  for (const [path, text] of Object.entries(files)) write(path, text);
  onTestFinished(async () => {
    for (const child of started) child.kill('SIGKILL');
    await model?.close();
    if (isUp()) await errand('stop');
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  return { root, env, model: model!, write, start, errand, json, state, isUp };
}

export type TestProject = Awaited<ReturnType<typeof makeProject>>;
