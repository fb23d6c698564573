/** The ledger as a queue: `due_at` says whose turn it is to be sent, and `wake_at` whose workflow has news. */
import { chunk } from 'es-toolkit';
import { sql, type SqlBool } from 'kysely';
import { Situacao, type Wait } from '../../workflows/contract';
import { timestamp, type Timestamp } from '../platform/time';
import type { Ledger } from './ledger';
import type { Item, LedgerDb } from './tables';

type QueueColumn = 'due_at' | 'wake_at';

export interface DueFilter {
  acao: string;
  /** Only this branch, or none of these. */
  branch?: string;
  exceptBranches?: readonly string[];
}

function dueIn(db: LedgerDb, column: QueueColumn, { acao, branch, exceptBranches = [] }: DueFilter) {
  return db
    .selectFrom('wosk_queue')
    .where('acao', '=', acao)
    .where(column, '<=', timestamp())
    .$if(branch !== undefined, (query) => query.where('branch', '=', branch ?? ''))
    .$if(exceptBranches.length > 0, (query) => query.where('branch', 'not in', exceptBranches));
}

export async function anyDue(db: LedgerDb, column: QueueColumn, filter: DueFilter): Promise<boolean> {
  return (await dueIn(db, column, filter).select('token').limit(1).executeTakeFirst()) !== undefined;
}

/** The items that have been due the longest, locked. */
export function oldestDue<C extends keyof Item>(
  ledger: Ledger,
  tx: LedgerDb,
  column: QueueColumn,
  filter: DueFilter,
  { columns, limit }: { columns: readonly C[]; limit: number },
): Promise<Pick<Item, C>[]> {
  const query = dueIn(tx, column, filter).select(columns as readonly (keyof Item)[]);
  return ledger.locking(query.orderBy(column).limit(limit)).execute();
}

/** The one item that is likeliest to get a verdict, locked: the newest that never failed, else one that failed least. */
export async function dueForTrial<C extends keyof Item>(
  ledger: Ledger,
  tx: LedgerDb,
  filter: DueFilter,
  columns: readonly C[],
): Promise<Pick<Item, C>[]> {
  const due = dueIn(tx, 'due_at', filter)
    .select(columns as readonly (keyof Item)[])
    .limit(1);
  const fresh = await ledger.locking(due.where('failures', '=', 0).orderBy('due_at', 'desc')).execute();
  return fresh.length ? fresh : ledger.locking(due.orderBy('failures').orderBy('due_at')).execute();
}

/** Moves the time of those of these items that still have `from`. One that was made due again meanwhile stays due. */
export async function moveTime(
  db: LedgerDb,
  column: QueueColumn,
  tokens: readonly string[],
  { from, to }: { from?: Timestamp; to: Timestamp | null },
): Promise<void> {
  if (!tokens.length) return;
  const update = db.updateTable('wosk_queue').set(column, to).where('token', 'in', tokens);
  await (from ? update.where(column, '=', from) : update).execute();
}

/** Takes back the news of items whose own workflows have just read that they are delivered. */
export async function dropNewsOfDelivery(db: LedgerDb, tokens: readonly string[]): Promise<void> {
  if (!tokens.length) return;
  await db
    .updateTable('wosk_queue')
    .set({ wake_at: null, wake_signal: null })
    .where('token', 'in', tokens)
    .where('situacao', '=', Situacao.success)
    .execute();
}

/** Gives a turn to items whose wait is over, unless they have moved on to another since they were read. */
export async function markFreed(db: LedgerDb, tokens: readonly string[], signal: Wait): Promise<void> {
  for (const some of chunk(tokens, 500)) {
    await db
      .updateTable('wosk_queue')
      .set({ due_at: timestamp(), wake_signal: signal })
      .where('token', 'in', some)
      .where('blocker_type', 'is not', null)
      .where('due_at', 'is', null)
      .execute();
  }
}

/** Ends the backoff of the items that got no answer, as their destination answers again. */
export async function endBackoffs(db: LedgerDb, services: readonly string[]): Promise<void> {
  const now = timestamp();
  await db
    .updateTable('wosk_queue')
    .set({ due_at: now })
    .where('acao', 'in', services)
    .where('situacao', '=', Situacao.error)
    .where('cause', '=', 'unreachable')
    .where('due_at', '>', now)
    .execute();
}

/** Asks for a new run of items that have lost theirs. One that is next to be posted waits for its turn as usual. */
export async function markToRestart(db: LedgerDb, tokens: readonly string[]): Promise<void> {
  const now = timestamp();
  const isPostable = sql<SqlBool>`(situacao = ${Situacao.pending} and blocker_type is null or cause = 'unreachable')`;
  for (const some of chunk(tokens, 500)) {
    await db
      .updateTable('wosk_queue')
      .set({
        due_at: sql`case when ${isPostable} then coalesce(due_at, ${now}) else due_at end`,
        wake_at: sql`case when ${isPostable} then wake_at else ${now} end`,
        wake_signal: null,
      })
      .where('token', 'in', some)
      .execute();
  }
}

/** Claims a batch for ILLI. Each item is due again when the claim ends, in case its sender dies. */
export async function markSending(
  tx: LedgerDb,
  tokens: readonly string[],
  { attempt, from, until }: { attempt: string; from: Timestamp; until: Timestamp },
): Promise<void> {
  if (!tokens.length) return;
  await tx
    .updateTable('wosk_queue')
    .set({ situacao: Situacao.sending, cause: null, attempt, expires_at: until, due_at: until, data: from })
    .set('doubt', sql`coalesce(doubt, version)`)
    .where('token', 'in', tokens)
    .execute();
}
