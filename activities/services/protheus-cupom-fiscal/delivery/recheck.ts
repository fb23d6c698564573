import type { Telemetry } from '../../../platform/telemetry';
import { setImmediate as breathe } from 'node:timers/promises';
import { CUPOM_SERVICE, Situacao } from '../../../../workflows/contract';
import type { Stores } from '../../../capture/stores';
import { itemPages } from '../../../ledger/items';
import type { Item } from '../../../ledger/tables';
import { timestamp } from '../../../platform/time';
import { enqueueCupons } from '../capture/enqueue';
import { rereadCupons } from '../capture/find';
import { mayBeInProtheus } from '../capture/placement';
import { assess, holds, lookUpProtheus } from './assess';
import { matchCallbacks } from './callbacks';
import { runFollowUps } from './follow-ups';
import { wake } from './transitions';

const COLUMNS = ['partes', 'cause', 'blocker_type', 'duplicate_of'] as const;

const isHeld = ({ cause, blocker_type }: Pick<Item, 'cause' | 'blocker_type'>) => !!blocker_type && cause !== 'cycle';

interface RecheckHooks {
  restartOrphans(): Promise<number>;
  /** Called when cupons may have been made due. */
  onDue(): void;
}

/** The periodic job. Its parts need different systems, so each runs whatever became of those before it. */
export async function recheck(stores: Stores & Telemetry, hooks: RecheckHooks, signal: AbortSignal) {
  const failures: unknown[] = [];
  const failed = (error: unknown) => void failures.push(error);
  const callbacks = await matchCallbacks(stores).catch(failed);
  const freed = await wakeFreed(stores, signal).catch(failed);
  hooks.onDue();
  const restarted = await hooks.restartOrphans().catch(failed);
  const followUps = await runFollowUps(stores, signal).catch(failed);
  if (failures.length) throw failures[0];
  return { callbacks, restarted, followUps, ...freed };
}

/** Makes due the waiting cupons that something outside has freed or changed, with a few queries for each page. */
export async function wakeFreed(stores: Stores, signal: AbortSignal): Promise<{ waiting: number; woken: number }> {
  const { db } = stores.ledger;
  const counts = { waiting: 0, woken: 0 };
  const until = timestamp();
  for (const situacao of [Situacao.suspended, Situacao.error]) {
    for await (const page of itemPages(db, { acao: CUPOM_SERVICE, situacao, until }, COLUMNS)) {
      if (signal.aborted) return counts;
      const unknown = page.filter(({ cause }) => cause === 'outcome unknown');
      const held = page.filter(isHeld).map(({ token }) => token);
      const protheusHas = await lookUpProtheus(stores, unknown);
      const arrived = unknown.filter((item) => protheusHas(item) === 'same').map(({ token }) => token);
      const freed = [...arrived, ...(await moved(stores, held))];
      await wake(db, freed);
      counts.waiting += unknown.length + held.length;
      counts.woken += freed.length + (await succeedFailedHolders(stores, page));
      await breathe();
    }
  }
  return counts;
}

/** A duplicate is the sale's corrected version, and takes its holder's place once Protheus has refused that one. */
async function succeedFailedHolders(
  stores: Stores,
  items: readonly Pick<Item, 'token' | 'partes' | 'cause' | 'duplicate_of'>[],
): Promise<number> {
  const duplicates = items.filter(({ cause, duplicate_of }) => cause === 'duplicate' && duplicate_of);
  if (!duplicates.length) return 0;
  const tokens = duplicates.flatMap(({ duplicate_of }) => duplicate_of ?? []);
  const query = stores.ledger.db.selectFrom('wosk_queue').select(['token', 'situacao', 'cause']);
  const holders = await query.where('token', 'in', tokens).execute();
  const posted = new Set(holders.filter(mayBeInProtheus).map(({ token }) => token));
  const heirs = duplicates.filter(({ duplicate_of }) => !posted.has(duplicate_of ?? ''));
  const records = new Set([...(await rereadCupons(stores, heirs)).values()].flat());
  return (await enqueueCupons(stores, [...records], 'changed')).filter(({ outcome }) => outcome === 'enqueued').length;
}

/** The held cupons that LINX now shows otherwise, or that would be held for another reason or not at all. */
async function moved(stores: Stores, tokens: readonly string[]): Promise<string[]> {
  if (!tokens.length) return [];
  const rows = await stores.ledger.db.selectFrom('wosk_queue').selectAll().where('token', 'in', tokens).execute();
  const items = rows.filter(isHeld);
  const current = await rereadCupons(stores, items);
  const assessments = await assess(stores, items);
  return items.flatMap((item, i) => {
    const assessment = assessments[i];
    const unchanged = current.get(item.token)?.every(({ digest }) => digest === item.digest);
    return unchanged && assessment?.kind === 'held' && holds(item, assessment.hold) ? [] : item.token;
  });
}
