/** How a verdict changes an item. Every path to situação 2 comes through `storeVerdicts`. */
import { Situacao, type Verdict, type Wait } from '../../workflows/contract';
import { resolve } from '../capture/views';
import { recordBackoff } from '../delivery/hold-rules';
import { dropDiscrepancies } from '../ledger/discrepancies';
import { markFreed } from '../ledger/due';
import { registerFollowUps } from '../ledger/follow-ups';
import { mayBeInProtheus, stateOf, type ItemState, type StateColumns } from '../ledger/item-state';
import { itemsWith, NO_BLOCKER, updateItems, verdictColumns, type Changes } from '../ledger/items';
import type { Item, LedgerDb } from '../ledger/tables';
import { groupBy } from '../platform/lists';
import type { Settings } from '../platform/settings';
import { timestamp } from '../platform/time';
import { receiptOfItem } from './receipts';
import { suspensionFor } from './refused-for-dependency';
import { recordOf, type ProtheusService } from './service';

export interface VerdictEntry {
  service: ProtheusService;
  /** As it stands, locked. */
  item: Item;
  verdict: Verdict;
  /** The verdict is on the item's last POST, and so on the content that the ledger holds. */
  onLastPost?: boolean;
  /** No request could reach Protheus, so the failure is not this record's. */
  general?: boolean;
  /** Whoever posted the record has run its follow-ups too. */
  followUpsDone?: boolean;
  changes?: Changes;
}

const WAITS: Record<ItemState['kind'], Wait | null> = {
  pending: null,
  'lines missing': 'lines',
  'cliente missing': 'cliente',
  'origin missing': 'origin',
  'dependency missing': 'dependency',
  unreachable: 'protheus',
  sending: 'evidence',
  'awaiting callback': 'callback',
  'outcome unknown': 'evidence',
  delivered: null,
  failed: null,
};

/** Has the item's workflow told of a change that it did not make, by the signal that it is waiting for. */
export const wakeColumns = (item: Item): Changes => ({
  wake_at: timestamp(),
  wake_signal: item.wake_at || item.due_at ? null : WAITS[stateOf(item).kind],
});

/** Gives a turn to items whose wait for their lines or for another record may be over. */
export async function free(db: LedgerDb, items: readonly (StateColumns & Pick<Item, 'token'>)[]): Promise<void> {
  for (const [wait, group] of groupBy(items, (item) => WAITS[stateOf(item).kind])) {
    if (wait) {
      await markFreed(
        db,
        group.map(({ token }) => token),
        wait,
      );
    }
  }
}

/** Whether a late verdict changes the item. A success always does; anything else, only on the POST that is in doubt. */
export function stillMatters(item: Item, attempt: string, verdict: Verdict): boolean {
  if (item.situacao === Situacao.success) return false;
  return verdict.situacao === Situacao.success || (item.attempt === attempt && mayBeInProtheus(item));
}

/** Protheus took the content that the ledger holds, and did not merely say that it has an earlier one. */
const isNewlyBooked = ({ verdict, onLastPost }: VerdictEntry): boolean =>
  !!onLastPost && verdict.situacao === Situacao.success && !verdict.alreadyHad;

/** What someone else posted of a partly read record is not known, so no later reading can be said to differ from it. */
function receiptFor({ service, item, onLastPost }: VerdictEntry, settings: Settings): Changes | undefined {
  const receipt = receiptOfItem(service, item);
  if (!receipt || onLastPost) return receipt;
  const isPartlyRead = !!service.definition.unreadFields?.(recordOf(service, item), settings).length;
  return isPartlyRead ? { ...receipt, sent_digest: null } : receipt;
}

function changesFor(entry: VerdictEntry, settings: Settings, now: number): Changes {
  const { item, verdict, general = false } = entry;
  const columns = verdictColumns(verdict);
  const failures = columns.cause === 'unreachable' ? item.failures + 1 : 0;
  // A claim writes the receipt. But a forced POST keeps the earlier one until Protheus is seen to take the new content.
  const needsReceipt = item.sent_digest ? item.forced && isNewlyBooked(entry) : mayBeInProtheus(columns);
  return {
    ...columns,
    ...(item.blocker_type && NO_BLOCKER),
    ...(needsReceipt && receiptFor(entry, settings)),
    ...(item.dismissed_at && { dismissed_at: null }),
    data: timestamp(now),
    failures,
    released: failures ? item.released : 0,
    due_at: failures ? timestamp(now + recordBackoff(failures, general, settings)) : null,
    wake_signal: failures ? 'protheus' : null,
    expires_at: 'zbId' in verdict ? timestamp(now + settings.CALLBACK_TIMEOUT) : null,
    ...entry.changes,
  };
}

/** Stores one verdict for each item, and gives the items as they are now. */
export async function storeVerdicts(tx: LedgerDb, settings: Settings, entries: readonly VerdictEntry[]) {
  const now = Date.now();
  const updates: [string, Changes][] = [];
  for (const entry of entries) {
    const suspension = await suspensionFor(tx, settings, entry);
    updates.push([entry.item.token, { ...changesFor(entry, settings, now), ...suspension }]);
  }
  await updateItems(tx, updates);

  // What was refused is no longer in doubt, and what was forced and taken agrees with LINX again.
  const agreeing = entries.filter((entry) =>
    entry.item.forced ? isNewlyBooked(entry) : !mayBeInProtheus(verdictColumns(entry.verdict)),
  );
  await dropDiscrepancies(
    tx,
    agreeing.map(({ item }) => item.token),
  );

  const delivered = entries.filter(({ verdict }) => verdict.situacao === Situacao.success);
  await registerFollowUps(
    tx,
    delivered.flatMap((entry) => followUpsOf(entry, settings)),
  );
  await freeDependants(
    tx,
    delivered.map(({ item }) => item),
  );
  return entries.map(({ item }, i): Item => ({ ...item, ...updates[i]?.[1] }));
}

function followUpsOf({ service, item, followUpsDone }: VerdictEntry, settings: Settings) {
  const followUps = followUpsDone ? [] : Object.entries(service.definition.followUps ?? {});
  return followUps.map(([name, statement]) => ({ token: item.token, name, runs: !!resolve(statement, settings) }));
}

async function freeDependants(tx: LedgerDb, delivered: readonly Item[]): Promise<void> {
  const documents = delivered.flatMap(({ document }) => document ?? []);
  const columns = ['token', 'situacao', 'cause', 'blocker_type', 'blocker_token'] as const;
  const waiting = await itemsWith(tx, 'blocker_document', documents, columns);
  const isFreed = (awaited: string | null) => !awaited || delivered.some(({ token }) => token === awaited);
  await free(
    tx,
    waiting.filter(({ blocker_token }) => isFreed(blocker_token)),
  );
}
