import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@temporalio/client';
import { NativeConnection } from '@temporalio/worker';
import type { WorkerContext } from '../../activities';
import { messageOf, WoskError } from '../../activities/platform/errors';
import { timerMs } from '../../activities/platform/time';
import { findBehind } from '../../activities/protheus/behind';
import { isProtheusService } from '../../activities/protheus/service';
import { accessRefused, isRegistered, register } from '../setup/registration';
import type { Role } from '../setup/roles';
import { deleteStraySchedules } from '../setup/schedules';
import { temporalConfig } from '../setup/temporal';
import { watchHealth, type HealthWatch } from './health-watch';
import { watchLinx } from './linx-watch';
import { createWorkers, Deliveries, installRuntime } from './task-queues';
import { applyMendedContract, restartOlderRuns, retryRefusedLogin } from './upgrade';

export type ProcessContext = Omit<WorkerContext, 'temporal'>;

const RECONNECT_MS = 2000;

/** The part of a worker process that needs Temporal: it connects, registers, and polls until it is stopped. */
export class TemporalSide {
  /** Set while the process is connected, registered and polling. */
  ready: { client: Client; deliveries: Deliveries } | undefined;
  readonly health: HealthWatch;
  private readonly failed = new AbortController();
  private readonly stopping: AbortSignal;
  private readonly config = temporalConfig();

  constructor(
    private readonly context: ProcessContext,
    private readonly roles: readonly Role[],
  ) {
    this.stopping = AbortSignal.any([context.stopping, this.failed.signal]);
    setMaxListeners(0, this.stopping);
    this.health = watchHealth(context, roles, () => this.ready?.client);
  }

  async run(): Promise<void> {
    const { connectionOptions, namespace } = this.config;
    installRuntime(this.context.log);
    const connection = await this.untilItWorks(() =>
      NativeConnection.connect(connectionOptions).catch((error) => {
        // The native core gives the gRPC status only as text.
        throw /does not have (valid authentication|permission)/.test(messageOf(error))
          ? accessRefused(namespace)
          : error;
      }),
    );
    if (!connection) return;
    // After a failure the connection may still be in use, and closing it would throw an error that hides the cause.
    await this.serve(
      { ...this.context, stopping: this.stopping, temporal: new Client({ connection, namespace }) },
      connection,
    );
    await connection.close();
  }

  private async serve(context: WorkerContext, connection: NativeConnection): Promise<void> {
    const { roles, stopping } = this;
    const { temporal: client, log } = context;
    await this.untilItWorks(() => this.prepare(context));
    if (stopping.aborted) return;

    const deliveries = new Deliveries(context, roles);
    const workers = await createWorkers(context, roles, deliveries, connection);
    const runs = [...workers.map((worker) => worker.run()), this.stayRegistered(context)].map((run) =>
      run.catch((error) => this.failed.abort(error)),
    );
    deliveries.start();
    const watchers = roles.includes('capture') ? watchLinx(context) : [];
    this.ready = { client, deliveries };
    await this.health.refresh();
    log.info({ roles, services: context.services.map(({ name }) => name) }, 'ready');

    while (!stopping.aborted) await this.pause(3_600_000);
    this.ready = undefined;
    log.info('stopping');
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
    await Promise.all([...runs, ...watchers.map((watcher) => watcher.idle())]);
    await deliveries.close();
    this.failed.signal.throwIfAborted();
  }

  private async prepare(context: WorkerContext): Promise<void> {
    const withSchedules = this.roles.includes('capture');
    await register(context.temporal, context, withSchedules);
    if (withSchedules) await deleteStraySchedules(context.temporal, context.allServices);
    if (this.roles.includes('protheus')) {
      await findBehind(context, context.services.filter(isProtheusService));
      await retryRefusedLogin(context);
    }
    await restartOlderRuns(context);
    if (this.roles.includes('protheus') || this.roles.includes('http')) await applyMendedContract(context);
  }

  /** Temporal may lose its data, and someone may delete a Schedule. */
  private async stayRegistered(context: WorkerContext): Promise<void> {
    const { temporal, settings } = context;
    while (this.roles.includes('capture') && !this.stopping.aborted) {
      await this.pause(Math.max(settings.RECHECK_INTERVAL, 5000));
      await this.untilItWorks(async () => (await isRegistered(temporal, context)) || register(temporal, context, true));
    }
  }

  /** An outage is waited out. A refusal that we understand is not. */
  private async untilItWorks<T>(step: () => Promise<T>): Promise<T | undefined> {
    while (!this.stopping.aborted) {
      try {
        return await step();
      } catch (error) {
        if (error instanceof WoskError) throw error;
        const { address } = this.config.connectionOptions;
        this.context.log.warn({ address, error: messageOf(error) }, 'waiting for Temporal');
        await this.pause(RECONNECT_MS);
      }
    }
    return undefined;
  }

  private pause(ms: number): Promise<void> {
    return sleep(timerMs(ms), undefined, { signal: this.stopping }).catch(() => undefined);
  }
}
