import { Situacao } from '../../workflows/contract';
import type { LedgerDb } from '../../activities/ledger/tables';
import { chunks } from '../../activities/platform/lists';
import type { Timestamp } from '../../activities/platform/time';

/** What a command captured: these items, or whatever a service's cycle met between two ledger times. */
export type Captured = { tokens: readonly string[] } | { acao: string; from: Timestamp; to: Timestamp };

export interface Settling {
  /** Waiting for their turn, or being sent. */
  moving: number;
  delivered: number;
  failed: number;
  /** For a cliente, an origin, their lines or a callback. */
  waiting: number;
}

export async function settling(db: LedgerDb, captured: Captured): Promise<Settling> {
  const all = db
    .selectFrom('wosk_queue')
    .select(['situacao', 'blocker_type', db.fn.countAll<number>().as('count')])
    .groupBy(['situacao', 'blocker_type']);
  const queries =
    'tokens' in captured
      ? chunks(captured.tokens, 500).map((tokens) => all.where('token', 'in', tokens))
      : Object.values(Situacao).map((situacao) => {
          const range = all.where('acao', '=', captured.acao).where('situacao', '=', situacao);
          // A scheduled cycle may have got to a record first, so older items count for as long as they move.
          const recent = situacao > Situacao.sending ? range.where('data', '>=', captured.from) : range;
          return recent.where('data_adicionado', '<=', captured.to);
        });
  const counts = { moving: 0, delivered: 0, failed: 0, waiting: 0 };
  for (const query of queries) {
    for (const { situacao, blocker_type, count } of await query.execute()) {
      if (situacao === Situacao.success) counts.delivered += count;
      else if (situacao === Situacao.error) counts.failed += count;
      else counts[situacao > Situacao.sending || blocker_type ? 'waiting' : 'moving'] += count;
    }
  }
  return counts;
}
