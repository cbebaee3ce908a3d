import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** Adds the project's `.env` to `env`. A variable that is set already wins. */
export async function loadEnv(root: string, env: NodeJS.ProcessEnv = process.env): Promise<NodeJS.ProcessEnv> {
  const path = join(root, '.env');
  if (!existsSync(path)) return env;
  const [{ parse }, { readTextFile }] = await Promise.all([import('dotenv'), import('./text-file.js')]);
  for (const [name, value] of Object.entries(parse(await readTextFile(path)))) env[name] ??= value;
  return env;
}
