import type { Stores } from '../../../activities/capture/stores';
import type { Findings } from '../../../activities/ledger/discrepancies';
import type { Item } from '../../../activities/ledger/tables';
import { findChanges, LEFT_LINX, ownRecords } from '../../../activities/protheus/discrepancies';
import type { ProtheusService } from '../../../activities/protheus/service';

/** Reads delivered items from LINX again, whole, and says how each differs from what was sent. It stores nothing. */
export async function compareWithLinx(
  stores: Stores,
  service: ProtheusService,
  items: readonly Pick<Item, 'token' | 'partes'>[],
): Promise<Record<'changed' | 'left LINX', Findings>> {
  const current = await ownRecords(stores, service, items);
  return {
    changed: await findChanges(stores, service, current),
    'left LINX': new Map(items.map(({ token }) => [token, current.has(token) ? undefined : LEFT_LINX])),
  };
}
