/** Finds, for records that have just been read, the rows of the ledger that could be the same documents. */
import type { Stores } from '../capture/stores';
import { itemsWith, partsOfItem } from '../ledger/items';
import type { Ledger } from '../ledger/ledger';
import type { SourceRecord } from '../ledger/records';
import type { LedgerDb } from '../ledger/tables';
import { sameKey, type Parts } from '../platform/keys';
import { PLACED, type Placed, type Surroundings } from './placement';
import { documentOf, numberOf, type ProtheusService } from './service';

export async function neighbours(
  db: LedgerDb,
  service: ProtheusService,
  records: readonly SourceRecord[],
  lockedIn?: Ledger,
): Promise<Placed[]> {
  const documents = records.map(({ parts }) => documentOf(service, parts));
  const fiscalKeys = records.flatMap(({ fiscalKey }) => fiscalKey ?? []);
  const rows = [
    ...(await itemsWith(db, 'document', documents, PLACED, lockedIn)),
    ...(await itemsWith(db, 'fiscal_key', fiscalKeys, PLACED, lockedIn)),
  ];
  return [...new Map(rows.filter(({ acao }) => acao === service.name).map((row) => [row.token, row])).values()];
}

const byKey = (records: readonly SourceRecord[]) => new Map(records.map((record) => [sameKey(record.parts), record]));

/** The records that LINX has under the numbers of these keys. Look one up by `sameKey`. */
export async function recordsInLinx(stores: Stores, service: ProtheusService, keys: readonly Parts[]) {
  const numbers = keys.map((parts) => numberOf(service, parts).join('-'));
  return byKey(numbers.length ? [...(await service.find(stores, numbers)).values()].flat() : []);
}

/**
 * Gives the function that picks one record's surroundings out of the neighbours of them all.
 * LINX is asked here, before any transaction, and only about rows that rival a record.
 */
export async function lookAround(stores: Stores, service: ProtheusService, records: readonly SourceRecord[]) {
  const numberKey = (parts: Parts) => sameKey(numberOf(service, parts));
  const [numbers, fiscalKeys] = [
    new Set(records.map(({ parts }) => numberKey(parts))),
    new Set(records.map(({ fiscalKey }) => fiscalKey)),
  ];
  const justRead = byKey(records);
  const rivals = (await neighbours(stores.ledger.db, service, records))
    .filter((row) => (row.fiscal_key && fiscalKeys.has(row.fiscal_key)) || numbers.has(numberKey(partsOfItem(row))))
    .map(partsOfItem)
    .filter((parts) => !justRead.has(sameKey(parts)));
  const present = await recordsInLinx(stores, service, rivals);
  const gone = new Set(rivals.map(sameKey).filter((key) => !present.has(key)));

  return (record: SourceRecord, rows: readonly Placed[]): Surroundings => {
    const document = documentOf(service, record.parts);
    return {
      rows: rows.filter((row) => row.document === document || (row.fiscal_key && row.fiscal_key === record.fiscalKey)),
      inLinx: (parts) => !gone.has(sameKey(parts)),
      fiscalKeyInLinx: (parts) => (justRead.get(sameKey(parts)) ?? present.get(sameKey(parts)))?.fiscalKey,
      sameNumber: (a, b) => numberKey(a) === numberKey(b),
    };
  };
}
