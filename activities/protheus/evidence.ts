/** What Protheus's own view shows. This is the one place that settles an item without a reply or a callback. */
import { capitalize } from 'es-toolkit';
import { Situacao } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { rowsByKey } from '../capture/views';
import { audit } from '../ledger/history';
import { findItems, itemPages, partsOfItem } from '../ledger/items';
import type { Item } from '../ledger/tables';
import { partsOf } from '../linx/by-keys';
import { sameKey, type Parts } from '../platform/keys';
import { paced } from '../platform/paced';
import { timestamp } from '../platform/time';
import { protheusView, type ProtheusService } from './service';
import { storeVerdicts, wakeColumns } from './verdicts';

export const foundMessage = ({ noun }: ProtheusService): string => `${capitalize(noun.one)} encontrado no Protheus`;

export interface Shown {
  has(parts: Parts): boolean;
  /** The keys that Protheus has under the same number. */
  withNumberOf(parts: Parts): Parts[];
}

/** Without a view, Protheus shows nothing. */
export async function lookUpProtheus(stores: Stores, service: ProtheusService, keys: readonly Parts[]): Promise<Shown> {
  const view = protheusView(service, stores.settings);
  const rowsOf = view && (await rowsByKey(stores, view, keys, service.definition.source.numberParts));
  const withNumberOf = (parts: Parts) => rowsOf?.(parts).map((row) => partsOf(row, view?.key ?? [])) ?? [];
  return { withNumberOf, has: (parts) => withNumberOf(parts).some((found) => sameKey(found) === sameKey(parts)) };
}

type Seen = Pick<Item, 'token' | 'partes'>;

/** Makes a 2 of items that the view was seen to list. `wake` is for a caller that is not their own workflow. */
export async function storeFound(
  { ledger, settings }: Stores,
  service: ProtheusService,
  seen: readonly Seen[],
  wake = false,
) {
  if (!seen.length) return [];
  const verdict = { situacao: Situacao.success, message: foundMessage(service) };
  return ledger.transaction(async (tx) => {
    const items = await findItems(
      tx,
      seen.map(({ token }) => token),
      ledger,
    );
    const entries = seen.flatMap(({ token, partes }) => {
      const item = items.get(token);
      if (!item || item.situacao === Situacao.success || item.partes !== partes) return [];
      return { service, item, verdict, changes: wake ? wakeColumns(item) : {} };
    });
    return storeVerdicts(tx, settings, entries);
  });
}

export interface SettleOptions {
  /** Has each settlement audited. */
  by?: { actor: string; action: string };
  dryRun?: boolean;
  signal?: AbortSignal;
}

/** Settles each unknown outcome and each rejection that Protheus turns out to have, and says how many there were. */
export async function settleWhatProtheusShows(stores: Stores, service: ProtheusService, options: SettleOptions = {}) {
  const { db } = stores.ledger;
  const errors = { acao: service.name, situacao: Situacao.error, until: timestamp() };
  let settled = 0;
  for await (const page of paced(itemPages(db, errors, ['partes', 'cause']), options.signal)) {
    const posted = page.filter(({ cause }) => cause === 'outcome unknown' || cause === 'rejected');
    const shown = await lookUpProtheus(stores, service, posted.map(partsOfItem));
    const found = posted.filter((item) => shown.has(partsOfItem(item)));
    const tokens = (options.dryRun ? found : await storeFound(stores, service, found, true)).map(({ token }) => token);
    if (options.by && !options.dryRun) {
      await audit(db, { ...options.by, acao: service.name, detail: foundMessage(service) }, tokens);
    }
    settled += tokens.length;
  }
  return settled;
}

/**
 * Whether the view can be believed when it lacks a record. One that lists none of what the ledger has delivered is
 * a stub, or a replica that is being loaded. A ledger that has delivered nothing cannot tell.
 */
export async function isViewBelievable(
  stores: Stores,
  service: ProtheusService,
  signal?: AbortSignal,
): Promise<boolean> {
  if (!protheusView(service, stores.settings)) return true;
  const delivered = { acao: service.name, situacao: Situacao.success, until: timestamp() };
  let believable = true;
  for await (const page of paced(itemPages(stores.ledger.db, delivered, ['partes']), signal)) {
    const keys = page.map(partsOfItem);
    const shown = await lookUpProtheus(stores, service, keys);
    if (keys.some((parts) => shown.has(parts))) return true;
    believable = false;
  }
  return believable;
}
