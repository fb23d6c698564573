import { HEARTBEAT_TIMEOUT_MS } from '../../../workflows/contract';
import type { World } from '../world';
import { atSeam, TIMING, type Fault } from './fault';

/** Past the claim, and past the heartbeat, so that another worker has taken over by then. */
const FREEZE_MS = Math.max(TIMING.PROTHEUS_TIMEOUT + TIMING.CLAIM_MARGIN, HEARTBEAT_TIMEOUT_MS) + 2000;
const SERVICES = ['LojaCliente', 'LojaCfopCaracteristica', 'ProtheusCupomFiscal'];

const killAt =
  (seam: string): Fault =>
  async (world) =>
    Boolean(await atSeam(world, seam));

const freezeAt =
  (seam: string): Fault =>
  async (world) => {
    const pid = await atSeam(world, seam);
    const frozen = [...world.fleet.members].find(({ child }) => child.pid === pid);
    if (!frozen) return false;
    await world.disturbing('worker', () => world.pause(FREEZE_MS), pid).finally(() => frozen.child.kill('SIGCONT'));
    return true;
  };

/** Sells a troca and its origin, which is held back until the troca waits for it. */
async function waitingTroca(world: World) {
  const { shop } = world;
  const origin = shop.draft({ cliente: shop.newCode(), staged: true });
  const troca = shop.draft({ origins: [origin], staged: true });
  await shop.sell(origin, troca);
  await world.waitFor(async () => (await world.situacaoOf(troca)) === 3);
  await shop.integrate(origin.cliente);
}

const unreachable =
  (what: 'temporal' | 'ledger' | 'linx', how: 'cut' | 'stall'): Fault =>
  (world, random) =>
    world.alone(what, () =>
      world.disturbing(what, async () => {
        const { proxies, seams } = world;
        const ms = 2000 + random.below(how === 'cut' ? 3000 : 7000);
        if (proxies[what]) {
          await world.waitFor(() => world.fleet.ready().length);
          const connections = proxies[what][how]();
          await world.pause(ms).finally(proxies[what].mend);
          return connections > 0;
        }
        const blocked = () => seams.testimony().filter(({ event, about }) => event === 'blocked' && about === what);
        const before = blocked().length;
        seams.set(`${what}-${how}`);
        await world.pause(ms);
        return world.waitFor(() => blocked().length > before).finally(() => seams.clear(`${what}-${how}`));
      }),
    );

const temporalRestart =
  (loseData: boolean): Fault =>
  (world) =>
    world
      .alone('temporal', () => world.disturbing('temporal', () => world.temporal.restart(loseData)))
      .then(() => true);

export const WORKER_FAULTS: Record<string, Fault> = {
  'kill-any-moment': async (world, random) =>
    (await world.waitFor(() => world.fleet.ready().length)) && random.pick(world.fleet.ready()).child.kill('SIGKILL'),
  'kill-before-checkpoint': async (world, random) =>
    Boolean(await atSeam(world, 'kill-before-checkpoint', random.pick(SERVICES))),
  'kill-before-start': killAt('kill-before-start'),
  'freeze-before-post': freezeAt('freeze-before-post'),
  'kill-before-post': killAt('kill-before-post'),
  'kill-before-record': killAt('kill-before-record'),
  'kill-before-callback-match': killAt('kill-before-callback-match'),
  'freeze-before-record': freezeAt('freeze-before-record'),
  'kill-before-callback-signal': killAt('kill-before-callback-signal'),
  'kill-before-wake': async (world) => Boolean(await atSeam(world, 'kill-before-wake', '', () => waitingTroca(world))),
  'kill-before-illi-record': killAt('kill-before-illi-record'),
  'freeze-before-illi': freezeAt('freeze-before-illi'),
};

export const SERVER_FAULTS: Record<string, Fault> = {
  'temporal-restart': temporalRestart(false),
  'ledger-cut': unreachable('ledger', 'cut'),
  'temporal-cut': unreachable('temporal', 'cut'),
  'linx-stall': unreachable('linx', 'stall'),
  'temporal-data-lost': temporalRestart(true),
  'linx-cut': unreachable('linx', 'cut'),
  'temporal-stall': unreachable('temporal', 'stall'),
  'ledger-stall': unreachable('ledger', 'stall'),
};
