import type { Insertable } from 'kysely';
import type { Posted } from '../../workflows/contract';
import { chunks } from '../platform/lists';
import { timestamp } from '../platform/time';
import { verdictColumns } from './items';
import type { AttemptTable, AuditTable, LedgerDb } from './tables';

export type NewAttempt = Insertable<AttemptTable>;

export interface Bodies {
  request: string | null;
  reply: string | null;
}

export function attemptRow(token: string, kind: AttemptTable['kind'], posted: Posted, bodies: Bodies): NewAttempt {
  const { verdict } = posted;
  const { situacao, cause, mensagem } = verdictColumns(verdict);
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
    zb_filial: 'zbId' in verdict ? verdict.zbFilial : null,
    zb_id: 'zbId' in verdict ? verdict.zbId : null,
    request: bodies.request,
    reply: bodies.reply,
  };
}

export async function appendAttempts(db: LedgerDb, attempts: readonly NewAttempt[]): Promise<void> {
  for (const chunk of chunks(attempts, 100)) await db.insertInto('wosk_attempt').values(chunk).execute();
}

export type Action = Pick<AuditTable, 'actor' | 'action'> & Partial<Pick<AuditTable, 'acao' | 'detail'>>;

/** Records an operator's action: once for each item that it touched, or once in all if it names none. */
export async function audit(db: LedgerDb, action: Action, tokens: readonly (string | null)[] = [null]): Promise<void> {
  const at = timestamp();
  for (const chunk of chunks(tokens, 500)) {
    const rows = chunk.map((token) => ({ acao: null, detail: null, ...action, at, token }));
    await db.insertInto('wosk_audit').values(rows).execute();
  }
}
