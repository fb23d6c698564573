/**
 * Tells whether "já cadastrado" is about the record that was posted, and not a product, a título or another cupom.
 * Every word must be accounted for. A false rejection is seen and mended, while a false success loses a sale in silence.
 */
import { fold } from '../platform/text';

/** The record that was posted. */
export interface Expected {
  doc: string;
  serie?: string;
  filial: string;
  /** The words by which Protheus may call it. */
  subjects: readonly string[];
}

/** With the "á" plain, missing, escaped, or spoilt by a wrong charset. */
const PHRASE =
  /(?<![a-z0-9])j(?:a?[^\sa-z0-9]{0,6}|(?:&#?\w{1,6};|(?:\\u00|\\x|%)[\da-f]{2}){1,2})\s+(?:(?:est|foi)\S{0,8}\s+|se\s+encontra\s+)?cadastrad[oa](?![a-z])/iu;
/** A longer message is a log, which says more than this. */
const MOST_CHARACTERS = 4000;

/** Each word in upper case, followed by a space. Accented letters are dropped, as a wrong charset spoils them. */
function wordsOf(text: string): string {
  const ascii = text.replace(/\s/g, ' ').replace(/\P{ASCII}/gu, '');
  return (ascii.toUpperCase().match(/[A-Z0-9]+/g) ?? []).map((word) => `${word} `).join('');
}

/** A pattern for any of these phrases, written with or without its accents. */
function anyOf(phrases: readonly string[]): string {
  const spellings = phrases.flatMap((phrase) => [wordsOf(phrase), wordsOf(fold(phrase))]).filter(Boolean);
  const longestFirst = spellings.sort((a, b) => b.length - a.length);
  return `(?:${longestFirst.join('|') || '(?!)'})`;
}

/** May come before the phrase, as they name no record: "Erro ao incluir o…", "Bad Request". */
const INTRODUCTION = anyOf(
  `erro, error, falha, aviso, atenção, ok, o, a, este, esta, esse, essa, ao, de, do, da, no, na, não foi possível,
  incluir, inclusão, gravar, gravação, processar, processamento, integrar, integração, validação, requisição inválida,
  requisição, bad request, conflict, conflito, unprocessable entity, internal server error`.split(','),
);
/** May come after the phrase, as they do not qualify it. */
const CIRCUMSTANCE = anyOf(
  'no sistema, no Protheus, no ERP, na base, na base de dados, no banco de dados, anteriormente'.split(','),
);
const NUMBER_SIGN = anyOf(['fiscal', 'número', 'num', 'nro', 'nr', 'no', 'n']);
const PREPOSITION = `${anyOf(['de', 'do', 'da', 'no', 'na', 'para', 'para o', 'para a', 'e'])}?`;

/** A pattern for this value, with any leading zeros. */
const valueOf = (value = ''): string => (value.trim() ? `0*${anyOf([value.trim().replace(/^0+(?=.)/, '')])}` : '(?!)');

/** Patterns for the words that may stand before the phrase, and for those that may follow it. */
function grammarOf({ doc, serie, filial, subjects }: Expected): { before: RegExp; after: RegExp } {
  const subject = `${anyOf(subjects)}(?:FISCAL )?`;
  const number = `${NUMBER_SIGN}{0,2}(?:${valueOf(filial)})?${valueOf(doc)}(?:${valueOf(serie)})?`;
  const place = `${PREPOSITION}(?:${anyOf(['série'])}${valueOf(serie)}|FILIAL ${valueOf(filial)})`;
  // Only after our number: "registro do cliente 777" is the customer's record.
  const buyer = `${PREPOSITION}CLIENTE \\d\\w* (?:LOJA \\d\\w* )?`;
  const sequenceOf = (...parts: string[]) => new RegExp(parts.join('|'), 'gy');
  return {
    before: sequenceOf(`(?:${subject})?${number}(?:${place}){0,2}(?:${buyer})?`, subject, place, INTRODUCTION),
    after: sequenceOf(`(?:${subject})?${number}`, subject, place, CIRCUMSTANCE),
  };
}

const isMadeOf = (parts: RegExp, text: string): boolean => wordsOf(text).replace(parts, '') === '';

export const mentionsRegistered = (message: string): boolean => PHRASE.test(message);

/** Whether the messages of a reply, taken together, say that Protheus has this very record, and nothing else. */
export function isAlreadyRegistered(messages: readonly string[], expected: Expected): boolean {
  if (messages.some(({ length }) => length > MOST_CHARACTERS) || !messages.some(mentionsRegistered)) return false;
  const { before, after } = grammarOf(expected);
  // A lone letter is a placeholder in a field that the reply must have.
  const worded = messages.filter((message) => !/^[a-z]$/i.test(message));
  return worded.every((message) => {
    const [start = '', ...rest] = message.split(PHRASE);
    return isMadeOf(before, start) && rest.every((piece) => isMadeOf(after, piece));
  });
}
