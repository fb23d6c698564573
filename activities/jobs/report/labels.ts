/** What back-office staff read for each situação and cause, in the mail and in the panel. */
import { Situacao, type Cause, type Destination } from '../../../workflows/contract';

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
  incomplete: 'Cupom incompleto',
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
      'Faltam itens, pagamentos ou a nota de troca no LINX. Peça à loja que sincronize a venda, e o cupom segue ' +
      'sozinho. Se ele estiver certo assim mesmo, peça a liberação no painel ou à TI.',
    'outcome unknown':
      `O cupom foi enviado, mas o ${name} não confirmou. Procure-o no ${name} antes de tudo. Se estiver lá, não faça ` +
      'nada: a baixa é automática. Só se não estiver, peça à TI o reenvio forçado. Reenviar sem conferir pode duplicar a venda.',
    rejected: `O ${name} recusou pelo motivo indicado. Corrija o que ele aponta, no LINX ou no ${name}, e ${resend}.`,
    invalid: `Nada foi enviado, pois há um dado inválido no LINX. Corrija o campo indicado e ${resend}.`,
    cycle: `As trocas apontam umas para as outras como origem. Corrija o cupom de origem no LINX e ${resend}.`,
    duplicate:
      `Outro cupom tem a mesma chave de NFC-e, e este não foi enviado. Confira os dois no LINX. Se for a mesma ` +
      `venda, não reenvie: acerte o cliente no ${name}. Se não for, corrija a chave e ${resend}.`,
  };
  return advice[cause];
}

/** The situações in which an item can stay too long. */
export const STUCK_SITUACOES = [Situacao.sending, Situacao.suspended, Situacao.awaitingCallback] as const;
export type StuckSituacao = (typeof STUCK_SITUACOES)[number];

/** What to do about an item that has stayed too long. */
export const STUCK_ADVICE: Record<StuckSituacao, string> = {
  [Situacao.sending]:
    'O envio começou e não terminou. Não lance à mão: avise a TI, pois a integração pode estar parada.',
  [Situacao.suspended]:
    'O cupom espera que o cliente ou o cupom de origem indicado chegue ao Protheus. Resolva essa pendência, e ele segue sozinho.',
  [Situacao.awaitingCallback]:
    'O Protheus recebeu o cupom e ainda não deu o resultado. Não reenvie: peça à TI que confira a fila de processamento do Protheus.',
};
