/** Replies and callbacks that were matched to a record, and whose verdict could not be read. */
import { Situacao } from '../../workflows/contract';
import type { Timestamp } from '../platform/time';
import type { NewAttempt } from './history';
import type { LedgerDb } from './tables';

/** The attempts with this message that leave a record's last POST of unknown outcome, oldest first. */
export function attemptsLeftUnknown(db: LedgerDb, services: readonly string[], message: string) {
  if (!services.length) return Promise.resolve([]);
  return db
    .selectFrom('wosk_queue as q')
    .innerJoin('wosk_attempt as a', (join) =>
      join.onRef('a.token', '=', 'q.token').onRef('a.attempt', '=', 'q.attempt'),
    )
    .select(['q.token', 'q.acao', 'q.partes', 'q.branch', 'q.dismissed_at'])
    .select(['a.id', 'a.kind', 'a.attempt', 'a.started_at', 'a.status'])
    .where('q.acao', 'in', services)
    .where('q.situacao', '=', Situacao.error)
    .where('q.cause', '=', 'outcome unknown')
    .where('a.message', '=', message)
    .orderBy('a.id')
    .execute();
}

export async function replyOfAttempt(db: LedgerDb, id: number): Promise<string> {
  const row = await db.selectFrom('wosk_attempt').select('reply').where('id', '=', id).executeTakeFirst();
  return row?.reply ?? '';
}

/** Changes how an attempt's reply is read. What was sent and received stays as it was. */
export async function correctAttempt(tx: LedgerDb, id: number, row: NewAttempt): Promise<void> {
  const { situacao, cause, message, zb_filial, zb_id } = row;
  await tx
    .updateTable('wosk_attempt')
    .set({ situacao, cause, message, zb_filial, zb_id })
    .where('id', '=', id)
    .execute();
}

/** The whole callback, of which an attempt that began at `receivedAt` keeps only the start. */
export function callbacksOfAttempt(db: LedgerDb, token: string, receivedAt: Timestamp) {
  const query = db.selectFrom('wosk_callback').select(['id', 'body']);
  return query.where('token', '=', token).where('received_at', '=', receivedAt).execute();
}

/** It is then matched and judged like one that has just arrived. */
export async function unmatchCallback(db: LedgerDb, id: number): Promise<void> {
  await db.updateTable('wosk_callback').set({ token: null }).where('id', '=', id).execute();
}
