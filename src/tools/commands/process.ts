// Runs one program to its end, or ends it with everything that it started.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { execa } from 'execa';
import { decodeText } from '../decode.js';
import { ToolError } from '../errors.js';

/** Kept of each stream, at its start and again at its end. */
const KEPT_BYTES = 512 * 1024;
/** Time to clean up after SIGTERM. */
const GRACE_MS = 1000;
/** A service that the program left running may hold its pipes open for ever. */
const DRAIN_MS = 500;

const WINDOWS = process.platform === 'win32';
const exec = promisify(execFile);

export interface Launch {
  command: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  stdin: string;
}

export interface Finished {
  exitCode: number;
  stdout: string;
  stderr: string;
}

export async function runProcess({ command, args, cwd, env, stdin }: Launch, signal: AbortSignal): Promise<Finished> {
  signal.throwIfAborted();
  // Detached, the program leads a process group that one signal ends.
  const options = {
    cwd,
    env,
    extendEnv: false,
    input: stdin,
    detached: !WINDOWS,
    buffer: false,
    reject: false,
  } as const;
  const child = execa(command, args, options);
  const { pid } = child;
  if (pid === undefined) {
    throw new ToolError(`${command} could not be started (${(await child).code}).`, {
      cause: `it is not installed or not executable, its arguments are too long, or the folder ${cwd} is missing.`,
      next: 'tell the user. "command" in errand.yaml names one program, and its arguments go in "args".',
    });
  }
  const stdout = capture(child.stdout);
  const stderr = capture(child.stderr);
  const killGroup = (): boolean => send(WINDOWS ? pid : -pid, 'SIGKILL');
  process.once('exit', killGroup);
  const dismiss = WINDOWS ? undefined : watchOver(pid);
  try {
    await once(child.nodeChildProcess, 'exit', { signal });
    await Promise.race([child, sleep(DRAIN_MS, undefined, { ref: false })]);
  } catch (error) {
    await endTree(pid);
    throw error;
  } finally {
    process.off('exit', killGroup);
    dismiss?.();
    child.stdout.destroy();
    child.stderr.destroy();
  }
  const { exitCode, signalCode } = child.nodeChildProcess;
  if (exitCode === null) throw new Error(`${command} was ended by ${signalCode} before it finished.`);
  return { exitCode, stdout: await stdout(), stderr: await stderr() };
}

/**
 * A worker that is killed runs no handler, and the program would go on beside its own retry. So a shell waits on a
 * pipe that only this process holds, and ends the group if the pipe closes before it is dismissed.
 */
function watchOver(group: number): () => void {
  const script = 'read line || kill -s KILL -- "-$0"';
  const watcher = spawn('/bin/sh', ['-c', script, String(group)], {
    detached: true,
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // An image with no shell still runs commands.
  watcher.on('error', () => undefined).stdin?.on('error', () => undefined);
  return () => void watcher.stdin?.end('\n');
}

function capture(stream: Readable): () => Promise<string> {
  const head: Buffer[] = [];
  const tail: Buffer[] = [];
  let [headBytes, tailBytes, dropped] = [0, 0, 0];
  stream.on('data', (chunk: Buffer) => {
    if (headBytes < KEPT_BYTES) {
      head.push(chunk);
      headBytes += chunk.length;
      return;
    }
    tail.push(chunk);
    tailBytes += chunk.length;
    while (tailBytes > KEPT_BYTES) {
      const { length } = tail.shift() as Buffer;
      tailBytes -= length;
      dropped += length;
    }
  });
  return async () => {
    const [start, end] = [Buffer.concat(head), Buffer.concat(tail)];
    // Cutting at line ends splits neither a character nor a secret that must be redacted.
    const parts = dropped
      ? [
          start.subarray(0, start.lastIndexOf('\n') + 1 || undefined),
          Buffer.from(`[about ${dropped} bytes left out]\n`),
          end.subarray(end.indexOf('\n') + 1),
        ]
      : [start, end];
    return (await decodeText(Buffer.concat(parts))).text;
  };
}

async function endTree(pid: number): Promise<void> {
  if (WINDOWS) {
    await exec('taskkill', ['/pid', String(pid), '/t', '/f']).catch(() => undefined);
    return;
  }
  let targets = [-pid, ...(await descendants(pid))].filter((target) => send(target, 'SIGTERM'));
  for (const deadline = Date.now() + GRACE_MS; targets.length > 0 && Date.now() < deadline; await sleep(20)) {
    targets = targets.filter((target) => send(target, 0));
  }
  for (const target of targets) send(target, 'SIGKILL');
}

/** Finds children that left the process group, as a test runner's browsers do. Without `ps`, it finds none. */
async function descendants(pid: number): Promise<number[]> {
  const { stdout } = await exec('ps', ['-A', '-o', 'pid=', '-o', 'ppid=']).catch(() => ({ stdout: '' }));
  const pairs = [...stdout.matchAll(/(\d+) +(\d+)/g)].map(
    ([, child, parent]) => [Number(child), Number(parent)] as const,
  );
  const family = new Set([pid]);
  for (const member of family) for (const [child, parent] of pairs) if (parent === member) family.add(child);
  return [...family].slice(1);
}

/** False when the process or group is gone. */
function send(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
}
