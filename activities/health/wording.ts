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

function holdText({ destination, since, loginRefused }: Extract<Trouble, { kind: 'held' | 'branch held' }>): string {
  const fault = loginRefused ? 'recusa o usuário ou a senha da integração' : 'não dá resposta aos envios';
  return `O ${DESTINATION_LABELS[destination]} ${fault} desde ${displayTime(since)}. A fila espera, e segue sozinha quando ele voltar. ${TELL_IT}`;
}

export function inPortuguese(trouble: Trouble): Wording {
  const destination = 'destination' in trouble ? DESTINATION_LABELS[trouble.destination] : '';
  const since = 'since' in trouble ? displayTime(trouble.since) : '';
  const records = 'noun' in trouble ? plural(trouble.count, trouble.noun.one, trouble.noun.many) : '';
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
    case 'ledger behind':
      return {
        title: 'Banco da integração desatualizado',
        text: `Ele foi restaurado ou copiado, e não sabe de tudo o que já foi enviado. Para nada duplicar, nada vai ao Protheus até a TI o acertar. ${TELL_IT}`,
      };
    case 'held':
      return { title: `${destination} fora do ar`, text: holdText(trouble) };
    case 'branch held': {
      const [first, ...others] = trouble.branches;
      const rest = others.length ? ` e mais ${number(others.length)}` : '';
      return { title: `${destination} fora do ar para a filial ${first}${rest}`, text: holdText(trouble) };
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
    case 'flag refused':
      return {
        title: 'Marca de captura recusada',
        text: 'O LINX não aceita a marca do que já foi lido. Os envios seguem e nada se duplica, mas cada leitura demora mais. Avise a TI.',
      };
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
    case 'view not believed':
      return {
        title: 'Conferência com o Protheus indisponível',
        text: 'A view do Protheus não mostra nada do que foi enviado, e por isso não prova que algo falte lá. Não peça reenvio: peça à TI que a corrija e refaça a conciliação.',
      };
    case 'flagged':
      return {
        title: `${records} fora da integração`,
        text: 'Outro programa deu como capturado no LINX, e pode ter enviado, o que a integração não tem. Nada disso vai sozinho: peça à TI que confira e assuma o envio.',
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
    case 'slow':
      return {
        title: `${destination} lento ou travado`,
        text: `O envio de ${records} espera a resposta há mais de um minuto. ${TELL_IT}`,
      };
    case 'unanswered':
      return {
        title: `${destination} sem resposta`,
        text: `O envio de ${records} ficou sem resposta, e a integração tenta de novo sozinha. Se demorar, avise a TI.`,
      };
    case 'backlog':
      return {
        title: 'Envio atrasado',
        text: `Há ${records} à espera do envio ao ${destination}, desde ${since}. ${TELL_IT}`,
      };
    case 'stuck':
      return {
        title: `${records} há muito tempo em “${SITUACAO_LABELS[trouble.situacao]}”`,
        text: `A espera começou em ${since}. ${STUCK_ADVICE[trouble.situacao]}`,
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
