import { setTimeout as sleep } from 'node:timers/promises';
import { chunk } from 'es-toolkit';
import type { Enqueued, EnqueueMode, MayForce } from '../capture/service';
import type { Stores } from '../capture/stores';
import { contentColumns, insertItems, newItem, NO_BLOCKER, pendingColumns, updateItem } from '../ledger/items';
import type { SourceRecord } from '../ledger/records';
import type { LedgerDb } from '../ledger/tables';
import { cut } from '../platform/text';
import { timestamp, type Timestamp } from '../platform/time';
import { noteChanges } from './discrepancies';
import { ownRow, place, type Placed, type Placement } from './placement';
import { saleColumns } from './receipts';
import { documentOf, type ProtheusService } from './service';
import { lookAround, neighbours } from './surroundings';

/** Runs in the transaction that stored some records, before any worker can see their rows. */
export type AfterStoring = (tx: LedgerDb, stored: readonly (readonly [SourceRecord, Enqueued])[]) => Promise<void>;

interface EnqueueOptions {
  mode: EnqueueMode;
  mayForce?: MayForce;
  afterStoring?: AfterStoring;
}

type Write = Extract<Placement, { kind: 'write' }>;

/** A record that Protheus may have is left as it was. If LINX now shows it otherwise, that is a discrepancy. */
export async function enqueueForProtheus(
  stores: Stores,
  service: ProtheusService,
  records: readonly SourceRecord[],
  options: EnqueueOptions,
): Promise<Enqueued[]> {
  const results: Enqueued[] = [];
  for (const some of chunk(records, 100)) {
    let stored = await store(stores, service, some, options);
    // Even `--force` lets a POST in flight finish.
    while (stored === 'being posted') stored = await sleep(250).then(() => store(stores, service, some, options));
    const posted = stored.filter(([, { outcome }]) => outcome === 'protected');
    await noteChanges(stores, service, new Map(posted.map(([record, { token }]) => [token, record])));
    results.push(...stored.map(([, result]) => result));
  }
  return results;
}

/** The columns that say which document a row is. */
export function identityColumns(service: ProtheusService, record: SourceRecord, { duplicateOf }: Write) {
  const { definition } = service;
  const parsed = definition.source.parse(record.content);
  return {
    branch: cut(definition.tenant(parsed) ?? '', 255),
    document: documentOf(service, record.parts),
    fiscal_key: duplicateOf ? null : (record.fiscalKey ?? null),
    duplicate_of: duplicateOf?.token ?? null,
    ...saleColumns(service, parsed),
  };
}

class BeingPosted extends Error {}

async function store(
  stores: Stores,
  service: ProtheusService,
  records: readonly SourceRecord[],
  { mode: asked, mayForce, afterStoring }: EnqueueOptions,
) {
  const { ledger } = stores;
  const surroundingsOf = await lookAround(stores, service, records);
  const storing = ledger.transaction(async (tx) => {
    const writer = new RowWriter(tx, service, await neighbours(tx, service, records, ledger));
    const stored: [SourceRecord, Enqueued][] = [];
    for (const record of records) {
      const around = surroundingsOf(record, writer.rows);
      const own = mayForce && ownRow(record, around);
      const mode = mayForce && !(own && mayForce(own)) ? 'always' : asked;
      const placement = place(record, around, mode, writer.now);
      if (placement.kind === 'being posted') throw new BeingPosted();
      if (placement.kind === 'protected') await writer.noteStamp(record, placement.row);
      const token = placement.kind === 'write' ? await writer.write(record, placement, mode) : placement.row.token;
      const outcome = placement.kind === 'write' ? 'enqueued' : placement.kind;
      stored.push([record, { token, chave: record.parts.join('-'), outcome }]);
    }
    await writer.flush();
    await afterStoring?.(tx, stored);
    return stored;
  });
  return storing.catch((error) => {
    if (error instanceof BeingPosted) return 'being posted' as const;
    throw error;
  });
}

/** Writes placements, and keeps `rows` up to date, as the next record may be this one's rival. */
class RowWriter {
  readonly now: Timestamp = timestamp();
  private readonly inserts: Parameters<typeof insertItems>[1][number][] = [];

  constructor(
    private readonly tx: LedgerDb,
    private readonly service: ProtheusService,
    readonly rows: Placed[],
  ) {}

  async write(record: SourceRecord, placement: Write, mode: EnqueueMode): Promise<string> {
    const { tx, service, now } = this;
    const { row, displaced } = placement;
    const identity = identityColumns(service, record, placement);
    const forced = mode === 'force' ? 1 : (row?.forced ?? 0);
    if (!row) {
      const item = { ...newItem(service.name, record, now), ...identity, forced, expires_at: null };
      this.inserts.push(item);
      this.rows.push(item);
      return item.token;
    }

    // The row to change may be one that is still to be inserted.
    await this.flush();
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

  /** So that a capture with no flag does not take the same change for a new one at each cycle. */
  async noteStamp({ stamp }: SourceRecord, row: Placed): Promise<void> {
    if (stamp !== row.stamp) Object.assign(row, await updateItem(this.tx, row, { stamp }));
  }

  flush(): Promise<void> {
    return insertItems(this.tx, this.inserts.splice(0));
  }
}
