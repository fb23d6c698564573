import {
  ApplicationFailure,
  CancellationScope,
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
  type Posted,
} from './contract';
import { historyIsLong, recheckAlarm } from './waiting';

// Retries are unlimited on purpose. Running again is safe: the ledger's claim stops a second POST.
const retry = { initialInterval: '1s', maximumInterval: '30s' } as const;

const { deliverCupom } = proxyActivities<ProtheusActivities>({
  startToCloseTimeout: '6h',
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry,
  // A POST in flight may yet bring a verdict, which a cancellation must not throw away.
  cancellationType: 'WAIT_CANCELLATION_COMPLETED',
  summary: 'conferir e enviar o cupom ao Protheus',
});

const ledger = (summary: string) =>
  proxyLocalActivities<ProtheusActivities>({ startToCloseTimeout: '1m', retry, summary });

const record = (token: string, posted: Posted): Promise<CupomStep> =>
  CancellationScope.nonCancellable(() => ledger('gravar a resposta do Protheus').recordCupom(token, posted));

/** What the details say after a `release`, since a signal gives its sender no answer. */
const RELEASE_NOTE = {
  released: '',
  'not held': '\n\nO último `release` não teve efeito: o cupom não estava suspenso nem incompleto.',
  'no items': '\n\nO último `release` não teve efeito: um cupom sem itens nunca é enviado.',
};

/** Takes one cupom to Protheus. Completes on situação 2, and fails with the cause on a final 4. */
export async function cupomDelivery({ token }: CupomInput): Promise<void> {
  const alarm = recheckAlarm();
  let releaseAsked = false;
  let note = '';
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
          note = RELEASE_NOTE[await ledger('liberar o cupom, a pedido do operador').releaseCupom(token)];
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
        setCurrentDetails('O Protheus respondeu, mas o ledger não gravou. A gravação se repete sozinha, sem reenvio.');
        step = await record(token, step.posted);
        break;

      case 'waiting': {
        const details = `**${literal(step.summary)}**\n\nDesde ${step.since}. ${literal(step.next)}${note}`;
        show(step.situacao, step.cause, details);
        await alarm.wait(step.timeoutMs, step.summary);
        const ledgerSuffices: boolean = step.situacao === Situacao.awaitingCallback && !releaseAsked;
        step = ledgerSuffices && !historyIsLong() ? await review() : { kind: 'ready' };
        break;
      }

      // A signal that came after the last read may be an operator's retry, which no later run would hear.
      case 'delivered':
        if (!alarm.rung) return show(Situacao.success, undefined, 'Entregue ao Protheus.');
        step = await review();
        break;

      case 'failed':
        if (!alarm.rung) {
          const advice = `Corrija a causa e use \`wosk queue retry ${token}\`, que inicia outra execução.`;
          show(Situacao.error, step.cause, `**${literal(step.message)}**\n\n${advice}`);
          // The fault is the cupom's, and a stack trace would bury its message in the Web UI.
          throw Object.assign(ApplicationFailure.nonRetryable(step.message, step.cause, advice), { stack: '' });
        }
        step = await review();
        break;
    }
  }
}

/** The Web UI reads details as Markdown. Only our backticks may act as such: a mask or a key is plain text. */
const literal = (text: string): string => text.replace(/[\\*_~<[\]]/g, '\\$&');

function show(situacao: Situacao, cause: Cause | undefined, details: string): void {
  setCurrentDetails(details);
  const shown = workflowInfo().typedSearchAttributes;
  const changes = [
    ...(shown.get(Attribute.situacao) === situacao ? [] : [{ key: Attribute.situacao, value: situacao }]),
    ...(shown.get(Attribute.cause) === cause ? [] : [{ key: Attribute.cause, value: cause ?? null }]),
  ];
  if (changes.length) upsertSearchAttributes(changes);
}
