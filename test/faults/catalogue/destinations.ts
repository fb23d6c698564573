import type { Behaviour, CallbackPlan } from '../../../sandbox/behaviours';
import type { Random } from '../../../sandbox/random';
import { isHidden, type Sale } from '../shop';
import { CALLBACK_TOKEN, type Answer } from '../world';
import { coin, sellAnswered, sprung, TIMING, type Fault, type Scene } from './fault';

/** Ways to spoil one reply, for a caller that waits `timeout`. */
const SPOILT: Record<string, (random: Random, timeout: number) => Behaviour> = {
  slow: (_, timeout) => ({ kind: 'delay', ms: timeout + 1500 }),
  trickle: () => ({ kind: 'trickle' }),
  redirect: (random) => ({ kind: 'redirect', status: random.pick([302, 307]), commit: coin(random) }),
  html: (random) => ({ kind: 'html', status: random.pick([200, 500, 502]), commit: coin(random) }),
  huge: (random) => ({ kind: 'huge', bytes: 8 * 2 ** 20, commit: coin(random) }),
  'commit-then-drop': () => ({ kind: 'drop', commit: true }),
};

/** Spoilt replies in a row would each fail a trial, and add up to an outage of minutes. Other faults stage outages. */
const isWell = ({ protheus }: Scene) =>
  protheus.requests.slice(-4).every(({ behaviour }) => !(behaviour as Answer)?.strike);

const nextCupom = (world: Scene, answer: Answer, suits = (sale: Sale) => !sale.staged) =>
  sprung(world, world.traps.protheus, (sale) => (suits(sale) && isWell(world) ? answer : undefined));

/** The customer is edited while its request is in doubt, so that the old version may land over the new one. */
const nextCliente = (world: Scene, behaviour: Behaviour) =>
  world.shop.addClientes(1).then(([code]) =>
    sprung(world, world.traps.illi, (key) => {
      if (key !== code) return undefined;
      world.later(0, () => world.shop.editCliente(code));
      return behaviour;
    }),
  );

/** On a cupom that Protheus's view never shows, so that only the callback can settle it. */
const callback = (world: Scene, plan: CallbackPlan) =>
  nextCupom(world, { kind: 'callback', ...plan }, ({ staged, doc }) => !staged && isHidden(doc));

async function unknownId(world: Scene, random: Random) {
  const body = JSON.stringify({ ZB_FILIAL: '01SD0001', ZB_ID: `9${random.digits(8)}`, Mensagem: 'OK' });
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${CALLBACK_TOKEN}` };
  return world.waitFor(() =>
    fetch(world.callbackUrl, { method: 'POST', headers, body, signal: AbortSignal.timeout(5000) }).then(
      async (reply) => (await reply.text(), reply.ok),
      () => false,
    ),
  );
}

/** Two new branches each get the first `ZB_ID`, and opposite verdicts. */
async function oneIdTwoBranches(world: Scene) {
  const filiais = [world.shop.newBranch(), world.shop.newBranch()];
  const pair = await Promise.all(
    [undefined, 'Produto sem cadastro'].map((reject, i) =>
      sellAnswered(world, () => ({ kind: 'callback', when: 'held', reject, refuses: Boolean(reject) }), {
        filial: filiais[i],
      }),
    ),
  );
  const posted = pair.filter(Boolean);
  await world.waitFor(async () => (await Promise.all(posted.map(world.situacaoOf))).every((situacao) => situacao >= 4));
  void world.protheus.releaseCallbacks(({ body }) => filiais.includes(body.ZB_FILIAL));
  return posted.length === 2;
}

export const DESTINATION_FAULTS: Record<string, Fault> = {
  ...Object.fromEntries(
    Object.entries(SPOILT).flatMap(([name, spoil]): [string, Fault][] => [
      [`protheus-${name}`, (world, random) => nextCupom(world, spoil(random, TIMING.PROTHEUS_TIMEOUT))],
      [`illi-${name}`, (world, random) => nextCliente(world, spoil(random, TIMING.ILLI_TIMEOUT))],
    ]),
  ),
  'protheus-busy': (world, random) => nextCupom(world, { kind: 'raw', status: random.pick([401, 429, 503]) }),
  'protheus-rejects': (world) => nextCupom(world, { kind: 'reject', message: 'Produto sem cadastro', refuses: true }),
  'protheus-down': (world, random) =>
    world.alone('protheus', async () => {
      const { protheus } = world;
      const before = protheus.stats.requests;
      const inUse = await world.waitFor(() => protheus.stats.requests > before);
      await world.disturbing('protheus', protheus.down);
      await world.pause(1000 + random.below(3000)).finally(protheus.up);
      return inUse;
    }),
  'illi-down': (world, random) =>
    world.alone('illi', async () => {
      const { illi, proxies } = world;
      const before = illi.stats.requests;
      const inUse = await world.waitFor(() => illi.stats.requests > before);
      proxies.illi.cut();
      await world.pause(2000 + random.below(3000)).finally(proxies.illi.mend);
      return inUse;
    }),
  'illi-closes-idle': (world) => world.waitFor(world.proxies.illi.closeIdle),

  'callback-early': (world) => callback(world, { when: 'early' }),
  'callback-doubled': (world) => callback(world, { doubled: true }),
  'callback-late': (world) => callback(world, { delayMs: TIMING.CALLBACK_TIMEOUT + 2000 }),
  'callback-lost': (world) => nextCupom(world, { kind: 'callback', when: 'lost' }),
  'callback-unknown-id': unknownId,
  'callback-one-id-two-branches': oneIdTwoBranches,
};
