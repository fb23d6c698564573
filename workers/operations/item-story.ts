import type { Selectable } from 'kysely';
import { WorkflowId, type Destination } from '../../workflows/contract';
import { getItem, partsOfItem } from '../../activities/ledger/items';
import { isPaused } from '../../activities/ledger/state';
import type { AttemptTable, AuditTable, FollowUp, Item, LedgerDb } from '../../activities/ledger/tables';
import { serviceNamed } from '../../activities/services/service';
import { labelOf } from '../../activities/services/protheus-cupom-fiscal/cupom';
import { LISTED, type LedgerContext, type Listed } from './filter';

/** One link of the chain that holds an item back. `item` is missing where the ledger does not have it. */
export interface Link {
  type: NonNullable<Item['blocker_type']>;
  key: string | null;
  item?: Listed;
}

/** All that the ledger knows of one item. */
export interface ItemStory {
  item: Item;
  destination: Destination;
  paused: boolean;
  /** The latest ones, oldest first. */
  attempts: Selectable<AttemptTable>[];
  earlierAttempts: number;
  blockers: Link[];
  actions: Selectable<AuditTable>[];
  followUps: FollowUp[];
  workflowId: string;
  runUrl: string;
}

type Held = Pick<Item, 'token' | 'blocker_type' | 'blocker_key' | 'blocker_token'>;

const MOST_ROWS = 50;

export async function itemStory(context: LedgerContext, token: string, namespace: string): Promise<ItemStory> {
  const { db } = context.ledger;
  const item = await getItem(db, token);
  const { destination } = serviceNamed(context.services, item.acao);
  const ofItem = db.selectFrom('wosk_attempt').where('token', '=', token);
  const [attempts, { count }, actions, followUps, blockers, paused] = await Promise.all([
    ofItem.selectAll().orderBy('id', 'desc').limit(MOST_ROWS).execute(),
    ofItem.select(db.fn.countAll<number>().as('count')).executeTakeFirstOrThrow(),
    db.selectFrom('wosk_audit').selectAll().where('token', '=', token).orderBy('id', 'desc').limit(MOST_ROWS).execute(),
    db.selectFrom('wosk_follow_up').selectAll().where('token', '=', token).execute(),
    blockersOf(db, item),
    isPaused(db, destination),
  ]);
  const workflowId =
    destination === 'illi' ? WorkflowId.illi(item.acao) : WorkflowId.cupom(labelOf(partsOfItem(item)), token);
  const path = ['namespaces', namespace, 'workflows', workflowId].map(encodeURIComponent).join('/');
  return {
    item,
    destination,
    paused,
    attempts: attempts.reverse(),
    earlierAttempts: count - attempts.length,
    blockers,
    actions: actions.reverse(),
    followUps: followUps.filter(({ due_at }) => due_at),
    workflowId,
    runUrl: `${context.settings.TEMPORAL_UI_URL.replace(/\/+$/, '')}/${path}`,
  };
}

/** Trocas can form a cycle, so the chain ends at the first cupom that it has met already. */
async function blockersOf(db: LedgerDb, first: Item): Promise<Link[]> {
  const query = db.selectFrom('wosk_queue').select([...LISTED, 'blocker_key', 'blocker_token']);
  const chain: Link[] = [];
  const seen = new Set<string>();
  let held: Held | undefined = first;
  while (held?.blocker_type && !seen.has(held.token) && chain.length < MOST_ROWS) {
    seen.add(held.token);
    const { blocker_type: type, blocker_key: key } = held;
    const next: string | null = held.blocker_token;
    const item: (Listed & Held) | undefined = next
      ? await query.where('token', '=', next).executeTakeFirst()
      : undefined;
    chain.push({ type, key, item });
    held = item;
  }
  return chain;
}
