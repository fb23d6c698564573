import { setTimeout as sleep } from 'node:timers/promises';
import {
  isGrpcServiceError,
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  type Client,
  type WorkflowHandle,
} from '@temporalio/client';
import type { Context } from '../setup/context';
import { messageOf, WoskError } from '../../activities/platform/errors';
import { readMonitor } from '../../activities/ledger/monitor';
import { Attribute, MEMO, TaskQueue, WorkflowId, type CaptureCounts } from '../../workflows/contract';
import type { captureCycle } from '../../workflows/jobs';

const POLL_MS = 250;
/** A worker that is there shows itself well within this time. */
const WORKER_WAIT_MS = 10_000;
const ACTIVITY_QUEUE = 2;
const RESOURCE_EXHAUSTED = 8;

const noWorker = (service: string) =>
  new WoskError(`No worker is capturing ${service}. Start "wosk worker", and it captures by itself.`);

/** Runs a capture cycle that begins after this call, and gives its counts. */
export async function cycleNow(context: Context, client: Client, service: string, deadline: number) {
  await expectWorker(client, service, deadline);
  const run = await start(client, service, deadline);
  for (const began = Date.now(); ; await sleep(POLL_MS)) {
    const { status, historyLength } = await run.describe();
    if (status.name !== 'RUNNING') break;
    // Temporal lists a worker for minutes after its death. Then nobody takes the run's first task.
    if (historyLength <= 2 && Date.now() > Math.min(deadline, began + WORKER_WAIT_MS)) throw noWorker(service);
    if (Date.now() > deadline) throw new WoskError('The cycle has not ended within --timeout. It goes on by itself.');
  }
  return run.result().catch(async (error): Promise<CaptureCounts> => {
    if (!(error instanceof WorkflowFailedError)) throw error;
    const { mensagem } = await readMonitor(context.ledger.db, service);
    throw new WoskError(`The cycle failed: ${mensagem ?? messageOf(error.cause)}`);
  });
}

async function expectWorker(client: Client, service: string, deadline: number): Promise<void> {
  const queue = { taskQueue: { name: TaskQueue.capture(service) }, taskQueueType: ACTIVITY_QUEUE };
  for (const until = Math.min(deadline, Date.now() + WORKER_WAIT_MS); ; await sleep(POLL_MS)) {
    const { pollers } = await client.workflowService.describeTaskQueue({
      namespace: client.options.namespace,
      ...queue,
    });
    if (pollers.length) return;
    if (Date.now() > until) throw noWorker(service);
  }
}

/** A cycle that is running may have read LINX before the operator's change, so ours waits to follow it. */
async function start(client: Client, service: string, deadline: number): Promise<WorkflowHandle<typeof captureCycle>> {
  for (; ; await sleep(POLL_MS)) {
    try {
      return await client.workflow.start<typeof captureCycle>('captureCycle', {
        workflowId: WorkflowId.manualCapture(service),
        taskQueue: TaskQueue.main,
        args: [{ service }],
        memo: MEMO,
        workflowExecutionTimeout: '10m',
        staticSummary: `Captura manual: ${service}`,
        typedSearchAttributes: [{ key: Attribute.service, value: service }],
      });
    } catch (error) {
      // Temporal also refuses an id that was used less than a second ago.
      const { cause } = error as Error;
      const tooSoon = isGrpcServiceError(cause) && Number(cause.code) === RESOURCE_EXHAUSTED;
      if (!tooSoon && !(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      if (Date.now() > deadline) throw new WoskError('An earlier "wosk capture" has not ended. Is a worker running?');
    }
  }
}
