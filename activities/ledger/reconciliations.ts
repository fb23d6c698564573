import { readState } from './state';
import type { LedgerDb } from './tables';

/** The row of `wosk_state` that holds a service's last reconciliation. */
export const reconciliationName = (acao: string): string => `reconcile/${acao}`;

/** What the last reconciliation found that no row of the ledger tells of. */
export async function reconciliationFindings(db: LedgerDb, acao: string) {
  const last = await readState<{ view?: string; counts: { flagged?: number } }>(db, reconciliationName(acao));
  return { flagged: last?.counts.flagged ?? 0, viewNotBelieved: last?.view === 'not believed' };
}
