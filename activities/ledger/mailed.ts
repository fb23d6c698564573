import { timestamp, type Timestamp } from '../platform/time';
import { readState, writeState } from './state';
import type { LedgerDb } from './tables';

/** What a service's last report said, and whether the last try reached everyone. */
export interface Mailed {
  news: string | null;
  at: Timestamp;
  failed: boolean;
}

export async function lastMailed(db: LedgerDb, acao: string): Promise<Mailed> {
  return (await readState<Mailed>(db, `report/${acao}`)) ?? { news: null, at: timestamp(0), failed: false };
}

export const keepMailed = (db: LedgerDb, acao: string, mailed: Mailed): Promise<void> =>
  writeState(db, `report/${acao}`, mailed);
