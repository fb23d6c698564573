import { readState, writeState } from '../../ledger/state';
import type { LedgerDb } from '../../ledger/tables';
import type { Timestamp } from '../../platform/time';

/** What fixed the time that a reconciliation looked back to. */
export type SinceReason = 'asked' | 'window' | 'start date' | 'ledger created' | 'everything';

export interface ReconcileCounts {
  /** Records that capture had missed, now enqueued. */
  missed: number;
  /** Items in situação 4 that were read again, and those of them that had changed and were enqueued. */
  reread: number;
  changed: number;
  /** Cupons of unknown outcome that Protheus turned out to have. */
  settled: number;
  /** Cupons that the ledger counts as delivered and Protheus lacks. */
  lacking: number;
}

/** A number of cupons and the sum of their `LQ_VLRTOT`, as decimal text. */
export interface Tally {
  count: number;
  total: string;
}

export interface DayTotals {
  branch: string;
  /** `YYYY-MM-DD` of issue. Blank where it is not known. */
  day: string;
  linx: Tally;
  /** Those in situação 2. */
  ledger: Tally;
  protheus: Tally;
  lacking: Tally;
}

export interface LackingCupom {
  token: string;
  /** Filial, doc and série. */
  cupom: string;
  day: string;
  /** NULL once both LINX and the ledger have dropped its content. */
  total: string | null;
}

export interface Reconciliation {
  service: string;
  /** UTC. */
  finishedAt: Timestamp;
  /** LINX wall-clock time. NULL is no limit. */
  since: Timestamp | null;
  sinceReason: SinceReason;
  dryRun: boolean;
  counts: ReconcileCounts;
  /** Cupons only. `counts.lacking` is exact even where the list was cut. */
  days: DayTotals[];
  lacking: LackingCupom[];
}

const KEPT_ROWS = 200;
const stateName = (service: string): string => `reconcile/${service}`;

export const differs = ({ linx, protheus, lacking }: DayTotals): boolean =>
  lacking.count > 0 || linx.count !== protheus.count;

/** The last run that was not a dry one. It keeps the newest 200 `days` that differ, and 200 of `lacking`. */
export function lastReconciliation(db: LedgerDb, service: string): Promise<Reconciliation | undefined> {
  return readState<Reconciliation>(db, stateName(service));
}

export function keepReconciliation(db: LedgerDb, result: Reconciliation): Promise<void> {
  const days = result.days.filter(differs).slice(-KEPT_ROWS);
  return writeState(db, stateName(result.service), { ...result, days, lacking: result.lacking.slice(0, KEPT_ROWS) });
}
