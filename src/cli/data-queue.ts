// A run with `--data DIR` must never reach a worker whose `data` is another folder, so it has a task queue of its
// own. The name holds the folder, which lets `resume` and `approve` bring up the right worker from the run alone.
const MARK = '@data:';

export function queueForData(taskQueue: string, folder: string): string {
  return `${taskQueue}${MARK}${folder}`;
}

export function dataOfQueue(taskQueue: string): string | undefined {
  const at = taskQueue.indexOf(MARK);
  return at < 0 ? undefined : taskQueue.slice(at + MARK.length);
}
