import type { Ledger } from './ledger';
import type { LedgerDb } from './tables';

/** Reads a fact, and locks it until the transaction ends. A row that is missing cannot be locked, so it is made first. */
export async function lockState<T>(ledger: Ledger, tx: LedgerDb, name: string, initial: T): Promise<T> {
  const row = await ledger
    .locking(tx.selectFrom('wosk_state').select('value').where('name', '=', name))
    .executeTakeFirst();
  if (row) return JSON.parse(row.value) as T;
  // If another worker inserts it first, this fails, and the transaction runs again.
  await tx
    .insertInto('wosk_state')
    .values({ name, value: JSON.stringify(initial) })
    .execute();
  return initial;
}
