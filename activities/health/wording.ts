/** Each trouble as back-office staff read it, in the panel, the mail and alerts. It holds no personal data. */
import type { Discrepancy } from '../ledger/tables';
import { displayTime } from '../platform/time';
import { DESTINATION_LABELS, DISCREPANCY_LABELS, number, plural, SITUACAO_LABELS, STUCK_ADVICE } from './labels';
import type { Trouble } from './trouble';

export interface Wording {
  title: string;
  /** What it means, and what to do. */
  text: string;
}

const ROLE_WORK: Record<string, string> = {
  capture: 'lendo o LINX',
  illi: 'enviando ao ILLI',
  protheus: 'enviando ao Protheus',
  http: 'atendendo as lojas e os retornos do Protheus',
};
const TELL_IT = 'Não lance à mão: avise a TI.';

export function inPortuguese(trouble: Trouble): Wording {
  const destination = 'destination' in trouble ? DESTINATION_LABELS[trouble.destination] : '';
  const since = 'since' in trouble ? displayTime(trouble.since) : '';
  switch (trouble.kind) {
    case 'ledger down':
      return { title: 'Banco da integração fora do ar', text: `Nada é lido nem enviado até ele voltar. ${TELL_IT}` };
    case 'temporal down':
      return {
        title: 'Temporal fora do ar',
        text: `A integração não alcança o Temporal, e nada é lido nem enviado até ele voltar. Nada se perde. ${TELL_IT}`,
      };
    case 'no worker': {
      const work = trouble.roles.map((role) => ROLE_WORK[role]).join(', nem ');
      return { title: 'Integração parada', text: `Nenhum worker está ${work}. ${TELL_IT}` };
    }
    case 'paused':
      return {
        title: 'Envio pausado',
        text: `A TI pausou o envio ao ${destination}. O que chega fica na fila, e segue quando ela o retomar. Não lance à mão.`,
      };
    case 'capture paused':
      return {
        title: 'Captura em pausa',
        text: 'A TI pausou a leitura do LINX. O que é novo fica lá até ela a retomar.',
      };
    case 'capture failed':
      return { title: 'Captura com problema', text: 'A última leitura do LINX falhou. Avise a TI.' };
    case 'capture stalled':
      return {
        title: 'Captura parada',
        text: `Nenhuma leitura do LINX terminou desde ${since}. O que é novo fica lá, à espera. Avise a TI.`,
      };
    case 'no capture yet':
      return { title: 'Sem captura', text: 'A primeira leitura do LINX ainda não terminou. Se demorar, avise a TI.' };
    case 'callbacks not understood':
      return {
        title: plural(trouble.count, 'retorno do Protheus não entendido', 'retornos do Protheus não entendidos'),
        text: 'O resultado desses envios fica em aberto. Não reenvie: peça à TI que ajuste PROTHEUS_CONTRACT e reinicie os workers.',
      };
    case 'discrepancies': {
      const kinds = Object.entries(trouble.byKind) as [Discrepancy['kind'], number][];
      const counts = kinds.map(([kind, count]) => `${DISCREPANCY_LABELS[kind]}: ${number(count)}.`).join(' ');
      return {
        title: plural(trouble.count, 'divergência', 'divergências'),
        text: `${counts} Nada é reenviado sozinho. Confira cada uma no Protheus: peça à TI o reenvio forçado do que faltar lá, e dispense, com o motivo, a que estiver acertada.`,
      };
    }
    case 'errors':
      return {
        title: plural(trouble.count, 'item precisa de atenção', 'itens precisam de atenção'),
        text: 'O painel e o relatório de falhas dão a causa de cada erro, e o que fazer.',
      };
    case 'unanswered':
      return {
        title: `${destination} sem resposta`,
        text: `${plural(trouble.count, 'envio ficou', 'envios ficaram')} sem resposta, e a integração tenta de novo sozinha. Se demorar, avise a TI.`,
      };
    case 'backlog':
      return {
        title: 'Envio atrasado',
        text: `${plural(trouble.count, 'registro espera', 'registros esperam')} o envio ao ${destination}, desde ${since}. ${TELL_IT}`,
      };
    case 'stuck':
      return {
        title: `${plural(trouble.count, 'item parado', 'itens parados')} em “${SITUACAO_LABELS[trouble.situacao]}”`,
        text: `O mais antigo espera desde ${since}. ${STUCK_ADVICE[trouble.situacao]}`,
      };
    case 'follow-ups failing':
      return {
        title: 'Baixa no LINX com falha',
        text: `O LINX continua a recusar ${plural(trouble.count, 'baixa', 'baixas')} de registros que o Protheus já tem. Não reenvie: avise a TI.`,
      };
    case 'report not mailed':
      return {
        title: 'Relatório não enviado',
        text: 'O último relatório de falhas não chegou a todos os destinatários. Avise a TI.',
      };
  }
}
