/**
 * Closes a period. LINX and the ledger each add up their own sales, by branch and day, and only a day whose sums
 * disagree is gone through cupom by cupom. It stores the discrepancies that it finds, and sends nothing.
 */
import { setImmediate as nextTurn } from 'node:timers/promises';
import Big from 'big.js';
import { chunk, isEqual, sumBy } from 'es-toolkit';
import type { Stores } from '../../../activities/capture/stores';
import { lastReconciliation } from '../../../activities/jobs/reconcile/result';
import { daysWithExceptions, sumDelivered, undatedItems } from '../../../activities/ledger/closing';
import { readMonitor } from '../../../activities/ledger/monitor';
import type { Discrepancy } from '../../../activities/ledger/tables';
import { daysIn, type Day } from '../../../activities/platform/days';
import { WoskError } from '../../../activities/platform/errors';
import { money } from '../../../activities/platform/money';
import { addSaleSums, MILLION, type SaleSums } from '../../../activities/platform/sale-sums';
import { rightTrimmed } from '../../../activities/platform/text';
import { epochOf, saoPauloTime, timestamp } from '../../../activities/platform/time';
import { isViewBelievable } from '../../../activities/protheus/evidence';
import { addMissingReceipts } from '../../../activities/protheus/receipts';
import { protheusView } from '../../../activities/protheus/service';
import { protheusCupomFiscal as service, sumSales } from '../../../activities/services/protheus-cupom-fiscal';
import { examine, type DayToExamine } from './examine';
import type { Period } from './period';
import { byBranchAndDay, NO_SALES, statusOf, type BranchDay, type Closing, type Figures, type Finding } from './result';
import { keepClosing } from './stored';
import { findUnreported } from './unreported';

/** A period with up to this many sales has every field of each compared. */
export const MOST_COMPARED_WHOLE = 2000;
/** Listed of each status, so that dismissed ones never crowd out those that need someone. */
const MOST_FINDINGS = 10_000;
/** Bounds the work of one query to LINX, which has a deadline. */
const DAYS_AT_ONCE = 31;

/** Most likely a mistyped one, which must not pass for a branch that is in order. */
export class UnknownBranch extends WoskError {}

/** All that the sums say of one branch's day. */
interface Summed extends DayToExamine {
  branch: string;
  inLedger: SaleSums[];
  /** The ledger has an undelivered item or a discrepancy on it. */
  hasExceptions: boolean;
  /** Gaps, and a silence. */
  unreported: Finding[];
}

export interface CloseOptions {
  signal?: AbortSignal;
  mostComparedWhole?: number;
}

export async function closePeriod(stores: Stores, period: Period, options: CloseOptions = {}): Promise<Closing> {
  const { signal, mostComparedWhole = MOST_COMPARED_WHOLE } = options;
  const { db } = stores.ledger;
  const checkedAt = timestamp();
  await addMissingReceipts(stores.ledger, service, signal);
  const summed = await sumPeriod(stores, period);
  const view = await judgeView(stores, summed, signal);
  const sales = sumBy(summed, ({ inLinx, inLedger }) =>
    Math.max(addSaleSums(inLinx).count, addSaleSums(inLedger).count),
  );
  const everyField = sales <= mostComparedWhole;
  const startDay = (await readMonitor(db, service.name)).start_date?.slice(0, 10);
  const toStore = kindsToStore(summed);

  const days: BranchDay[] = [];
  const room = { open: MOST_FINDINGS, waiting: MOST_FINDINGS, dismissed: MOST_FINDINGS };
  for (const one of summed) {
    signal?.throwIfAborted();
    const agreed = everyField ? undefined : agreedFigures(one, view, startDay);
    const examined = agreed
      ? { ...agreed, findings: [] }
      : await examine(stores, one, { everyField, startDay, toStore });
    const findings = [...one.unreported, ...examined.findings];
    const counts = { open: 0, waiting: 0, dismissed: 0 };
    for (const finding of findings) counts[statusOf(finding)]++;
    const listed = findings.filter((finding) => room[statusOf(finding)]-- > 0);
    days.push({ branch: one.branch, day: one.day, ...examined, counts, findings: listed });
    // SQLite answers without yielding, and the panel shares its process with the deliveries.
    await nextTurn();
  }

  const last = await lastReconciliation(db, service.name);
  const closing: Closing = {
    ...period,
    checkedAt,
    view,
    compared: everyField ? 'every field' : 'key, day and amount',
    reconciled: last ? { at: last.finishedAt, since: last.since?.slice(0, 10) ?? null } : null,
    days: days.sort(byBranchAndDay),
  };
  await keepClosing(stores.ledger, closing);
  return closing;
}

async function sumPeriod(stores: Stores, period: Period): Promise<Summed[]> {
  const { ledger, settings } = stores;
  const all = new Map<string, Summed>();
  function at(spelled: string | null, day: Day): Summed {
    const spelling = rightTrimmed(spelled ?? '');
    const branch = spelling.toUpperCase();
    const found = { inLinx: [], inLedger: [], undated: [], unreported: [], hasExceptions: false };
    const one = all.get(`${day} ${branch}`) ?? { branch, day, spellings: new Set([branch]), ...found };
    all.set(`${day} ${branch}`, one);
    one.spellings.add(spelling);
    return one;
  }

  for (const days of chunk(daysIn(period), DAYS_AT_ONCE)) {
    const [since = '', until = ''] = [days[0], days.at(-1)];
    for (const group of await sumSales(stores, { since, until }, period.branch, protheusView(service, settings))) {
      at(group.spelled.branch, group.day).inLinx.push(group);
    }
    for (const day of days) {
      await nextTurn();
      for (const sums of await sumDelivered(ledger, service.name, day, period.branch)) {
        at(sums.branch, day).inLedger.push(sums);
      }
    }
  }
  for (const { branch, day } of await daysWithExceptions(ledger.db, service.name, period)) {
    at(branch, day ?? '').hasExceptions = true;
  }
  for (const item of await undatedItems(ledger.db, service.name, period)) {
    at(item.branch, saoPauloTime(epochOf(item.data_adicionado)).slice(0, 10)).undated.push(item);
  }

  const inLinx = [...all.values()].flatMap((one) => one.inLinx);
  const { findings, salesAround } = await findUnreported(stores, period, inLinx);
  for (const { branch, day, ...finding } of findings) at(branch, day).unreported.push(finding);

  const asked = [...all.values()].filter(({ branch }) => branch === (period.branch?.toUpperCase() ?? branch));
  if (period.branch !== undefined && !asked.length && !salesAround) {
    throw new UnknownBranch(`Branch ${period.branch} has no sale in this period, nor in the four weeks around it.`);
  }
  return asked;
}

const showsAny = (summed: readonly Summed[]) => summed.some(({ inLinx }) => inLinx.some(({ shown }) => shown > 0));

/** A side that has nothing of the period may have archived it. A look at an old month must not raise an alert for each sale. */
function kindsToStore(summed: readonly Summed[]): Discrepancy['kind'][] {
  if (!summed.some(({ inLinx }) => inLinx.length > 0)) return ['changed'];
  return showsAny(summed) ? ['changed', 'left LINX', 'not in Protheus'] : ['changed', 'left LINX'];
}

async function judgeView(stores: Stores, summed: readonly Summed[], signal?: AbortSignal): Promise<Closing['view']> {
  if (!protheusView(service, stores.settings)) return 'none';
  const sentAny = summed.some(({ inLedger }) => inLedger.length > 0);
  return showsAny(summed) || !sentAny || (await isViewBelievable(stores, service, signal))
    ? 'believed'
    : 'not believed';
}

/** A day's figures, if the sums alone show that no cupom differs. */
function agreedFigures(summed: Summed, view: Closing['view'], startDay = ''): Figures | undefined {
  const { day, inLinx, inLedger, hasExceptions, undated } = summed;
  const [linx, sent] = [addSaleSums(inLinx), addSaleSums(inLedger)];
  const isExact = linx.summed === linx.count && Number.isSafeInteger(linx.millionths);
  const isEachOnce = sumBy(inLinx, ({ numbers }) => numbers) === linx.count;
  const isAllShown = sumBy(inLinx, ({ shown }) => shown) === linx.count;
  if (hasExceptions || undated.length || !isExact || !isEachOnce) return undefined;
  if (view !== 'none' && !isAllShown) return undefined;

  const tally = { count: linx.count, total: money(new Big(linx.millionths).div(MILLION)) };
  if (isEqual(linx, sent)) return { linx: tally, sent: tally, protheus: view === 'none' ? null : tally };
  // Whoever ran before wosk delivered this day, and Protheus shows it all.
  const isBeforeWosk = day < startDay && !sent.count && view !== 'none';
  return isBeforeWosk ? { linx: tally, sent: NO_SALES, protheus: tally } : undefined;
}
