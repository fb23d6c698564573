import { itemsWith, partsOfItem } from '../../activities/ledger/items';
import type { Ledger } from '../../activities/ledger/ledger';
import { itemsContaining, LISTED } from '../../activities/ledger/listing';
import { WoskError } from '../../activities/platform/errors';
import { bareDocument, fold } from '../../activities/platform/text';
import { spellingsOf } from '../../activities/services/loja-cliente/document';
import { listItems, UNDELIVERED, withoutZeros, wordsOf, type Found, type LedgerContext, type Listed } from './filter';

export interface Matches extends Found {
  /** They were named by a token, a key or a cupom's number, and not merely by part of one. */
  exact: boolean;
}

export interface SearchOptions {
  service?: string;
  limit: number;
  /** Goes on past an exact key: a customer's code is also in each of their cupons. */
  related?: boolean;
}

export interface WideSearchOptions extends Omit<SearchOptions, 'related'> {
  /** Asks LINX for the codes of the customers with a document, as the ledger may hold a sale and not its customer. */
  codesWith(document: string): Promise<string[]>;
}

export const LONGEST_SEARCH = 255;
const MOST_WORDS = 8;
const WIDEST_NUMBER = 20;
const TOKEN = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;
const DOCUMENT = /^(\d{3}[. ]?\d{3}[. ]?\d{3}|\w{2}\.?\w{3}\.?\w{3}\/?\w{4})[-. ]?\d\d$/;
/** 44 characters. Those of the shop's CNPJ may be letters. */
const NFCE_KEY = /(?<!\d)\d{6}[\dA-Z]{12}\d{26}(?!\d)/;
const NUMBER_SIGN = String.raw`(?:NUMERO|N[º°O]?)\.?`;
/** What people write before a value, as in `cupom nº 117 da filial 01SD0001`. */
const LABEL = new RegExp(
  String.raw`(?:^|[ ,;]+)(?:(?:D[AEO]|N[AO]) )?(FILIAL|LOJA|CUPOM|DOC|DOCUMENTO|NOTA|VENDA|SERIE|CLIENTE|CPF|CNPJ|CHAVE)(?: ${NUMBER_SIGN})?[ :#]+(?=\S*\d)`,
  'g',
);
const CUPOM_NUMBER = new RegExp(String.raw`\b(?:CUPOM|DOC|NOTA|VENDA)(?: ${NUMBER_SIGN})?[ :#]+(\d+)(?![\w-])`);
/** Where a cupom's key has its customer. */
const CUSTOMER_PART = 3;

const isNumber = (word: string): boolean => /^\d+$/.test(word);

/** A number with each count of leading zeros, up to a width. */
export function paddings(word: string, widest: number): string[] {
  if (!isNumber(word)) return [word];
  const bare = withoutZeros(word);
  return [...new Set([word, ...Array.from({ length: widest }, (_, i) => bare.padStart(i + 1, '0'))])];
}

/** What a typed text may be. */
function readSearch(typed: string) {
  const text = typed.trim().replace(/\s+/g, ' ');
  if (!text || text.length > LONGEST_SEARCH) {
    throw new WoskError(`Give from 1 to ${LONGEST_SEARCH} characters to find.`);
  }
  const values = fold(text).replace(LABEL, ' ').trim();
  return {
    text,
    /** Folded, and without the labels. */
    values,
    token: TOKEN.exec(text)?.[0].toLowerCase(),
    nfceKey: NFCE_KEY.exec(values.replace(/[ ./-]/g, ''))?.[0],
    document: DOCUMENT.test(values) ? bareDocument(values) : undefined,
    cupomNumber: CUPOM_NUMBER.exec(fold(text))?.[1],
  };
}

function firstOf(items: readonly Listed[], limit: number): Found {
  const distinct = [...new Map(items.map((item) => [item.token, item])).values()];
  return { items: distinct.slice(0, limit), more: distinct.length > limit };
}

/** Finds items by token, key, a cupom's branch and number, NFC-e key, or part of a key, name or document. */
export async function searchItems(ledger: Ledger, typed: string, options: SearchOptions): Promise<Matches> {
  const { service, limit, related } = options;
  const { text, values, token, nfceKey, document, cupomNumber } = readSearch(typed);
  const withValue = async (column: Parameters<typeof itemsWith>[1], wanted: string[]) =>
    (await itemsWith(ledger.db, column, wanted, LISTED)).filter(({ acao }) => !service || acao === service);
  const containing = (spellings: string[][]) => itemsContaining(ledger, spellings, limit + 1, service);
  const result = (items: Listed[], exact: boolean): Matches => ({ ...firstOf(items, limit), exact });

  if (token) return result(await withValue('token', [token]), true);
  if (nfceKey) {
    const holders = await withValue('fiscal_key', [nfceKey]);
    // A duplicate has the key in its text alone.
    const others = related || !holders.length ? await containing([[nfceKey]]) : [];
    return result([...holders, ...others], holders.length > 0);
  }

  const spellings = [...new Set([values, document ?? values])];
  const words = values.split(/[ /-]+/);
  // Zeros mean nothing in a key made of numbers, but customers `00123` and `123` are two people.
  const joined = words.length > 1 ? [words.join('-'), words.map(withoutZeros).join('-')] : [];
  const keyed = cupomNumber ? [] : await withValue('chave', [text, ...spellings, ...joined]);
  if (words.length > 1 && keyed.length && !related) return result(keyed, true);
  const numbers = (cupomNumber ? [cupomNumber] : words.slice(0, MOST_WORDS)).flatMap((w) => paddings(w, WIDEST_NUMBER));
  const cupons = [
    ...(await withValue('document', numbers)).filter((item) => namesCupom(words, item, cupomNumber)),
    ...(await withValue('fiscal_key', [words.join('')])),
  ];
  if (cupons.length || cupomNumber || (keyed.length && !related)) return result([...keyed, ...cupons], true);

  // Beside another word a number is a cupom's, and cupom 123 must never be answered with cupom 1234.
  const loose = spellings.map((spelling) => (words.some(isNumber) ? [spelling] : spelling.split(' ', MOST_WORDS)));
  const asStored = document ? spellingsOf(document).filter(({ length }) => length > document.length) : [];
  return result([...keyed, ...(await containing([...loose, ...asStored.map((masked) => [masked])]))], false);
}

/** For a list: also the sales of the customer with a typed document, and undelivered items by words of their message. */
export async function searchWidely(context: LedgerContext, typed: string, options: WideSearchOptions): Promise<Found> {
  const { service, limit } = options;
  const { text, document } = readSearch(typed);
  const named = await searchItems(context.ledger, text, { service, limit, related: true });
  if (named.exact && named.items.length) return { items: named.items, more: named.more };

  const sales: Listed[] = [];
  if (document) {
    const customers = named.items.map(partsOfItem).filter(({ length }) => length === 1);
    const codes = [...new Set([...customers.flat(), ...(await options.codesWith(document))].map(fold))];
    const spellings = codes.slice(0, MOST_WORDS).map((code) => [`-${code}-`]);
    const found = codes.length ? await itemsContaining(context.ledger, spellings, limit + 1, service) : [];
    sales.push(...found.filter((item) => codes.includes(fold(partsOfItem(item)[CUSTOMER_PART] ?? ''))));
  }
  const words = wordsOf(text);
  const byMessage = words.length ? await listItems(context, { situacoes: UNDELIVERED, service, words }, limit) : named;
  const { items, more } = firstOf([...named.items, ...sales, ...byMessage.items], limit);
  return { items, more: more || named.more || byMessage.more };
}

/** One word is the cupom's number, and each other word is another part of its key. Leading zeros do not count. */
function namesCupom(words: readonly string[], item: Listed, labelledNumber?: string): boolean {
  const [filial = '', doc = '', ...rest] = partsOfItem(item).map((part) => withoutZeros(fold(part)));
  const typed = words.map(withoutZeros);
  // In a whole key, the number is where it belongs: `01SD0001-2-1` is not cupom 1 of série 2.
  const at = !labelledNumber && typed.length > 2 && typed[0] === filial ? 1 : typed.indexOf(doc);
  if (typed[at] !== doc) return false;
  const others = [filial, ...rest];
  return typed.toSpliced(at, 1).every((word) => others.includes(word) && others.splice(others.indexOf(word), 1));
}
