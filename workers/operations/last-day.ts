import { Situacao } from '../../workflows/contract';
import { countItems } from '../../activities/ledger/counts';
import type { LedgerDb } from '../../activities/ledger/tables';
import { timestamp, type Timestamp } from '../../activities/platform/time';

export interface Hour {
  start: Timestamp;
  /** Items that were delivered in this hour, and items that failed in it and are still in error. */
  delivered: number;
  failed: number;
}

const HOUR_MS = 3_600_000;

/** The last 24 hours, the current one last. Each count is one range of the state index. */
export async function lastDay(db: LedgerDb, acao: string, now = Date.now()): Promise<Hour[]> {
  const starts = Array.from({ length: 24 }, (_, i) => (Math.floor(now / HOUR_MS) - 23 + i) * HOUR_MS);
  const count = (situacao: Situacao, start: number) =>
    countItems(db, acao, situacao, [timestamp(start), timestamp(start + HOUR_MS)]);
  const hours: Hour[] = [];
  for (const start of starts) {
    const [delivered, failed] = await Promise.all([count(Situacao.success, start), count(Situacao.error, start)]);
    hours.push({ start: timestamp(start), delivered, failed });
  }
  return hours;
}
