import { Worker } from '@temporalio/worker';

/**
 * To catch workflow code that never yields, the SDK starts and joins a watchdog thread for every call into the sandbox,
 * six times a step. Only Errand's own code runs there, and `Run.lap` catches an endless loop in it at no cost.
 */
export class LeanWorker extends Worker {
  protected static override createWorkflowCreator: (typeof Worker)['createWorkflowCreator'] = (
    bundle,
    options,
    logger,
  ) => super.createWorkflowCreator(bundle, { ...options, isolateExecutionTimeoutMs: undefined as never }, logger);
}
