/** What finance reads of a closing, in the panel and in the spreadsheet. */
import * as labels from '../../../activities/health/labels';
import { isJump } from '../../../activities/services/protheus-cupom-fiscal';
import { Situacao } from '../../../workflows/contract';
import type { Finding, verdictOf } from './result';

export const VERDICT_LABELS: Record<ReturnType<typeof verdictOf>, string> = {
  agrees: 'Confere',
  dismissed: 'Confere, com dispensa',
  waiting: 'Em andamento',
  open: 'Com pendência',
};

const LABELS: Record<Exclude<Finding['kind'], 'undelivered'>, string> = {
  ...labels.DISCREPANCY_LABELS,
  'not captured': 'Ainda não capturado',
  'before start date': 'Anterior à data de início',
  flagged: 'Marcado no LINX, sem envio conhecido',
  'not yet in Protheus': 'Ainda não consta no Protheus',
  gap: 'Lacuna na numeração',
  silent: 'Loja sem vendas',
};

const ADVICE: Record<Exclude<Finding['kind'], 'undelivered'>, string> = {
  ...labels.DISCREPANCY_ADVICE,
  'not captured': 'A venda está no LINX, e a próxima captura a envia. Se continuar assim, avise a TI.',
  'before start date':
    'A integração não envia vendas tão antigas. Se o Protheus deve ter esta, peça à TI que a capture.',
  flagged:
    'Outro programa marcou esta venda como capturada, e pode tê-la enviado. Procure-a no Protheus. Se faltar, peça à TI que assuma o envio.',
  'not yet in Protheus':
    'O Protheus acaba de confirmar o envio, e ainda não mostra a venda. Confira de novo mais tarde.',
  gap: 'Pergunte à loja. Se houve venda, peça que ela sincronize com o LINX. Se a numeração foi inutilizada ou cancelada, dispense a lacuna.',
  silent: 'Pergunte à loja. Se ela vendeu, peça que sincronize com o LINX. Se não abriu, dispense o dia.',
};

export function labelOf(finding: Finding): string {
  if (finding.kind !== 'undelivered') return LABELS[finding.kind];
  return finding.cause ? labels.CAUSE_LABELS[finding.cause] : labels.SITUACAO_LABELS[finding.situacao];
}

export function subjectOf(finding: Finding): string {
  if (finding.kind === 'silent') {
    return `Costuma ter ${labels.plural(finding.usual, 'venda', 'vendas')} neste dia da semana`;
  }
  if (finding.kind !== 'gap') {
    return `Cupom ${finding.cupom}${finding.amount ? `, ${labels.reais(finding.amount)}` : ''}`;
  }
  const { serie, first, last } = finding;
  return first === last
    ? `Série ${serie}: falta o número ${first}`
    : `Série ${serie}: faltam ${labels.number(last - first + 1)} números, de ${first} a ${last}`;
}

export function adviceOf(finding: Finding): string {
  if (finding.kind === 'gap' && isJump(finding)) {
    return 'Um salto deste tamanho costuma ser uma numeração nova, ou um número digitado errado. Confira com a loja e, se nada se perdeu, dispense a lacuna.';
  }
  if (finding.kind !== 'undelivered') return ADVICE[finding.kind];
  if (finding.cause) return labels.causeAdvice(finding.cause, 'protheus');
  if (finding.situacao === Situacao.suspended) return labels.STUCK_ADVICE[Situacao.suspended];
  return 'A venda está a caminho do Protheus. Não lance à mão: se demorar, avise a TI.';
}
