/** One process's delivery to ILLI: a drain for each service, and the loop that asks Temporal for one. */
import type { Client } from '@temporalio/client';
import type { DrainResult } from '../../workflows/contract';
import type { Service } from '../capture/service';
import type { Stores } from '../capture/stores';
import { BackgroundTask } from '../platform/background-task';
import type { Telemetry } from '../platform/telemetry';
import { Illi } from './client';
import { Drain } from './drain';
import { wakeIlli } from './waker';

/** Other processes and commands only write to the ledger, so it is looked at this often. */
const POLL_MS = 500;
/** Each signal is an event in the workflow's history. */
const SIGNAL_GAP_MS = 250;

export interface DeliveryDeps extends Pick<Stores, 'ledger' | 'settings'>, Telemetry {
  services: readonly Service[];
  temporal: Client;
  stopping: AbortSignal;
}

export class IlliDelivery {
  private readonly illi: Illi;
  private readonly draining = new Set<string>();
  private waker: BackgroundTask | undefined;

  constructor(private readonly deps: DeliveryDeps) {
    this.illi = new Illi(deps.settings);
  }

  /** Call once the worker polls its task queues. */
  start(): void {
    const { temporal, ledger, services, log, stopping } = this.deps;
    const wakeAll = async () => {
      for (const { name } of services) if (!this.draining.has(name)) await wakeIlli(temporal, ledger.db, name);
    };
    this.waker = new BackgroundTask(wakeAll, {
      name: 'wake ILLI',
      log,
      stopping,
      gapMs: SIGNAL_GAP_MS,
      everyMs: POLL_MS,
    });
    this.wake();
  }

  /** Looks at the ledger now, and not at the next poll. */
  wake(): void {
    this.waker?.request();
  }

  drain(service: Service, signal: AbortSignal): Promise<DrainResult> {
    this.draining.add(service.name);
    return new Drain(this.deps, this.illi, service).run(signal).finally(() => this.draining.delete(service.name));
  }

  /** Call after `stopping` is aborted and the activities have ended. */
  async close(): Promise<void> {
    await this.waker?.idle();
    this.illi.close();
  }
}
