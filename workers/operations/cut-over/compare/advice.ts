import type { Kind } from './findings';

export interface Wording {
  title: string;
  advice: string;
}

/** What each kind of finding means and what to do about it: in English for the command, in Portuguese for the page. */
export const ADVICE: Record<Kind, { en: Wording; pt: Wording }> = {
  unreadable: {
    en: {
      title: 'Cannot be read',
      advice:
        'These rows were not compared. If the record is in another column, give --column conteudo=NAME. ' +
        'If PHP empties old rows, give --since.',
    },
    pt: {
      title: 'Não foi possível ler',
      advice: 'Estes registros não foram comparados. Peça à TI que confira como o PHP os guarda.',
    },
  },
  'not in LINX': {
    en: {
      title: 'Not in LINX',
      advice:
        'These rows were not compared. Find out whether each was removed or given another key. ' +
        "If there are many, LINX's view may hide flagged or old rows, which wosk needs to read again.",
    },
    pt: {
      title: 'Não está mais no LINX',
      advice: 'Confira se o registro foi cancelado ou teve a chave corrigida, e se o destino reflete isso.',
    },
  },
  different: {
    en: {
      title: 'Different',
      advice:
        'LINX has not stamped the record since PHP read it, yet wosk would send another value. ' +
        'Look up an example in LINX: if wosk misreads it, correct the view or the VIEW_… setting before you start.',
    },
    pt: {
      title: 'Valor diferente',
      advice: 'O LINX não registra alteração, mas o wosk enviaria outro valor. Confira qual dos dois é o certo.',
    },
  },
  'unknown field': {
    en: {
      title: 'Only PHP has the field',
      advice: 'The specification does not list it, and wosk would not send it. Ask whether the destination reads it.',
    },
    pt: {
      title: 'Campo que só o PHP tem',
      advice: 'A especificação não o lista, e o wosk não o enviaria. Confirme se o destino precisa dele.',
    },
  },
  charset: {
    en: {
      title: 'Accents differ',
      advice:
        "One side has the text in the wrong charset. If it is PHP's, wosk sends it right from now on. " +
        "If it is wosk's, the text is stored so in LINX.",
    },
    pt: {
      title: 'Acentos diferentes',
      advice: 'Um dos lados tem os acentos trocados. Confira como o texto aparece no LINX e no destino.',
    },
  },
  'changed after delivery': {
    en: {
      title: 'Changed after delivery',
      advice: 'Protheus has the old value, and wosk will not post the cupom again. Give the list to the fiscal team.',
    },
    pt: {
      title: 'Alterado no LINX depois de entregue',
      advice: 'O Protheus tem o valor antigo, e o wosk não reenviará o cupom. Se for preciso, corrija no Protheus.',
    },
  },
  changed: {
    en: { title: 'Changed since', advice: 'Nothing: LINX has a newer version, which is the one that wosk would send.' },
    pt: { title: 'Alterado no LINX depois', advice: 'Nada a fazer: o wosk enviaria a versão mais nova.' },
  },
  departure: {
    en: {
      title: 'Documented departure',
      advice: 'wosk differs here on purpose. Read the rule in docs/coming-from-php.md, and confirm it with the site.',
    },
    pt: {
      title: 'Mudança prevista',
      advice: 'O wosk difere aqui de propósito. Confirme que o novo valor serve ao destino.',
    },
  },
  'no view': {
    en: { title: 'No view to read it from', advice: 'The troca views are none, so the trocas were not compared.' },
    pt: { title: 'Sem view para ler', advice: 'Faltam as views de troca, e por isso as trocas não foram comparadas.' },
  },
  'unknown situacao': {
    en: {
      title: 'Unknown situação',
      advice: 'The specifications give only 1 to 5. Ask what it means: takeover imports these as of unknown outcome.',
    },
    pt: {
      title: 'Situação desconhecida',
      advice: 'A especificação só prevê as situações 1 a 5. Pergunte à TI o que esta significa.',
    },
  },
  'not understood': {
    en: {
      title: 'Reply not understood',
      advice: 'Each such reply would leave its cupom of unknown outcome. Describe the shape in PROTHEUS_CONTRACT.',
    },
    pt: {
      title: 'Resposta que o wosk não entende',
      advice:
        'Cada cupom com esta resposta ficaria parado. A TI deve descrevê-la em PROTHEUS_CONTRACT antes da virada.',
    },
  },
  'other verdict': {
    en: {
      title: 'Judged otherwise',
      advice:
        'Look for an example at the destination. If PHP was wrong, the record may be missing there. ' +
        'If wosk is wrong about Protheus, set PROTHEUS_CONTRACT or PROTHEUS_DUPLICATE_SUBJECTS.',
    },
    pt: {
      title: 'O wosk daria outro resultado',
      advice: 'Procure os exemplos no destino. Se o PHP deu como entregue o que foi recusado, o registro falta lá.',
    },
  },
  'reply charset': {
    en: {
      title: 'Reply in the wrong charset',
      advice:
        'The destination may not answer in UTF-8. If its accents are garbled in wosk too, set PROTHEUS_CHARSET or ' +
        'ILLI_CHARSET, usually to windows-1252. Once it is set, this group is left out.',
    },
    pt: {
      title: 'Resposta com acentos trocados',
      advice: 'As mensagens de erro podem ficar ilegíveis. A TI deve conferir a codificação das respostas.',
    },
  },
  'no reply': {
    en: {
      title: 'Failed with no reply',
      advice:
        'There is nothing to judge. Protheus may have such a cupom, so takeover imports it as of unknown outcome.',
    },
    pt: {
      title: 'Falhou sem resposta',
      advice: 'O destino pode ter recebido o registro. Um cupom assim não é reenviado até que alguém o confira.',
    },
  },
  'reply not kept': {
    en: {
      title: 'Reply not kept',
      advice: 'These rows say nothing of how wosk would judge. If replies are elsewhere, give --column retorno=NAME.',
    },
    pt: { title: 'Resposta não guardada', advice: 'O PHP não guardou a resposta, e por isso ela não foi conferida.' },
  },
  invalid: {
    en: { title: 'Refused by wosk', advice: 'wosk would make such a record a 4, and not send it. Correct it in LINX.' },
    pt: { title: 'O wosk recusaria', advice: 'Um registro assim não seria enviado. Corrija-o no LINX.' },
  },
  incomplete: {
    en: {
      title: 'Held as incomplete',
      advice:
        'If these cupons are whole, the rule does not fit the site: turn it off in PROTHEUS_CONTRACT. ' +
        'If they are not, Protheus has them with lines missing.',
    },
    pt: {
      title: 'O wosk reteria por estar incompleto',
      advice:
        'Se estes cupons estão certos, a TI deve desligar a regra. Se não estão, o Protheus os recebeu incompletos.',
    },
  },
  dependency: {
    en: {
      title: 'Held for a dependency',
      advice:
        'For a cliente, check VIEW_CLIENTE_INTEGRADO, and name the walk-in codes in WALK_IN_CLIENTES. ' +
        'For a cupom, check VIEW_CUPOM_INTEGRADO; with none, import with takeover --from and compare again. ' +
        'Without the troca views, every troca waits.',
    },
    pt: {
      title: 'O wosk reteria à espera de outro registro',
      advice: 'O wosk não vê o cliente, o cupom de origem ou a nota de troca. O exemplo diz qual: confira se existe.',
    },
  },
};
