/** The workflows that Schedules start. Each phase is an activity, which keeps its progress in the ledger. */
import { proxyActivities } from '@temporalio/workflow';
import type { JobActivities } from '../activities';
import { HEARTBEAT_TIMEOUT_MS, TaskQueue, type ServiceInput } from './contract';

/** A frequent job is not retried: its next run is the retry. */
function phase(service: string, summary: string, maximumAttempts = 1) {
  return proxyActivities<JobActivities>({
    taskQueue: TaskQueue.capture(service),
    startToCloseTimeout: '2h',
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry: { maximumAttempts, initialInterval: '30s' },
    summary,
  });
}

const NIGHTLY_ATTEMPTS = 3;

export async function captureCycle({ service }: ServiceInput) {
  return phase(service, 'ler o LINX e enfileirar o que mudou').capture(service);
}

/** The phases need different systems, so each runs whatever becomes of the others. */
export async function recheckWaiting({ service }: ServiceInput) {
  const phases = [
    phase(service, 'aplicar os callbacks que não acharam o seu envio').matchCallbacks(),
    phase(service, 'acordar os registros cuja espera acabou').wakeFreed(service),
    phase(service, 'comparar os registros enviados com o Protheus').compareWithProtheus(service),
    phase(service, 'reiniciar as execuções que se perderam').restartLostRuns(service),
  ] as const;
  await Promise.allSettled(phases);
  const [callbacks, freed, compared, restarted] = await Promise.all(phases);
  return { callbacks, ...freed, ...compared, restarted };
}

export async function failureReport({ service }: ServiceInput) {
  return phase(service, 'enviar o relatório de falhas').report(service);
}

export async function purgeDelivered({ service }: ServiceInput) {
  return phase(service, 'expurgar o conteúdo entregue há muito tempo', NIGHTLY_ATTEMPTS).purge(service);
}

export async function reconcileService({ service }: ServiceInput) {
  const mended = await phase(service, 'reler os registros com erro', NIGHTLY_ATTEMPTS).reviewErrors(service);
  return phase(service, 'comparar o LINX com o que foi entregue', NIGHTLY_ATTEMPTS).compareWithLinx(service, mended);
}
