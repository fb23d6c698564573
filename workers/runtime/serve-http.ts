import { BackgroundTask } from '../../activities/platform/background-task';
import { batched, GATHER_MS } from '../../activities/platform/batched';
import { WoskError } from '../../activities/platform/errors';
import { announce } from '../../activities/platform/telemetry';
import { matchCallbacks } from '../../activities/protheus/callbacks';
import { isProtheusService } from '../../activities/protheus/service';
import { storeCallbacks, type Callback } from '../../activities/protheus/store-callback';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { metricsRoute } from '../http/metrics';
import { painel } from '../http/painel/routes';
import { createHttpServer } from '../http/server';
import { blaming } from '../setup/context';
import { wasBound } from '../setup/registration';
import { triggerCapture } from '../setup/schedules';
import { temporalConfig } from '../setup/temporal';
import type { ProcessContext, TemporalSide } from './temporal-side';

/** However many customers the shops register, they cause at most one capture cycle in this time. */
const TRIGGER_GAP_MS = 1000;

/** Without the http role only `/healthz` and `/metrics` are served, and only if given a port of their own. */
export async function serveHttp(context: ProcessContext, temporal: TemporalSide, inbound: boolean) {
  const { settings, log, linx, stopping } = context;
  const portSetting = inbound ? 'HTTP_PORT' : 'METRICS_PORT';
  const port = settings[portSetting];
  if (port === undefined) return undefined;

  const wake = () => temporal.ready?.deliveries.wake();
  const captureClientes = new BackgroundTask(
    async () => temporal.ready && triggerCapture(temporal.ready.client, lojaCliente.name),
    { name: 'trigger a capture', log, stopping, gapMs: TRIGGER_GAP_MS },
  );
  const toProtheus = context.allServices.filter(isProtheusService);
  const store = batched(async (callbacks: Callback[]) => {
    await storeCallbacks(context, callbacks);
    return callbacks;
  });
  const match = batched(async (tickets: Callback[]) => {
    if ((await matchCallbacks(context, toProtheus, { tickets })).applied) wake();
    return tickets;
  }, GATHER_MS);
  async function onCallback(callback: Callback): Promise<void> {
    // A callback that is acknowledged into the wrong ledger is lost.
    if (!temporal.ready && !(await wasBound(context))) throw new WoskError('the ledger is not yet bound to Temporal');
    await store(callback);
    announce('callback stored', '');
    await match(callback);
  }

  const app = await createHttpServer({
    settings,
    log,
    linx,
    ready: () => temporal.ready !== undefined && temporal.health.reachesTemporal(),
    onClienteSaved: captureClientes.request,
    onCallback,
    inbound,
    plugins: [metricsRoute(context), ...(inbound ? [painel(context, temporalConfig().namespace, wake)] : [])],
  });
  const url = await blaming(portSetting, app.listen({ host: settings.HTTP_HOST, port }));
  log.info({ url }, 'listening');
  return app;
}
