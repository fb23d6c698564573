import { reconcile } from '../../activities/jobs/reconcile/reconcile';
import { openDiscrepancies } from '../../activities/ledger/discrepancies';
import { reviewDiscrepancies, verifyNewDeliveries } from '../../activities/protheus/verify-delivered';
import { protheusCupomFiscal as service } from '../../activities/services/protheus-cupom-fiscal';
import { sampleCupom } from '../../sandbox/linx/samples';
import { markCupomIntegrado, TABLE } from '../../sandbox/linx/store';
import { dismissItem } from '../../workers/operations/dismiss';
import { until } from '../support/until';
import { useShop } from './shop';

const open = useShop();
const KEY = '01SD0001-1-001';
const listed = (shop) => openDiscrepancies(shop.ledger.db, service.name, 10);
const reconciled = (shop) => reconcile(shop.context, service, { actor: 'test' });
const change = (shop, table, assignment) => shop.run(`UPDATE ${TABLE[table]} SET ${assignment}`);

async function delivered(env = {}) {
  const shop = await open(env);
  await shop.send({ doc: '1', items: 3, header: { LQ_VLRTOT: '100.00' } });
  await markCupomIntegrado(shop.linx, { doc: '1' });
  return shop;
}

describe.each([
  ['capture', (shop) => change(shop, 'header', 'CAPTURADO_ISNAPP = 0').then(() => shop.cycle())],
  ['reconcile', reconciled],
])('P14 as %s sees it,', (_, look) => {
  test.each([
    ['header', 'LQ_VLRTOT = 90', 'valor de R$ 100,00 para R$ 90,00; campos LQ_VLRTOT'],
    ['header', `LQ_KEYNFCE = '${'7'.repeat(44)}'`, 'campos LQ_KEYNFCE'],
    ['itens', "LR_TES = '777'", 'campos ITENS'],
  ])('a change of the %s (%s) is listed, and not posted', async (table, assignment, what) => {
    const shop = await delivered();
    await change(shop, table, assignment);
    await look(shop);
    expect(await listed(shop)).toMatchObject([{ kind: 'changed', detail: expect.stringContaining(what) }]);
    expect([(await shop.deliver('1')).sent_amount, shop.protheus.postsOf('1')]).toEqual(['100.00', 1]);
  });

  test('a new stamp, CREPROCESSA and another order of the lines are no change', async () => {
    const shop = await delivered();
    const { header, itens, parcelas } = sampleCupom({ doc: '1', items: 3, header: { LQ_VLRTOT: '100.00' } });
    const stamped = { CREPROCESSA: 'S', DATA_PARA_TRANSFERENCIA: '2026-01-01 10:00:00.000' };
    await shop.erase('1');
    await shop.write({ header: { ...header, ...stamped }, itens: itens.toReversed(), parcelas });
    await look(shop);
    expect(await listed(shop)).toEqual([]);
  });
});

test('P14 reconcile totals what was sent, and not what LINX says now', async () => {
  const shop = await delivered();
  await change(shop, 'header', 'LQ_VLRTOT = 90');
  const { days } = await reconcile(shop.context, service, { actor: 'test', since: '2000-01-01 00:00:00.000' });
  expect(days).toMatchObject([
    { linx: { total: '90.00' }, ledger: { total: '100.00' }, protheus: { total: '100.00' } },
  ]);
});

test('P14 a discrepancy goes when it heals, and a dismissed one returns only with another change', async () => {
  const shop = await delivered();
  const changeTo = (amount) => change(shop, 'header', `LQ_VLRTOT = ${amount}`).then(() => reconciled(shop));
  await changeTo(90);
  await change(shop, 'header', 'LQ_VLRTOT = 100');
  await reviewDiscrepancies(shop.context, service);
  expect(await listed(shop)).toEqual([]);

  await changeTo(90);
  await dismissItem(shop.context, (await shop.item('1')).token, { actor: 'ana', reason: 'acertado à mão' });
  expect([(await changeTo(90)).counts.differing, await listed(shop)]).toEqual([0, []]);
  expect((await changeTo(80)).counts.differing).toBe(1);
});

test('P14 a delivered cupom that leaves LINX is listed', async () => {
  const shop = await delivered();
  await shop.erase('1');
  await reconciled(shop);
  expect(await listed(shop)).toMatchObject([{ kind: 'left LINX', sent_amount: '100.00' }]);
});

test('P14 a new delivery that the view does not show is listed without a reconcile, until it does', async () => {
  const shop = await open({ STUCK_AFTER: '2ms' });
  await shop.send({ doc: '1' });
  await until(async () => (await verifyNewDeliveries(shop.context, service)) === 1);
  expect(await listed(shop)).toMatchObject([{ kind: 'not in Protheus' }]);
  await markCupomIntegrado(shop.linx, { doc: '1' });
  await reviewDiscrepancies(shop.context, service);
  expect(await listed(shop)).toEqual([]);
});

test.each([
  ['already has the cupom', undefined, '100.00', 1],
  ['books it anew', { kind: 'raw', body: { Mensagem: 'OK' } }, '90.00', 0],
])('P14 a forced POST changes the receipt only if it was taken: Protheus %s', async (_, behaviour, amount, left) => {
  const shop = await open();
  await shop.send({ doc: '1', header: { LQ_VLRTOT: '100.00' } });
  await change(shop, 'header', 'LQ_VLRTOT = 90');
  await shop.capture(KEY);
  shop.onPost(behaviour);
  await shop.capture(KEY, true);
  expect(await shop.deliver('1')).toMatchObject({ situacao: 2, sent_amount: amount });
  expect(await listed(shop)).toHaveLength(left);
});

describe('P14 once the troca views are none, a delivered troca', () => {
  async function deliveredTroca() {
    const shop = await open();
    await shop.send({ doc: '1' });
    await shop.send({ doc: '2', troca: { origins: [{ doc: '1' }] } });
    for (const doc of ['1', '2']) await markCupomIntegrado(shop.linx, { doc });
    expect(await shop.item('2')).toMatchObject({ situacao: 2 });
    const settings = { ...shop.context.settings, VIEW_CUPOM_TROCA: 'none' };
    return { shop, withoutViews: { context: { ...shop.context, settings } } };
  }

  test('has not changed for lack of its note', async () => {
    const { shop, withoutViews } = await deliveredTroca();
    expect([(await reconciled(withoutViews)).counts.differing, await listed(shop)]).toEqual([0, []]);
  });

  test('is listed for a change in what can still be read', async () => {
    const { shop, withoutViews } = await deliveredTroca();
    await change(shop, 'itens', "LR_TES = '777' WHERE LR_DOC = '2'");
    await reconciled(withoutViews);
    expect(await listed(shop)).toMatchObject([{ detail: 'Mudou no LINX depois do envio; campos ITENS' }]);
  });

  test('stays listed for an earlier change of its note', async () => {
    const { shop, withoutViews } = await deliveredTroca();
    await change(shop, 'trocaItens', "D1_COD = '777'");
    await reconciled(shop);
    const before = await listed(shop);
    await reconciled(withoutViews);
    await reviewDiscrepancies(withoutViews.context, service);
    expect([before.length, await listed(shop)]).toEqual([1, before]);
  });
});
