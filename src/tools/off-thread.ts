import { availableParallelism } from 'node:os';
import type { StructuredSerializeOptions } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import { ToolError } from './errors.js';
import type { Job, JobResult } from './off-thread-entry.js';

const HEAP_MB = 1536;
const PACKAGE = new URL('../../', import.meta.url).href;

// Cores belong to the process, so all its projects share one pool. Idle threads end, and never keep it alive.
let pool: Promise<Piscina<Job, JobResult>> | undefined;
let started: Piscina<Job, JobResult> | undefined;

async function startPool(): Promise<Piscina<Job, JobResult>> {
  const { Piscina } = await import('piscina');
  started = new Piscina({
    filename: built(new URL('./off-thread-entry.js', import.meta.url)),
    minThreads: 0,
    maxThreads: Math.min(8, Math.max(3, availableParallelism())),
    idleTimeout: 2000,
    execArgv: [],
    atomics: 'disabled',
    recordTiming: false,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
  return started;
}

/** A thread cannot load TypeScript, so it takes the built module even when the caller runs from source. */
function built(module: URL): string {
  return module.href.replace(`${PACKAGE}src/`, `${PACKAGE}dist/`);
}

/**
 * Calls the export `name` of `module` in a worker thread. Arguments and result must survive `structuredClone`. An
 * error keeps its name, message and code, so a `ToolError` stays one. Aborting ends the thread, even in a tight loop.
 * Buffers in `moved` go to the thread without a copy.
 *
 * @example offThread<typeof scan>(new URL('./scan.js', import.meta.url), 'scan', [path], signal)
 */
export async function offThread<Call extends (...args: never[]) => unknown>(
  module: URL,
  name: string,
  args: Parameters<Call>,
  signal?: AbortSignal,
  moved?: ArrayBuffer[],
): Promise<Awaited<ReturnType<Call>>> {
  return (await run({ module: built(module), name, args }, signal, moved)) as Awaited<ReturnType<Call>>;
}

/** Whether a thread is running or about to start. */
export function hasThread(): boolean {
  return pool !== undefined && started?.threads.length !== 0;
}

/** Has a thread load `module`, ahead of a call. */
export async function loadOffThread(module: URL, signal?: AbortSignal): Promise<void> {
  await run({ module: built(module), args: [] }, signal);
}

async function run(job: Job, signal?: AbortSignal, moved?: ArrayBuffer[]): Promise<unknown> {
  // piscina reads the list as an array, but its type is taken from the wrong overload of postMessage.
  const transferList = moved as StructuredSerializeOptions | undefined;
  pool ??= startPool();
  const result = await (await pool).run(job, { signal, transferList }).catch((error) => {
    signal?.throwIfAborted();
    if (error?.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    throw new ToolError(`The work needed more than ${HEAP_MB} MB of memory.`, { next: 'a smaller file or request.' });
  });
  if (result.ok) return result.value;
  const error = result.error.name === 'ToolError' ? new ToolError('') : new Error();
  throw Object.assign(error, result.error);
}
