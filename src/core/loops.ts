const REMEMBERED_STEPS = 12;
const WARN_AT = 1;
const STOP_AT = 3;

export interface LoopWatch {
  /** The fingerprints of each recent step's calls. */
  recent: string[][];
  /** Steps in a row that brought nothing new. */
  stale: number;
}

export function freshLoopWatch(): LoopWatch {
  return { recent: [], stale: 0 };
}

/**
 * A step is stale when each of its calls was made lately with the same result. Only an unbroken run of those is a
 * loop, so running the same failing test after each new edit is not one.
 */
export function watchForLoop(
  watch: LoopWatch,
  step: string[],
): { watch: LoopWatch; verdict: 'fine' | 'warn' | 'stop' } {
  const repeated = step.every((fingerprint) => watch.recent.some((earlier) => earlier.includes(fingerprint)));
  const stale = repeated ? watch.stale + 1 : 0;
  return {
    watch: { recent: [...watch.recent, step].slice(-REMEMBERED_STEPS), stale },
    verdict: stale >= STOP_AT ? 'stop' : stale >= WARN_AT ? 'warn' : 'fine',
  };
}
