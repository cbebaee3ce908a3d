import { loadSettings } from '../project/settings.js';
import { cipherFromEnv } from '../storage/cipher.js';
import { openStorage, type Storage } from '../storage/storage.js';
import type { Session } from './session.js';

/** For a command that needs no agent or tool, and so need neither wait for them nor fail with one that is broken. */
export async function withStorage<Value>(
  { root, env }: Session,
  action: (storage: Storage) => Promise<Value>,
): Promise<Value> {
  const storage = openStorage((await loadSettings(root)).storage, root, env, { cipher: cipherFromEnv(env) });
  return action(storage).finally(storage.close);
}
