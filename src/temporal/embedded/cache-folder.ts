import { homedir } from 'node:os';
import { join } from 'node:path';

/** The user's own place for what Errand can fetch or compile again. */
export function cacheFolder(env: NodeJS.ProcessEnv): string {
  const home = env.HOME ?? homedir();
  const usual = process.platform === 'darwin' ? join(home, 'Library', 'Caches') : join(home, '.cache');
  return join(env.XDG_CACHE_HOME || (process.platform === 'win32' && env.LOCALAPPDATA) || usual, 'errand');
}
