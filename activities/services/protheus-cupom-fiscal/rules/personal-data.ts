import { cut, fold } from '../../../platform/text';
import type { Cupom } from '../cupom';

const MASK = '***';
const EMAIL = /[^\s@]{1,64}@[^\s@]+/g;
/** Eleven digits or more, with or without punctuation, or an alphanumeric CNPJ. */
const DOCUMENT = /\d(?:[./-]?\d){10,}|\b\w{2}\.\w{3}\.\w{3}\/\w{4}-\d\d\b/g;
/** `Ã£` is an accented letter read in the wrong charset, and does not end its word. */
const WORD = /(?:Ã\P{ASCII}|[\p{L}\p{M}\p{N}\uFFFD])+/gu;
const PARTICLES = ['DAS', 'DOS'];

/** Only a word's ASCII letters are compared, so that a reply in the wrong charset still matches. */
const asciiLetters = (word: string): string =>
  word
    .toUpperCase()
    .replace(/[^A-Z0-9]/g, '')
    .replace(/^0+/, '');

/** A message fit for a history: without this cupom's customer, and without anything that looks like a document. */
export function withoutPersonalData(message: string, { header, trocas }: Cupom): string {
  const codes = [header.LQ_CLIENTE, ...trocas.map((troca) => troca.header.F1_FORNECE)].flatMap((code) => code || []);
  const names = (header.LQ_NOMCLI?.match(WORD) ?? []).filter(
    (word) => word.length > 2 && !PARTICLES.includes(fold(word)),
  );
  const personal = [...codes, ...names]
    .flatMap((word) => [asciiLetters(word), asciiLetters(fold(word))])
    .filter(Boolean);
  // Protheus cuts a name at its column's width, so the start of a word counts too.
  const isPersonal = (form: string) =>
    personal.some((word) => word === form || (form.length > 3 && word.startsWith(form)));

  const whole = codes
    .filter((code) => code.length > 3)
    .reduce((text, code) => text.replaceAll(code, MASK), cut(message, 4000));
  const text = whole.replace(EMAIL, MASK).replace(DOCUMENT, MASK);
  const nameless = text.replace(WORD, (word) => ([word, fold(word)].map(asciiLetters).some(isPersonal) ? MASK : word));
  return cut(nameless, 500);
}
