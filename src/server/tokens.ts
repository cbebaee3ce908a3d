import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ConfigError } from '../core/errors.js';
import type { ServerSettings } from '../project/server-settings.js';
import type { Caller } from './access.js';

export interface Tokens {
  /** The token that this project made for its owner, if it had to make one. */
  generated?: string;
  identify(token: string): Caller | undefined;
  /** Stands in for the caller's token until `expiresAt`, where only a cookie can be sent. */
  issuePass(caller: Caller, expiresAt: number): string;
  identifyPass(pass: string): Caller | undefined;
}

const MIN_SECRET_LENGTH = 16;
const OWNER: Caller = { name: 'owner', roles: ['admin'] };

function sha256(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** Takes the same time wherever the two differ. */
export function sameSecret(a: string, b: string): boolean {
  return timingSafeEqual(sha256(a), sha256(b));
}

export function bearerOf(authorization: string | undefined): string {
  return /^Bearer +(.+)$/i.exec(authorization ?? '')?.[1] ?? '';
}

export function requireSecret(env: NodeJS.ProcessEnv, variable: string, usedBy: string): string {
  const secret = env[variable]?.trim() ?? '';
  if (secret.length >= MIN_SECRET_LENGTH && /^[ -~]+$/.test(secret)) return secret;
  const problem = secret ? `must be at least ${MIN_SECRET_LENGTH} ASCII characters` : 'is not set';
  throw new ConfigError(
    `${variable}, ${usedBy}, ${problem}. Make one with \`openssl rand -hex 24\` and put it in .env.`,
  );
}

/** Kept in a file, so that a browser stays signed in when the server restarts. */
async function generateToken(root: string): Promise<string> {
  const file = join(root, '.errand', 'server-token');
  await mkdir(join(root, '.errand'), { recursive: true });
  await writeFile(file, randomBytes(24).toString('base64url'), { flag: 'wx', mode: 0o600 }).catch((error) => {
    if (error.code !== 'EEXIST') throw error;
  });
  const token = (await readFile(file, 'utf8')).trim();
  if (token.length >= MIN_SECRET_LENGTH) return token;
  throw new ConfigError(`${file} holds no usable token. Delete it, and a new one is made.`);
}

/**
 * ERRAND_TOKEN and the named ones, or else one made for the project's owner. With `onlyThoseSet`, a named token
 * whose variable is not set is left out.
 */
export async function loadTokens(
  named: ServerSettings['tokens'],
  root: string,
  env: NodeJS.ProcessEnv,
  { onlyThoseSet = false } = {},
): Promise<Tokens> {
  const all = Object.entries(named);
  const known = onlyThoseSet ? all.filter(([, { tokenEnv }]) => env[tokenEnv]) : all;
  const holders = known.map(([name, { tokenEnv, roles }]) => ({
    caller: { name, roles },
    token: requireSecret(env, tokenEnv, `the token of "${name}"`),
  }));
  if (env.ERRAND_TOKEN) holders.push({ caller: OWNER, token: requireSecret(env, 'ERRAND_TOKEN', "the owner's token") });
  const generated = all.length === 0 && !env.ERRAND_TOKEN ? await generateToken(root) : undefined;
  if (generated) holders.push({ caller: OWNER, token: generated });

  // Looked up by hash, so the time taken says nothing about a token's characters.
  const byHash = new Map<string, Caller>();
  for (const { caller, token } of holders) {
    const hash = sha256(token).toString('hex');
    const other = byHash.get(hash);
    if (other) throw new ConfigError(`"${other.name}" and "${caller.name}" have the same token. Give each its own.`);
    byHash.set(hash, caller);
  }
  const passOf = (token: string, expiresAt: number): string =>
    `${expiresAt}.${createHmac('sha256', token).update(`pass ${expiresAt}`).digest('base64url')}`;

  return {
    generated,
    identify: (token) => byHash.get(sha256(token).toString('hex')),
    issuePass: (caller, expiresAt) =>
      holders.flatMap((holder) => (holder.caller === caller ? passOf(holder.token, expiresAt) : [])).join(''),
    identifyPass(pass) {
      const expiresAt = Number.parseInt(pass, 10);
      if (!(expiresAt > Date.now())) return undefined;
      return holders.find(({ token }) => sameSecret(pass, passOf(token, expiresAt)))?.caller;
    },
  };
}
