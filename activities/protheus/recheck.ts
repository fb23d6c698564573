/** The periodic look at what waits. It costs a few queries for each page, however many runs are open. */
import { Situacao } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { isBlocked, mayBeInProtheus } from '../ledger/item-state';
import { findItems, itemPages, itemsWith } from '../ledger/items';
import type { Item } from '../ledger/tables';
import { paced } from '../platform/paced';
import { timestamp } from '../platform/time';
import { assess, hasObstacle } from './assess';
import type { ProtheusService } from './service';
import { free } from './verdicts';

const COLUMNS = ['partes', 'situacao', 'cause', 'blocker_type', 'duplicate_of'] as const;

/** Gives a turn to the blocked items that something outside has freed or changed. */
export async function wakeFreed(stores: Stores, service: ProtheusService, signal?: AbortSignal) {
  const { db } = stores.ledger;
  const counts = { waiting: 0, woken: 0 };
  const until = timestamp();
  for (const situacao of [Situacao.suspended, Situacao.error]) {
    for await (const page of paced(itemPages(db, { acao: service.name, situacao, until }, COLUMNS), signal)) {
      const blocked = page.filter(isBlocked).map(({ token }) => token);
      const freed = await withAnotherObstacle(stores, service, blocked);
      await free(db, freed);
      counts.waiting += blocked.length;
      counts.woken += freed.length + (await replaceRefusedHolders(stores, service, page));
    }
  }
  return counts;
}

/** Those that LINX now shows otherwise, or that would be blocked for another reason or not at all. */
async function withAnotherObstacle(
  stores: Stores,
  service: ProtheusService,
  tokens: readonly string[],
): Promise<Item[]> {
  const items = [...(await findItems(stores.ledger.db, tokens)).values()].filter(
    (item) => isBlocked(item) && !item.due_at,
  );
  if (!items.length) return [];
  const current = await service.reread(stores, items);
  const assessments = await assess(stores, service, items);
  return items.filter((item, i) => {
    const assessment = assessments[i];
    const unchanged = current.get(item.token)?.every(({ digest }) => digest === item.digest);
    return !(unchanged && assessment?.kind === 'not now' && hasObstacle(item, assessment.obstacle));
  });
}

/** A duplicate is the document's corrected version, and takes its holder's place once Protheus has refused that one. */
async function replaceRefusedHolders(
  stores: Stores,
  service: ProtheusService,
  items: readonly Pick<Item, 'token' | 'partes' | 'cause' | 'duplicate_of'>[],
): Promise<number> {
  const duplicates = items.filter(({ cause, duplicate_of }) => cause === 'duplicate' && duplicate_of);
  const tokens = duplicates.flatMap(({ duplicate_of }) => duplicate_of ?? []);
  const holders = await itemsWith(stores.ledger.db, 'token', tokens, ['token', 'situacao', 'cause']);
  const posted = new Set(holders.filter(mayBeInProtheus).map(({ token }) => token));
  const replacements = duplicates.filter(({ duplicate_of }) => !posted.has(duplicate_of ?? ''));
  if (!replacements.length) return 0;
  const records = new Set([...(await service.reread(stores, replacements)).values()].flat());
  const results = await service.enqueue(stores, [...records], 'changed');
  return results.filter(({ outcome }) => outcome === 'enqueued').length;
}
