import { countCaptured, type Captured } from '../../activities/ledger/counts';
import type { LedgerDb } from '../../activities/ledger/tables';
import { Situacao } from '../../workflows/contract';

export type { Captured };

/** How far the items that a command captured have got. */
export interface Progress {
  /** Waiting for their turn, or being sent. */
  moving: number;
  delivered: number;
  failed: number;
  /** For a cliente, an origin, their lines or a callback. */
  waiting: number;
}

export async function progressOf(db: LedgerDb, captured: Captured): Promise<Progress> {
  const progress = { moving: 0, delivered: 0, failed: 0, waiting: 0 };
  for (const { situacao, blocker_type, count } of await countCaptured(db, captured)) {
    if (situacao === Situacao.success) progress.delivered += count;
    else if (situacao === Situacao.error) progress.failed += count;
    else progress[situacao > Situacao.sending || blocker_type ? 'waiting' : 'moving'] += count;
  }
  return progress;
}
