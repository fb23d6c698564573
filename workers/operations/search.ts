import { sql } from 'kysely';
import { WoskError } from '../../activities/platform/errors';
import { partsOfItem } from '../../activities/ledger/items';
import type { Ledger } from '../../activities/ledger/ledger';
import { bareDocument, fold } from '../../activities/platform/text';
import { LISTED, type Found, type Listed } from './filter';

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

export const LONGEST_SEARCH = 255;
const MOST_WORDS = 8;
const WIDEST_NUMBER = 20;
const TOKEN = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;
const MASKED_DOCUMENT = /^(\d{3}\.\d{3}\.\d{3}|\w{2}\.\w{3}\.\w{3}\/\w{4})-\d\d$/;

const isNumber = (word: string): boolean => /^\d+$/.test(word);
export const withoutZeros = (word: string): string => word.replace(/^0+(?=\d+$)/, '');

/** A number with each count of leading zeros, up to a width. */
export function paddings(word: string, widest: number): string[] {
  if (!isNumber(word)) return [word];
  const bare = withoutZeros(word);
  return [...new Set([word, ...Array.from({ length: widest }, (_, i) => bare.padStart(i + 1, '0'))])];
}

/** Finds items by token, key, a cupom's branch and number, NFC-e key, or part of a key, name or document. */
export async function searchItems(ledger: Ledger, typed: string, options: SearchOptions): Promise<Matches> {
  const { service, limit, related } = options;
  const text = typed.trim().replace(/\s+/g, ' ');
  if (!text || text.length > LONGEST_SEARCH) {
    throw new WoskError(`Give from 1 to ${LONGEST_SEARCH} characters to find.`);
  }
  const ours = (items: Listed[]) => items.filter(({ acao }) => !service || acao === service);
  const withValue = async (column: 'token' | 'chave' | 'fiscal_key' | 'document', values: string[]) =>
    ours(await ledger.db.selectFrom('wosk_queue').select(LISTED).where(column, 'in', values).execute());
  const result = (items: Listed[], exact: boolean): Matches => {
    const distinct = [...new Map(items.map((item) => [item.token, item])).values()];
    return { items: distinct.slice(0, limit), more: distinct.length > limit, exact };
  };

  const token = TOKEN.exec(text)?.[0];
  if (token) return result(await withValue('token', [token.toLowerCase()]), true);

  const spellings = [...new Set([fold(text), ...(MASKED_DOCUMENT.test(text) ? [bareDocument(text)] : [])])];
  const words = fold(text).split(/[ /-]+/);
  // Zeros mean nothing in a key made of numbers, but customers `00123` and `123` are two people.
  const joined = words.length > 1 ? [words.join('-'), words.map(withoutZeros).join('-')] : [];
  const keyed = await withValue('chave', [text, ...spellings, ...joined]);
  if (words.length > 1 && keyed.length && !related) return result(keyed, true);
  const numbers = words.slice(0, MOST_WORDS).flatMap((word) => paddings(word, WIDEST_NUMBER));
  const cupons = [
    ...(await withValue('document', numbers)).filter((item) => namesCupom(words, item)),
    ...(await withValue('fiscal_key', [words.join('')])),
  ];
  if (cupons.length || (keyed.length && !related)) return result([...keyed, ...cupons], true);

  // Beside another word a number is a cupom's, and cupom 123 must never be answered with cupom 1234.
  const loose = spellings.map((spelling) => (words.some(isNumber) ? [spelling] : spelling.split(' ', MOST_WORDS)));
  return result([...keyed, ...(await containing(ledger, loose, options))], false);
}

/** One word is the cupom's number, and each other word is another part of its key. Leading zeros do not count. */
function namesCupom(words: readonly string[], item: Listed): boolean {
  const [filial = '', doc = '', ...rest] = partsOfItem(item).map((part) => withoutZeros(fold(part)));
  const typed = words.map(withoutZeros);
  // In a whole key, the number is where it belongs: `01SD0001-2-1` is not cupom 1 of série 2.
  const at = typed.length > 2 && typed[0] === filial ? 1 : typed.indexOf(doc);
  if (typed[at] !== doc) return false;
  const others = [filial, ...rest];
  return typed.toSpliced(at, 1).every((word) => others.includes(word) && others.splice(others.indexOf(word), 1));
}

/** Newest first, through the index that holds the text, so that no row is read unless it matches. */
function containing({ db, engine }: Ledger, spellings: string[][], { service, limit }: SearchOptions) {
  // MySQL compares bytes twice as fast as characters.
  const [hint, text] =
    engine === 'mysql'
      ? [sql`force index (wosk_queue_search)`, sql`cast(search as binary)`]
      : [sql`indexed by wosk_queue_search`, sql`search`];
  const has = (word: string) => sql`instr(${text}, ${word}) > 0`;
  const tests = spellings.map((words) => sql.join(words.map(has), sql` and `));
  const tokens = sql<Pick<Listed, 'token'>>`(
    select token from wosk_queue ${hint}
    where (${sql.join(tests, sql` or `)}) ${service ? sql`and acao = ${service}` : sql``}
    order by data_adicionado desc limit ${sql.lit(limit + 1)})`;
  return db
    .selectFrom(tokens.as('hit'))
    .innerJoin('wosk_queue', 'wosk_queue.token', 'hit.token')
    .select(LISTED.map((column) => `wosk_queue.${column}` as const))
    .orderBy('data_adicionado', 'desc')
    .execute();
}
