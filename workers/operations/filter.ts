import { groupId, patternOf } from '../../activities/health/error-groups';
import { countMatching, pagesMatching, type Criteria, type Listed, type Range } from '../../activities/ledger/listing';
import { paced } from '../../activities/platform/paced';
import { fold } from '../../activities/platform/text';
import { Situacao } from '../../workflows/contract';
import type { Context } from '../setup/context';

export { LISTED, type Listed } from '../../activities/ledger/listing';

export type LedgerContext = Pick<Context, 'ledger' | 'services' | 'settings'>;
type Listing = Pick<Context, 'ledger' | 'services'>;

export interface Found {
  items: Listed[];
  /** There are more than were asked for. */
  more: boolean;
}

export interface Filter extends Criteria {
  situacoes: readonly Situacao[];
  service?: string;
  /** Part of the message, in any case and with or without accents. */
  message?: string;
  /** Folded words that the message must all hold, in any order. */
  words?: readonly string[];
  /** The id of a group of similar messages. */
  group?: string;
}

export const UNDELIVERED = Object.values(Situacao).filter((situacao) => situacao !== Situacao.success);

const SCANNED_AT_ONCE = 5000;

export const withoutZeros = (word: string): string => word.replace(/^0+(?=\d+$)/, '');
export const wordsOf = (text: string): string[] => fold(text).match(/\w+/g) ?? [];

const readsMessages = ({ message, words, group }: Filter): boolean => Boolean(message ?? words ?? group);

/** One for each service and situação, as that is how the index is ordered. */
function rangesOf({ services }: Listing, filter: Filter): Range[] {
  const names = filter.service ? [filter.service] : services.map(({ name }) => name);
  return names.flatMap((acao) => filter.situacoes.map((situacao) => ({ acao, situacao })));
}

async function* pagesIn({ ledger }: Listing, range: Range, filter: Filter, size: number): AsyncGenerator<Listed[]> {
  const wanted = messageTest(filter);
  for await (const page of paced(pagesMatching(ledger, range, filter, size), undefined)) {
    yield page.filter(({ mensagem }) => wanted(mensagem));
  }
}

/** The items that a filter names, a page at a time. One that changes meanwhile is not met again. */
export async function* matchingPages(context: Listing, filter: Filter, size: number): AsyncGenerator<Listed[]> {
  for (const range of rangesOf(context, filter)) yield* pagesIn(context, range, filter, size);
}

/** The newest of them. */
export async function listItems(context: Listing, filter: Filter, limit: number): Promise<Found> {
  const newest = await Promise.all(
    rangesOf(context, filter).map(async (range) => {
      let items: Listed[] = [];
      for await (const page of pagesIn(context, range, filter, readsMessages(filter) ? SCANNED_AT_ONCE : limit + 1)) {
        items = items.concat(page);
        if (items.length > limit) break;
      }
      return items;
    }),
  );
  const place = ({ data, token }: Listed) => data + token;
  const items = newest.flat().sort((a, b) => (place(a) < place(b) ? 1 : -1));
  return { items: items.slice(0, limit), more: items.length > limit };
}

export async function countFiltered(context: Listing, filter: Filter): Promise<number> {
  let total = 0;
  if (readsMessages(filter)) {
    for await (const page of matchingPages(context, filter, SCANNED_AT_ONCE)) total += page.length;
  } else {
    for (const range of rangesOf(context, filter)) total += await countMatching(context.ledger, range, filter);
  }
  return total;
}

/** SQL cannot fold accents alike on both engines, so messages are compared here. */
function messageTest({ message, words, group }: Filter): (text: string | null) => boolean {
  const part = fold(message ?? '');
  const ids = new Map<string, string>();
  const idOf = (pattern: string) => ids.get(pattern) ?? ids.set(pattern, groupId(pattern)).get(pattern);
  return (text) =>
    (!group || idOf(patternOf(text)) === group) &&
    (!part || fold(text ?? '').includes(part) || fold(patternOf(text)).includes(part)) &&
    (!words || holdsAll(wordsOf(text ?? ''), words));
}

/** A word may be the start of one, but product 62 is not product 620. */
function holdsAll(held: readonly string[], words: readonly string[]): boolean {
  return words.every((word) =>
    held.some((one) => (/\d/.test(word) ? withoutZeros(one) === withoutZeros(word) : one.startsWith(word))),
  );
}
