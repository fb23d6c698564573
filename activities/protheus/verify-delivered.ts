/** Between the nightly reconciliations: looks for new deliveries in Protheus's view, and drops what has healed. */
import { Situacao } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { openDiscrepancies, storeFindings } from '../ledger/discrepancies';
import { itemPages, partsOfItem } from '../ledger/items';
import { readState, writeState } from '../ledger/state';
import type { Item } from '../ledger/tables';
import { paced } from '../platform/paced';
import { epochOf, timestamp, type Timestamp } from '../platform/time';
import { absenceOf, LEFT_LINX, noteChanges, ownRecords } from './discrepancies';
import { lookUpProtheus } from './evidence';
import { protheusView, type ProtheusService } from './service';

const PAGE = 500;
/** Anything older is left to the reconciliation. */
const FIRST_LOOK_MS = 86_400_000;

type Delivered = Pick<Item, 'token' | 'partes' | 'data'>;

async function lookForInView(stores: Stores, service: ProtheusService, items: readonly Delivered[]): Promise<number> {
  const shown = await lookUpProtheus(stores, service, items.map(partsOfItem));
  const canTell = protheusView(service, stores.settings) !== undefined;
  const lacking = items.filter((item) => canTell && !shown.has(partsOfItem(item)));
  const findings = new Map(
    items.map((item) => [item.token, lacking.includes(item) ? absenceOf(item, stores.settings) : undefined]),
  );
  await storeFindings(stores.ledger.db, service.name, 'not in Protheus', findings);
  return lacking.length;
}

/** Gives how many it found lacking. The view may lag, so a delivery is given half of `STUCK_AFTER` to show. */
export async function verifyNewDeliveries(stores: Stores, service: ProtheusService, signal?: AbortSignal) {
  const { ledger, settings } = stores;
  if (!protheusView(service, settings)) return 0;
  const state = `verified/${service.name}`;
  const until = timestamp(Date.now() - settings.STUCK_AFTER / 2);
  const last = await readState<Timestamp>(ledger.db, state);
  const from = timestamp(last ? epochOf(last) + 1 : Date.now() - FIRST_LOOK_MS);
  const delivered = itemPages(ledger.db, { acao: service.name, situacao: Situacao.success, from, until }, ['partes']);
  let lacking = 0;
  for await (const page of paced(delivered, signal)) lacking += await lookForInView(stores, service, page);
  if (!last || until > last) await writeState(ledger.db, state, until);
  return lacking;
}

/** Looks again at each open discrepancy, which goes if LINX and Protheus now agree with what was sent. */
export async function reviewDiscrepancies(stores: Stores, service: ProtheusService, signal?: AbortSignal) {
  const { db } = stores.ledger;
  for (let after: string | undefined = ''; after !== undefined && !signal?.aborted;) {
    const page = await openDiscrepancies(db, service.name, PAGE, after);
    await lookForInView(
      stores,
      service,
      page.filter(({ kind }) => kind === 'not in Protheus'),
    );

    const ofLinx = page.filter(({ kind }) => kind !== 'not in Protheus');
    const current = await ownRecords(stores, service, ofLinx);
    await noteChanges(stores, service, current);
    const left = new Map(ofLinx.map(({ token }) => [token, current.has(token) ? undefined : LEFT_LINX]));
    await storeFindings(db, service.name, 'left LINX', left);
    after = page[PAGE - 1]?.token;
  }
}
