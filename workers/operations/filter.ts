import { Situacao, type Cause } from '../../workflows/contract';
import type { Context } from '../setup/context';
import type { Item, LedgerDb } from '../../activities/ledger/tables';
import { fold } from '../../activities/platform/text';
import { epochOf, type Timestamp } from '../../activities/platform/time';
import { groupId, patternOf } from '../../activities/health/error-groups';

export type LedgerContext = Pick<Context, 'ledger' | 'services' | 'settings'>;

// prettier-ignore
export const LISTED = [
  'token', 'acao', 'chave', 'partes', 'situacao', 'cause', 'mensagem', 'data', 'blocker_type',
] as const;
export type Listed = Pick<Item, (typeof LISTED)[number]>;

export interface Found {
  items: Listed[];
  /** There are more than were asked for. */
  more: boolean;
}

export interface Filter {
  situacoes: readonly Situacao[];
  service?: string;
  cause?: Cause;
  /** Part of the message, in any case and with or without accents. */
  message?: string;
  /** The id of a group of similar messages. */
  group?: string;
  branch?: string;
  /** Ledger times, compared with the item's last change. */
  since?: Timestamp;
  until?: Timestamp;
}

export const UNDELIVERED = Object.values(Situacao).filter((situacao) => situacao !== Situacao.success);

/** The items that a filter names, a page at a time. One that changes meanwhile is not met again. */
export async function* matchingPages(context: LedgerContext, filter: Filter, size: number): AsyncGenerator<Listed[]> {
  for (const range of ranges(context, filter, size)) yield* range;
}

/** The newest of them. */
export async function listItems(context: LedgerContext, filter: Filter, limit: number): Promise<Found> {
  const newest = await Promise.all(
    ranges(context, filter, filter.message || filter.group ? 5000 : limit + 1).map(async (range) => {
      let items: Listed[] = [];
      for await (const page of range) if ((items = items.concat(page)).length > limit) break;
      return items;
    }),
  );
  const items = newest.flat().sort((a, b) => epochOf(b.data) - epochOf(a.data));
  return { items: items.slice(0, limit), more: items.length > limit };
}

/** One walk for each service and situação, as that is how the index is ordered. */
function ranges({ ledger, services }: LedgerContext, filter: Filter, size: number): AsyncGenerator<Listed[]>[] {
  const names = filter.service ? [filter.service] : services.map(({ name }) => name);
  return names.flatMap((acao) => filter.situacoes.map((situacao) => walk(ledger.db, { acao, situacao }, filter, size)));
}

async function* walk(db: LedgerDb, range: Pick<Item, 'acao' | 'situacao'>, filter: Filter, size: number) {
  const { cause, branch, since, until } = filter;
  let query = db
    .selectFrom('wosk_queue')
    .select(LISTED)
    .where((eb) => eb.and(range))
    .orderBy('data', 'desc')
    .orderBy('token', 'desc')
    .limit(size);
  if (cause) query = query.where('cause', '=', cause);
  if (branch) query = query.where('branch', 'in', [branch, branch.toUpperCase()]);
  if (since) query = query.where('data', '>=', since);
  const wanted = messageTest(filter);
  for (let next = until ? query.where('data', '<=', until) : query; ;) {
    const page = await next.execute();
    yield page.filter(({ mensagem }) => wanted(mensagem));
    const last = page[size - 1];
    if (!last) return;
    next = query
      .where('data', '<=', last.data)
      .where((eb) => eb.or([eb('data', '<', last.data), eb('token', '<', last.token)]));
  }
}

/** SQL cannot fold accents alike on both engines, so messages are compared here. */
function messageTest({ message, group }: Filter): (text: string | null) => boolean {
  const part = fold(message ?? '');
  const ids = new Map<string, string>();
  const idOf = (pattern: string) => ids.get(pattern) ?? ids.set(pattern, groupId(pattern)).get(pattern);
  return (text) =>
    (!group || idOf(patternOf(text)) === group) &&
    (!part || fold(text ?? '').includes(part) || fold(patternOf(text)).includes(part));
}
