import { judge, tally } from './checks';
import { openShops } from './traffic';
import type { World } from './world';

export const DESTINATIONS = ['protheus', 'illi'] as const;
const SALES_A_SECOND = 1;
const WARM_UP_SALES = 5;
const NOTICED_WITHIN_MS = 120_000;

/** Keeps one destination down while business goes on, brings it back, and touches nothing else. */
export async function outage(world: World, destination: (typeof DESTINATIONS)[number], ms: number) {
  const { protheus, illi, proxies, ledger } = world;
  const trade = await openShops(world);
  const tradeFor = (ms: number, enough?) => trade(Math.ceil((SALES_A_SECOND * ms) / 1000), ms, enough);
  const backlog = async () => {
    const { n } = await ledger.db
      .selectFrom('wosk_queue')
      .select((eb) => eb.fn.countAll().as('n'))
      .where('document', destination === 'illi' ? 'is' : 'is not', null)
      .where((eb) => eb.or([eb('situacao', 'in', [0, 1]), eb('cause', '=', 'unreachable')]))
      .where('blocker_type', 'is', null)
      .executeTakeFirstOrThrow();
    return Number(n);
  };

  await tradeFor(world.patienceMs, () => protheus.accepted.length >= WARM_UP_SALES && illi.accepted.length > 0);
  // Only the moment of the fall excuses an unknown outcome.
  const scene = { ...world, strike: { name: `${destination}-outage` } };
  await scene.disturbing(destination, async () => (destination === 'illi' ? proxies.illi.cut() : protheus.down()));
  await tradeFor(ms);
  const waiting = await backlog();
  const { stdout } = await world.wosk('status');
  await (destination === 'illi' ? proxies.illi.mend() : protheus.up());
  const back = Date.now();
  await world.waitFor(async () => (await backlog()) === 0);
  const drainSeconds = Math.round((Date.now() - back) / 1000);

  const { evidence, violations } = await judge(world);
  // Health is never green here, as some records are meant to fail. So it must name the outage itself.
  if (ms >= NOTICED_WITHIN_MS && !stdout.includes(`HELD: ${destination}`))
    violations.push(`check 9: status does not tell of the outage: ${stdout}`);
  if (!waiting) violations.push('the outage left no backlog, so it proves nothing');
  return {
    ...tally(evidence),
    fired: [`${destination}-outage`],
    missed: [],
    backlog: waiting,
    drainSeconds,
    violations,
  };
}
