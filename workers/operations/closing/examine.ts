/** Goes through one branch's day cupom by cupom, to give its exact figures and the reason for each difference. */
import { Situacao } from '../../../workflows/contract';
import type { Stores } from '../../../activities/capture/stores';
import type { Tally } from '../../../activities/jobs/reconcile/result';
import { plus } from '../../../activities/jobs/reconcile/totals';
import { discrepanciesAmong, itemsOfDay, SALE_COLUMNS, type SaleItem } from '../../../activities/ledger/closing';
import { itemsWith, partsOfItem } from '../../../activities/ledger/items';
import type { Day } from '../../../activities/platform/days';
import { sameKey, type Parts } from '../../../activities/platform/keys';
import { groupBy } from '../../../activities/platform/lists';
import { NOT_IN_PROTHEUS } from '../../../activities/protheus/discrepancies';
import { lookUpProtheus } from '../../../activities/protheus/evidence';
import { numberOf, protheusView } from '../../../activities/protheus/service';
import {
  protheusCupomFiscal as service,
  salesOf,
  type LinxSale,
  type SummedSerieDay,
} from '../../../activities/services/protheus-cupom-fiscal';
import { compareWithLinx, mayYetShow } from './discrepancies';
import { NO_SALES, type Figures, type Finding } from './result';

/** Where one branch's day is to be found. */
export interface DayToExamine {
  day: Day;
  inLinx: SummedSerieDay[];
  /** The branch as LINX and the ledger spell it. */
  spellings: Set<string>;
  /** Items with no day of issue, which count on the day of their capture. */
  undated: SaleItem[];
}

export interface ExamineOptions {
  /** Reads every delivered cupom from LINX again, and not only those whose header shows a change. */
  everyField: boolean;
  /** Capture takes nothing that was issued before it. */
  startDay: Day | undefined;
}

/** One key: the headers that LINX has for it on this day, and its item in the ledger. */
interface Cupom {
  parts: Parts;
  headers: readonly LinxSale[];
  item?: SaleItem;
  /** Unset where there is no view of Protheus. */
  shown?: boolean;
}

type Delivered = Cupom & { item: SaleItem };

const isDelivered = (cupom: Cupom): cupom is Delivered => cupom.item?.situacao === Situacao.success;

/** As it was sent. An item that was purged before the ledger kept receipts has none, and LINX's amount stands in. */
const amountOf = (cupom: Cupom): string | null =>
  (isDelivered(cupom) ? cupom.item.sent_amount : null) ?? cupom.headers[0]?.amount ?? cupom.item?.amount ?? null;

const named = (cupom: Cupom) => ({ cupom: numberOf(service, cupom.parts).join('-'), amount: amountOf(cupom) });

const tally = (amounts: readonly (string | null)[]): Tally =>
  amounts.reduce((sum, amount) => plus(sum, { count: 1, total: amount ?? '0' }), NO_SALES);

export async function examine(stores: Stores, target: DayToExamine, options: ExamineOptions) {
  const { day } = target;
  const cupons = await gather(stores, target);
  const wasSentOnAnotherDay = (cupom: Cupom) => isDelivered(cupom) && (cupom.item.sent_day ?? day) !== day;
  const ofDay = cupons.filter((cupom) => !wasSentOnAnotherDay(cupom));
  const discrepancies = await discrepanciesOf(stores, cupons.filter(isDelivered), options);

  // A sale that came and was delivered after LINX was summed has no header here, and was then read from LINX whole.
  const differing = new Set(
    discrepancies.flatMap(({ kind, token }) => (kind === 'changed' || kind === 'left LINX' ? token : [])),
  );
  const late = ofDay.filter(isDelivered).filter(({ headers, item }) => !headers.length && !differing.has(item.token));
  const inLinx = cupons.flatMap(({ headers }) => headers.slice(0, 1)).map(({ amount }) => amount);
  const figures: Figures = {
    linx: tally([...inLinx, ...late.map(amountOf)]),
    sent: tally(ofDay.filter(isDelivered).map(amountOf)),
    protheus: protheusView(service, stores.settings) ? tally(ofDay.filter(({ shown }) => shown).map(amountOf)) : null,
  };
  const isBeforeStart = day < (options.startDay ?? '');
  const undelivered = cupons.flatMap((cupom) => (isDelivered(cupom) ? [] : whyUndelivered(cupom, isBeforeStart)));
  return { ...figures, findings: [...undelivered, ...discrepancies] };
}

async function gather(stores: Stores, { day, inLinx, spellings, undated }: DayToExamine): Promise<Cupom[]> {
  const { ledger, settings } = stores;
  const headers = groupBy(await salesOf(stores, inLinx), ({ parts }) => sameKey(parts));
  const keyed = (item: SaleItem) => [sameKey(partsOfItem(item)), item] as const;
  const items = new Map([...(await itemsOfDay(ledger, service.name, day, [...spellings])), ...undated].map(keyed));
  // The ledger may have these under another day, or under none.
  const unmatched = [...headers].flatMap(([key, [{ parts }]]) => (items.has(key) ? [] : parts.join('-')));
  for (const item of await itemsWith(ledger.db, 'chave', unmatched, SALE_COLUMNS)) {
    if (item.acao === service.name && headers.has(keyed(item)[0])) items.set(...keyed(item));
  }

  const cupons = [
    ...[...headers].map(([key, found]) => ({ parts: found[0].parts, headers: found, item: items.get(key) })),
    ...[...items].flatMap(([key, item]) => (headers.has(key) ? [] : { parts: partsOfItem(item), headers: [], item })),
  ];
  if (!protheusView(service, settings)) return cupons;
  const keys = cupons.map(({ parts }) => parts);
  const shown = await lookUpProtheus(stores, service, keys);
  return cupons.map((cupom) => ({ ...cupom, shown: shown.has(cupom.parts) }));
}

function whyUndelivered(cupom: Cupom, isBeforeStart: boolean): Finding[] {
  const { item, headers, shown } = cupom;
  if (item) {
    const { token, situacao, cause, mensagem, dismissed_at } = item;
    const detail = mensagem ?? '';
    return [{ kind: 'undelivered', ...named(cupom), token, situacao, cause, detail, dismissed: !!dismissed_at }];
  }
  // Whoever ran before wosk delivered it.
  if (shown) return [];
  const unflagged = isBeforeStart ? 'before start date' : 'not captured';
  return [{ kind: headers[0]?.flagged ? 'flagged' : unflagged, ...named(cupom), dismissed: false }];
}

/** As they are now. The stored ones only say which to read again, and which an operator has dismissed. */
async function discrepanciesOf(stores: Stores, cupons: readonly Delivered[], { everyField }: ExamineOptions) {
  const tokens = cupons.map(({ item }) => item.token);
  const stored = groupBy(await discrepanciesAmong(stores.ledger.db, tokens), ({ token }) => token);
  const looksUnchanged = ({ item, headers: [header, another] }: Delivered) =>
    !another && header?.day === item.sent_day && header.amount === item.sent_amount && !stored.has(item.token);
  const toRead = cupons.filter((cupom) => everyField || !looksUnchanged(cupom)).map(({ item }) => item);
  const inLinx = await compareWithLinx(stores, service, toRead);

  return cupons.flatMap((cupom) => {
    const { token } = cupom.item;
    const found = [
      ['changed', inLinx.changed.get(token)],
      ['left LINX', inLinx['left LINX'].get(token)],
      ['not in Protheus', cupom.shown === false ? NOT_IN_PROTHEUS : undefined],
    ] as const;
    return found.flatMap(([kind, difference]): Extract<Finding, { token: string }>[] => {
      if (!difference) return [];
      const known = stored.get(token)?.find((row) => row.kind === kind && row.digest === difference.digest);
      const isEarly = kind === 'not in Protheus' && !known && mayYetShow(cupom.item, stores.settings);
      const about = { ...named(cupom), token, detail: difference.detail, dismissed: !!known?.dismissed_at };
      return [{ kind: isEarly ? 'not yet in Protheus' : kind, ...about }];
    });
  });
}
