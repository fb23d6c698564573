import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@temporalio/client';
import { NativeConnection } from '@temporalio/worker';
import { Coalesced } from '../../activities/platform/coalesced';
import { Deliveries, promptCycle } from '../../activities/deliveries';
import { messageOf, WoskError } from '../../activities/platform/errors';
import { missingInLinx } from '../../activities/capture/preflight';
import { SERVICES } from '../../activities/services';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { matchCallbacks, storeCallback } from '../../activities/services/protheus-cupom-fiscal/delivery/callbacks';
import type { Service } from '../../activities/capture/service';
import { CUPOM_SERVICE } from '../../workflows/contract';
import { loadSettings } from '../setup/configuration';
import { blaming, createLog, openContext, type Context } from '../setup/context';
import { metricsRoute } from '../http/metrics';
import { painel } from '../http/painel/routes';
import { createHttpServer } from '../http/server';
import { accessRefused, isRegistered, register, wasBound } from '../setup/registration';
import { checkRoles, requiredSettings, ROLES, type Role } from '../setup/roles';
import { createWorkers, installRuntime } from './task-queues';
import { temporalConfig } from '../setup/temporal';

export interface WorkerPlan {
  roles?: readonly Role[];
  services?: readonly Service[];
  /** Aborting it lets the requests in flight finish, and then ends the run. */
  stopping: AbortSignal;
}

/** Set while the process is connected to Temporal and registered there. */
interface Link {
  current?: { client: Client; deliveries: Deliveries };
}

const PROMPT_GAP_MS = 1000;

/** Runs a worker process, with the settings in its environment, until it is stopped. */
export async function runWorker({ roles = ROLES, services = SERVICES, stopping }: WorkerPlan): Promise<void> {
  checkRoles(roles, services);
  const settings = loadSettings(process.env, services, requiredSettings(roles, services));
  const log = createLog(settings.LOG_LEVEL, 1);
  const context = await openContext(settings, services, { log, migrate: true });
  try {
    const missing = await blaming('LINX_URL', missingInLinx(context));
    if (missing.length) throw new WoskError(['LINX lacks what these services read:', ...missing].join('\n  '));
    const link: Link = {};
    // Before Temporal, so that shops can register customers while it is down.
    const http = await serveHttp(context, link, roles.includes('http'));
    try {
      await runOnTemporal(context, roles, link, stopping);
    } finally {
      await http?.close();
    }
  } finally {
    await context.close();
  }
}

/** Without the http role only `/healthz` and `/metrics` are served, and only if given a port of their own. */
async function serveHttp(context: Context, link: Link, inbound: boolean) {
  const { settings, log, linx } = context;
  const portSetting = inbound ? 'HTTP_PORT' : 'METRICS_PORT';
  const port = settings[portSetting];
  if (port === undefined) return undefined;
  const promptCapture = async () => void (link.current && (await promptCycle(link.current.client, lojaCliente.name)));
  const wake = (service: string) => link.current?.deliveries.wake(service);
  const app = await createHttpServer({
    settings,
    log,
    linx,
    ready: () => link.current !== undefined,
    onClienteSaved: new Coalesced('prompt capture', promptCapture, log, PROMPT_GAP_MS).kick,
    async onCallback(callback) {
      // A callback that is acknowledged into the wrong ledger is lost.
      if (!link.current && !(await wasBound(context))) throw new WoskError('the ledger is not yet bound to Temporal');
      await storeCallback(context, callback);
      if (await matchCallbacks(context, callback)) wake(CUPOM_SERVICE);
    },
    inbound,
    plugins: [metricsRoute(context), ...(inbound ? [painel(context, temporalConfig().namespace, wake)] : [])],
  });
  const url = await blaming(portSetting, app.listen({ host: settings.HTTP_HOST, port }));
  log.info({ url }, 'listening');
  return app;
}

async function runOnTemporal(context: Context, roles: readonly Role[], link: Link, asked: AbortSignal): Promise<void> {
  const { log, settings } = context;
  const { connectionOptions, namespace } = temporalConfig();
  const failed = new AbortController();
  const stopping = AbortSignal.any([asked, failed.signal]);
  setMaxListeners(0, stopping);
  const pause = (ms: number) => sleep(ms, undefined, { signal: stopping }).catch(() => undefined);

  /** An outage is waited out. A refusal that we understand is not. */
  async function persistently<T>(step: () => Promise<T>): Promise<T | undefined> {
    while (!stopping.aborted) {
      try {
        return await step();
      } catch (error) {
        if (error instanceof WoskError) throw error;
        log.warn({ address: connectionOptions.address, error: messageOf(error) }, 'waiting for Temporal');
        await pause(2000);
      }
    }
    return undefined;
  }

  installRuntime(log);
  const connection = await persistently(() =>
    NativeConnection.connect(connectionOptions).catch((error) => {
      // The native core gives the gRPC status only as text.
      throw /does not have (valid authentication|permission)/.test(messageOf(error)) ? accessRefused(namespace) : error;
    }),
  );
  if (!connection) return;
  try {
    const client = new Client({ connection, namespace });
    const withSchedules = roles.includes('capture');
    await persistently(() => register(client, context, withSchedules));
    if (stopping.aborted) return;
    const deliveries = new Deliveries(context, client, stopping);
    const { workers, close } = await createWorkers({ ...context, deliveries, stopping }, roles, connection, namespace);

    const stayRegistered = async () => {
      while (!stopping.aborted) {
        await pause(Math.max(settings.RECHECK_INTERVAL, 5000));
        if (withSchedules) {
          await persistently(async () => (await isRegistered(client, context)) || register(client, context, true));
        }
      }
    };
    const runs = [...workers.map((worker) => worker.run()), stayRegistered()].map((run) =>
      run.catch((error) => failed.abort(error)),
    );
    link.current = { client, deliveries };
    log.info({ roles, services: context.services.map(({ name }) => name) }, 'ready');

    while (!stopping.aborted) await pause(3_600_000);
    link.current = undefined;
    log.info('stopping');
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
    await Promise.all([...runs, deliveries.idle()]);
    close();
    failed.signal.throwIfAborted();
  } finally {
    await connection.close();
  }
}
