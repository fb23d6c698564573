import { Worker } from '@temporalio/worker';

/**
 * The SDK's worker, without its limit of five seconds on each call into workflow code. The limit is there to catch an
 * endless loop, and each loop of ours awaits an activity. It does harm in two ways:
 *
 * - It counts the time for which the process was frozen, as in a paused VM. Code that is cut short can end the process.
 * - Node starts a thread to time each call, and a cupom makes about a dozen calls.
 *
 * The SDK has no option for this. Our test of it fails if a new version ignores the override.
 */
export class UntimedWorker extends Worker {
  protected static override createWorkflowCreator: typeof Worker.createWorkflowCreator = (bundle, options, logger) =>
    // The SDK passes it on as the `timeout` of `node:vm`, where only `undefined` means none.
    super.createWorkflowCreator(bundle, { ...options, isolateExecutionTimeoutMs: undefined as never }, logger);
}
