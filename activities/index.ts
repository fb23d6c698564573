/** The activities of each task queue, built from what they depend on. */
import type { Service } from './capture/service';
import type { Telemetry } from './platform/telemetry';
import { CUPOM_SERVICE, type Posted } from '../workflows/contract';
import { runCycle } from './capture/cycle';
import type { Stores } from './capture/stores';
import type { Deliveries } from './deliveries';
import { guarded } from './platform/activity';
import type { Illi } from './illi/client';
import { Drain } from './illi/drain';
import type { Protheus } from './protheus/client';
import { sendReport } from './jobs/report/send';
import { purge } from './jobs/purge';
import { reconcileDaily } from './jobs/reconcile/reconcile';
import { serviceNamed } from './services/service';
import { recheck } from './services/protheus-cupom-fiscal/delivery/recheck';
import { CupomSender } from './services/protheus-cupom-fiscal/delivery/sender';
import { release } from './services/protheus-cupom-fiscal/delivery/transitions';

export interface WorkerContext extends Stores, Telemetry {
  services: readonly Service[];
  deliveries: Deliveries;
  /** Aborted when the worker is asked to stop. */
  stopping: AbortSignal;
}

export function jobActivities(stores: WorkerContext) {
  const { deliveries, services } = stores;
  return {
    capture: guarded(stores, (signal, name: string) => {
      const wake = () => deliveries.wake(name);
      // First, so that what is already in the ledger moves even while LINX is down.
      wake();
      return runCycle(stores, serviceNamed(services, name), { onEnqueued: wake, signal });
    }),

    report: guarded(stores, (_, name: string) => sendReport(stores, serviceNamed(services, name))),
    purge: guarded(stores, (signal, name: string) => purge(stores, serviceNamed(services, name), signal)),

    reconcile: guarded(stores, (signal, name: string) =>
      reconcileDaily(stores, serviceNamed(services, name), signal).finally(() => deliveries.wake(name)),
    ),

    recheck: guarded(stores, (signal) => {
      const restartOrphans = () => deliveries.cupons.restartOrphans(signal);
      return recheck(stores, { restartOrphans, onDue: () => deliveries.wake(CUPOM_SERVICE) }, signal);
    }),
  };
}

export function illiActivities(stores: WorkerContext, illi: Illi) {
  return {
    drainToIlli: guarded(stores, (signal, name: string, failedProbes: number) =>
      new Drain(stores, illi, serviceNamed(stores.services, name)).run(failedProbes, signal),
    ),
  };
}

export function protheusActivities(stores: WorkerContext, protheus: Protheus) {
  const sender = new CupomSender(stores, protheus, () => stores.deliveries.wake(CUPOM_SERVICE));
  return {
    deliverCupom: guarded(stores, (signal, token: string) => {
      stores.deliveries.cupons.pacer.pickedUp(token);
      return sender.deliver(token, signal);
    }),
    reviewCupom: guarded(stores, (_, token: string) => sender.review(token)),
    recordCupom: guarded(stores, (_, token: string, posted: Posted) => sender.record(token, posted)),
    releaseCupom: guarded(stores, (_, token: string) => release(stores, token, 'temporal')),
  };
}

export type JobActivities = ReturnType<typeof jobActivities>;
export type IlliActivities = ReturnType<typeof illiActivities>;
export type ProtheusActivities = ReturnType<typeof protheusActivities>;
