import { taskText } from './conversation.mjs';

/** A client's `run`: starts all jobs at once through `execute(id, task, taskQueue)`, and times the last answer. */
export function timed(execute) {
  return async (jobs, taskQueue) => {
    const began = performance.now();
    const answers = await Promise.all(jobs.map((job) => execute(job.id, taskText(job), taskQueue)));
    const ms = performance.now() - began;
    const wrong = answers.findIndex((answer) => !answer?.startsWith('Done.'));
    if (wrong >= 0) throw new Error(`Job ${jobs[wrong].id} ended with: ${answers[wrong]}`);
    return ms;
  };
}

/** A client's `historyKb`, by the server's own count. */
export function historyKb(temporal) {
  return async (id) => {
    const { raw } = await temporal.workflow.getHandle(id).describe();
    return Number(raw.workflowExecutionInfo.historySizeBytes) / 1024;
  };
}
