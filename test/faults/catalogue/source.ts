import { epochOf, timestamp } from '../../../activities/platform/time';
import type { Sale } from '../shop';
import type { World } from '../world';
import { atSeam, CLIENTE_PAGE, TIMING, type Fault } from './fault';

const STAMP = 'DATA_PARA_TRANSFERENCIA';

/** A row appears with a stamp older than one that ILLI already has, so the cursor is past it. */
async function lateCommit(world: World) {
  const { shop, illi } = world;
  let passed: number;
  const found = await world.waitFor(async () => {
    const newest = illi.accepted.findLast(({ resource }) => resource === 'cliente')?.body;
    if (!newest) return false;
    passed = epochOf(`${newest['data']}.000`);
    const age = epochOf(await shop.write((linx) => linx.now())) - passed;
    return age >= 0 && age < TIMING.CAPTURE_OVERLAP / 3;
  });
  if (found) await shop.addClientes(1, { [STAMP]: timestamp(passed - 5000) });
  return found;
}

/** Capture is held between two pages of one stamp, while rows on both sides of its cursor move. */
async function editedWhilePaging(world: World) {
  const { shop } = world;
  let codes: string[];
  // A whole second is a tick of both engines, so the cursor will hold exactly this text.
  const stamp = timestamp(Math.ceil(epochOf(await shop.write((linx) => linx.now())) / 1000) * 1000 + 1000);
  const held = await atSeam(world, 'between-pages', stamp, async () => {
    codes = await shop.addClientes(2.5 * CLIENTE_PAGE, { [STAMP]: stamp });
  });
  for (const code of codes.filter((_, i) => i % 10 === 0)) await shop.editCliente(code);
  return Boolean(held);
}

async function correctedCustomer(world: World, afterDelivery: boolean) {
  const { shop } = world;
  const [wrong, right] = [shop.newCode(), shop.newCode()];
  await shop.integrate(right, ...(afterDelivery ? [wrong] : []));
  const sale = shop.draft({ doc: shop.hiddenDoc(), cliente: wrong, staged: true });
  await shop.sell(sale);
  const rests = afterDelivery ? [2, 4] : [3];
  if (!(await world.waitFor(async () => rests.includes(await world.situacaoOf(sale))))) return false;
  if (afterDelivery) {
    await shop.correct(sale, right, { CAPTURADO_ISNAPP: 0 });
    sale.correctedTo = right;
  } else {
    Object.assign(sale, { rows: await shop.correct(sale, right), cliente: right });
  }
  return true;
}

export const SOURCE_FAULTS: Record<string, Fault> = {
  'late-commit': lateCommit,
  'edited-while-paging': editedWhilePaging,
  'future-stamp': ({ shop }) => shop.addClientes(1, { [STAMP]: '2062-01-01 00:00:00.000' }).then(() => true),
  async 'header-before-lines'(world, random) {
    const sale = world.shop.draft({ linesMissing: true, staged: true });
    await world.shop.sell(sale);
    const captured = await world.waitFor(async () => (await world.situacaoOf(sale)) !== undefined);
    await world.pause(random.below(2 * TIMING.CUPOM_SETTLE));
    await world.shop.addLines(sale);
    return captured;
  },
  async 'troca-cycle'({ shop }) {
    const first = shop.draft({ staged: true });
    const second = shop.draft({ origins: [first], inCycle: true, staged: true });
    await shop.sell(shop.draft({ doc: first.doc, origins: [second], inCycle: true, staged: true }), second);
    return true;
  },
  'corrected-while-waiting': (world) => correctedCustomer(world, false),
  'corrected-after-delivery': (world) => correctedCustomer(world, true),
};

export const BULK_FAULTS: Record<string, Fault> = {
  'one-stamp-10000-rows': ({ shop }) => shop.addCfops(10_000).then(() => true),
  async 'chain-of-50-trocas'({ shop }) {
    // Protheus's view shows each link, so that a lost reply delays the chain and does not end it.
    const link = (origins: Sale[]) => shop.draft({ doc: shop.shownDoc(), origins, staged: true });
    const chain = [link([])];
    while (chain.length <= 50) chain.unshift(link([chain[0]]));
    await shop.sell(...chain);
    return true;
  },
};
