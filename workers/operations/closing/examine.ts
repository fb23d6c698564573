/** Goes through one branch's day cupom by cupom, to give its exact figures and the reason for each difference. */
import { sortBy } from 'es-toolkit';
import { Situacao } from '../../../workflows/contract';
import type { Stores } from '../../../activities/capture/stores';
import type { Tally } from '../../../activities/jobs/reconcile/result';
import { plus } from '../../../activities/jobs/reconcile/totals';
import { discrepanciesAmong, itemsOfDay, SALE_COLUMNS, type SaleItem } from '../../../activities/ledger/closing';
import { storeFindings } from '../../../activities/ledger/discrepancies';
import { itemsWith, partsOfItem } from '../../../activities/ledger/items';
import type { Discrepancy } from '../../../activities/ledger/tables';
import type { Day } from '../../../activities/platform/days';
import { sameKey, type Parts } from '../../../activities/platform/keys';
import { groupBy } from '../../../activities/platform/lists';
import { absenceOf, mayYetShow } from '../../../activities/protheus/discrepancies';
import { lookUpProtheus } from '../../../activities/protheus/evidence';
import { numberOf, protheusView } from '../../../activities/protheus/service';
import {
  protheusCupomFiscal as service,
  salesOf,
  type LinxSale,
  type SummedSerieDay,
} from '../../../activities/services/protheus-cupom-fiscal';
import { compareWithLinx } from './discrepancies';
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
  /** The kinds of discrepancy to store, for the panel, the mail and the alerts to tell of. */
  toStore: readonly Discrepancy['kind'][];
}

const DISCREPANCY_KINDS = ['changed', 'left LINX', 'not in Protheus'] as const;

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

/** Neither database promises an order, and two closings of one day must list the same findings first. */
const inKeyOrder = (cupons: Cupom[]): Cupom[] => sortBy(cupons, [({ parts }) => parts.join('-')]);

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

  const cupons = inKeyOrder([
    ...[...headers].map(([key, found]) => ({ parts: found[0].parts, headers: found, item: items.get(key) })),
    ...[...items].flatMap(([key, item]) => (headers.has(key) ? [] : { parts: partsOfItem(item), headers: [], item })),
  ]);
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

/**
 * Finds the discrepancies afresh. A cupom that cannot be compared keeps its stored ones. The stored ones also say which
 * cupons to read again, and which an operator has dismissed.
 */
async function discrepanciesOf(stores: Stores, cupons: readonly Delivered[], { everyField, toStore }: ExamineOptions) {
  const { db } = stores.ledger;
  const tokens = cupons.map(({ item }) => item.token);
  const stored = groupBy(await discrepanciesAmong(db, tokens), ({ token }) => token);
  const storedAs = (token: string, kind: Discrepancy['kind']) => stored.get(token)?.find((row) => row.kind === kind);
  const looksUnchanged = ({ item, headers: [header, another] }: Delivered) =>
    !another && header?.day === item.sent_day && header.amount === item.sent_amount && !stored.has(item.token);
  const isEarly = ({ item }: Delivered) =>
    mayYetShow(item, stores.settings) && !storedAs(item.token, 'not in Protheus');

  const toRead = cupons.filter((cupom) => everyField || !looksUnchanged(cupom)).map(({ item }) => item);
  const inProtheus = cupons
    .filter((cupom) => !isEarly(cupom))
    .map(({ item, shown }) => [item.token, shown === false ? absenceOf(item, stores.settings) : undefined] as const);
  const found = { ...(await compareWithLinx(stores, service, toRead)), 'not in Protheus': new Map(inProtheus) };
  for (const kind of toStore) await storeFindings(db, service.name, kind, found[kind]);

  return cupons.flatMap((cupom): Extract<Finding, { token: string }>[] => {
    const { token } = cupom.item;
    const discrepancies = DISCREPANCY_KINDS.flatMap((kind) => {
      const known = storedAs(token, kind);
      const difference = found[kind].has(token) ? found[kind].get(token) : known;
      const dismissed = !!known?.dismissed_at && known.digest === difference?.digest;
      return difference ? { kind, ...named(cupom), token, detail: difference.detail, dismissed } : [];
    });
    if (cupom.shown !== false || !isEarly(cupom)) return discrepancies;
    return [...discrepancies, { kind: 'not yet in Protheus', ...named(cupom), token, detail: '', dismissed: false }];
  });
}
