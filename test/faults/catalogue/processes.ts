import Database from 'better-sqlite3';
import { HEARTBEAT_TIMEOUT_MS } from '../../../workflows/contract';
import type { Sale } from '../shop';
import type { World } from '../world';
import { atSeam, CUPONS, isPastPosting, TIMING, type Fault, type Scene } from './fault';

/** Past the claim, and past the heartbeat, so that another worker has taken over by then. */
const FREEZE_MS = Math.max(TIMING.PROTHEUS_TIMEOUT + TIMING.CLAIM_MARGIN, HEARTBEAT_TIMEOUT_MS) + 2000;
const SERVICES = ['LojaCliente', 'LojaCfopCaracteristica', CUPONS];

/** The service that is announced for a callback, whose owner is not known yet. */
const UNMATCHED = '';

/** Arms a seam, and gives the pid of the worker that met it. */
type Aim = (world: Scene, seam: string) => Promise<number | undefined>;

const anyOf =
  (service: string): Aim =>
  (world, seam) =>
    atSeam(world, seam, service);

/**
 * A cupom that Protheus's view never shows, so that nothing but the claim stands between it and a second POST. It waits
 * for its customer until the seam is armed.
 */
const hiddenCupom =
  (prepare?: (world: Scene, sale: Sale) => Promise<unknown>): Aim =>
  async (world, seam) => {
    const { shop } = world;
    const sale = shop.draft({ doc: shop.hiddenDoc(), cliente: shop.newCode(), staged: true });
    await shop.sell(sale);
    if (!(await world.waitFor(() => world.itemOf(sale)))) return undefined;
    await prepare?.(world, sale);
    return atSeam(world, seam, (await world.itemOf(sale)).token, {
      provoke: () => shop.integrate(sale.cliente),
      isTooLate: isPastPosting(world, sale),
    });
  };

async function withWaitingTroca(world: Scene, origin: Sale) {
  const troca = world.shop.draft({ origins: [origin], staged: true });
  await world.shop.sell(troca);
  await world.waitFor(async () => (await world.situacaoOf(troca)) === 3);
}

const killWhen =
  (step: string, aim: Aim): Fault =>
  async (world) =>
    blameDeath(world, await aim(world, `kill when ${step}`));

function blameDeath(world: Scene, pid?: number): boolean {
  if (pid) world.disturbances.push({ what: 'worker', pid, from: Date.now(), to: Date.now(), strike: world.strike });
  return Boolean(pid);
}

const freezeWhen =
  (step: string, aim: Aim): Fault =>
  async (world) => {
    const pid = await aim(world, `freeze when ${step}`);
    const frozen = [...world.fleet.members].find(({ child }) => child.pid === pid);
    if (!frozen) return false;
    // A frozen worker may hold a lock on the ledger, and so stop the other one too.
    await world.disturbing('worker', () => world.pause(FREEZE_MS)).finally(() => frozen.child.kill('SIGCONT'));
    return true;
  };

/** Holds a SQLite file's write lock, as a stuck program would. A worker that wants it waits inside the driver. */
async function holdLock(world: Scene, file: string, ms: number) {
  const database = new Database(file, { timeout: 0 });
  const locks = () => {
    try {
      return database.exec('begin immediate');
    } catch {
      return false;
    }
  };
  try {
    const locked = await world.waitFor(locks);
    await world.pause(ms);
    return locked;
  } finally {
    database.close();
  }
}

async function failStatements(world: Scene, database: string, ms: number) {
  const { seams } = world;
  const blocked = () => seams.testimony().filter(({ event, about }) => event === 'blocked' && about === database);
  const before = blocked().length;
  seams.set(`cut ${database}`);
  await world.pause(ms);
  return world.waitFor(() => blocked().length > before).finally(() => seams.clear(`cut ${database}`));
}

/** Keeps the workers from a system. Gives the function that lets them through again. */
export async function cutOff({ proxies, seams }: World, what: 'illi' | 'temporal' | 'ledger' | 'linx') {
  const proxy = proxies[what];
  if (proxy) proxy.cut();
  else seams.set(`cut ${what}`);
  return proxy?.mend ?? (() => seams.clear(`cut ${what}`));
}

const unreachable =
  (what: 'temporal' | 'ledger' | 'linx', how: 'cut' | 'stall'): Fault =>
  (world, random) =>
    world.alone(what, async () => {
      const ms = 2000 + random.below(how === 'cut' ? 3000 : 7000);
      const proxy = world.proxies[what];
      if (!proxy && how === 'stall')
        return world.disturbing('worker', () => holdLock(world, world.databases[what].file, ms));
      return world.disturbing(what, async () => {
        if (!proxy) return failStatements(world, what, ms);
        await world.waitFor(() => world.fleet.ready().length);
        const connections = proxy[how]();
        await world.pause(ms).finally(proxy.mend);
        return connections > 0;
      });
    });

const temporalRestart =
  (loseData: boolean): Fault =>
  (world) =>
    world
      .alone('temporal', () => world.disturbing('temporal', () => world.temporal.restart(loseData)))
      .then(() => true);

/** The server dies while cupons are being claimed, and must come back with every commit. */
const ledgerKilled: Fault = (world, random) =>
  world.alone('ledger', async () => {
    const { protheus, ledger } = world;
    const before = protheus.accepted.length;
    const inUse = await world.waitFor(() => protheus.accepted.length > before);
    await world.disturbing('ledger', async () => {
      await ledger.server.kill();
      await world.pause(random.below(2000)).finally(ledger.server.start);
    });
    return inUse;
  });

export const WORKER_FAULTS: Record<string, Fault> = {
  async 'kill-any-moment'(world, random) {
    if (!(await world.waitFor(() => world.fleet.ready().length))) return false;
    const { child } = random.pick(world.fleet.ready());
    return child.kill('SIGKILL') && blameDeath(world, child.pid);
  },
  'kill-before-checkpoint': (world, random) => killWhen('enqueued', anyOf(random.pick(SERVICES)))(world, random),
  'kill-before-record': killWhen('answered', hiddenCupom()),
  'freeze-before-post': freezeWhen('claimed', anyOf(CUPONS)),
  'kill-before-post': killWhen('claimed', anyOf(CUPONS)),
  'kill-before-callback-match': killWhen('callback stored', anyOf(UNMATCHED)),
  'freeze-before-record': freezeWhen('answered', hiddenCupom()),
  'kill-before-wake': killWhen('recorded', hiddenCupom(withWaitingTroca)),
  'kill-before-illi-record': killWhen('answered', anyOf('LojaCliente')),
  'freeze-before-illi': freezeWhen('claimed', anyOf('LojaCliente')),
};

export const LEDGER_KILLED = 'ledger-killed';

export const SERVER_FAULTS: Record<string, Fault> = {
  'temporal-restart': temporalRestart(false),
  'ledger-cut': unreachable('ledger', 'cut'),
  'temporal-cut': unreachable('temporal', 'cut'),
  [LEDGER_KILLED]: ledgerKilled,
  'linx-stall': unreachable('linx', 'stall'),
  'temporal-data-lost': temporalRestart(true),
  'linx-cut': unreachable('linx', 'cut'),
  'temporal-stall': unreachable('temporal', 'stall'),
  'ledger-stall': unreachable('ledger', 'stall'),
};
