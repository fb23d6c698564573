import { Situacao } from '../../../workflows/contract';
import { itemPages, knownItems, partsOfItem } from '../../ledger/items';
import type { Item } from '../../ledger/tables';
import { sameKey, type Parts } from '../../platform/keys';
import type { Row } from '../../linx/linx';
import { headerPages, headersByNumber, inProtheus } from '../../services/protheus-cupom-fiscal/capture/source';
import { cupomOf, keyOf, labelOf, partsOfCupom } from '../../services/protheus-cupom-fiscal/cupom';
import { timestamp, ledgerTime, type Timestamp } from '../../platform/time';
import { paced } from '../../platform/paced';
import type { Run } from './recapture';
import type { LackingCupom } from './result';
import { saleOf, Totals, type Sale } from './totals';

export const MOST_LISTED = 10_000;

const partsOf = (header: Row): Parts => partsOfCupom({ header });

/** Sets LINX, the ledger and Protheus side by side. It reads only. */
export class Comparison {
  private readonly totals = new Totals();
  private readonly lacking: LackingCupom[] = [];
  private lackingCount = 0;
  private readonly firstDay: string;

  constructor(
    private readonly run: Run,
    private readonly since: Timestamp | null,
  ) {
    this.firstDay = since?.slice(0, 10) ?? '';
  }

  async result() {
    await this.walkLinx();
    await this.walkDelivered();
    return { days: this.totals.rows(), lacking: this.lacking, lackingCount: this.lackingCount };
  }

  /** Days and amounts come from LINX, so a purge of the ledger's content changes nothing. */
  private async walkLinx(): Promise<void> {
    const { stores, service, signal } = this.run;
    const pages = headerPages(stores, { since: this.since }, stores.settings.of(service.name).CAPTURE_LIMIT);
    for await (const { headers } of paced(pages, signal)) {
      const keys = headers.map(partsOf);
      // The ledger first: a cupom delivered between the two reads must not look as if Protheus lacked it.
      const known = await knownItems(stores.ledger.db, service.name, keys);
      const protheusHas = await this.lookUp(keys);
      for (const header of headers) {
        const parts = partsOf(header);
        const item = known.get(JSON.stringify(parts));
        const [sale, ledger, protheus] = [saleOf(header), item?.situacao === Situacao.success, protheusHas(parts)];
        this.totals.add(keyOf(parts).filial, sale, { linx: true, ledger, protheus, lacking: ledger && !protheus });
        if (item && ledger && !protheus) this.list(item, sale);
      }
    }
  }

  /** What was delivered in the period and the first walk did not meet: an older sale, or a key that has left LINX. */
  private async walkDelivered(): Promise<void> {
    const { stores, service, signal } = this.run;
    const from = this.since ? ledgerTime(`${this.firstDay} 00:00:00.000`) : undefined;
    const delivered = { acao: service.name, situacao: Situacao.success, from, until: timestamp() };
    for await (const page of paced(itemPages(stores.ledger.db, delivered, ['partes']), signal)) {
      const numbered = await headersByNumber(stores, page.map(partsOfItem));
      const unmet = page.flatMap((item) => {
        const headers = numbered(partsOfItem(item));
        const own = headers.find((header) => JSON.stringify(partsOf(header)) === item.partes);
        return own && this.covers(saleOf(own)) ? [] : { ...item, header: own ?? headers[0] };
      });
      const protheusHas = await this.lookUp(unmet.map(partsOfItem));
      const stored = await this.storedHeaders(unmet.filter(({ header }) => !header).map(({ token }) => token));
      for (const item of unmet) {
        const parts = partsOfItem(item);
        const [sale, protheus] = [saleOf(item.header ?? stored.get(item.token)), protheusHas(parts)];
        if (this.covers(sale)) {
          this.totals.add(keyOf(parts).filial, sale, { ledger: true, protheus, lacking: !protheus });
        }
        if (!protheus) this.list(item, sale);
      }
    }
  }

  private covers({ day }: Sale): boolean {
    return !day || day >= this.firstDay;
  }

  private async lookUp(keys: readonly Parts[]): Promise<(parts: Parts) => boolean> {
    const present = new Set((await inProtheus(this.run.stores, keys)).map(sameKey));
    return (parts) => present.has(sameKey(parts));
  }

  private async storedHeaders(tokens: string[]): Promise<Map<string, Row>> {
    if (!tokens.length) return new Map();
    const items = await this.run.stores.ledger.db
      .selectFrom('wosk_queue')
      .select(['token', 'conteudo'])
      .where('token', 'in', tokens)
      .where('conteudo', 'is not', null)
      .execute();
    return new Map(items.map((item) => [item.token, cupomOf(item).header]));
  }

  private list(item: Pick<Item, 'token' | 'partes'>, sale: Sale): void {
    if (++this.lackingCount > MOST_LISTED) return;
    this.lacking.push({ token: item.token, cupom: labelOf(partsOfItem(item)), ...sale });
  }
}
