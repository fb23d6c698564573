import { fold } from '../platform/text';

/** "Já cadastrado", with the "á" plain, missing, escaped, or mangled by a wrong charset. */
const PHRASE = /(?<![a-z0-9])j(?:a|[^\sa-z0-9]{0,4}|&aacute;|\\u00e1)\s+(?:(?:est|foi)\S*\s+)?cadastrad[oa]/giu;
/** Words that come before a subject and are not one. */
const LEAD = /^(?:(?:ERRO|ERROR|AVISO|ATEN(?:CA)?O|O|A|ESTE|ESTA|ESSE|ESSA)(?: |$))+/;
const QUALIFIER = /^(?:(?:FISCAL|NU?MERO|NUM|NRO|N|NO)(?: |$))+/;
/** All that may follow our number: "… do cliente 777", "… série 001". Any other word may be the true subject. */
const COMPLEMENT =
  /^(?:(?:(?:(?:D[OAE]|N[OA]|PARA(?: [OA])?|E) )?(?:CLIENTE|LOJA|SE?RIE|FILIAL|PDV) \w+|\d+)(?: |$))+$/;
/** After the phrase: "… no sistema", which names no subject. */
const CIRCUMSTANCE = /^(?:N[OA]|EM|PARA|COM|ANTERIORMENTE)(?: |$)/;

/** Accented letters are dropped, as a wrong charset leaves nothing of them to compare. */
const words = (text: string): string =>
  text
    .replace(/\s/g, ' ')
    .replace(/\P{ASCII}/gu, '')
    .toUpperCase()
    .replace(/[^A-Z0-9]+/g, ' ')
    .trim()
    .replace(LEAD, '');

const bare = (number: string): string => number.replace(/^0+/, '');

function namesCupom(clause: string, doc: string, subjects: readonly string[]): boolean {
  const subject = subjects
    .flatMap((name) => [words(name), words(fold(name))])
    .find((name) => `${clause} `.startsWith(`${name} `));
  if (subject === undefined) return false;
  const [number, ...rest] = clause.slice(subject.length).trim().replace(QUALIFIER, '').split(' ');
  return !number || (bare(number) === bare(fold(doc)) && (!rest.length || COMPLEMENT.test(rest.join(' '))));
}

/**
 * Whether an error says that Protheus already has this very cupom, and not a product, a título or another cupom.
 * In doubt it answers no: a false rejection is seen and mended, while a false success loses a cupom in silence.
 */
export function isAlreadyRegistered(message: string, doc: string, subjects: readonly string[]): boolean {
  const pieces = message.split(PHRASE);
  const isOurs = (before: string, after: string): boolean => {
    // A colon may stand between a subject and its number, so a clause with no letter belongs to the one before it.
    const clauses = before.split(/[\n;!]|[.,:](?![\s\d-]*$)(?!\s*\d)/).map(words);
    const subject = clauses.findLast(Boolean);
    const tail = words(after.split(/[\n;!.]/)[0] ?? '');
    if (/^\d/.test(tail) && bare(tail.split(' ')[0] ?? '') !== bare(doc)) return false;
    if (subject) return namesCupom(subject, doc, subjects);
    return !tail || /^\d/.test(tail) || CIRCUMSTANCE.test(tail) || namesCupom(tail, doc, subjects);
  };
  return pieces.length > 1 && pieces.slice(1).every((after, i) => isOurs(pieces[i] ?? '', after));
}

export const mentionsRegistered = (message: string): boolean => message.search(PHRASE) >= 0;
