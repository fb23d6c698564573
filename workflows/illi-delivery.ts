import { continueAsNew, proxyActivities, setCurrentDetails } from '@temporalio/workflow';
import type { IlliActivities } from '../activities';
import { HEARTBEAT_TIMEOUT_MS, TaskQueue, type ServiceInput } from './contract';
import { historyIsLong, recheckAlarm } from './waiting';

const WAITING_FOR = {
  idle: 'aguardando novos registros',
  paused: 'envio ao ILLI em pausa: aguardando "wosk resume illi"',
  down: 'ILLI sem resposta: aguardando para testar de novo',
};

/** Drains one service's pending rows to ILLI. It never ends: each row's result is in the ledger. */
export async function illiDelivery({ service }: ServiceInput): Promise<never> {
  const alarm = recheckAlarm();
  const { drainToIlli } = proxyActivities<IlliActivities>({
    taskQueue: TaskQueue.illi(service),
    startToCloseTimeout: '2h',
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry: { initialInterval: '1s', maximumInterval: '30s' },
    summary: 'enviar os registros pendentes ao ILLI',
  });

  let failedProbes = 0;
  while (!historyIsLong()) {
    alarm.reset();
    setCurrentDetails('Enviando os registros pendentes.');
    const { state, waitMs, delivered, failed } = await drainToIlli(service, failedProbes);
    failedProbes = state === 'down' ? failedProbes + 1 : 0;
    if (state === 'working') continue;
    setCurrentDetails(`**${WAITING_FOR[state]}**\n\nÚltima rodada: ${delivered} entregues, ${failed} com erro.`);
    await alarm.wait(waitMs, WAITING_FOR[state]);
  }
  return continueAsNew<typeof illiDelivery>({ service });
}
