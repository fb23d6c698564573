import type { Item } from '../../ledger/tables';
import type { Destination } from '../../../workflows/contract';

const LINE_BREAK = /\\r\\n|\\[rn]|\r\n?/g;
const SQL_SERVER_PREFIX =
  /^(?:\s*(?:SQLSTATE\[\w+\]:?|\[(?:Microsoft|ODBC|SQL Server|unixODBC|FreeTDS)[^\]]*\]|Msg \d+, Level \d+, State \d+(?:, Procedure [^,]+)?(?:, Line \d+)?:?))+/i;
/** A colon in a time, a URL, a quotation or brackets separates nothing. */
const NOT_A_SEPARATOR = /\d:(?=\d)|\w:\/\/\S*|"[^"]*"|\([^()]*\)|\{.*\}/gs;
/** Messages with these causes are ours, and have no prefix to drop. */
const OUR_CAUSES: readonly Item['cause'][] = ['invalid', 'incomplete', 'cycle', 'duplicate', 'unreachable'];

const DATE_OR_TIME = /\d+\/\d+\/\d+|\d+(?::\d+)+/g;
/** A digit, a quotation, or capitals after an ordinary word: `Produto 62`, `Forma "vale"`, `Produto CAMISA`. */
const CODE = /[\d"']|\p{Ll}\W+\p{Lu}{2}/u;

/** Drops the subject before the first colon, unless it names what must be mended. */
function withoutSubject(text: string): string {
  const colon = text.replace(NOT_A_SEPARATOR, (span) => ' '.repeat(span.length)).indexOf(':');
  return CODE.test(text.slice(0, colon).replace(DATE_OR_TIME, '')) ? text : text.slice(colon + 1);
}

const STEPS = [
  (text: string) => text.replace(SQL_SERVER_PREFIX, ''),
  (text: string) => text.split('Error :', 1).join(''),
  withoutSubject,
];

/** An item's message as a report shows it. Only the cupom's specification asks for more than its line breaks. */
export function cleanMessage({ mensagem, cause }: Pick<Item, 'mensagem' | 'cause'>, destination: Destination): string {
  const whole = (mensagem ?? '').replace(LINE_BREAK, '\n').trim();
  if (destination !== 'protheus' || OUR_CAUSES.includes(cause)) return whole;
  // A step that would leave no word, as of "TES inválida: 501", is skipped.
  return STEPS.reduce((text, step) => {
    const shorter = step(text).trim();
    return /\p{L}{2}/u.test(shorter) ? shorter : text;
  }, whole);
}
