import type { Sale, Service } from '../../activities/capture/service';
import { itemsWith } from '../../activities/ledger/items';
import { openDiscrepanciesOf } from '../../activities/ledger/listing';
import type { Discrepancy, Item } from '../../activities/ledger/tables';
import { groupBy } from '../../activities/platform/lists';
import type { LedgerContext, Listed } from './filter';

/** An item as a clerk's list shows it. */
export type ItemRow = Listed & { sale?: Sale; discrepancies: Discrepancy[] };

/** Nothing for a service that has no sales. The purge leaves all but the customer's name. */
export function saleOf(
  service: Service,
  item: Pick<Item, 'day' | 'amount' | 'fiscal_key' | 'conteudo'>,
): Sale | undefined {
  if (!service.sale) return undefined;
  if (item.conteudo !== null) return service.sale(item.conteudo);
  return { day: item.day, amount: item.amount, customer: null, nfceKey: item.fiscal_key };
}

/** For a page of a list at a time, as it reads each item's content. */
export async function itemRows({ ledger, services }: LedgerContext, items: readonly Listed[]): Promise<ItemRow[]> {
  if (!items.length) return [];
  const tokens = items.map(({ token }) => token);
  const rows = await itemsWith(ledger.db, 'token', tokens, ['token', 'conteudo', 'fiscal_key']);
  const contents = new Map(rows.map((row) => [row.token, row]));
  const discrepancies = groupBy(await openDiscrepanciesOf(ledger.db, tokens), ({ token }) => token);
  return items.map((item) => {
    const [service, content] = [services.find(({ name }) => name === item.acao), contents.get(item.token)];
    const sale = service && content && saleOf(service, { ...item, ...content });
    return { ...item, sale, discrepancies: discrepancies.get(item.token) ?? [] };
  });
}
