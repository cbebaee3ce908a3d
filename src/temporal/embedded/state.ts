import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

export interface Ports {
  port: number;
  httpPort: number;
  uiPort: number;
}

/** Why a background worker is wanted: until `errand stop`, or until some runs have ended. */
export interface Duty {
  untilStop: boolean;
  runs: string[];
}

/**
 * `.errand/server.json`, which the keeper writes and removes at its end. After a crash, a reboot or a copy of the
 * project it is stale, so whatever it points at must prove itself before it is used or killed.
 */
export interface KeeperState {
  root: string;
  folder: string;
  pid: number;
  port: number;
  /** A command shows `key`, and the keeper answers with `proof`. */
  key: string;
  proof: string;
  server?: Ports & { pid: number; launch: string };
  /** By task queue. */
  duties: Record<string, Duty>;
}

export function stateFolder(root: string): string {
  return join(root, '.errand');
}

export function statePath(root: string): string {
  return join(stateFolder(root), 'server.json');
}

export function logPath(root: string): string {
  return join(stateFolder(root), 'server.log');
}

/** Stays the same when the project is moved, and differs in a copy. */
export function folderIdentity(root: string): string {
  const { dev, ino } = statSync(stateFolder(root), { bigint: true });
  return `${dev}:${ino}`;
}

export function readState(root: string): KeeperState | undefined {
  try {
    const state = JSON.parse(readFileSync(statePath(root), 'utf8')) as KeeperState;
    return state.duties && state.proof ? state : undefined;
  } catch {
    return undefined;
  }
}
