import { Situacao } from '../../workflows/contract';
import type { Timestamp } from '../platform/time';
import type { LedgerDb } from './tables';

export interface CallbackFilter {
  ticket?: { filial: string; id: string };
  receivedSince?: Timestamp;
}

/** Each unmatched callback, once for each POST that was given its `ZB_ID`. */
export function callbackCandidates(db: LedgerDb, { ticket, receivedSince }: CallbackFilter) {
  let query = db
    .selectFrom('wosk_callback as c')
    .innerJoin('wosk_attempt as a', (join) =>
      join.onRef('a.zb_filial', '=', 'c.zb_filial').onRef('a.zb_id', '=', 'c.zb_id'),
    )
    .innerJoin('wosk_queue as q', 'q.token', 'a.token')
    .select(['c.id', 'c.body', 'c.received_at', 'c.zb_filial', 'a.token', 'a.attempt', 'a.started_at'])
    .select(['q.acao', 'q.branch', 'q.situacao', 'q.cause', 'q.data'])
    .where('c.token', 'is', null);
  if (ticket) query = query.where('c.zb_filial', '=', ticket.filial).where('c.zb_id', '=', ticket.id);
  if (receivedSince) query = query.where('c.received_at', '>=', receivedSince);
  return query.orderBy('c.id').execute();
}

/** The POSTs whose reply has yet to be stored. `data` is when each was claimed. */
export function postsInFlight(db: LedgerDb, services: readonly string[]) {
  return db
    .selectFrom('wosk_queue')
    .select(['attempt', 'branch', 'data'])
    .where('acao', 'in', services)
    .where('situacao', '=', Situacao.sending)
    .execute();
}

/** Whether, between two times, a POST of this branch went and brought no reply that we could read. */
export async function anyPostWithoutReply(
  db: LedgerDb,
  services: readonly string[],
  { branch, from, to }: { branch: string | null; from: Timestamp; to: Timestamp },
): Promise<boolean> {
  const found = await db
    .selectFrom('wosk_queue as q')
    .innerJoin('wosk_attempt as a', (join) =>
      join.onRef('a.token', '=', 'q.token').onRef('a.attempt', '=', 'q.attempt'),
    )
    .select('q.token')
    .where('q.acao', 'in', services)
    .where('q.situacao', '=', Situacao.error)
    .where('q.data', '>=', from)
    .where('q.cause', '=', 'outcome unknown')
    .where('q.branch', '=', branch)
    .where('a.kind', '!=', 'callback')
    .where('a.cause', '=', 'outcome unknown')
    .where('a.started_at', '>', from)
    .where('a.started_at', '<=', to)
    .executeTakeFirst();
  return found !== undefined;
}

/** Gives the callback to an item, unless another worker has. `erase` drops its text. */
export async function assignCallback(tx: LedgerDb, id: number, token: string, erase: boolean): Promise<boolean> {
  const { numUpdatedRows } = await tx
    .updateTable('wosk_callback')
    .set({ token, ...(erase && { body: null }) })
    .where('id', '=', id)
    .where('token', 'is', null)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}
