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
import { wake } from './transitions';

const COLUMNS = ['partes', 'cause', 'blocker_type', 'duplicate_of'] as const;

/** Makes due the waiting cupons that something outside has freed or changed, with a few queries for each page. */
export async function wakeFreed(context: Context, signal: AbortSignal): Promise<{ waiting: number; woken: number }> {
  const { db } = context.ledger;
  const counts = { waiting: 0, woken: 0 };
  const until = timestamp();
  for (const situacao of [Situacao.suspended, Situacao.error]) {
    for await (const page of itemPages(db, { acao: CUPOM_SERVICE, situacao, until }, COLUMNS)) {
      if (signal.aborted) return counts;
      const unknown = page.filter(({ cause }) => cause === 'outcome unknown');
      const held = page
        .filter(({ cause, blocker_type }) => blocker_type && cause !== 'cycle')
        .map(({ token }) => token);
      const protheusHas = await lookUpProtheus(context, unknown);
      const arrived = unknown.filter((item) => protheusHas(item) === 'same').map(({ token }) => token);
      const items = held.length
        ? await db.selectFrom('wosk_queue').selectAll().where('token', 'in', held).execute()
        : [];
      const freed = [
        ...arrived,
        ...(await moved(
          context,
          items.filter(({ blocker_type }) => blocker_type),
        )),
      ];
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
async function moved(context: Context, items: readonly Item[]): Promise<string[]> {
  const current = await rereadCupons(context, items);
  const assessments = await assess(context, items);
  return items.flatMap((item, i) => {
    const assessment = assessments[i];
    const unchanged = current.get(item.token)?.every(({ digest }) => digest === item.digest);
    return unchanged && assessment?.kind === 'held' && holds(item, assessment.hold) ? [] : item.token;
  });
}
