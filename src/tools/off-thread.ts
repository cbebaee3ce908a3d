import { availableParallelism } from 'node:os';
import type { MessagePort, StructuredSerializeOptions } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import { ToolError } from './errors.js';
import type { Job, JobResult } from './off-thread-entry.js';

const HEAP_MB = 1536;
const MAX_THREADS = 8;
const PACKAGE = new URL('../../', import.meta.url).href;

// Cores belong to the process, so all its projects share one pool. Idle threads end, and never keep it alive.
let pool: Promise<Piscina<Job, JobResult>> | undefined;
let jobs = 0;

async function startPool(): Promise<Piscina<Job, JobResult>> {
  const { Piscina } = await import('piscina');
  return new Piscina({
    filename: built(new URL('./off-thread-entry.js', import.meta.url)),
    minThreads: 0,
    maxThreads: Math.min(MAX_THREADS, Math.max(3, availableParallelism())),
    // Longer than a model usually takes to ask for the next call.
    idleTimeout: 30_000,
    // The oldest free thread has the most code loaded and compiled.
    loadBalancer: (_task, threads) =>
      threads.filter(({ currentUsage }) => currentUsage === 0).sort((a, b) => a.id - b.id)[0] ?? null,
    execArgv: [],
    atomics: 'disabled',
    recordTiming: false,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
}

/** A thread cannot load TypeScript, so it takes the built module even when the caller runs from source. */
function built(module: URL): string {
  return module.href.replace(`${PACKAGE}src/`, `${PACKAGE}dist/`);
}

/**
 * Calls the export `name` of `module` in a worker thread. Arguments and result must survive `structuredClone`. An
 * error keeps its name, message and code, so a `ToolError` stays one. Aborting ends the thread, even in a tight loop.
 * Ports among the arguments must be listed in `ports`, and are closed when the call ends.
 *
 * @example offThread<typeof scan>(new URL('./scan.js', import.meta.url), 'scan', [path], signal)
 */
export async function offThread<Call extends (...args: never[]) => unknown>(
  module: URL,
  name: string,
  args: Parameters<Call>,
  signal?: AbortSignal,
  ports?: MessagePort[],
): Promise<Awaited<ReturnType<Call>>> {
  return (await run({ module: built(module), name, args, ports }, signal)) as Awaited<ReturnType<Call>>;
}

/** How many cores have no job of this pool. */
export function spareCores(): number {
  return Math.min(MAX_THREADS, availableParallelism()) - jobs;
}

/** Has a thread load `module`, ahead of a call. */
export async function loadOffThread(module: URL, signal?: AbortSignal): Promise<void> {
  await run({ module: built(module), args: [] }, signal);
}

async function run(job: Job, signal?: AbortSignal): Promise<unknown> {
  // piscina reads the list as an array, but its type is taken from the wrong overload of postMessage.
  const transferList = job.ports as StructuredSerializeOptions | undefined;
  pool ??= startPool();
  jobs++;
  const running = pool.then((threads) => threads.run(job, { signal, transferList })).finally(() => jobs--);
  const result = await running.catch((error) => {
    signal?.throwIfAborted();
    if (error?.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    throw new ToolError(`The work needed more than ${HEAP_MB} MB of memory.`, { next: 'a smaller file or request.' });
  });
  if (result.ok) return result.value;
  const error = result.error.name === 'ToolError' ? new ToolError('') : new Error();
  throw Object.assign(error, result.error);
}
