import { setTimeout as sleep } from 'node:timers/promises';
import { CUPOM_SERVICE } from '../../../../workflows/contract';
import type { Stores } from '../../../capture/stores';
import { contentColumns, newItem, NO_BLOCKER, partsOfItem, pendingColumns, updateItem } from '../../../ledger/items';
import type { LedgerDb } from '../../../ledger/tables';
import { sameKey, type Parts } from '../../../platform/keys';
import { chunks } from '../../../platform/lists';
import { timestamp } from '../../../platform/time';
import type { Enqueued, EnqueueMode } from '../../../capture/service';
import type { SourceRecord } from '../../../ledger/records';
import { fiscalKeyOf, headerWithKey, keyOf, type Cupom } from '../cupom';
import { place, PLACED, sameNumber, type Arrival, type Placed, type Placement } from './placement';
import { headersByNumber } from './source';

export const arrivalOf = (record: SourceRecord): Arrival => ({
  record,
  fiscalKey: fiscalKeyOf((JSON.parse(record.content) as Cupom).header),
});

export async function enqueueCupons(
  stores: Stores,
  records: readonly SourceRecord[],
  mode: EnqueueMode,
): Promise<Enqueued[]> {
  const results: Enqueued[] = [];
  for (const chunk of chunks(records, 100)) {
    const arrivals = chunk.map(arrivalOf);
    let stored: Enqueued[] | undefined;
    // Even `--force` lets a POST in flight finish.
    while (!(stored = await store(stores, arrivals, mode))) await sleep(250);
    results.push(...stored);
  }
  return results;
}

/** The rows that could be these cupons, under any key. */
export async function neighbours(
  db: LedgerDb,
  arrivals: readonly Arrival[],
  { ledger }: Partial<Stores> = {},
): Promise<Placed[]> {
  const docs = arrivals.map(({ record }) => keyOf(record.parts).doc);
  const fiscalKeys = arrivals.flatMap(({ fiscalKey }) => fiscalKey ?? []);
  const all = db.selectFrom('wosk_queue').select(PLACED);
  const queries = [
    all.where('document', 'in', docs),
    ...(fiscalKeys.length ? [all.where('fiscal_key', 'in', fiscalKeys)] : []),
  ];
  const rows = new Map<string, Placed>();
  for (const query of queries) {
    for (const row of await (ledger?.locking(query) ?? query).execute()) rows.set(row.token, row);
  }
  return [...rows.values()];
}

/** Which of the rival keys LINX still has. It is asked before the transaction, and only when there is a rival. */
export async function presence(stores: Stores, arrivals: readonly Arrival[]): Promise<(parts: Parts) => boolean> {
  const rivals = (await neighbours(stores.ledger.db, arrivals))
    .map((row) => ({ row, parts: partsOfItem(row) }))
    .filter(({ row, parts }) =>
      arrivals.some(({ record, fiscalKey }) => {
        const related =
          (fiscalKey && fiscalKey === row.fiscal_key) ||
          (row.document === record.parts[1] && sameNumber(parts, record.parts));
        return related && sameKey(parts) !== sameKey(record.parts);
      }),
    )
    .map(({ parts }) => parts);
  const headers = await headersByNumber(stores, rivals);
  const gone = new Set(rivals.filter((parts) => !headerWithKey(headers(parts), parts)).map(sameKey));
  return (parts) => !gone.has(sameKey(parts));
}

class Claimed extends Error {}

/** Gives nothing, and stores nothing, while a cupom to be forced is being posted. */
async function store(stores: Stores, arrivals: readonly Arrival[], mode: EnqueueMode): Promise<Enqueued[] | undefined> {
  const inLinx = await presence(stores, arrivals);
  const storing = stores.ledger.transaction(async (tx) => {
    const now = timestamp();
    const rows = await neighbours(tx, arrivals, stores);
    const results: Enqueued[] = [];
    for (const arrival of arrivals) {
      const { parts } = arrival.record;
      const near = rows.filter(
        (row) => row.document === parts[1] || (row.fiscal_key && row.fiscal_key === arrival.fiscalKey),
      );
      const placement = place(arrival, near, inLinx, mode, now);
      const chave = parts.join('-');
      if (placement.kind === 'claimed') throw new Claimed();
      if (placement.kind === 'write') {
        results.push({ token: await write(tx, arrival, placement, rows, mode, now), chave, outcome: 'enqueued' });
      } else results.push({ token: placement.row.token, chave, outcome: placement.kind });
    }
    return results;
  });
  return storing.catch((error) => (error instanceof Claimed ? undefined : Promise.reject(error as Error)));
}

/** Keeps `rows` up to date too, as the next arrival may be this one's rival. */
async function write(
  tx: LedgerDb,
  { record, fiscalKey }: Arrival,
  { row, displaced, duplicateOf }: Placement & { kind: 'write' },
  rows: Placed[],
  mode: EnqueueMode,
  now: string,
): Promise<string> {
  const { filial: branch, doc: document } = keyOf(record.parts);
  const identity = {
    branch,
    document,
    fiscal_key: duplicateOf ? null : fiscalKey,
    duplicate_of: duplicateOf?.token ?? null,
  };
  const forced = mode === 'force' ? 1 : (row?.forced ?? 0);
  if (!row) {
    const item = { ...newItem(CUPOM_SERVICE, record, now), ...identity, forced, expires_at: null };
    await tx.insertInto('wosk_queue').values(item).execute();
    rows.push(item);
    return item.token;
  }
  const again = (old: Placed) => ({ ...pendingColumns(now), ...NO_BLOCKER, version: old.version + 1, released: 0 });
  if (displaced) {
    const setAside = { ...again(displaced), fiscal_key: null, duplicate_of: row.token };
    Object.assign(displaced, await updateItem(tx, displaced, setAside));
  }
  // An operator released the content that they saw, and no other.
  const released = row.digest === record.digest ? row.released : 0;
  const changes = { ...contentColumns(record), ...again(row), ...identity, forced, released };
  Object.assign(row, await updateItem(tx, row, changes));
  return row.token;
}
