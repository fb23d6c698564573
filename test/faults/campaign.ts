import { seeded, type Random } from '../../sandbox/random';
import { DEPLOY, FAULTS, RESTORE } from './catalogue';
import { judge, tally } from './checks';
import { endOfDay } from './end-of-day';
import { openShops } from './traffic';
import type { World } from './world';

const SALES_A_SECOND = 50;
const SHORTEST_STORM_MS = 10_000;
/** Sales that keep coming, slowly, while a fault still waits for its moment. */
const MOST_STRAGGLERS = 240;
/** The load under which a fault strikes that has a storm to itself. */
const [SALES_APART, STORM_APART_MS] = [160, 8000];

/** Sells `cupons` while the planned faults strike at seeded moments, then judges what is left. */
export async function campaign(world: World, cupons: number, plan: readonly string[]) {
  const trade = await openShops(world);
  const stormMs = Math.max(SHORTEST_STORM_MS, (1000 * cupons) / SALES_A_SECOND);
  const [fired, missed] = [[] as string[], [] as string[]];
  const started = Date.now();
  const timeline: string[] = [];
  const clock = () => ((Date.now() - started) / 1000).toFixed(1);

  async function strike(name: string, random: Random) {
    const from = clock();
    ((await FAULTS[name]({ ...world, strike: { name } }, random)) ? fired : missed).push(name);
    timeline.push(`${from} to ${clock()} s: ${name}`);
  }

  /** Sells `count` over `ms` while these faults strike, and then slowly until the last one is over. */
  async function storm(names: readonly string[], count: number, ms: number) {
    let left = names.length;
    const strikes = names.map(async (name, i) => {
      const random = seeded(`fault ${world.seed} ${i}`);
      await world.pause(random.below(ms * 0.75));
      await strike(name, random).finally(() => left--);
    });
    const trading = trade(count, ms).then(() => trade(MOST_STRAGGLERS, MOST_STRAGGLERS * 500, () => left === 0));
    for (const outcome of await Promise.allSettled([...strikes, trading]))
      if (outcome.status === 'rejected') throw outcome.reason;
  }

  // The other faults follow their own cupons in the ledger and aim at seams, which these two would take away.
  const apart = (name: string) => (plan.includes(name) ? storm([name], SALES_APART, STORM_APART_MS) : undefined);
  await apart(DEPLOY);
  await storm(
    plan.filter((name) => name !== DEPLOY && name !== RESTORE),
    cupons,
    stormMs,
  );
  let { evidence, violations } = await judge(world);
  if (plan.includes(RESTORE) && !violations.length) {
    await apart(RESTORE);
    ({ evidence, violations } = await judge(world));
  }
  const figures = tally(evidence);
  if (!violations.length) for await (const violation of endOfDay(world)) violations.push(violation);
  return { ...figures, fired, missed, timeline, violations };
}
