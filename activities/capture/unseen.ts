import { knownItems } from '../ledger/items';
import type { SourceRecord } from '../ledger/records';
import type { Service } from './service';
import type { Stores } from './stores';

/** The records that the ledger lacks, or holds another version of. */
export async function unseen({ ledger }: Pick<Stores, 'ledger'>, service: Service, records: readonly SourceRecord[]) {
  const keys = records.map(({ parts }) => parts);
  const known = await knownItems(ledger.db, service.name, keys);
  return records.filter(({ parts, digest }) => known.get(JSON.stringify(parts))?.digest !== digest);
}
