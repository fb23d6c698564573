/** Rows of `wosk_state` whose names share a prefix, and which come and go. */
import { timestamp, type Timestamp } from '../platform/time';
import type { LedgerDb } from './tables';

/** A row that is of no use after a time. */
export interface Expiring {
  validUntil: Timestamp;
}

async function rowsOf<T extends Expiring>(db: LedgerDb, prefix: string) {
  const query = db.selectFrom('wosk_state').selectAll().where('name', 'like', `${prefix}%`).orderBy('name');
  return (await query.execute()).map((row) => ({ ...row, parsed: JSON.parse(row.value) as T }));
}

/** The group's rows that have not expired, in the order of their names. */
export async function readGroup<T extends Expiring>(db: LedgerDb, prefix: string): Promise<T[]> {
  const now = timestamp();
  return (await rowsOf<T>(db, prefix)).map(({ parsed }) => parsed).filter(({ validUntil }) => validUntil > now);
}

export async function dropExpired(db: LedgerDb, prefix: string): Promise<void> {
  const now = timestamp();
  for (const { name, value, parsed } of await rowsOf(db, prefix)) {
    // By value too, as its owner may have renewed it since.
    const row = db.deleteFrom('wosk_state').where('name', '=', name).where('value', '=', value);
    if (parsed.validUntil <= now) await row.execute();
  }
}
