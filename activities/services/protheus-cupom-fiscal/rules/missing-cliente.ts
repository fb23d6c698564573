import { escapeRegExp } from 'es-toolkit';
import { fold } from '../../../platform/text';

/** They may stand between "cliente" and what is said of it, as may numbers and the cliente's name. */
const FILLERS = ['O', 'E', 'LOJA', 'CODIGO', 'INFORMADO', 'ESTA', 'FOI', 'AINDA'];
/** "Não" may come in the wrong charset, so whatever stands for its "ã" will do. */
const ANY_NAO = /\bN(A|A?[^\w\s]{1,2})O\b/g;

const NOT_FOUND = String.raw`NAO (CADASTRAD|ENCONTRAD|LOCALIZAD|INTEGRAD|EXIST)\w*`;
/** "Vendedor do cliente não cadastrado" is about the vendedor. */
const NOT_AS_OWNER = String.raw`(?<!\b(DO|DE|AO|NO|PARA|COM|DESTE|DESSE) )`;
const SAYS_MISSING = new RegExp(
  String.raw`${NOT_AS_OWNER}\bCLIENTE (${NOT_FOUND}|INEXISTENTE)|(^|\. |\bERRO )${NOT_FOUND} CLIENTE\b`,
);
/** An ExecAuto log lists every field, and marks the one that failed. */
const MARKED_INVALID = /\bL[1Q]_(CLIENTE|LOJA) *:=[^\n<=]{0,80}< ?-- ?INV/;

/** The words of a folded refusal that say something, with a full stop between its sentences. */
function gist(text: string, name: string): string {
  const plain = text
    .replace(new RegExp(String.raw`(?<=CLIENTE\b.{0,40})${escapeRegExp(name)}(?!\w)`), '')
    .replaceAll('CODIGO DO CLIENTE', 'CLIENTE')
    .replace(ANY_NAO, 'NAO');
  const words = plain.match(/\w+|[.;](?=\s)/g) ?? [];
  return words.filter((word) => !/\d/.test(word) && !FILLERS.includes(word)).join(' ');
}

/** Whether a refusal says that Protheus lacks the cliente of this name, in the usual words or in the site's own. */
export function saysClienteIsMissing(refusal: string, name: string, sitePhrases: readonly string[]): boolean {
  const text = fold(refusal);
  return (
    sitePhrases.some((phrase) => text.includes(fold(phrase))) ||
    MARKED_INVALID.test(text) ||
    ['', fold(name).trim()].some((leftOut) => SAYS_MISSING.test(gist(text, leftOut)))
  );
}
