import { ScheduleAlreadyRunning, type Client, type ScheduleOptions, type ScheduleSpec } from '@temporalio/client';
import type { Service } from '../../activities/capture/service';
import type { Settings } from '../../activities/platform/settings';
import type * as jobs from '../../workflows/jobs';
import { Attribute, scheduleId, TaskQueue, type Job } from '../../workflows/contract';

interface Plan {
  job: Job;
  workflowType: keyof typeof jobs;
  summary: string;
  spec: ScheduleSpec;
  /** Ends a hung run, which would otherwise block every later one. */
  timeout: `${number}${'m' | 'h'}`;
}

const NIGHTLY: ScheduleSpec = { calendars: [{ hour: 4, minute: 30 }], timezone: 'America/Sao_Paulo' };

/** A Schedule counts in whole seconds. */
const every = (ms: number): ScheduleSpec => ({ intervals: [{ every: Math.ceil(ms / 1000) * 1000 }] });

function plans({ name, destination }: Service, settings: Settings): Plan[] {
  const all: (Plan | false)[] = [
    {
      job: 'capture',
      workflowType: 'captureCycle',
      summary: 'Captura',
      spec: every(settings.of(name).CAPTURE_INTERVAL),
      timeout: '10m',
    },
    {
      job: 'reconcile',
      workflowType: 'reconcileService',
      summary: 'Conciliação',
      spec: NIGHTLY,
      timeout: '7h',
    },
    destination === 'protheus' && {
      job: 'recheck',
      workflowType: 'recheckWaiting',
      summary: 'Conferência dos cupons que aguardam',
      spec: every(settings.RECHECK_INTERVAL),
      timeout: '30m',
    },
    {
      job: 'report',
      workflowType: 'failureReport',
      summary: 'Relatório de falhas',
      spec: every(settings.REPORT_INTERVAL),
      timeout: '30m',
    },
    {
      job: 'purge',
      workflowType: 'purgeDelivered',
      summary: 'Expurgo',
      spec: NIGHTLY,
      timeout: '3h',
    },
  ];
  return all.filter((plan) => plan !== false);
}

export function schedulesOf(service: Service, settings: Settings): ScheduleOptions[] {
  return plans(service, settings).map(({ job, workflowType, summary, spec, timeout }) => ({
    scheduleId: scheduleId(job, service.name),
    spec,
    // SKIP is the specifications' "semáforo". After an outage, runs that were missed are not made up.
    policies: { overlap: 'SKIP', catchupWindow: spec.intervals ? '10s' : '12h' },
    state: { triggerImmediately: job === 'capture' },
    action: {
      type: 'startWorkflow',
      workflowType,
      workflowId: scheduleId(job, service.name),
      taskQueue: TaskQueue.main,
      args: [{ service: service.name }],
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
