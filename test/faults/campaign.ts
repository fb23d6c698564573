import { seeded } from '../../sandbox/random';
import { FAULTS } from './catalogue';
import { judge, tally } from './checks';
import { openShops } from './traffic';
import type { World } from './world';

const SALES_A_SECOND = 50;
const SHORTEST_STORM_MS = 10_000;
/** Sales that keep coming, slowly, while a fault still waits for its moment. */
const MOST_STRAGGLERS = 240;

/** Sells `cupons` while the planned faults strike at seeded moments, then judges what is left. */
export async function campaign(world: World, cupons: number, plan: readonly string[]) {
  const trade = await openShops(world);
  const stormMs = Math.max(SHORTEST_STORM_MS, (1000 * cupons) / SALES_A_SECOND);
  const [fired, missed] = [[] as string[], [] as string[]];
  const started = Date.now();
  const timeline: string[] = [];
  const clock = () => ((Date.now() - started) / 1000).toFixed(1);

  const strikes = plan.map(async (name, i) => {
    const random = seeded(`fault ${world.seed} ${i}`);
    await world.pause(random.below(stormMs * 0.75));
    const from = clock();
    ((await FAULTS[name](world, random)) ? fired : missed).push(name);
    timeline.push(`${from} to ${clock()} s: ${name}`);
  });
  const over = () => fired.length + missed.length === plan.length;
  const trading = trade(cupons, stormMs).then(() => trade(MOST_STRAGGLERS, MOST_STRAGGLERS * 500, over));
  for (const outcome of await Promise.allSettled([...strikes, trading]))
    if (outcome.status === 'rejected') throw outcome.reason;

  const { evidence, violations } = await judge(world);
  return { ...tally(evidence), fired, missed, timeline, violations };
}
