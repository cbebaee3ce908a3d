import { createHmac, randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The key under which the HTTP API signs decisions. Several machines share it as ERRAND_DECISION_KEY. */
export function decisionKey({ root, env }: { root: string; env: NodeJS.ProcessEnv }): string {
  if (env.ERRAND_DECISION_KEY) return env.ERRAND_DECISION_KEY;
  const path = join(root, '.errand', 'decision-key');
  if (!existsSync(path)) {
    // A link appears whole or not at all, so two processes that start together agree on one key.
    const draft = `${path}.${process.pid}`;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, randomBytes(32).toString('hex'), { mode: 0o600 });
    try {
      linkSync(draft, path);
    } catch (error) {
      if (!existsSync(path)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(path, 'utf8');
}

export function hmac(key: string | Buffer, text: string): Buffer {
  return createHmac('sha256', key).update(text).digest();
}
