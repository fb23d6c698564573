/**
 * The ledger counts its claims of records for Protheus, and the Temporal namespace keeps the highest count that it
 * has been told. A restore or a copy sets the ledger's count back, and so shows that the ledger has forgotten POSTs.
 */
import { timestamp, type Timestamp } from '../platform/time';
import type { Ledger } from './ledger';
import { dropState, readState, writeState } from './state';
import { lockState } from './lock-state';
import type { LedgerDb } from './tables';

export interface ClaimCount {
  count: number;
  /** The time of the last claim. */
  at?: Timestamp;
}

/** A ledger that was found to be behind its namespace. It posts nothing until `wosk settle-ledger`. */
export interface Behind {
  foundAt: Timestamp;
  /** The namespace's count. */
  seen: number;
  /** The last claim that the ledger remembers. */
  lastClaimAt?: Timestamp;
}

const COUNT = 'claims';
const BEHIND = 'behind';

export const readClaimCount = async (db: LedgerDb): Promise<ClaimCount> => (await readState(db, COUNT)) ?? { count: 0 };

export const lockClaimCount = (ledger: Ledger, tx: LedgerDb) => lockState<ClaimCount>(ledger, tx, COUNT, { count: 0 });

export const writeClaimCount = (tx: LedgerDb, count: number) => writeState(tx, COUNT, { count, at: timestamp() });

export const readBehind = (db: LedgerDb): Promise<Behind | undefined> => readState<Behind>(db, BEHIND);

/** Marks the ledger as behind if its count is below `seen`, and says whether it is so marked. */
export async function markIfBehind(db: LedgerDb, seen: number): Promise<boolean> {
  const [{ count, at }, known] = [await readClaimCount(db), await readBehind(db)];
  if (count < seen && seen > (known?.seen ?? 0)) {
    await writeState(db, BEHIND, { foundAt: timestamp(), lastClaimAt: at, ...known, seen } satisfies Behind);
  }
  return count < seen || known !== undefined;
}

export async function clearBehind(tx: LedgerDb, { seen }: Behind): Promise<void> {
  await writeClaimCount(tx, Math.max(seen, (await readClaimCount(tx)).count));
  await dropState(tx, BEHIND);
}
