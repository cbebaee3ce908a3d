import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Client, Metadata, TLSConfig } from '@temporalio/client';
import { ConfigError } from '../core/errors.js';
import { messageOf } from '../core/text.js';

export interface ConnectionSettings {
  address: string;
  /** The default is `default`. */
  namespace?: string;
  tls?: TLSConfig | boolean | null;
  apiKey?: string;
  metadata?: Metadata;
}

/** A connected client, and its project's task queue. */
export interface Holder {
  temporal: Client;
  taskQueue: string;
}

export function taskQueueOf(env: NodeJS.ProcessEnv): string {
  return env.ERRAND_TASK_QUEUE || 'errand';
}

/** Queues named `QUEUE@…` belong to the project whose own is `QUEUE`. */
export function isQueueOf(own: string, taskQueue: string): boolean {
  return `${taskQueue}@`.startsWith(`${own}@`);
}

/** A text in a visibility query. */
export function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}

/** Where Temporal's own tools look for their profiles. */
function hasProfileFile(env: NodeJS.ProcessEnv): boolean {
  const folders = [
    env.APPDATA,
    env.XDG_CONFIG_HOME,
    join(homedir(), '.config'),
    join(homedir(), 'Library', 'Application Support'),
  ];
  return folders.some((folder) => folder && existsSync(join(folder, 'temporalio', 'temporal.toml')));
}

/** The server that Temporal's client configuration names; undefined when it names none. */
export async function externalConnection(env: NodeJS.ProcessEnv): Promise<ConnectionSettings | undefined> {
  const variables = Object.entries(env).filter(
    (pair): pair is [string, string] => pair[0].startsWith('TEMPORAL_') && Boolean(pair[1]),
  );
  const given = Object.fromEntries(variables);
  const inFile =
    given.TEMPORAL_CONFIG_FILE !== undefined || given.TEMPORAL_PROFILE !== undefined || hasProfileFile(env);
  // The library takes a fifth of a second to load, and the usual cases need none of it.
  if (!inFile && variables.every(([name]) => name === 'TEMPORAL_ADDRESS' || name === 'TEMPORAL_NAMESPACE')) {
    return given.TEMPORAL_ADDRESS
      ? { address: given.TEMPORAL_ADDRESS, namespace: given.TEMPORAL_NAMESPACE ?? 'default' }
      : undefined;
  }
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  try {
    const { connectionOptions, namespace = 'default' } = loadClientConnectConfig({ overrideEnvVars: given });
    const { address, tls, apiKey, metadata } = connectionOptions;
    return address ? { address, namespace, tls, apiKey, metadata } : undefined;
  } catch (error) {
    throw new ConfigError(`Temporal's client configuration cannot be read: ${messageOf(error)}`);
  }
}

/** For code that brings no connection of its own: the configured server, or Temporal's usual local address. */
export async function connectionOrDefault(
  given: ConnectionSettings | undefined,
  env: NodeJS.ProcessEnv,
): Promise<ConnectionSettings> {
  return given ?? (await externalConnection(env)) ?? { address: '127.0.0.1:7233' };
}

export function unreachable({ address }: ConnectionSettings, error: unknown): ConfigError {
  return new ConfigError(
    `Temporal does not answer at ${address}. Start it, or correct TEMPORAL_ADDRESS. (${messageOf(error)})`,
  );
}
