import { setImmediate as breathe } from 'node:timers/promises';
import { CUPOM_SERVICE, Situacao } from '../../../../workflows/contract';
import type { Context } from '../../../context';
import { itemPages } from '../../../ledger/items';
import type { Item } from '../../../ledger/tables';
import { timestamp } from '../../../time';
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
export async function recheck(context: Context, hooks: RecheckHooks, signal: AbortSignal) {
  const failures: unknown[] = [];
  const failed = (error: unknown) => void failures.push(error);
  const callbacks = await matchCallbacks(context).catch(failed);
  const freed = await wakeFreed(context, signal).catch(failed);
  hooks.onDue();
  const restarted = await hooks.restartOrphans().catch(failed);
  const followUps = await runFollowUps(context, signal).catch(failed);
  if (failures.length) throw failures[0];
  return { callbacks, restarted, followUps, ...freed };
}

/** Makes due the waiting cupons that something outside has freed or changed, with a few queries for each page. */
export async function wakeFreed(context: Context, signal: AbortSignal): Promise<{ waiting: number; woken: number }> {
  const { db } = context.ledger;
  const counts = { waiting: 0, woken: 0 };
  const until = timestamp();
  for (const situacao of [Situacao.suspended, Situacao.error]) {
    for await (const page of itemPages(db, { acao: CUPOM_SERVICE, situacao, until }, COLUMNS)) {
      if (signal.aborted) return counts;
      const unknown = page.filter(({ cause }) => cause === 'outcome unknown');
      const held = page.filter(isHeld).map(({ token }) => token);
      const protheusHas = await lookUpProtheus(context, unknown);
      const arrived = unknown.filter((item) => protheusHas(item) === 'same').map(({ token }) => token);
      const freed = [...arrived, ...(await moved(context, held))];
      await wake(db, freed);
      counts.waiting += unknown.length + held.length;
      counts.woken += freed.length + (await succeedFailedHolders(context, page));
      await breathe();
    }
  }
  return counts;
}

/** A duplicate is the sale's corrected version, and takes its holder's place once Protheus has refused that one. */
async function succeedFailedHolders(
  context: Context,
  items: readonly Pick<Item, 'token' | 'partes' | 'cause' | 'duplicate_of'>[],
): Promise<number> {
  const duplicates = items.filter(({ cause, duplicate_of }) => cause === 'duplicate' && duplicate_of);
  if (!duplicates.length) return 0;
  const tokens = duplicates.flatMap(({ duplicate_of }) => duplicate_of ?? []);
  const query = context.ledger.db.selectFrom('wosk_queue').select(['token', 'situacao', 'cause']);
  const holders = await query.where('token', 'in', tokens).execute();
  const posted = new Set(holders.filter(mayBeInProtheus).map(({ token }) => token));
  const heirs = duplicates.filter(({ duplicate_of }) => !posted.has(duplicate_of ?? ''));
  const records = new Set([...(await rereadCupons(context, heirs)).values()].flat());
  return (await enqueueCupons(context, [...records], 'changed')).filter(({ outcome }) => outcome === 'enqueued').length;
}

/** The held cupons that LINX now shows otherwise, or that would be held for another reason or not at all. */
async function moved(context: Context, tokens: readonly string[]): Promise<string[]> {
  if (!tokens.length) return [];
  const rows = await context.ledger.db.selectFrom('wosk_queue').selectAll().where('token', 'in', tokens).execute();
  const items = rows.filter(isHeld);
  const current = await rereadCupons(context, items);
  const assessments = await assess(context, items);
  return items.flatMap((item, i) => {
    const assessment = assessments[i];
    const unchanged = current.get(item.token)?.every(({ digest }) => digest === item.digest);
    return unchanged && assessment?.kind === 'held' && holds(item, assessment.hold) ? [] : item.token;
  });
}
