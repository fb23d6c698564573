import { Situacao } from '../../workflows/contract';
import type { EnqueueMode } from '../capture/service';
import { mayBeInProtheus } from '../ledger/item-state';
import { partsOfItem } from '../ledger/items';
import type { SourceRecord } from '../ledger/records';
import type { Item } from '../ledger/tables';
import { sameKey, type Parts } from '../platform/keys';
import type { Timestamp } from '../platform/time';

// prettier-ignore
export const PLACED = [
  'token', 'acao', 'partes', 'situacao', 'cause', 'stamp', 'digest', 'version', 'expires_at', 'document', 'fiscal_key',
  'duplicate_of', 'forced', 'released',
] as const;
export type Placed = Pick<Item, (typeof PLACED)[number]>;

/** Where a record read from LINX goes in the ledger. */
export type Placement =
  | { kind: 'unchanged' | 'protected' | 'being posted'; row: Placed }
  /** Written to `row`, or to a new one. `displaced` gives up the fiscal identity; `duplicateOf` keeps it. */
  | { kind: 'write'; row?: Placed; displaced?: Placed; duplicateOf?: Placed };

export interface Surroundings {
  /** The ledger's rows that could be this record, under any key. */
  rows: readonly Placed[];
  inLinx(parts: Parts): boolean;
  /** LINX may have filled it since the row was posted. */
  fiscalKeyInLinx(parts: Parts): SourceRecord['fiscalKey'];
  sameNumber(a: Parts, b: Parts): boolean;
}

/** Another row stands for this document, and no operator has said otherwise. */
export const isSetAside = (row: Pick<Item, 'duplicate_of' | 'forced'>): boolean => !!row.duplicate_of && !row.forced;

export const ownRow = ({ parts }: SourceRecord, { rows }: Surroundings): Placed | undefined =>
  rows.find((row) => sameKey(partsOfItem(row)) === sameKey(parts));

/**
 * Decides so that one document has one row that can be posted. Another key is the same document if it has the same
 * fiscal key; or, where one of them lacks that, if it has the same number and has left LINX.
 */
export function place(record: SourceRecord, around: Surroundings, mode: EnqueueMode, now: Timestamp): Placement {
  const own = ownRow(record, around);
  if (own && mayBeInProtheus(own)) {
    if (mode !== 'force') return { kind: 'protected', row: own };
    if (own.situacao === Situacao.sending && (own.expires_at ?? '') > now) return { kind: 'being posted', row: own };
  }
  const repeat = own?.digest === record.digest && mode === 'changed' ? own : undefined;
  if (repeat && !isSetAside(repeat)) return { kind: 'unchanged', row: repeat };

  const hasSameNumber = (row: Placed) => around.sameNumber(partsOfItem(row), record.parts);
  const hasLeftLinx = (row: Placed) => !around.inLinx(partsOfItem(row));
  const rivals = around.rows.filter((row) => {
    if (row === own || isSetAside(row)) return false;
    const fiscalKey = row.fiscal_key ?? around.fiscalKeyInLinx(partsOfItem(row));
    if (record.fiscalKey && fiscalKey) return record.fiscalKey === fiscalKey;
    return hasSameNumber(row) && hasLeftLinx(row);
  });
  // A rival that LINX still has under another number is no earlier version of this record, and must stay in sight.
  const superseded = (rival: Placed) =>
    hasLeftLinx(rival) || (hasSameNumber(rival) && (record.stamp ?? '') > (rival.stamp ?? ''));
  const holder = rivals.find((rival) => mayBeInProtheus(rival) || rival.forced || !superseded(rival));
  // A duplicate that has not changed moves only to take the place of a holder that has failed.
  if (repeat && (holder || !rivals.length)) return { kind: 'unchanged', row: repeat };
  if (holder) return { kind: 'write', row: own, duplicateOf: holder };

  const rival = rivals.find((row) => row.fiscal_key) ?? rivals[0];
  return own ? { kind: 'write', row: own, displaced: rival } : { kind: 'write', row: rival };
}
