/** How many items stand where. Each count reads one range of the state index, which is quicker than grouping it all. */
import { chunk } from 'es-toolkit';
import { sql } from 'kysely';
import { Situacao, type Cause } from '../../workflows/contract';
import type { Timestamp } from '../platform/time';
import type { Item, LedgerDb } from './tables';

export type OpenItem = Pick<Item, 'token' | 'chave' | 'situacao' | 'data'>;

const itemsIn = (db: LedgerDb, acao: string, situacao: Situacao) =>
  db.selectFrom('wosk_queue').where('acao', '=', acao).where('situacao', '=', situacao);

const counted = (db: LedgerDb) => db.fn.countAll<number>().as('count');

const openErrors = (db: LedgerDb, acao: string) => itemsIn(db, acao, Situacao.error).where('dismissed_at', 'is', null);

/** An error that an operator has dismissed waits for nothing. */
const waitingIn = (db: LedgerDb, acao: string, situacao: Situacao) =>
  situacao === Situacao.error ? openErrors(db, acao) : itemsIn(db, acao, situacao);

/** Leaves out dismissed errors. With a period, it counts only the items that last changed in it. */
export async function countItems(db: LedgerDb, acao: string, situacao: Situacao, period?: [Timestamp, Timestamp]) {
  const all = waitingIn(db, acao, situacao).select(counted(db));
  const query = period ? all.where('data', '>=', period[0]).where('data', '<', period[1]) : all;
  return (await query.executeTakeFirstOrThrow()).count;
}

export function oldestItem(db: LedgerDb, acao: string, situacao: Situacao): Promise<OpenItem | undefined> {
  const items = waitingIn(db, acao, situacao).select(['token', 'chave', 'situacao', 'data']);
  return items.orderBy('data').limit(1).executeTakeFirst();
}

/** The column that says since when an item waits. A retry restarts `data`, but ends no suspension. */
export const waitStartColumn = (situacao: Situacao) => (situacao === Situacao.suspended ? 'data_adicionado' : 'data');

/** The items that have waited in a situação since `until` or before, if there are any. */
export async function overdueItems(db: LedgerDb, acao: string, situacao: Situacao, until: Timestamp) {
  const start = waitStartColumn(situacao);
  const { count, since } = await itemsIn(db, acao, situacao)
    .select([counted(db), db.fn.min<Timestamp | null>(start).as('since')])
    .where(start, '<=', until)
    .executeTakeFirstOrThrow();
  return since ? { count, since } : undefined;
}

export async function countDismissedErrors(db: LedgerDb, acao: string): Promise<number> {
  const query = itemsIn(db, acao, Situacao.error).select(counted(db)).where('dismissed_at', 'is not', null);
  return (await query.executeTakeFirstOrThrow()).count;
}

export function countErrorsByCause(db: LedgerDb, acao: string): Promise<{ cause: Cause; count: number }[]> {
  const query = openErrors(db, acao).select(['cause', counted(db)]);
  return query.groupBy('cause').$narrowType<{ cause: Cause }>().execute();
}

/** Each error's cause, and the first `length` characters of its message. */
export function errorMessages(db: LedgerDb, acao: string, length: number) {
  return openErrors(db, acao)
    .select(['cause', sql<string | null>`substr(mensagem, 1, ${sql.lit(length)})`.as('start')])
    .$narrowType<{ cause: Cause }>()
    .execute();
}

/** Items that are being sent again after getting no answer. They leave situação 4 for the length of each retry. */
export async function countRetriesInFlight(db: LedgerDb, acao: string): Promise<number> {
  const query = itemsIn(db, acao, Situacao.sending).select(counted(db)).where('failures', '>', 0);
  return (await query.executeTakeFirstOrThrow()).count;
}

/** Whether any item of these services, and of this branch if one is given, is being sent or has a turn to come. */
export async function anyOnItsWay(db: LedgerDb, services: readonly string[], branch: string | null): Promise<boolean> {
  for (const acao of services) {
    const due = db.selectFrom('wosk_queue').where('acao', '=', acao).where('due_at', 'is not', null);
    for (const items of [due, itemsIn(db, acao, Situacao.sending)]) {
      const ofBranch = branch === null ? items : items.where('branch', '=', branch);
      if (await ofBranch.select('token').limit(1).executeTakeFirst()) return true;
    }
  }
  return false;
}

/** A service's follow-ups that have yet to succeed after at least this many failures, and the item of one of them. */
export function pendingFollowUps(db: LedgerDb, acao: string, leastFailures = 0) {
  // As a subquery, so that no planner starts from the service's items.
  const service = sql<string>`(select acao from wosk_queue where wosk_queue.token = wosk_follow_up.token)`;
  return db
    .selectFrom('wosk_follow_up')
    .select([counted(db), db.fn.max<string | null>('token').as('token')])
    .where('due_at', 'is not', null)
    .where('failures', '>=', leastFailures)
    .where(service, '=', acao)
    .executeTakeFirstOrThrow();
}

/** What a command captured: these items, or whatever a service's cycle met between two ledger times. */
export type Captured = { tokens: readonly string[] } | { acao: string; from: Timestamp; to: Timestamp };

export async function countCaptured(db: LedgerDb, captured: Captured) {
  const columns = ['situacao', 'blocker_type'] as const;
  const all = db.selectFrom('wosk_queue').select(columns).select(counted(db)).groupBy(columns);
  const queries =
    'tokens' in captured
      ? chunk(captured.tokens, 500).map((tokens) => all.where('token', 'in', tokens))
      : Object.values(Situacao).map((situacao) => {
          const range = all.where('acao', '=', captured.acao).where('situacao', '=', situacao);
          // A scheduled cycle may have got to a record first, so older items count for as long as they move.
          const recent = situacao > Situacao.sending ? range.where('data', '>=', captured.from) : range;
          return recent.where('data_adicionado', '<=', captured.to);
        });
  const counts = [];
  for (const query of queries) counts.push(...(await query.execute()));
  return counts;
}
