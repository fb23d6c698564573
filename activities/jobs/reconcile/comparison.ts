import { Situacao } from '../../../workflows/contract';
import type { ListedRecord } from '../../capture/source';
import { dismissedAmong, storeFindings, type Difference, type Findings } from '../../ledger/discrepancies';
import { itemPages, itemsWith, partsOfItem } from '../../ledger/items';
import type { SourceRecord } from '../../ledger/records';
import type { Discrepancy, Item } from '../../ledger/tables';
import { paced } from '../../platform/paced';
import { ledgerTime, timestamp, type Timestamp } from '../../platform/time';
import { absenceOf, findChanges, LEFT_LINX, mayYetShow, ownRecords } from '../../protheus/discrepancies';
import { isViewBelievable, lookUpProtheus } from '../../protheus/evidence';
import { saleColumns } from '../../protheus/receipts';
import { numberOf, protheusView, type ProtheusService } from '../../protheus/service';
import { enqueueChanged, MISSED, type Run } from './recapture';
import { MOST_LISTED, type Compared } from './result';
import { listedSale, strangersAmong } from './strangers';
import { Totals } from './totals';

const COLUMNS = ['token', 'acao', 'partes', 'situacao', 'data', 'branch', 'sent_day', 'sent_amount'] as const;
type Delivered = Pick<Item, (typeof COLUMNS)[number]>;

/** Sets LINX, what was sent and Protheus side by side. It enqueues what capture missed, and stores discrepancies. */
export class Comparison {
  private readonly totals = new Totals();
  private readonly counts = { missed: 0, flagged: 0, lacking: 0, differing: 0 };
  private readonly lists: Pick<Compared, 'lacking' | 'flagged' | 'differing'> = {
    lacking: [],
    flagged: [],
    differing: [],
  };
  /** The delivered items that the walk over LINX has dealt with. */
  private readonly met = new Set<string>();
  private readonly firstDay: string;
  private view: Compared['view'] = 'none';

  constructor(
    private readonly run: Run<ProtheusService>,
    private readonly since: Timestamp | null,
  ) {
    this.firstDay = since?.slice(0, 10) ?? '';
  }

  async result() {
    const { stores, service, signal } = this.run;
    if (protheusView(service, stores.settings)) {
      this.view = (await isViewBelievable(stores, service, signal)) ? 'believed' : 'not believed';
    }
    for await (const records of paced(service.all(stores, this.since), signal)) await this.compareLinxPage(records);

    const from = this.since ? ledgerTime(`${this.firstDay} 00:00:00.000`) : undefined;
    const delivered = { acao: service.name, situacao: Situacao.success, from, until: timestamp() };
    for await (const page of paced(itemPages(stores.ledger.db, delivered, COLUMNS), signal)) {
      // These are older sales, or keys that have left LINX.
      const unmet = page.filter(({ token }) => !this.met.has(token));
      if (unmet.length) await this.compareDelivered(unmet, await ownRecords(stores, service, unmet));
    }
    return { counts: this.counts, compared: { view: this.view, days: this.totals.rows(), ...this.lists } };
  }

  private async compareLinxPage(records: readonly ListedRecord[]): Promise<void> {
    const { stores, service } = this.run;
    const { flagged, unflagged } = await strangersAmong(stores, service, records);
    this.counts.missed += (await enqueueChanged(this.run, unflagged, MISSED)).length;
    for (const record of flagged) {
      if (++this.counts.flagged <= MOST_LISTED) this.lists.flagged.push(listedSale(service, record));
    }

    const rows = await itemsWith(
      stores.ledger.db,
      'chave',
      records.map(({ parts }) => parts.join('-')),
      COLUMNS,
    );
    const delivered = rows.filter(({ acao, situacao }) => acao === service.name && situacao === Situacao.success);
    const itemOf = new Map(delivered.map((item) => [item.partes, item]));
    const current = new Map<string, SourceRecord>();
    const others = records.filter(({ parts }) => !itemOf.has(JSON.stringify(parts)));
    const shown = await lookUpProtheus(
      stores,
      service,
      others.map(({ parts }) => parts),
    );
    for (const record of records) {
      const parsed = service.definition.source.parse(record.content);
      const [branch, sale] = [service.definition.tenant(parsed) ?? '', saleColumns(service, parsed)];
      const item = itemOf.get(JSON.stringify(record.parts));
      this.totals.add('linx', branch, sale);
      if (item) current.set(item.token, record);
      else if (shown.has(record.parts)) this.totals.add('protheus', branch, sale);
    }
    const fresh = delivered.filter(({ token }) => current.has(token) && !this.met.has(token));
    for (const { token } of fresh) this.met.add(token);
    await this.compareDelivered(fresh, current);
  }

  /** `current` is what LINX has of each item, by token. */
  private async compareDelivered(
    items: readonly Delivered[],
    current: ReadonlyMap<string, SourceRecord>,
  ): Promise<void> {
    const { stores, service } = this.run;
    const shown = await lookUpProtheus(stores, service, items.map(partsOfItem));
    const lacks = (item: Delivered) => this.view !== 'none' && !shown.has(partsOfItem(item));
    const findings = (differenceOf: (item: Delivered) => Difference | undefined): Findings =>
      new Map(items.map((item) => [item.token, differenceOf(item)]));
    const absent = findings((item) => (lacks(item) ? absenceOf(item, stores.settings) : undefined));
    const gone = findings(({ token }) => (current.has(token) ? undefined : LEFT_LINX));
    const [lacking, left, changed] = [
      await this.keep('not in Protheus', absent),
      await this.keep('left LINX', gone),
      await this.keep('changed', await findChanges(stores, service, current)),
    ];

    for (const item of items) {
      const { token } = item;
      const sale = this.sentSale(item, current.get(token));
      if (!sale.day || sale.day >= this.firstDay) {
        this.totals.add('ledger', item.branch ?? '', sale);
        if (this.view !== 'none') this.totals.add(lacks(item) ? 'lacking' : 'protheus', item.branch ?? '', sale);
      }
      const listed = {
        token,
        cupom: numberOf(service, partsOfItem(item)).join('-'),
        day: sale.day ?? '',
        total: sale.amount,
      };
      if (lacking.get(token) && ++this.counts.lacking <= MOST_LISTED) {
        this.lists.lacking.push({ ...listed, recent: mayYetShow(item, stores.settings) });
      }
      const detail = (left.get(token) ?? changed.get(token))?.detail;
      if (detail && ++this.counts.differing <= MOST_LISTED) this.lists.differing.push({ ...listed, detail });
    }
  }

  /** A row that was purged before the ledger kept receipts has none, and LINX's figures stand in. */
  private sentSale({ sent_day: day, sent_amount: amount }: Delivered, current: SourceRecord | undefined) {
    const { service } = this.run;
    return day || amount || !current
      ? { day, amount }
      : saleColumns(service, service.definition.source.parse(current.content));
  }

  /** Stores the findings, and gives those that no operator has dismissed. */
  private async keep(kind: Discrepancy['kind'], findings: Findings): Promise<Findings> {
    const { stores, service, dryRun } = this.run;
    // An empty view lacks everything, and a row for each sale of a month would tell no more than the first ones do.
    const isFlood = kind === 'not in Protheus' && this.view === 'not believed' && this.counts.lacking >= MOST_LISTED;
    if (!dryRun && !isFlood) await storeFindings(stores.ledger.db, service.name, kind, findings);
    const dismissed = await dismissedAmong(stores.ledger.db, kind, findings);
    return new Map([...findings].filter(([token]) => !dismissed.has(token)));
  }
}
