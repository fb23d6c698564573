import {
  ApplicationFailure,
  continueAsNew,
  defineSignal,
  proxyActivities,
  proxyLocalActivities,
  setCurrentDetails,
  setHandler,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import type { ProtheusActivities } from '../activities';
import {
  Attribute,
  HEARTBEAT_TIMEOUT_MS,
  Signal,
  Situacao,
  type Cause,
  type CupomInput,
  type CupomStep,
} from './contract';
import { historyIsLong, recheckAlarm } from './waiting';

// Retries are unlimited on purpose. Running again is safe: the ledger's claim stops a second POST.
const retry = { initialInterval: '1s', maximumInterval: '30s' } as const;

const { deliverCupom } = proxyActivities<ProtheusActivities>({
  startToCloseTimeout: '6h',
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry,
  summary: 'conferir e enviar o cupom ao Protheus',
});

const ledger = (summary: string) =>
  proxyLocalActivities<ProtheusActivities>({ startToCloseTimeout: '1m', retry, summary });

/** Takes one cupom to Protheus. Completes on situação 2, and fails with the cause on a final 4. */
export async function cupomDelivery({ token }: CupomInput): Promise<void> {
  const alarm = recheckAlarm();
  let releaseAsked = false;
  setHandler(defineSignal(Signal.release), () => void (releaseAsked = alarm.rung = true), {
    description: 'Enviar como está um cupom suspenso ou incompleto',
  });

  const review = async (): Promise<CupomStep> => {
    alarm.reset();
    return ledger('ler a situação do cupom').reviewCupom(token);
  };

  let step: CupomStep = { kind: 'ready' };
  for (;;) {
    switch (step.kind) {
      case 'ready':
        if (releaseAsked) {
          releaseAsked = false;
          await ledger('liberar o cupom, a pedido do operador').releaseCupom(token);
          break;
        }
        if (historyIsLong()) await continueAsNew<typeof cupomDelivery>({ token });
        alarm.reset();
        setCurrentDetails(
          'Na fila de envio. Se o Protheus estiver em pausa ou fora do ar, segue sozinho quando voltar.',
        );
        step = await deliverCupom(token);
        break;

      case 'unrecorded':
        step = await ledger('gravar a resposta do Protheus').recordCupom(token, step.posted);
        break;

      case 'waiting':
        show(step.situacao, step.cause, `**${step.summary}**\n\nDesde ${step.since}. ${step.next}`);
        await alarm.wait(step.timeoutMs, step.summary);
        step = step.situacao === Situacao.awaitingCallback && !historyIsLong() ? await review() : { kind: 'ready' };
        break;

      // A signal that came after the last read may be an operator's retry, which no later run would hear.
      case 'delivered':
        if (!alarm.rung) return show(Situacao.success, undefined, 'Entregue ao Protheus.');
        step = await review();
        break;

      case 'failed':
        if (!alarm.rung) {
          show(Situacao.error, step.cause, 'Corrija a causa e use `wosk queue retry`, que inicia outra execução.');
          throw ApplicationFailure.nonRetryable(step.message, step.cause);
        }
        step = await review();
        break;
    }
  }
}

function show(situacao: Situacao, cause: Cause | undefined, details: string): void {
  setCurrentDetails(details);
  const shown = workflowInfo().typedSearchAttributes;
  const changes = [
    ...(shown.get(Attribute.situacao) === situacao ? [] : [{ key: Attribute.situacao, value: situacao }]),
    ...(shown.get(Attribute.cause) === cause ? [] : [{ key: Attribute.cause, value: cause ?? null }]),
  ];
  if (changes.length) upsertSearchAttributes(changes);
}
