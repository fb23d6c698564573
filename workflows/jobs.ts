/** The workflows that Schedules start. Each is one activity, which keeps its progress in the ledger. */
import { proxyActivities } from '@temporalio/workflow';
import type { JobActivities } from '../activities';
import { HEARTBEAT_TIMEOUT_MS, TaskQueue, type ServiceInput } from './contract';

/** A frequent job is not retried: its next run is the retry. */
function job(service: string, summary: string, maximumAttempts = 1) {
  return proxyActivities<JobActivities>({
    taskQueue: TaskQueue.capture(service),
    startToCloseTimeout: '2h',
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry: { maximumAttempts, initialInterval: '30s' },
    summary,
  });
}

export async function captureCycle({ service }: ServiceInput) {
  return job(service, 'ler o LINX e enfileirar o que mudou').capture(service);
}

export async function recheckWaiting({ service }: ServiceInput) {
  return job(service, 'conferir os cupons que aguardam').recheck();
}

export async function failureReport({ service }: ServiceInput) {
  return job(service, 'enviar o relatório de falhas').report(service);
}

export async function purgeDelivered({ service }: ServiceInput) {
  return job(service, 'expurgar o conteúdo entregue há muito tempo', 3).purge(service);
}

export async function reconcileService({ service }: ServiceInput) {
  return job(service, 'comparar o LINX com o que foi entregue', 3).reconcile(service);
}
