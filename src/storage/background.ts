export interface Background {
  /** Has the job run within `ms`, unless it is due sooner or is backing off after a failure. */
  within(ms: number): void;
  /** Runs the job after any run that is under way. Never rejects. */
  now(): Promise<void>;
  /** Runs the job for the last time. */
  close(): Promise<void>;
}

/** A job that never overlaps itself and whose failures reach only `onError`. It is tried again after one. */
export function background(job: () => Promise<void>, onError: (error: unknown) => void): Background {
  let timer: NodeJS.Timeout | undefined;
  let dueAt = Number.POSITIVE_INFINITY;
  let backOffMs = 0;
  let closed = false;
  let last: Promise<void> = Promise.resolve();
  let queued = false;

  function schedule(ms: number): void {
    clearTimeout(timer);
    dueAt = performance.now() + ms;
    timer = setTimeout(now, ms).unref();
  }

  async function run(): Promise<void> {
    queued = false;
    clearTimeout(timer);
    dueAt = Number.POSITIVE_INFINITY;
    try {
      await job();
      backOffMs = 0;
    } catch (error) {
      backOffMs = Math.min(backOffMs * 2 || 250, 5000);
      if (!closed) schedule(backOffMs);
      onError(error);
    }
  }

  function now(): Promise<void> {
    if (!queued && !closed) last = last.then(run).catch(() => {});
    queued = true;
    return last;
  }

  return {
    now,
    within(ms: number): void {
      const delay = Math.max(ms, backOffMs);
      if (!closed && performance.now() + delay < dueAt) schedule(delay);
    },
    close(): Promise<void> {
      const done = now();
      closed = true;
      return done;
    },
  };
}
