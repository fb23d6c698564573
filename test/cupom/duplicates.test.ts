/** One sale under two keys is posted once. */
import { importRecords } from '../../activities/protheus/import';
import { unknownOutcome } from '../../activities/protheus/reply';
import { markUnknown } from '../../activities/protheus/settle-ledger';
import { protheusCupomFiscal } from '../../activities/services/protheus-cupom-fiscal';
import { sampleCupom } from '../../sandbox/linx/samples';
import { markClienteIntegrado, markCupomIntegrado, TABLE } from '../../sandbox/linx/store';
import { CPF, OTHER_CPF, useShop } from './shop';

const open = useShop();
const KEY = '01SD0001-1-001';
const HELD = { kind: 'callback', when: 'held' };
const stamped = (day) => ({ DATA_PARA_TRANSFERENCIA: `2026-01-0${day} 10:00:00.000` });

test('P3 a cupom that Protheus has is a 2 with no POST; under a former customer it is a duplicate', async () => {
  const shop = await open();
  await markCupomIntegrado(shop.linx, { doc: '1' });
  await markCupomIntegrado(shop.linx, { doc: '2', cliente: CPF });
  expect((await shop.send({ doc: '1' })).situacao).toBe(2);
  expect((await shop.send({ doc: '2' })).cause).toBe('duplicate');
  expect(shop.protheus.posts.size).toBe(0);
});

describe.each([
  ['with LQ_KEYNFCE', {}],
  ['without LQ_KEYNFCE', { LQ_KEYNFCE: null }],
])('P3 a corrected customer, %s,', (_, header) => {
  async function corrected(behaviour) {
    const shop = await open();
    await markClienteIntegrado(shop.linx, [CPF, OTHER_CPF]);
    shop.onPost(behaviour);
    const old = await shop.send({ doc: '1', cliente: CPF, header });
    shop.protheus.script();
    await shop.erase('1');
    return { shop, old, item: await shop.send({ doc: '1', cliente: OTHER_CPF, header }) };
  }

  test('takes over a row that Protheus refused', async () => {
    const { shop, old } = await corrected({ kind: 'reject', message: 'Cliente bloqueado' });
    expect(await shop.items()).toMatchObject([{ token: old.token, situacao: 2, chave: `${KEY}-${OTHER_CPF}-01` }]);
  });

  test.each([[undefined], [HELD], [{ kind: 'drop' }]])('is a duplicate after %j', async (behaviour) => {
    const { shop, old, item } = await corrected(behaviour);
    expect(item).toMatchObject({ cause: 'duplicate', duplicate_of: old.token });
    expect(await shop.recheck()).toEqual([]);
    await shop.capture(KEY);
    expect((await shop.deliver('1', OTHER_CPF)).cause).toBe('duplicate');
    expect(shop.protheus.postsOf('1')).toBe(1);
  });

  test('stays a duplicate when a restore makes its number one that may have been posted', async () => {
    const { shop, item } = await corrected();
    const [record] = (await protheusCupomFiscal.reread(shop.context, [item])).get(item.token);
    const post = { verdict: unknownOutcome('restaurado'), postedAt: item.data };
    await importRecords(shop.context, protheusCupomFiscal, [{ record, post }]);
    expect((await shop.deliver('1', OTHER_CPF)).cause).toBe('duplicate');
  });

  test('stays a duplicate when a restore makes every unsent row an unknown outcome', async () => {
    const { shop } = await corrected();
    await shop.send({ doc: '2', cliente: '777' });
    expect(await markUnknown(shop.context, protheusCupomFiscal, () => true)).toBe(1);
    expect((await shop.deliver('1', OTHER_CPF)).cause).toBe('duplicate');
    expect((await shop.deliver('2', '777')).cause).toBe('outcome unknown');
  });

  test("is sent once the old key's callback refuses it, and the two do not swap back", async () => {
    const { shop, item } = await corrected({ ...HELD, reject: 'Cliente bloqueado' });
    await shop.callBack(1, { Mensagem: 'ERRO' });
    await shop.recheck();
    expect(await shop.deliver('1', CPF)).toMatchObject({ cause: 'duplicate', duplicate_of: item.token });
    expect(await shop.recheck()).toEqual([]);
    expect((await shop.deliver('1', OTHER_CPF)).situacao).toBe(2);
    expect(shop.protheus.accepted.map(({ body }) => body.LQ_CLIENTE)).toEqual([OTHER_CPF]);
  });
});

test('P3 of two keys that LINX holds for one sale, only the newer is sent', async () => {
  const shop = await open({ SQL_CUPOM_CAPTURADO: 'none' });
  await markClienteIntegrado(shop.linx, [CPF, OTHER_CPF]);
  await shop.sell({ doc: '1', cliente: CPF, header: stamped(2) }, { doc: '1', cliente: OTHER_CPF, header: stamped(1) });
  await shop.cycle();
  expect((await shop.cycle()).enqueued).toBe(0);
  for (const cliente of [OTHER_CPF, CPF]) await shop.deliver('1', cliente);
  expect(shop.protheus.requests.flatMap(({ body }) => body?.LQ_CLIENTE ?? [])).toEqual([CPF]);
});

describe('P3 while LINX shows a sale under both its keys, the corrected one is a duplicate', () => {
  const LQ_KEYNFCE = '3'.repeat(44);
  async function sendCorrected(shop) {
    const posts = shop.protheus.postsOf('1');
    const { header } = sampleCupom({ doc: '1', cliente: OTHER_CPF, header: { LQ_KEYNFCE, ...stamped(2) } });
    await shop.linx.db.insertInto(TABLE.header).values(header).execute();
    await shop.cycle();
    expect((await shop.deliver('1', OTHER_CPF)).cause).toBe('duplicate');
    expect(shop.protheus.postsOf('1')).toBe(posts);
  }

  test('of one that another program posted', async () => {
    const shop = await open();
    await markClienteIntegrado(shop.linx, [CPF, OTHER_CPF]);
    await shop.write({ doc: '1', cliente: CPF, header: { LQ_KEYNFCE, CAPTURADO_ISNAPP: 1 } });
    await markCupomIntegrado(shop.linx, { doc: '1', cliente: CPF });
    await sendCorrected(shop);
  });

  test('of one that was delivered before it had its LQ_KEYNFCE', async () => {
    const shop = await open();
    await markClienteIntegrado(shop.linx, [CPF, OTHER_CPF]);
    await shop.send({ doc: '1', cliente: CPF, header: { LQ_KEYNFCE: null } });
    await shop.run(`UPDATE ${TABLE.header} SET LQ_KEYNFCE = '${LQ_KEYNFCE}'`);
    await sendCorrected(shop);
  });
});

test.each([
  ['0'.repeat(44), null],
  ['3'.repeat(44), 'duplicate'],
])("P3 two numbers that share the LQ_KEYNFCE %s do not erase each other's row", async (LQ_KEYNFCE, cause) => {
  const shop = await open();
  await shop.sell(...[1, 2].map((n) => ({ doc: `${n}`, header: { LQ_KEYNFCE, ...stamped(n) } })));
  expect([await shop.deliver('1'), await shop.deliver('2')]).toMatchObject([{ situacao: 2 }, { cause }]);
});
