import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { glob } from 'tinyglobby';
import type { Project } from '../project/project.js';

const SOURCES = ['errand.y*ml', '.env', '*.md', '{agents,tools,checks,evals,prompts,lib,src}/**'];
/** These differ between two commands that mean the same. */
const SHELL_NOISE = /^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|INIT_CWD|TERM.*|TMUX.*|SSH_.*|WINDOWID|npm_.*)$/;

function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}

/** Changes when a file that defines the project is saved, added or removed. */
export async function filesVersion(root: string): Promise<string> {
  const paths = await glob(SOURCES, { cwd: root, absolute: true, ignore: '**/node_modules/**' });
  return digest(paths.sort().map((path) => [path, statSync(path, { throwIfNoEntry: false })?.mtimeMs]));
}

/** Equal when a worker started earlier would behave like one started now. */
export async function projectVersion({ root, env, agents }: Project): Promise<string> {
  const variables = Object.entries(env).filter(([name]) => !SHELL_NOISE.test(name));
  return digest([await filesVersion(root), [...agents.values()].map((agent) => agent.instructions), variables.sort()]);
}
