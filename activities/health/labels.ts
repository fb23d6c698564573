/** What back-office staff read for each situação and cause, in the mail and in the panel. */
import Big from 'big.js';
import { Situacao, type Cause, type Destination } from '../../workflows/contract';
import type { Discrepancy } from '../ledger/tables';
import type { Settings } from '../platform/settings';
import type { StuckSituacao } from './trouble';

export const number = (count: number): string => count.toLocaleString('pt-BR');

export const plural = (count: number, one: string, many: string): string =>
  `${number(count)} ${count === 1 ? one : many}`;

/** Decimal text as `R$ 1.234,50`, exact at any size. */
export function reais(amount: string): string {
  const [whole = '', cents = ''] = new Big(amount).toFixed(2).split('.');
  return `R$\u00a0${whole.replace(/\B(?=(\d{3})+$)/g, '.')},${cents}`;
}

/** The address of the panel's overview, if the site has given one. `PANEL_URL` may end before or after `/painel`. */
export function panelAddress({ PANEL_URL }: Pick<Settings, 'PANEL_URL'>): string | undefined {
  return PANEL_URL && `${PANEL_URL.replace(/(\/painel)?\/*$/, '')}/painel`;
}

export const DESTINATION_LABELS: Record<Destination, string> = { illi: 'ILLI', protheus: 'Protheus' };

export const SITUACAO_LABELS: Record<Situacao, string> = {
  [Situacao.pending]: 'Pendente',
  [Situacao.sending]: 'Enviando',
  [Situacao.success]: 'Integrado',
  [Situacao.suspended]: 'Suspenso',
  [Situacao.error]: 'Erro',
  [Situacao.awaitingCallback]: 'Aguardando retorno',
};

export const CAUSE_LABELS: Record<Cause, string> = {
  unreachable: 'Destino indisponível',
  incomplete: 'Incompleto',
  'outcome unknown': 'Resultado desconhecido',
  rejected: 'Recusado',
  invalid: 'Dados inválidos',
  cycle: 'Trocas em ciclo',
  duplicate: 'NFC-e duplicada',
};

/** What to do about an error. */
export function causeAdvice(cause: Cause, destination: Destination): string {
  const name = DESTINATION_LABELS[destination];
  const resend = 'peça o reenvio no painel ou à TI';
  const advice: Record<Cause, string> = {
    unreachable: `Não lance à mão: o envio se repete sozinho quando o ${name} voltar a responder. Se demorar, avise a TI.`,
    incomplete:
      'Faltam linhas no LINX, como itens, pagamentos ou a nota de troca. Peça à loja que sincronize, e o envio segue ' +
      'sozinho. Se estiver certo assim mesmo, peça a liberação no painel ou à TI.',
    'outcome unknown':
      `O registro foi enviado, mas o ${name} não confirmou. Procure-o no ${name} antes de tudo. Se estiver lá, não ` +
      `reenvie: o erro some quando o ${name} o confirmar à integração. Só se não estiver, peça à TI o reenvio forçado. ` +
      'Reenviar sem conferir pode duplicá-lo.',
    rejected: `O ${name} recusou pelo motivo indicado. Corrija o que ele aponta, no LINX ou no ${name}, e ${resend}.`,
    invalid: `Nada foi enviado, pois há um dado inválido no LINX. Corrija o campo indicado e ${resend}.`,
    cycle: `As trocas apontam umas para as outras como origem. Corrija o cupom de origem no LINX e ${resend}.`,
    duplicate:
      `Outro cupom tem a mesma chave de NFC-e, e este não foi enviado. Confira os dois no LINX. Se for a mesma ` +
      `venda, acerte o cliente no ${name} e dispense este erro no painel. Se não for, corrija a chave e ${resend}.`,
  };
  return advice[cause];
}

/** What to do about an item that has stayed too long. */
export const STUCK_ADVICE: Record<StuckSituacao, string> = {
  [Situacao.sending]:
    'O envio começou e não terminou. Não lance à mão: avise a TI, pois a integração pode estar parada.',
  [Situacao.suspended]:
    'O envio espera que o Protheus tenha o cliente ou o registro indicado. Resolva essa pendência, e ele segue sozinho.',
  [Situacao.awaitingCallback]:
    'O Protheus recebeu o registro e ainda não deu o resultado. Não reenvie: peça à TI que confira a fila de processamento do Protheus.',
};

export const DISCREPANCY_LABELS: Record<Discrepancy['kind'], string> = {
  'not in Protheus': 'Não consta no Protheus',
  changed: 'Alterado no LINX após o envio',
  'left LINX': 'Saiu do LINX após o envio',
};

export const DISCREPANCY_ADVICE: Record<Discrepancy['kind'], string> = {
  'not in Protheus':
    'O Protheus confirmou o envio, mas não mostra o registro. Procure-o lá. Se faltar, peça à TI o reenvio forçado; se estiver certo assim, dispense a divergência.',
  changed:
    'O Protheus tem a versão que foi enviada, e nada é reenviado sozinho. Acerte o registro no Protheus e dispense a divergência.',
  'left LINX':
    'O Protheus tem um registro que o LINX já não tem. Se ele foi cancelado, cancele-o no Protheus. Depois, dispense a divergência.',
};
