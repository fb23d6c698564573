import {
  DefaultLogger,
  makeTelemetryFilterString,
  Runtime,
  type NativeConnection,
  type Worker,
  type WorkerOptions,
} from '@temporalio/worker';
import type { Logger } from 'pino';
import { illiActivities, jobActivities, protheusActivities, type WorkerContext } from '../../activities';
import { isIlliService } from '../../activities/illi/define-service';
import { IlliDelivery } from '../../activities/illi/delivery';
import { messageOf, safeMessage, WoskError } from '../../activities/platform/errors';
import { ProtheusDelivery, runsAhead } from '../../activities/protheus/delivery';
import { isProtheusService } from '../../activities/protheus/service';
import { HEARTBEAT_TIMEOUT_MS, TaskQueue } from '../../workflows/contract';
import type { Role } from '../setup/roles';
import { WORKFLOW_BUNDLE } from './bundle';
import { UntimedWorker } from './untimed-worker';

/** Sends the SDK's own lines to our log. The process decides what a signal does. */
export function installRuntime(log: Logger): void {
  const logger = new DefaultLogger('WARN', ({ level, message, meta = {} }) => {
    // A rejected cupom fails its workflow on purpose, and activities log their own failures.
    if (message === 'Workflow failed' || message === 'Activity failed') return;
    const { workflowId, taskQueue, error } = meta as Record<string, unknown>;
    const detail = typeof error === 'string' || error === undefined ? error : safeMessage(error);
    log[level === 'WARN' ? 'warn' : 'error']({ source: 'temporal', workflowId, taskQueue, error: detail }, message);
  });
  const logging = { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} };
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging } });
}

/** The deliveries that these roles make in this process. */
export class Deliveries {
  readonly illi: IlliDelivery | undefined;
  readonly protheus: ProtheusDelivery | undefined;

  constructor(context: WorkerContext, roles: readonly Role[]) {
    const [toIlli, toProtheus] = [context.services.filter(isIlliService), context.services.filter(isProtheusService)];
    if (roles.includes('illi') && toIlli.length) this.illi = new IlliDelivery({ ...context, services: toIlli });
    if (roles.includes('protheus') && toProtheus.length) {
      const services = context.allServices.filter(isProtheusService);
      this.protheus = new ProtheusDelivery({ ...context, services, dispatched: toProtheus });
    }
  }

  start(): void {
    this.illi?.start();
    this.protheus?.start();
  }

  readonly wake = (): void => {
    this.illi?.wake();
    this.protheus?.wake();
  };

  async close(): Promise<void> {
    await Promise.all([this.illi?.close(), this.protheus?.close()]);
  }
}

function queuesOf(
  context: WorkerContext,
  roles: readonly Role[],
  { illi, protheus, wake }: Deliveries,
): WorkerOptions[] {
  const { settings, services } = context;
  const workflowBundle = { codePath: WORKFLOW_BUNDLE };
  const slots = { maxConcurrentActivityTaskPolls: 2, maxConcurrentActivityTaskExecutions: 8 };
  const queues: WorkerOptions[] = [];
  for (const { name, destination } of services) {
    if (roles.includes('capture')) {
      queues.push({ taskQueue: TaskQueue.capture(name), activities: jobActivities(context, wake), ...slots });
    }
    if (illi && destination === 'illi') {
      queues.push({ taskQueue: TaskQueue.illi(name), activities: illiActivities(context, illi), ...slots });
    }
  }
  if (queues.length) {
    queues.push({
      taskQueue: TaskQueue.main,
      workflowBundle,
      maxCachedWorkflows: 50,
      maxConcurrentWorkflowTaskPolls: 4,
    });
  }
  if (protheus) {
    // A run holds its task while its local activities wait for Protheus. As many again are left for signals and timers.
    const tasks = 2 * (runsAhead(settings.PROTHEUS_CONCURRENCY) + settings.PROTHEUS_CONCURRENCY);
    queues.push({
      taskQueue: TaskQueue.protheus,
      workflowBundle,
      activities: protheusActivities(context, protheus),
      ...slots,
      maxConcurrentWorkflowTaskExecutions: tasks,
      maxConcurrentLocalActivityExecutions: tasks,
      // Each takes most of a megabyte, and a run that waits for long is cheap to replay.
      maxCachedWorkflows: Math.max(100, 2 * tasks),
    });
  }
  return queues;
}

/** One SDK worker for each task queue that these roles and services serve. */
export async function createWorkers(
  context: WorkerContext,
  roles: readonly Role[],
  deliveries: Deliveries,
  connection: NativeConnection,
): Promise<Worker[]> {
  const { PROTHEUS_TIMEOUT, ILLI_TIMEOUT, CLAIM_MARGIN } = context.settings;
  const shared = {
    connection,
    namespace: context.temporal.options.namespace,
    // Long enough for any request in flight to end and be recorded.
    shutdownGraceTime: Math.max(PROTHEUS_TIMEOUT, ILLI_TIMEOUT) + CLAIM_MARGIN,
    maxHeartbeatThrottleInterval: HEARTBEAT_TIMEOUT_MS / 4,
    // A run whose history does not replay would be stuck for good. Once it has failed, the ledger gives it a new one.
    workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
    stickyQueueScheduleToStartTimeout: 5000,
  };
  const workers: Worker[] = [];
  for (const queue of queuesOf(context, roles, deliveries)) {
    try {
      workers.push(await UntimedWorker.create({ ...shared, ...queue }));
    } catch (error) {
      const code = queue.workflowBundle ? ` from ${WORKFLOW_BUNDLE}, which "npm run build" writes` : '';
      throw new WoskError(`Could not start the worker of ${queue.taskQueue}${code}: ${messageOf(error)}`);
    }
  }
  return workers;
}
