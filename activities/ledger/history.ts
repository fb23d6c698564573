import { chunk } from 'es-toolkit';
import type { Insertable } from 'kysely';
import type { Posted, ZbIds } from '../../workflows/contract';
import { timestamp } from '../platform/time';
import { verdictColumns } from './items';
import type { AttemptTable, AuditTable, LedgerDb } from './tables';

export type NewAttempt = Insertable<AttemptTable>;

export interface Bodies {
  request: string | null;
  reply: string | null;
}

export const idsOf = ({ verdict, ids }: Posted): ZbIds | undefined => ('zbId' in verdict ? verdict : ids);

export function attemptRow(token: string, kind: AttemptTable['kind'], posted: Posted, bodies: Bodies): NewAttempt {
  const { situacao, cause, mensagem } = verdictColumns(posted.verdict);
  const ids = idsOf(posted);
  return {
    token,
    kind,
    attempt: posted.attempt,
    started_at: posted.startedAt,
    duration_ms: posted.durationMs,
    status: posted.status,
    situacao,
    cause,
    message: mensagem,
    zb_filial: ids?.zbFilial ?? null,
    zb_id: ids?.zbId ?? null,
    request: bodies.request,
    reply: bodies.reply,
  };
}

export async function appendAttempts(db: LedgerDb, attempts: readonly NewAttempt[]): Promise<void> {
  for (const some of chunk(attempts, 100)) await db.insertInto('wosk_attempt').values(some).execute();
}

/** A record that keeps getting no answer keeps this many of those attempts: the first ones, and the latest. */
export const KEPT_UNANSWERED = 4;

export async function dropLastUnanswered(tx: LedgerDb, tokens: readonly string[]): Promise<void> {
  for (const some of chunk(tokens, 500)) {
    const last = await tx
      .selectFrom('wosk_attempt')
      .select(tx.fn.max('id').as('id'))
      .where('token', 'in', some)
      .where('cause', '=', 'unreachable')
      .groupBy('token')
      .execute();
    const ids = last.map(({ id }) => id);
    if (ids.length) await tx.deleteFrom('wosk_attempt').where('id', 'in', ids).execute();
  }
}

export async function hasAttempt(db: LedgerDb, token: string, attempt: string, kind: AttemptTable['kind']) {
  const query = db
    .selectFrom('wosk_attempt')
    .select('id')
    .where((eb) => eb.and({ token, attempt, kind }));
  return (await query.executeTakeFirst()) !== undefined;
}

export type Action = Pick<AuditTable, 'actor' | 'action'> & Partial<Pick<AuditTable, 'acao' | 'detail'>>;

/** Records an operator's action: once for each item that it touched, or once in all if it names none. */
export async function audit(db: LedgerDb, action: Action, tokens: readonly (string | null)[] = [null]): Promise<void> {
  const at = timestamp();
  for (const some of chunk(tokens, 500)) {
    const rows = some.map((token) => ({ acao: null, detail: null, ...action, at, token }));
    await db.insertInto('wosk_audit').values(rows).execute();
  }
}

/** The `ZB_ID` that each of these items was given last, by token. */
export async function lastZbIds(db: LedgerDb, tokens: readonly string[]): Promise<Map<string, string>> {
  const given = await db
    .selectFrom('wosk_attempt')
    .select(['id', 'token', 'zb_id'])
    .where('token', 'in', tokens)
    .execute();
  const oldestFirst = given.sort((a, b) => a.id - b.id);
  return new Map(oldestFirst.flatMap(({ token, zb_id }) => (zb_id === null ? [] : [[token, zb_id]])));
}
