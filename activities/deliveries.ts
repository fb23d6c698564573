import type { Telemetry } from './platform/telemetry';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { Attribute, scheduleId, Signal, TaskQueue, WorkflowId } from '../workflows/contract';
import type { illiDelivery } from '../workflows/illi-delivery';
import { Coalesced } from './platform/coalesced';
import type { Stores } from './capture/stores';
import { nextDue } from './illi/claims';
import { isPaused } from './ledger/state';
import { CupomDispatcher } from './services/protheus-cupom-fiscal/delivery/dispatch';
import type { Service } from './capture/service';
import { timestamp } from './platform/time';

/** A backfill enqueues many pages a second, and each signal is an event in the workflow's history. */
const SIGNAL_GAP_MS = 250;

/** Runs a service's capture cycle now, or right after the current one. A cycle begins by waking what is due. */
export function promptCycle(temporal: Client, service: string): Promise<void> {
  return temporal.schedule.getHandle(scheduleId('capture', service)).trigger('BUFFER_ONE');
}

/** Tells Temporal, in the background, of the work that is due in the ledger. */
export class Deliveries {
  readonly cupons: CupomDispatcher;
  private readonly tasks = new Map<string, Coalesced>();

  constructor(
    private readonly stores: Stores & Telemetry & { services: readonly Service[] },
    private readonly temporal: Client,
    private readonly stopping: AbortSignal,
  ) {
    this.cupons = new CupomDispatcher(stores, temporal);
    for (const service of stores.services) {
      const task =
        service.destination === 'illi'
          ? new Coalesced(`wake ${service.name}`, () => this.wakeIlli(service), stores.log)
          : new Coalesced(`dispatch ${service.name}`, () => this.cupons.dispatchDue(stopping), stores.log, 20);
      this.tasks.set(service.name, task);
    }
  }

  wake(service: string): void {
    if (!this.stopping.aborted) this.tasks.get(service)?.kick();
  }

  async idle(): Promise<void> {
    await Promise.all([...this.tasks.values()].map((task) => task.idle()));
  }

  private async wakeIlli({ name }: Service): Promise<void> {
    const { db } = this.stores.ledger;
    const due = await nextDue(db, name);
    if (!due || due > timestamp() || (await isPaused(db, 'illi'))) return;
    await this.temporal.workflow.signalWithStart<typeof illiDelivery>('illiDelivery', {
      workflowId: WorkflowId.illi(name),
      taskQueue: TaskQueue.main,
      args: [{ service: name }],
      signal: Signal.recheck,
      staticSummary: `Envio de ${name} ao ILLI`,
      typedSearchAttributes: [{ key: Attribute.service, value: name }],
    });
    await sleep(SIGNAL_GAP_MS);
  }
}
