// Adds configured credentials to a request, out of the model's sight.
import { expand, expandAll, secretsIn, variablesIn } from '../commands/environment.js';
import { ToolError } from '../errors.js';
import type { Credential, CredentialsConfig } from './config.js';
import { hostOf, matchHost, parseHost } from './hosts.js';

export interface Signed {
  url: URL;
  headers: Record<string, string>;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Plain HTTP gets a credential only on this machine, or when its key says `http://`. A key with a port wins. */
export function credentialFor(credentials: CredentialsConfig, url: URL): Credential | undefined {
  const safe = url.protocol === 'https:' || LOOPBACK.test(hostOf(url));
  const matches = Object.entries(credentials).filter(
    ([key]) => matchHost(key, url) && (safe || parseHost(key)?.protocol),
  );
  return (matches.find(([key]) => parseHost(key)?.port) ?? matches[0])?.[1];
}

export function sign(url: URL, credential: Credential | undefined, env: NodeJS.ProcessEnv): Signed {
  if (!credential) return { url, headers: {} };
  const where = `The credential for ${url.host}`;
  const path = credential.paths[url.pathname];
  const target = new URL(path ? expand(path, env, where) : url, url);
  if (target.origin !== url.origin) throw new ToolError(`${where} gives a URL on another host for ${url.pathname}.`);
  for (const [name, value] of Object.entries(expandAll(credential.query, env, where)))
    target.searchParams.set(name, value);
  const headers = expandAll(credential.headers, env, where);
  if (credential.bearer) headers.authorization = `Bearer ${expand(credential.bearer, env, where)}`;
  if (credential.basic) headers.authorization = `Basic ${basicToken(credential.basic, env, where)}`;
  return { url: target, headers };
}

/** A redirect often repeats the query string, and so the key in it. */
export function unsign(url: URL, credential: Credential | undefined, env: NodeJS.ProcessEnv): URL {
  const secrets = secretsIn(Object.values(credential?.query ?? {}), env);
  const clean = new URL(url);
  for (const [name, value] of url.searchParams) {
    if (secrets.some((secret) => value.includes(secret))) clean.searchParams.delete(name);
  }
  return clean;
}

function basicToken(
  { user, password }: { user: string; password: string },
  env: NodeJS.ProcessEnv,
  where: string,
): string {
  return Buffer.from(expand(`${user}:${password}`, env, where)).toString('base64');
}

/** Each secret, also in the forms in which it is sent and so may be echoed. */
export function secretsOf(credential: Credential, env: NodeJS.ProcessEnv): string[] {
  const { basic, paths, query } = credential;
  const complete = basic && variablesIn(JSON.stringify(basic)).every((name) => env[name]?.trim());
  return [
    ...secretsIn([JSON.stringify(credential)], env),
    ...secretsIn(Object.values(query), env).map((secret) => new URLSearchParams({ '': secret }).toString().slice(1)),
    ...secretsIn(Object.values(paths), env).map((secret) => secret.replace(/^https?:\/\/[^/]+/, '')),
    ...(complete ? [basicToken(basic, env, 'A credential')] : []),
  ];
}
