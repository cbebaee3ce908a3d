import { formatDuration } from '../core/duration.js';

export class DeadlineError extends Error {
  override readonly name = 'DeadlineError';
}

/**
 * Runs `work` with a signal that aborts after `ms` or with `outer`, and stops waiting at that moment whether or not
 * the work heeds it.
 */
export function withDeadline<Value>(
  ms: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  return new Promise((resolve, reject) => {
    outer?.throwIfAborted();
    const controller = new AbortController();
    const release = (): void => {
      clearTimeout(timer);
      outer?.removeEventListener('abort', cancel);
    };
    const stop = (reason: unknown): void => {
      release();
      reject(reason);
      controller.abort(reason);
    };
    const cancel = (): void => stop(outer?.reason);
    const timer = setTimeout(() => stop(new DeadlineError(`It did not finish within ${formatDuration(ms)}.`)), ms);
    outer?.addEventListener('abort', cancel);
    work(controller.signal).then(resolve, reject).finally(release);
  });
}
