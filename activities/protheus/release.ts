import type { ReleaseOutcome } from '../../workflows/contract';
import type { Service } from '../capture/service';
import { audit } from '../ledger/history';
import { isBlocked } from '../ledger/item-state';
import { updateItem, withItem } from '../ledger/items';
import type { Ledger } from '../ledger/ledger';
import type { Item } from '../ledger/tables';
import { timestamp } from '../platform/time';
import { isProtheusService, recordOf } from './service';

export type Release = Exclude<ReleaseOutcome, 'before a reset'>;

/** What `release` would say of an item. */
export function releaseOutcome(services: readonly Service[], item: Item): Release {
  const service = services.filter(isProtheusService).find(({ name }) => name === item.acao);
  if (!service || !isBlocked(item)) return 'not blocked';
  return service.definition.isEmpty?.(recordOf(service, item)) ? 'no items' : 'released';
}

/** An operator's word to send a suspended or incomplete record as it is. */
export function release(
  { ledger, services }: { ledger: Ledger; services: readonly Service[] },
  token: string,
  actor: string,
): Promise<Release> {
  return withItem(ledger, token, async (tx, item) => {
    const outcome = releaseOutcome(services, item);
    if (outcome !== 'released') return outcome;
    await updateItem(tx, item, { released: 1, due_at: timestamp(), wake_signal: null });
    await audit(tx, { actor, action: 'release', acao: item.acao, detail: item.mensagem }, [token]);
    return outcome;
  });
}
