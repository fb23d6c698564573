import type { World } from '../world';
import { exactlyOnce, followUpsRan, inOrder, newestInIlli, pedidosOnce } from './destinations';
import { gather, type Evidence } from './evidence';
import { changesAreListed, nothingStuck } from './ledger';
import { fewLeftForAPerson, leftByKind } from './unknown-outcomes';

const CHECKS = [
  exactlyOnce,
  inOrder,
  newestInIlli,
  nothingStuck,
  followUpsRan,
  changesAreListed,
  fewLeftForAPerson,
  pedidosOnce,
];
const LOOK_EVERY_MS = 1000;
/** A whole check costs the workers CPU, so it runs only when the ledger has stood still, or this often. */
const CHECK_AT_LEAST_EVERY_MS = 15_000;

const violationsOf = (evidence: Evidence) =>
  CHECKS.flatMap((check, i) => [...check(evidence)].map((text) => `check ${i + 1}: ${text}`));

/** Counts that change while the product is getting somewhere, and whether anything is still on its way. */
async function pulse({ ledger: { db }, protheus, illi, background }: World) {
  const count = db.fn.countAll().as('n');
  const states = await db
    .selectFrom('wosk_queue')
    .select(['situacao', 'cause', count, db.fn.count('due_at').as('due')])
    .groupBy(['situacao', 'cause'])
    .execute();
  const followUps = await db.selectFrom('wosk_follow_up').select(count).where('due_at', 'is not', null).execute();
  const busy =
    states.some(({ due }) => Number(due)) ||
    protheus.stats.concurrency + illi.stats.concurrency + background.size > 0 ||
    protheus.callbacks.some(({ state }) => state === 'sending');
  return { busy, counts: JSON.stringify([states, followUps]) };
}

/** Checks until all holds, or until nothing new has happened for the world's patience. */
export async function judge(world: World): Promise<{ evidence: Evidence; violations: string[] }> {
  const seen = new Set<string | number>();
  let [movedAt, checkedAt, previous] = [Date.now(), Date.now(), ''];
  const note = (state: string | number) => {
    if (!seen.has(state)) movedAt = Date.now();
    seen.add(state);
  };
  for (; ; await world.pause(LOOK_EVERY_MS)) {
    const { busy, counts } = await pulse(world);
    const still = counts === previous && !busy;
    note((previous = counts));
    if (!still && Date.now() - checkedAt < CHECK_AT_LEAST_EVERY_MS) continue;
    if (still && Date.now() - checkedAt < Math.min((Date.now() - movedAt) / 3, 5000)) continue;

    const evidence = await gather(world);
    const violations = violationsOf(evidence);
    checkedAt = Date.now();
    note(violations.length);
    if (still && !violations.length) return { evidence, violations };
    if (Date.now() - movedAt < world.patienceMs) continue;
    if (busy) violations.push('check 4: work is still due, or a callback is still refused');
    return { evidence, violations };
  }
}

/** The figures of a run. */
export function tally(evidence: Evidence) {
  const { world, cupons, kept, postsOf, clientes, cfops } = evidence;
  const unknown = cupons.filter(({ cause }) => cause === 'outcome unknown');
  return {
    cupons: world.shop.sales.size,
    inProtheus: kept.size,
    posts: [...postsOf.values()].flat().length,
    unknownArrived: unknown.filter(({ document }) => kept.has(document)).length,
    unknownNotArrived: unknown.filter(({ document }) => !kept.has(document)).length,
    held: cupons.filter(({ situacao, cause }) => situacao !== 2 && cause !== 'outcome unknown').length,
    leftByKind: leftByKind(evidence),
    illiRecords: clientes.length + cfops.length,
  };
}
