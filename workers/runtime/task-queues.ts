import {
  DefaultLogger,
  makeTelemetryFilterString,
  Runtime,
  Worker,
  type NativeConnection,
  type WorkerOptions,
} from '@temporalio/worker';
import type { Logger } from 'pino';
import { illiActivities, jobActivities, protheusActivities, type WorkerContext } from '../../activities';
import { safeMessage } from '../../activities/platform/errors';
import { Illi } from '../../activities/illi/client';
import { Protheus } from '../../activities/protheus/client';
import { HEARTBEAT_TIMEOUT_MS, TaskQueue } from '../../workflows/contract';
import { WORKFLOW_BUNDLE } from './bundle';
import type { Role } from '../setup/roles';

/** Cupons being checked or recorded for each one being posted, so that Protheus never waits for Temporal. */
const SLOTS_PER_THREAD = 8;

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

/** One SDK worker for each task queue that these roles and services serve. */
export async function createWorkers(
  context: WorkerContext,
  roles: readonly Role[],
  connection: NativeConnection,
  namespace: string,
) {
  const { settings, services } = context;
  const illi = new Illi(settings);
  const protheus = new Protheus(settings);
  const workflowBundle = { codePath: WORKFLOW_BUNDLE };
  const queues: WorkerOptions[] = [];
  const serve = (taskQueue: string, activities: object) =>
    queues.push({ taskQueue, activities, maxConcurrentActivityTaskPolls: 2, maxConcurrentActivityTaskExecutions: 8 });

  for (const { name, destination } of services) {
    if (roles.includes('capture')) serve(TaskQueue.capture(name), jobActivities(context));
    if (!roles.includes(destination)) continue;
    if (destination === 'illi') serve(TaskQueue.illi(name), illiActivities(context, illi));
    else {
      queues.push({
        taskQueue: TaskQueue.protheus,
        workflowBundle,
        activities: protheusActivities(context, protheus),
        maxConcurrentActivityTaskExecutions: SLOTS_PER_THREAD * settings.PROTHEUS_CONCURRENCY,
        // Each takes most of a megabyte, and a cupom that waits for long is cheap to replay.
        maxCachedWorkflows: 200,
      });
    }
  }
  if (queues.some(({ taskQueue }) => taskQueue !== TaskQueue.protheus)) {
    queues.push({
      taskQueue: TaskQueue.main,
      workflowBundle,
      maxCachedWorkflows: 50,
      maxConcurrentWorkflowTaskPolls: 4,
    });
  }

  const shared = {
    connection,
    namespace,
    // Long enough for any request in flight to end and be recorded.
    shutdownGraceTime: Math.max(settings.PROTHEUS_TIMEOUT, settings.ILLI_TIMEOUT) + settings.CLAIM_MARGIN,
    maxHeartbeatThrottleInterval: HEARTBEAT_TIMEOUT_MS / 4,
    stickyQueueScheduleToStartTimeout: 5000,
  };
  const workers: Worker[] = [];
  for (const queue of queues) workers.push(await Worker.create({ ...shared, ...queue }));
  return { workers, close: () => [illi, protheus].forEach((client) => client.close()) };
}
