import { Situacao, type CupomStep, type CupomWait } from '../../../../workflows/contract';
import { isClosed, type Item } from '../../../ledger/tables';
import type { Settings } from '../../../platform/settings';
import { backoff, displayTime, epochOf } from '../../../platform/time';
import { cupomOf } from '../cupom';
import { masked } from '../rules/masking';

type Wait = Pick<CupomWait, 'summary' | 'next'> & { timeoutMs?: number };

const RELEASE = 'O sinal `release` o envia como está.';

/** What a workflow may know of its item: no name, document or customer code. */
export function stepOf(item: Item, settings: Settings): CupomStep {
  if (item.situacao === Situacao.success) return { kind: 'delivered' };
  if (item.cause && isClosed(item)) return { kind: 'failed', cause: item.cause, message: safeText(item) };
  const wait = waitOf(item, settings);
  if (!wait) return { kind: 'ready' };
  const timeoutMs = Math.ceil(Math.min(wait.timeoutMs ?? Infinity, settings.LONGEST_WAIT));
  return {
    kind: 'waiting',
    situacao: item.situacao,
    cause: item.cause ?? undefined,
    since: displayTime(item.data),
    ...wait,
    timeoutMs,
  };
}

const safeText = (item: Item): string => masked(item.mensagem ?? '', cupomOf(item));

function waitOf(item: Item, settings: Settings): Wait | undefined {
  const now = Date.now();
  const { RETRY_FIRST, RETRY_MOST, CUPOM_SETTLE } = settings;
  if (item.expires_at && (item.situacao === Situacao.sending || item.situacao === Situacao.awaitingCallback)) {
    return {
      summary:
        item.situacao === Situacao.sending
          ? 'aguardando o fim de um envio já iniciado'
          : 'aguardando o callback do Protheus',
      next: `Sem resposta até ${displayTime(item.expires_at)}, o resultado fica desconhecido. Não será reenviado.`,
      timeoutMs: epochOf(item.expires_at) - now + 1,
    };
  }
  if (item.cause === 'outcome unknown') {
    return {
      summary: 'resultado desconhecido: aguardando confirmação do Protheus',
      next: 'Conclui sozinho se o Protheus mostrar o cupom. Se ele não o tiver, use `wosk queue retry --force`.',
    };
  }
  if (item.cause === 'unreachable') {
    const timeoutMs = backoff(item.failures, RETRY_FIRST, RETRY_MOST);
    return {
      summary: 'aguardando o Protheus voltar',
      next: `${safeText(item)}. O envio será repetido sozinho.`,
      timeoutMs,
    };
  }
  switch (item.blocker_type) {
    case 'cliente':
      return {
        summary: 'aguardando o cliente no Protheus',
        next: `Segue sozinho quando o Protheus tiver o cliente. ${RELEASE}`,
      };
    case 'cupom':
      return {
        summary: `aguardando cupom de origem ${item.blocker_key}`,
        next: `Segue sozinho quando a origem for entregue. ${RELEASE}`,
      };
    case 'linhas': {
      // Lines usually follow within moments, so the first looks come soon and then thin out.
      const age = now - epochOf(item.data_adicionado);
      const timeoutMs = item.cause ? undefined : Math.min(Math.max(RETRY_FIRST, age), CUPOM_SETTLE - age + 1);
      return {
        summary: 'aguardando as linhas do cupom no LINX',
        next: `${safeText(item)}. Segue sozinho quando chegarem. ${RELEASE}`,
        timeoutMs,
      };
    }
    case null:
      return undefined;
  }
}
