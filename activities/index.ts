/** The activities of each task queue, built from what they depend on. */
import { CUPOM_SERVICE, type Posted } from '../workflows/contract';
import { runCycle } from './capture/cycle';
import type { Context } from './context';
import type { Deliveries } from './deliveries';
import { guarded } from './guarded';
import type { Illi } from './illi/client';
import { Drain } from './illi/drain';
import type { Protheus } from './protheus/client';
import { sendReport } from './report/send';
import { purge } from './retention';
import { reconcileDaily } from './reconcile/reconcile';
import { serviceNamed } from './services';
import { recheck } from './services/protheus-cupom-fiscal/delivery/recheck';
import { CupomSender } from './services/protheus-cupom-fiscal/delivery/sender';
import { release } from './services/protheus-cupom-fiscal/delivery/transitions';

export interface WorkerContext extends Context {
  deliveries: Deliveries;
  /** Aborted when the worker is asked to stop. */
  stopping: AbortSignal;
}

export function jobActivities(context: WorkerContext) {
  const { deliveries, services } = context;
  return {
    capture: guarded(context, (signal, name: string) => {
      const wake = () => deliveries.wake(name);
      // First, so that what is already in the ledger moves even while LINX is down.
      wake();
      return runCycle(context, serviceNamed(services, name), { onEnqueued: wake, signal });
    }),

    report: guarded(context, (_, name: string) => sendReport(context, serviceNamed(services, name))),
    purge: guarded(context, (signal, name: string) => purge(context, serviceNamed(services, name), signal)),

    reconcile: guarded(context, (signal, name: string) =>
      reconcileDaily(context, serviceNamed(services, name), signal).finally(() => deliveries.wake(name)),
    ),

    recheck: guarded(context, (signal) => {
      const restartOrphans = () => deliveries.cupons.restartOrphans(signal);
      return recheck(context, { restartOrphans, onDue: () => deliveries.wake(CUPOM_SERVICE) }, signal);
    }),
  };
}

export function illiActivities(context: WorkerContext, illi: Illi) {
  return {
    drainToIlli: guarded(context, (signal, name: string, failedProbes: number) =>
      new Drain(context, illi, serviceNamed(context.services, name)).run(failedProbes, signal),
    ),
  };
}

export function protheusActivities(context: WorkerContext, protheus: Protheus) {
  const sender = new CupomSender(context, protheus, () => context.deliveries.wake(CUPOM_SERVICE));
  return {
    deliverCupom: guarded(context, (signal, token: string) => {
      context.deliveries.cupons.pacer.pickedUp(token);
      return sender.deliver(token, signal);
    }),
    reviewCupom: guarded(context, (_, token: string) => sender.review(token)),
    recordCupom: guarded(context, (_, token: string, posted: Posted) => sender.record(token, posted)),
    releaseCupom: guarded(context, (_, token: string) => release(context, token, 'temporal')),
  };
}

export type JobActivities = ReturnType<typeof jobActivities>;
export type IlliActivities = ReturnType<typeof illiActivities>;
export type ProtheusActivities = ReturnType<typeof protheusActivities>;
