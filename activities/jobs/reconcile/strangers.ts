import type { ListedRecord } from '../../capture/source';
import type { Stores } from '../../capture/stores';
import { knownItems } from '../../ledger/items';
import { lookUpProtheus } from '../../protheus/evidence';
import { saleColumns } from '../../protheus/receipts';
import { numberOf, type ProtheusService } from '../../protheus/service';
import type { ListedSale } from './result';

/**
 * The records that neither the ledger nor Protheus has. Capture missed the unflagged ones.
 * A flagged one was queued by someone else, who may have posted it, so only a person may take it over.
 */
export async function strangersAmong(stores: Stores, service: ProtheusService, records: readonly ListedRecord[]) {
  const known = await knownItems(
    stores.ledger.db,
    service.name,
    records.map(({ parts }) => parts),
  );
  const unknown = records.filter(({ parts }) => !known.has(JSON.stringify(parts)));
  const shown = await lookUpProtheus(
    stores,
    service,
    unknown.map(({ parts }) => parts),
  );
  const strangers = unknown.filter(({ parts }) => !shown.has(parts));
  return {
    flagged: strangers.filter(({ flagged }) => flagged),
    unflagged: strangers.filter(({ flagged }) => !flagged),
  };
}

export function listedSale(service: ProtheusService, { parts, content }: ListedRecord): ListedSale {
  const { day, amount } = saleColumns(service, service.definition.source.parse(content));
  return { cupom: numberOf(service, parts).join('-'), day: day ?? '', total: amount };
}
