import { condition, defineSignal, proxyActivities, setCurrentDetails, setHandler } from '@temporalio/workflow';
import type { IlliActivities } from '../activities';
import { HEARTBEAT_TIMEOUT_MS, Signal, TaskQueue, type ServiceInput } from './contract';
import { continueIfLong } from './history';

const WAITING_FOR = {
  idle: 'aguardando novos registros',
  paused: 'envio ao ILLI em pausa: aguardando "wosk resume illi"',
  held: 'ILLI sem resposta: aguardando para testar de novo',
};

/** Drains one service's pending rows to ILLI. It never ends: each row's result is in the ledger. */
export async function illiDelivery({ service }: ServiceInput): Promise<never> {
  let signalled = false;
  setHandler(defineSignal(Signal.recheck), () => void (signalled = true), { description: 'Verificar de novo agora' });
  const { drainToIlli } = proxyActivities<IlliActivities>({
    taskQueue: TaskQueue.illi(service),
    startToCloseTimeout: '2h',
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry: { initialInterval: '1s', maximumInterval: '30s' },
    summary: 'enviar os registros pendentes ao ILLI',
  });

  for (;;) {
    signalled = false;
    setCurrentDetails('Enviando os registros pendentes.');
    const { state, waitMs, delivered, failed } = await drainToIlli(service);
    if (state !== 'working') {
      setCurrentDetails(`**${WAITING_FOR[state]}**\n\nÚltima rodada: ${delivered} entregues, ${failed} com erro.`);
      await condition(() => signalled, waitMs, { summary: WAITING_FOR[state] });
    }
    await continueIfLong({ service });
  }
}
