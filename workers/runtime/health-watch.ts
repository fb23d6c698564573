/** Runs in the process and not as a workflow, as it must go on while Temporal is down. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { v7 as uuid } from 'uuid';
import type { WorkerContext } from '../../activities';
import { Alerts } from '../../activities/jobs/alerts';
import { removeSignOfLife, writeSignOfLife } from '../../activities/ledger/signs-of-life';
import { safeMessage } from '../../activities/platform/errors';
import { timestamp } from '../../activities/platform/time';
import { pausedCaptures } from '../operations/paused-captures';
import type { Role } from '../setup/roles';

export interface HealthWatch {
  /** Renews the worker's sign of life now, as when it has just connected. It never fails. */
  refresh(): Promise<void>;
  reachesTemporal(): boolean;
  stop(): Promise<void>;
}

const SHORTEST_INTERVAL_MS = 2000;
const LONGEST_INTERVAL_MS = 10_000;
const TEMPORAL_TIMEOUT_MS = 5000;
/** One late answer is not an outage. */
const OUTAGE_AFTER_FAILURES = 2;

/**
 * Keeps this worker's sign of life in the ledger, and sends alerts and heartbeats.
 * `currentClient` gives nothing before the worker has joined Temporal, and again once it is stopping.
 */
export function watchHealth(
  context: Pick<WorkerContext, 'ledger' | 'settings' | 'log' | 'services' | 'allServices'>,
  roles: readonly Role[],
  currentClient: () => Client | undefined,
): HealthWatch {
  const { ledger, settings, log } = context;
  const id = uuid();
  const services = context.services.map(({ name }) => name);
  const interval = Math.min(Math.max(settings.RECHECK_INTERVAL, SHORTEST_INTERVAL_MS), LONGEST_INTERVAL_MS);
  const lifetime = 3 * interval + 2 * TEMPORAL_TIMEOUT_MS;
  const startupEnds = Date.now() + lifetime;
  const alerts = new Alerts(context, context.allServices, id);
  const stopped = new AbortController();
  const logFailure = (error: unknown) => log.warn({ error: safeMessage(error) }, 'the health check failed');

  let joined = false;
  let failures = 0;
  let paused: string[] = [];
  const reachesTemporal = () => joined && failures < OUTAGE_AFTER_FAILURES;
  const isStopping = () => stopped.signal.aborted || (joined && !currentClient());

  async function askTemporal(client: Client): Promise<void> {
    joined = true;
    try {
      paused = await client.withAbortSignal(stopped.signal, () =>
        pausedCaptures(client, services, TEMPORAL_TIMEOUT_MS),
      );
      failures = 0;
    } catch {
      if (++failures === OUTAGE_AFTER_FAILURES) log.error('Temporal does not answer');
    }
  }

  async function renewSign(): Promise<void> {
    const client = currentClient();
    if (client) await askTemporal(client);
    if (isStopping()) return;
    await writeSignOfLife(ledger.db, {
      id,
      roles,
      services,
      reachesTemporal: reachesTemporal(),
      pausedCaptures: paused,
      canAlert: settings.ALERT_WEBHOOK_URL !== undefined,
      validUntil: timestamp(Date.now() + lifetime),
    });
  }

  // One at a time, so that an older sign is never written over a newer one.
  let renewing = Promise.resolve();
  const refresh = () => (renewing = renewing.then(renewSign).catch(logFailure));

  async function run(): Promise<void> {
    while (!isStopping()) {
      await refresh();
      // A worker that is still starting has not lost Temporal.
      if (!isStopping() && (joined || Date.now() > startupEnds)) await alerts.check().catch(logFailure);
      await sleep(interval, undefined, { signal: stopped.signal }).catch(() => undefined);
    }
    await renewing;
    await removeSignOfLife(ledger.db, id).catch(logFailure);
  }

  const running = run();
  return {
    refresh,
    reachesTemporal,
    stop() {
      stopped.abort();
      alerts.close();
      return running;
    },
  };
}
