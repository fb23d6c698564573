import {
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type Client,
  type ScheduleOptions,
  type ScheduleSpec,
} from '@temporalio/client';
import type { Service } from '../../activities/capture/service';
import type { Settings } from '../../activities/platform/settings';
import type * as jobs from '../../workflows/jobs';
import { Attribute, MEMO, scheduleId, TaskQueue, type Job } from '../../workflows/contract';

const WORKFLOW_TYPES: Record<Job, keyof typeof jobs> = {
  capture: 'captureCycle',
  reconcile: 'reconcileService',
  recheck: 'recheckWaiting',
  report: 'failureReport',
  purge: 'purgeDelivered',
};

interface Plan {
  job: Job;
  summary: string;
  spec: ScheduleSpec;
  /** Ends a hung run, which would otherwise block every later one. */
  timeout: `${number}${'m' | 'h'}`;
}

const NIGHTLY: ScheduleSpec = { calendars: [{ hour: 4, minute: 30 }], timezone: 'America/Sao_Paulo' };

/** A worker triggers a cycle whenever LINX has something new. The Schedule's own pace only covers a missed trigger. */
const IDLE_CAPTURE_MS = 15 * 60_000;

/** A Schedule counts in whole seconds. */
const every = (ms: number): ScheduleSpec => ({ intervals: [{ every: Math.ceil(ms / 1000) * 1000 }] });

function plans({ name, destination }: Service, settings: Settings): Plan[] {
  const all: (Plan | false)[] = [
    {
      job: 'capture',
      summary: 'Captura',
      spec: every(Math.max(settings.of(name).CAPTURE_INTERVAL, IDLE_CAPTURE_MS)),
      timeout: '10m',
    },
    {
      job: 'reconcile',
      summary: 'Conciliação',
      spec: NIGHTLY,
      timeout: '13h',
    },
    destination === 'protheus' && {
      job: 'recheck',
      summary: 'Conferência dos registros que aguardam',
      spec: every(settings.RECHECK_INTERVAL),
      timeout: '30m',
    },
    {
      job: 'report',
      summary: 'Relatório de falhas',
      spec: every(settings.REPORT_INTERVAL),
      timeout: '30m',
    },
    {
      job: 'purge',
      summary: 'Expurgo',
      spec: NIGHTLY,
      timeout: '3h',
    },
  ];
  return all.filter((plan) => plan !== false);
}

export function schedulesOf(service: Service, settings: Settings): ScheduleOptions[] {
  return plans(service, settings).map(({ job, summary, spec, timeout }) => ({
    scheduleId: scheduleId(job, service.name),
    spec,
    // SKIP is the specifications' "semáforo". After an outage, runs that were missed are not made up.
    policies: { overlap: 'SKIP', catchupWindow: spec.intervals ? '10s' : '12h' },
    state: { triggerImmediately: job === 'capture' },
    action: {
      type: 'startWorkflow',
      workflowType: WORKFLOW_TYPES[job],
      workflowId: scheduleId(job, service.name),
      taskQueue: TaskQueue.main,
      args: [{ service: service.name }],
      memo: MEMO,
      workflowExecutionTimeout: timeout,
      staticSummary: `${summary}: ${service.name}`,
      typedSearchAttributes: [{ key: Attribute.service, value: service.name }],
    },
  }));
}

/** Creates the Schedule, or brings it in line with the settings. One that an operator paused stays paused. */
export async function ensureSchedule(client: Client, options: ScheduleOptions): Promise<void> {
  try {
    await client.schedule.create(options);
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    const { spec, action, policies } = options;
    await client.schedule.getHandle(options.scheduleId).update(({ state }) => ({ spec, action, policies, state }));
  }
}

/** Runs a service's capture cycle now, or right after the current one. Temporal would run a paused one too. */
export async function triggerCapture(client: Client, service: string): Promise<void> {
  const schedule = client.schedule.getHandle(scheduleId('capture', service));
  if (!(await schedule.describe()).state.paused) await schedule.trigger('BUFFER_ONE');
}

/** Deletes the Schedules of services that this build does not have. Nothing would run what they start. */
export async function deleteStraySchedules(client: Client, services: readonly Service[]): Promise<void> {
  const known = new Set(services.map(({ name }) => name));
  for await (const { scheduleId: id, action } of client.schedule.list()) {
    const [, job = '', service = ''] = /^(\w+)\/(.+)$/.exec(id) ?? [];
    const isOurs = Object.hasOwn(WORKFLOW_TYPES, job) && WORKFLOW_TYPES[job as Job] === action?.workflowType;
    if (!isOurs || known.has(service)) continue;
    await client.schedule
      .getHandle(id)
      .delete()
      .catch((error) => {
        if (!(error instanceof ScheduleNotFoundError)) throw error;
      });
  }
}
