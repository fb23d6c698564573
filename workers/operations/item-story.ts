import type { Sale } from '../../activities/capture/service';
import { findTroubles } from '../../activities/health/health';
import { stopsDelivery, type Trouble } from '../../activities/health/trouble';
import { discrepanciesOf } from '../../activities/ledger/discrepancies';
import { itemHistory, type ItemHistory } from '../../activities/ledger/item-history';
import { getItem, itemsWith } from '../../activities/ledger/items';
import type { Discrepancy, Item, LedgerDb } from '../../activities/ledger/tables';
import { releaseOutcome } from '../../activities/protheus/release';
import { isProtheusService, workflowIdOf } from '../../activities/protheus/service';
import { serviceNamed } from '../../activities/services/service';
import { WorkflowId, type Destination } from '../../workflows/contract';
import { LISTED, type LedgerContext, type Listed } from './filter';
import { saleOf } from './item-rows';
import { runUrl } from './web-ui';

/** One link of the chain that holds an item back. `item` is missing where the ledger does not have it. */
export interface Link {
  type: NonNullable<Item['blocker_type']>;
  key: string | null;
  item?: Listed;
}

/** All that the ledger knows of one item. */
export interface ItemStory extends ItemHistory {
  item: Item;
  sale?: Sale;
  destination: Destination;
  paused: boolean;
  /** What keeps its service from sending at all, if anything does. */
  stoppedBy?: Trouble;
  blockers: Link[];
  canRelease: boolean;
  discrepancies: Discrepancy[];
  workflowId: string;
  runUrl: string;
}

type Blocked = Pick<Item, 'token' | 'blocker_type' | 'blocker_key' | 'blocker_token'>;

const MOST_ROWS = 50;

export async function itemStory(context: LedgerContext, token: string, namespace: string): Promise<ItemStory> {
  const { db } = context.ledger;
  const item = await getItem(db, token);
  const service = serviceNamed(context.services, item.acao);
  const { destination } = service;
  const [history, blockers, discrepancies, troubles] = await Promise.all([
    itemHistory(db, token, MOST_ROWS),
    blockersOf(db, item),
    discrepanciesOf(db, token),
    findTroubles(context, [service]),
  ]);
  const workflowId = isProtheusService(service) ? workflowIdOf(service, item) : WorkflowId.illi(item.acao);
  return {
    item,
    sale: saleOf(service, item),
    destination,
    paused: troubles.some(({ kind }) => kind === 'paused'),
    stoppedBy: troubles.find((trouble) => stopsDelivery(trouble, destination, item.branch)),
    ...history,
    blockers,
    canRelease: releaseOutcome(context.services, item) === 'released',
    discrepancies,
    workflowId,
    runUrl: runUrl(context.settings, namespace, workflowId),
  };
}

/** Trocas can form a cycle, so the chain ends at the first cupom that it has met already. */
async function blockersOf(db: LedgerDb, first: Item): Promise<Link[]> {
  const chain: Link[] = [];
  const seen = new Set<string>();
  let blocked: Blocked | undefined = first;
  while (blocked?.blocker_type && !seen.has(blocked.token) && chain.length < MOST_ROWS) {
    seen.add(blocked.token);
    const { blocker_type: type, blocker_key: key } = blocked;
    const next: string[] = blocked.blocker_token ? [blocked.blocker_token] : [];
    const [item] = await itemsWith(db, 'token', next, [...LISTED, 'blocker_key', 'blocker_token']);
    chain.push({ type, key, item });
    blocked = item;
  }
  return chain;
}
