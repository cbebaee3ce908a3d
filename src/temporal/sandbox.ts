// Temporal's workflow sandbox, on the worker's own thread. The SDK gives it a thread to itself, which costs a step eight
// hand-overs between threads, and that is more than all of Errand's workflow code.
import { AsyncLocalStorage } from 'node:async_hooks';
import { type Context, runInContext, Script } from 'node:vm';
import { Worker } from '@temporalio/worker';
import { ReusableVMWorkflowCreator, type WorkflowBundleWithSourceMapAndFilename } from '@temporalio/worker/internal';

const REJECTION = 'unhandledRejection';
/** Each sandbox has a `Promise` of its own. */
const sandboxPromises = new WeakSet<object>();

/** The SDK's sandbox expects to own its thread. This one leaves a host service's globals and error handling alone. */
class Sandbox extends ReusableVMWorkflowCreator {
  /** Unlike `create`, this hooks no promise and no stack trace in the process. */
  static open(bundle: WorkflowBundleWithSourceMapAndFilename, activities: Set<string>): Sandbox {
    const before = process.listeners(REJECTION);
    // A time limit would start a watchdog thread for every call. `Run.lap` catches an endless loop instead.
    const sandbox = new Sandbox(new Script(bundle.code, bundle), bundle, undefined as never, activities);
    sandboxPromises.add(runInContext('Promise', sandbox.context) as object);
    const added = process.listeners(REJECTION).find((listener) => !before.includes(listener));
    if (added) confine(added);
    return sandbox;
  }

  /** Whatever is passed in gets frozen, so the host's own classes stay out. Errand's workflows use none of them. */
  protected override injectGlobals(context: Context): void {
    Object.defineProperty(context, 'AsyncLocalStorage', { value: class extends AsyncLocalStorage<unknown> {} });
  }
}

/** The SDK's listener fails the workflow task that left a rejection unhandled, and ends the process for any other. */
function confine(failTask: NodeJS.UnhandledRejectionListener): void {
  process.off(REJECTION, failTask).on(REJECTION, (reason, promise) => {
    if (sandboxPromises.has(promise.constructor)) failTask(reason, promise);
    // What Node does when nobody listens.
    else if (process.listenerCount(REJECTION) === 1) throw reason;
  });
}

export class OneThreadWorker extends Worker {
  protected static override createWorkflowCreator: (typeof Worker)['createWorkflowCreator'] = async (bundle, options) =>
    Sandbox.open(bundle, new Set(options.activities.keys()));
}
