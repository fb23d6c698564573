import { chunk } from 'es-toolkit';
import { sql, SqliteAdapter, type Insertable } from 'kysely';
import { v7 as uuid } from 'uuid';
import { Situacao, type Verdict } from '../../workflows/contract';
import { WoskError } from '../platform/errors';
import { digestOf, type SourceRecord } from './records';
import { cut, fold } from '../platform/text';
import type { Timestamp } from '../platform/time';
import type { Ledger } from './ledger';
import type { Item, LedgerDb } from './tables';

export type Changes = Partial<Item>;

const MESSAGE_LENGTH = 2000;
const KEY_LENGTH = 255;

export const NO_BLOCKER = { blocker_type: null, blocker_key: null, blocker_document: null, blocker_token: null };

export const partsOfItem = (item: Pick<Item, 'partes'>): string[] => JSON.parse(item.partes) as string[];

export const searchText = (terms: readonly string[]): string => cut(fold(terms.join(' ')), 255);

export const fitsLedger = (parts: readonly string[]): boolean => JSON.stringify(parts).length <= KEY_LENGTH;

/** A key too long for the ledger is held as its start and its hash, so that its row can still be reported. */
export function storableKey(parts: readonly string[]): readonly string[] {
  return fitsLedger(parts) ? parts : [`${cut(parts.join('-'), 30)}…${digestOf(JSON.stringify(parts))}`];
}

/** The columns that a record read from LINX fills. */
export function contentColumns({ parts, stamp, content, digest, terms }: SourceRecord) {
  const chave = parts.join('-');
  const search = searchText([chave, ...terms]);
  return { chave, partes: JSON.stringify(parts), stamp, conteudo: content, digest, search };
}

/** The columns of an item that waits for its turn. */
export function pendingColumns(now: Timestamp) {
  const fresh = { cause: null, mensagem: null, failures: 0, dismissed_at: null, wake_signal: null };
  return { ...fresh, situacao: Situacao.pending, data: now, due_at: now };
}

export function verdictColumns(verdict: Verdict) {
  const cause = 'cause' in verdict ? verdict.cause : null;
  return { situacao: verdict.situacao, cause, mensagem: cut(verdict.message, MESSAGE_LENGTH) };
}

export function newItem(acao: string, record: SourceRecord, now: Timestamp) {
  // Tokens rise with time, so the table and its indexes grow at one end.
  const start = { token: uuid(), acao, data_adicionado: now, version: 1, released: 0, forced: 0 };
  return { ...start, ...contentColumns(record), ...pendingColumns(now) };
}

export async function insertItems(tx: LedgerDb, items: readonly Insertable<Item>[]): Promise<void> {
  for (const some of chunk(items, 100)) await tx.insertInto('wosk_queue').values(some).execute();
}

type IndexedColumn = 'token' | 'chave' | 'document' | 'fiscal_key' | 'blocker_document';

/** Some columns of the items, of any service, that hold one of these values. `lockedIn` locks their rows. */
export async function itemsWith<C extends keyof Item>(
  db: LedgerDb,
  column: IndexedColumn,
  values: readonly string[],
  columns: readonly C[],
  lockedIn?: Ledger,
): Promise<Pick<Item, C>[]> {
  const pages: Pick<Item, C>[][] = [];
  for (const some of chunk([...new Set(values)], 500)) {
    const query = db
      .selectFrom('wosk_queue')
      .select(columns as readonly (keyof Item)[])
      .where(column, 'in', some);
    pages.push(await (lockedIn?.locking(query) ?? query).execute());
  }
  return pages.flat();
}

/** Whole items, by token. One that the ledger lacks is left out. */
export async function findItems(db: LedgerDb, tokens: readonly string[], lockedIn?: Ledger) {
  const found = new Map<string, Item>();
  for (const some of chunk(tokens, 500)) {
    const query = db.selectFrom('wosk_queue').selectAll().where('token', 'in', some);
    for (const item of await (lockedIn?.locking(query) ?? query).execute()) found.set(item.token, item);
  }
  return found;
}

export async function getItem(db: LedgerDb, token: string, lockedIn?: Ledger): Promise<Item> {
  const item = (await findItems(db, [token], lockedIn)).get(token);
  if (!item) throw new WoskError(`The ledger has no item ${token}.`);
  return item;
}

/** Runs `work` in a transaction, on the item as it stands, with its row locked. */
export function withItem<T>(ledger: Ledger, token: string, work: (tx: LedgerDb, item: Item) => Promise<T>): Promise<T> {
  return ledger.transaction(async (tx) => work(tx, await getItem(tx, token, ledger)));
}

export async function updateItem<T extends Pick<Item, 'token'>>(tx: LedgerDb, item: T, changes: Changes): Promise<T> {
  await tx.updateTable('wosk_queue').set(changes).where('token', '=', item.token).execute();
  return { ...item, ...changes };
}

/** Gives many items their own changes, a hundred to a statement. */
export async function updateItems(tx: LedgerDb, updates: readonly (readonly [string, Changes])[]): Promise<void> {
  for (const some of chunk(updates, 100)) {
    const columns = new Set(some.flatMap(([, changes]) => Object.keys(changes) as (keyof Item)[]));
    const assignments = [...columns].map((column) => {
      const first = some[0]?.[1][column];
      if (some.every(([, changes]) => changes[column] === first)) return [column, first];
      const cases = some.flatMap(([token, changes]) =>
        column in changes ? sql`when ${token} then ${changes[column]}` : [],
      );
      return [column, sql`case token ${sql.join(cases, sql` `)} else ${sql.ref(column)} end`];
    });
    const tokens = some.map(([token]) => token);
    await tx
      .updateTable('wosk_queue')
      .set(Object.fromEntries(assignments) as Changes)
      .where('token', 'in', tokens)
      .execute();
  }
}

const KNOWN = ['token', 'acao', 'partes', 'situacao', 'cause', 'stamp', 'digest', 'version'] as const;
export type KnownItem = Pick<Item, (typeof KNOWN)[number]>;

/** The ledger's items for these keys. Look one up by `JSON.stringify(parts)`. */
export async function knownItems(
  db: LedgerDb,
  acao: string,
  keys: readonly (readonly string[])[],
  lockedIn?: Ledger,
): Promise<Map<string, KnownItem>> {
  const chaves = keys.map((parts) => parts.join('-'));
  // Given the service too, a planner with no statistics may walk all of that service's rows.
  const items = await itemsWith(db, 'chave', chaves, KNOWN, lockedIn);
  return new Map(items.filter((item) => item.acao === acao).map((item) => [item.partes, item]));
}

/** Walks a service's items in one situação, oldest first. An item that changes meanwhile is not met again. */
export async function* itemPages<C extends keyof Item>(
  db: LedgerDb,
  { acao, situacao, from, until }: { acao: string; situacao: Situacao; from?: Timestamp; until: Timestamp },
  columns: readonly C[],
  size = 500,
): AsyncGenerator<Pick<Item, C | 'token' | 'data'>[]> {
  // Each engine ends its indexes with its own row key. Any other order would sort all the rows that share a time.
  const place = sql.ref<string | number>(db.getExecutor().adapter instanceof SqliteAdapter ? 'rowid' : 'token');
  const query = db
    .selectFrom('wosk_queue')
    .select([...new Set(['token', 'data', ...columns] as const)] as (keyof Item)[])
    .select(place.as('place'))
    .where('acao', '=', acao)
    .where('situacao', '=', situacao);
  const later = query.where('data', '<=', until).orderBy('data').orderBy(place);
  for (let page = await (from ? later.where('data', '>=', from) : later).limit(size).execute(); ;) {
    const last = page.at(-1);
    if (!last) return;
    const { data, place: after } = last;
    const full = page.length === size;
    for (const item of page) delete (item as Partial<typeof item>).place;
    yield page;
    if (!full) return;
    page = await query.where('data', '=', data).where(place, '>', after).orderBy(place).limit(size).execute();
    const room = size - page.length;
    if (room) page = page.concat(await later.where('data', '>', data).limit(room).execute());
  }
}
