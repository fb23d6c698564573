/** The activities of each task queue, joined to what they depend on. */
import { Context as Activity } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import type { Posted, ReleaseOutcome } from '../workflows/contract';
import { runCycle } from './capture/cycle';
import type { Stores } from './capture/stores';
import type { IlliDelivery } from './illi/delivery';
import { purge } from './jobs/purge';
import { compareWithLinx, reviewErrors } from './jobs/reconcile/reconcile';
import type { ErrorCounts } from './jobs/reconcile/result';
import { sendReport } from './jobs/report/send';
import { asActivity } from './platform/activity';
import type { Telemetry } from './platform/telemetry';
import { matchCallbacks } from './protheus/callbacks';
import type { ProtheusDelivery } from './protheus/delivery';
import { settleWhatProtheusShows } from './protheus/evidence';
import { runFollowUp } from './protheus/follow-ups';
import { restartLostRuns } from './protheus/lost-runs';
import { addMissingReceipts } from './protheus/receipts';
import { wakeFreed } from './protheus/recheck';
import { release } from './protheus/release';
import { isProtheusService, serviceOf } from './protheus/service';
import { reviewDiscrepancies, verifyNewDeliveries } from './protheus/verify-delivered';
import { serviceNamed, type Service } from './services/service';

export interface WorkerContext extends Stores, Telemetry {
  /** Those that this process serves. */
  services: readonly Service[];
  /** With those that it leaves to other workers. Protheus services share a task queue, and their callbacks' ids. */
  allServices: readonly Service[];
  temporal: Client;
  /** Aborted when the worker is asked to stop. */
  stopping: AbortSignal;
}

/** `wake` has this process's deliveries look at the ledger now. */
export function jobActivities(context: WorkerContext, wake: () => void) {
  const { ledger, settings } = context;
  const toProtheus = context.allServices.filter(isProtheusService);
  const any = (name: string) => serviceNamed(context.services, name);
  const protheus = (acao: string) => serviceOf(toProtheus, { acao });
  const nightly = (signal: AbortSignal) => ({ actor: 'schedule', windowMs: settings.RECONCILE_WINDOW, signal });
  return {
    capture: asActivity(context, (signal, name: string) => runCycle(context, any(name), { onEnqueued: wake, signal })),
    report: asActivity(context, (_, name: string) => sendReport(context, any(name))),
    purge: asActivity(context, async (signal, name: string) => {
      const service = any(name);
      if (isProtheusService(service)) await addMissingReceipts(ledger, service, signal);
      return purge(context, service, signal);
    }),

    reviewErrors: asActivity(context, (signal, name: string) => reviewErrors(context, any(name), nightly(signal))),
    // A result goes into a history, so it is the counts alone.
    compareWithLinx: asActivity(context, async (signal, name: string, errors: ErrorCounts) => {
      return (await compareWithLinx(context, any(name), nightly(signal), errors)).counts;
    }),

    matchCallbacks: asActivity(context, async () => (await matchCallbacks(context, toProtheus)).applied),
    wakeFreed: asActivity(context, (signal, name: string) => wakeFreed(context, protheus(name), signal).finally(wake)),
    compareWithProtheus: asActivity(context, async (signal, name: string) => {
      await addMissingReceipts(ledger, protheus(name), signal);
      const settled = await settleWhatProtheusShows(context, protheus(name), { signal });
      await reviewDiscrepancies(context, protheus(name), signal);
      return { settled, lacking: await verifyNewDeliveries(context, protheus(name), signal) };
    }),
    restartLostRuns: asActivity(context, (signal, name: string) => restartLostRuns(context, protheus(name), signal)),
  };
}

export function illiActivities(context: WorkerContext, delivery: IlliDelivery) {
  return {
    drainToIlli: asActivity(context, (signal, name: string) =>
      delivery.drain(serviceNamed(context.services, name), signal),
    ),
  };
}

export function protheusActivities(context: WorkerContext, delivery: ProtheusDelivery) {
  const services = context.allServices.filter(isProtheusService);
  const runId = () => Activity.current().info.workflowExecution?.runId ?? '';
  return {
    check: asActivity(context, async (_, token: string, signalCount: number) => ({
      result: await delivery.check(token),
      runId: runId(),
      signalCount,
    })),
    claimAndPost: asActivity(context, (_, token: string, revision: string) => delivery.claimAndPost(token, revision)),
    recordVerdict: asActivity(context, (_, token: string, posted: Posted) =>
      delivery.recorder.record({ token, posted }),
    ),
    runFollowUp: asActivity(context, (_, token: string, name: string) => runFollowUp(context, services, token, name)),
    // A Reset repeats the old run's signals before the new run has checked anything.
    release: asActivity(context, async (_, token: string, lastCheckedBy: string): Promise<ReleaseOutcome> =>
      lastCheckedBy === runId() ? release({ ledger: context.ledger, services }, token, 'temporal') : 'before a reset',
    ),
  };
}

export type JobActivities = ReturnType<typeof jobActivities>;
export type IlliActivities = ReturnType<typeof illiActivities>;
export type ProtheusActivities = ReturnType<typeof protheusActivities>;
