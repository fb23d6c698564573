import { Situacao } from '../../../../workflows/contract';
import { partsOfItem } from '../../../ledger/items';
import type { Item } from '../../../ledger/tables';
import { sameKey, type Parts } from '../../../platform/keys';
import type { EnqueueMode } from '../../../capture/service';
import type { SourceRecord } from '../../../ledger/records';

// prettier-ignore
export const PLACED = [
  'token', 'partes', 'situacao', 'cause', 'stamp', 'digest', 'version', 'expires_at', 'document', 'fiscal_key',
  'duplicate_of', 'forced', 'released',
] as const;
export type Placed = Pick<Item, (typeof PLACED)[number]>;

export interface Arrival {
  record: SourceRecord;
  fiscalKey: string | null;
}

/** Where a cupom read from LINX goes in the ledger. */
export type Placement =
  | { kind: 'unchanged' | 'protected' | 'claimed'; row: Placed }
  /** Written to `row`, or to a new one. `displaced` gives up the fiscal identity; `duplicateOf` keeps it. */
  | { kind: 'write'; row?: Placed; displaced?: Placed; duplicateOf?: Placed };

/** Posted, and not refused: only an operator's `--force` may post it again. */
export function mayBeInProtheus({ situacao, cause }: Pick<Item, 'situacao' | 'cause'>): boolean {
  return situacao === Situacao.error
    ? cause === 'outcome unknown'
    : situacao !== Situacao.pending && situacao !== Situacao.suspended;
}

/** Another row stands for this sale, and no operator has said otherwise. */
export const isSetAside = (row: Pick<Item, 'duplicate_of' | 'forced'>): boolean => !!row.duplicate_of && !row.forced;

export const sameNumber = (a: Parts, b: Parts): boolean => sameKey(a.slice(0, 3)) === sameKey(b.slice(0, 3));

/**
 * Decides so that one sale has one row that can be posted. Another key is the same sale if it has the same
 * `LQ_KEYNFCE`; or, where one of them lacks it, if it has the same filial, doc and série and has left LINX.
 */
export function place(
  { record, fiscalKey }: Arrival,
  rows: readonly Placed[],
  inLinx: (parts: Parts) => boolean,
  mode: EnqueueMode,
  now: string,
): Placement {
  const own = rows.find((row) => sameKey(partsOfItem(row)) === sameKey(record.parts));
  if (own && mayBeInProtheus(own)) {
    if (mode !== 'force') return { kind: 'protected', row: own };
    if (own.situacao === Situacao.sending && (own.expires_at ?? '') > now) return { kind: 'claimed', row: own };
  }
  const repeat = own?.digest === record.digest && mode === 'changed' ? own : undefined;
  if (repeat && !isSetAside(repeat)) return { kind: 'unchanged', row: repeat };

  const rivals = rows.filter((row) => {
    if (row === own || isSetAside(row)) return false;
    if (fiscalKey && row.fiscal_key) return fiscalKey === row.fiscal_key;
    return sameNumber(partsOfItem(row), record.parts) && !inLinx(partsOfItem(row));
  });
  // A rival that LINX still has under another number is no earlier version of this cupom, and must stay in sight.
  const superseded = (rival: Placed) =>
    !inLinx(partsOfItem(rival)) ||
    (sameNumber(partsOfItem(rival), record.parts) && (record.stamp ?? '') > (rival.stamp ?? ''));
  const holder = rivals.find((rival) => mayBeInProtheus(rival) || rival.forced || !superseded(rival));
  // A duplicate that has not changed moves only to take the place of a holder that has failed.
  if (repeat && (holder || !rivals.length)) return { kind: 'unchanged', row: repeat };
  if (holder) return { kind: 'write', row: own, duplicateOf: holder };

  const rival = rivals.find((row) => row.fiscal_key) ?? rivals[0];
  return own ? { kind: 'write', row: own, displaced: rival } : { kind: 'write', row: rival };
}
