import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { updateItem } from '../../activities/ledger/items';
import { timestamp } from '../../activities/platform/time';
import { matchCallbacks } from '../../activities/protheus/callbacks';
import { expire } from '../../activities/protheus/record-post';
import { storeCallbacks } from '../../activities/protheus/store-callback';
import { protheusCupomFiscal } from '../../activities/services/protheus-cupom-fiscal';
import { markCupomIntegrado, TABLE } from '../../sandbox/linx/store';
import { until } from '../support/until';
import { useShop } from './shop';

const open = useShop();
const HELD = { callback: { when: 'held' } };
const KEY = '01SD0001-1-001';
const refusal = (message) => ({ Mensagem: 'ERRO', 'Mensagem Detalhada': message });

test.each([
  [{}, 2],
  [{ ZB_FILIAL: '01SD0001', ZB_ID: '1', ZB_DATRET: '' }, 2],
  [refusal('Cupom 1 já cadastrado'), 2],
  [refusal('TES inválida'), 4],
  [{ errorCode: 500 }, 4],
])('P6 the callback %j is judged as a reply, and ends the wait in %i', async (body, situacao) => {
  const shop = await open({}, HELD);
  expect((await shop.send({ doc: '1' })).situacao).toBe(5);
  await shop.callBack(1, body);
  expect(await shop.item('1')).toMatchObject({ situacao, expires_at: null });
});

test("P6 a callback that beats the POST's reply settles the cupom", async () => {
  const shop = await open({}, HELD);
  expect(await shop.callBack(1)).toBe(0);
  await shop.sell({ doc: '1' });
  expect(await shop.step('1')).toMatchObject({ kind: 'delivered', zbId: '000000001' });
  // The run has seen it, so no signal is owed.
  expect(await shop.item('1')).toMatchObject({ situacao: 2, wake_at: null });
});

test('P6 an early callback that is put off behind another POST is waited for', async () => {
  const shop = await open({}, HELD);
  await shop.sell({ doc: '1' }, { doc: '2' });
  const second = await shop.item('2');
  const setSecond = (changes) => updateItem(shop.ledger.db, second, changes);
  shop.protheus.script(async ({ key }) => {
    if (key) await setSecond({ situacao: 1, attempt: 'another', data: timestamp() }).then(() => shop.callBack(1));
  });
  const endSecond = ({ step }) => step === 'recorded' && setTimeout(() => setSecond({ situacao: 2 }), 10);
  subscribe('wosk:step', endSecond);
  const standing = await shop.step('1').finally(() => unsubscribe('wosk:step', endSecond));
  expect(standing).toMatchObject({ kind: 'delivered' });
});

test('P6 callbacks that are matched together count in the order in which they came', async () => {
  const shop = await open({}, HELD);
  for (const doc of ['1', '2', '3']) await shop.send({ doc });
  const callback = (id, body) => ({ filial: '01SD0001', id: `00000000${id}`, body: JSON.stringify(body) });
  const OK = { Mensagem: 'OK' };
  await storeCallbacks(shop.context, [
    callback(1, OK),
    callback(2, refusal('TES')),
    callback(3, refusal('TES')),
    callback(3, OK),
    callback(1, refusal('tarde')),
  ]);
  expect(await matchCallbacks(shop.context, [protheusCupomFiscal])).toEqual({ applied: 5, putOff: [] });
  const news = { wake_at: expect.any(String), wake_signal: 'callback' };
  expect(await shop.items()).toMatchObject([
    { situacao: 2, ...news },
    { cause: 'rejected', ...news },
    { situacao: 2, wake_at: news.wake_at },
  ]);
});

test('P6 no later callback undoes a success', async () => {
  const shop = await open({}, HELD);
  await shop.send({ doc: '1' });
  await Promise.all([shop.callBack(1), shop.callBack(1)]);
  await shop.callBack(1, refusal('tarde'));
  expect((await shop.item('1')).situacao).toBe(2);
  expect((await shop.rows('wosk_attempt')).filter(({ kind }) => kind === 'callback')).toHaveLength(3);
});

test('P6 a timeout is an unknown outcome, which a late success settles', async () => {
  const shop = await open({ CALLBACK_TIMEOUT: '1ms' }, HELD);
  await shop.send({ doc: '1' });
  await until(async () => (await shop.deliver('1')).cause === 'outcome unknown');
  await shop.callBack(1);
  expect([(await shop.item('1')).situacao, shop.protheus.postsOf('1')]).toEqual([2, 1]);
});

test("P6 an older attempt's refusal is ignored, and its success counts", async () => {
  const shop = await open({}, { callback: { when: 'held', reject: 'x' } });
  await shop.send({ doc: '1' });
  await shop.capture(KEY, true);
  await shop.deliver('1');
  await shop.callBack(1, refusal('antigo'));
  expect((await shop.item('1')).situacao).toBe(5);
  await shop.callBack(1);
  expect((await shop.item('1')).situacao).toBe(2);
});

test('P6 one ZB_ID in two branches settles only its own', async () => {
  const shop = await open({}, HELD);
  await shop.send({ doc: '1' });
  await shop.send({ doc: '2', filial: '01SD0002' });
  await shop.callBack(1, {}, '01SD0002');
  expect(await shop.items()).toMatchObject([{ situacao: 5 }, { situacao: 2 }]);
});

test('P6 a stored callback that nobody matched is matched by the recheck, unless it is from long before', async () => {
  const shop = await open({}, HELD);
  const { data } = await shop.send({ doc: '1' });
  const store = (received_at) =>
    shop.ledger.db
      .insertInto('wosk_callback')
      .values({ zb_filial: '01SD0001', zb_id: '000000001', body: '{"Mensagem":"OK"}', received_at })
      .execute();
  await store('2020-01-01 00:00:00.000');
  expect((await matchCallbacks(shop.context, [protheusCupomFiscal])).applied).toBe(0);
  await store(data);
  expect((await matchCallbacks(shop.context, [protheusCupomFiscal])).applied).toBe(1);
  expect((await shop.item('1')).situacao).toBe(2);
});

describe('P6 a ZB_ID that is used again', () => {
  const SAME_ID = { kind: 'callback', when: 'held', zbId: '000000001' };
  const situacoes = async (shop) => (await shop.items()).map(({ situacao }) => situacao);
  const matchAgain = (shop) => matchCallbacks(shop.context, [protheusCupomFiscal]).then(({ applied }) => applied);

  test.each([
    ['was refused', refusal('TES inválida'), 4],
    ['never heard back', undefined, 5],
  ])('belongs to the POST in flight, and not to an older cupom that %s', async (_, first, older) => {
    const shop = await open();
    shop.onPost(SAME_ID);
    await shop.send({ doc: '1' });
    if (first) await shop.callBack(1, first);
    shop.protheus.script(async ({ key }) => key && (await shop.callBack(1), SAME_ID));
    await shop.send({ doc: '2' });
    expect(await situacoes(shop)).toEqual([older, 2]);
  });

  test('settles no older cupom when the reply that may have held it is lost', async () => {
    const shop = await open();
    shop.onPost(SAME_ID);
    await shop.send({ doc: '1' });
    await shop.callBack(1, refusal('TES inválida'));
    shop.protheus.script(async ({ key }) => key && (await shop.callBack(1), { kind: 'drop' }));
    await shop.send({ doc: '2' });
    await matchAgain(shop);
    expect(await shop.items()).toMatchObject([{ cause: 'rejected' }, { cause: 'outcome unknown' }]);
  });

  test('belongs to a newer cupom whose reply had both the id and the verdict', async () => {
    const shop = await open();
    shop.onPost(SAME_ID);
    await shop.send({ doc: '1' });
    await shop.callBack(1, refusal('TES inválida'));
    const body = { Mensagem: 'OK', ZB_FILIAL: '01SD0001', ZB_ID: SAME_ID.zbId, ZB_DATRET: '20260302' };
    shop.onPost({ kind: 'raw', status: 200, body: JSON.stringify(body) });
    await shop.send({ doc: '2' });
    await shop.callBack(1);
    expect(await situacoes(shop)).toEqual([4, 2]);
  });

  test('belongs to the POST in flight, and not to an older POST of the same cupom', async () => {
    const shop = await open();
    const refused = { ...SAME_ID, reject: 'x' };
    shop.onPost(refused);
    await shop.send({ doc: '1' });
    await shop.callBack(1, refusal('TES inválida'));
    await shop.capture(KEY);
    shop.protheus.script(async ({ key }) => key && (await shop.callBack(1, refusal('Outra TES')), refused));
    expect(await shop.deliver('1')).toMatchObject({ cause: 'rejected', mensagem: 'Outra TES' });
  });

  test('is not suspected of a callback that came in time, however late that is matched', async () => {
    const shop = await open({}, HELD);
    await shop.send({ doc: '1' });
    shop.protheus.script(async ({ key }) => key && (await shop.callBack(1), { kind: 'drop' }));
    await shop.send({ doc: '2' });
    await shop.expire();
    await expire(shop.context, protheusCupomFiscal, (await shop.item('1')).token);
    await matchAgain(shop);
    expect(await situacoes(shop)).toEqual([2, 4]);
  });

  test('is ruled out once the POST in flight has been given another', async () => {
    const shop = await open({}, HELD);
    await shop.send({ doc: '1' });
    shop.protheus.script(async ({ key }) => void (key && (await shop.callBack(1))));
    await shop.send({ doc: '2' });
    await matchAgain(shop);
    expect(await situacoes(shop)).toEqual([2, 5]);
  });
});

describe('P10 follow-ups', () => {
  const mark = (column) => `UPDATE ${TABLE.header} SET ${column} = :doc WHERE LQ_FILIAL = :filial AND LQ_DOC = :doc`;
  const SITE = {
    SQL_CUPOM_INTEGRADO: mark('LQ_PDV'),
    SQL_CUPOM_ECOMMERCE: mark('LQ_XCANAL'),
    SQL_CUPOM_CANCELAMENTO: mark('LQ_SITUA'),
  };
  const due = async (shop) => (await shop.rows('wosk_follow_up')).filter((row) => row.due_at);

  test.each([
    ['a reply', (shop) => shop.send({ doc: '1' })],
    ['"já cadastrado"', (shop) => (shop.onPost({ kind: 'reject', message: 'já cadastrado' }), shop.send({ doc: '1' }))],
    [
      'a callback',
      (shop) => (shop.onPost({ kind: 'callback', when: 'held' }), shop.send({ doc: '1' }).then(() => shop.callBack(1))),
    ],
    ["Protheus's view", (shop) => markCupomIntegrado(shop.linx, { doc: '1' }).then(() => shop.send({ doc: '1' }))],
  ])('a success by %s registers all three, and each runs once', async (_, succeed) => {
    const shop = await open(SITE);
    await succeed(shop);
    expect([await shop.followUps(), await shop.followUps()]).toEqual([3, 0]);
    const { linx } = shop;
    expect(
      await linx.rows(linx.db.selectFrom(TABLE.header).select(['LQ_PDV as a', 'LQ_XCANAL as b', 'LQ_SITUA as c'])),
    ).toEqual([{ a: '1', b: '1', c: '1' }]);
  });

  test('with no statement they are recorded as done, and a rejection has none', async () => {
    const shop = await open();
    await shop.send({ doc: '1' });
    shop.onPost({ kind: 'reject', message: 'TES' });
    await shop.send({ doc: '2' });
    expect(await shop.rows('wosk_follow_up')).toMatchObject([{ due_at: null }, { due_at: null }, { due_at: null }]);
  });

  test('one that fails runs until it succeeds, holds up no other, and causes no POST', async () => {
    const shop = await open({ ...SITE, SQL_CUPOM_ECOMMERCE: 'INSERT INTO PEDIDOS (DOC) VALUES (:doc)' });
    await shop.send({ doc: '1' });
    expect(await shop.followUps()).toBe(2);
    expect(await due(shop)).toMatchObject([{ failures: 1, message: expect.stringMatching(/pedidos/i) }]);
    await shop.run('CREATE TABLE PEDIDOS (DOC varchar(9))');
    await until(async () => (await shop.followUps()) === 1);
    expect([(await shop.deliver('1')).situacao, shop.protheus.postsOf('1')]).toEqual([2, 1]);
  });

  test('a forced cupom that succeeds again registers them again, even while the first is running', async () => {
    const shop = await open({ SQL_CUPOM_INTEGRADO: SITE.SQL_CUPOM_INTEGRADO });
    await shop.send({ doc: '1' });
    const linx = {
      db: shop.linx.db,
      retrying: () => shop.capture(KEY, true).then(() => shop.deliver('1')),
    };
    await shop.followUps({ ...shop.context, linx });
    expect(await due(shop)).toHaveLength(1);
  });
});

test.each([
  ['t0tvs', 'Falha ao autenticar wosk:t0tvs', { situacao: 4, mensagem: 'Falha ao autenticar wosk:***' }],
  ['ERRO', 'TES inválida', { situacao: 4 }],
  ['Produto', 'Produto já cadastrado', { situacao: 4 }],
])('D4 the short password %s is not stored from a callback, and changes no verdict', async (password, text, ends) => {
  const shop = await open({ PROTHEUS_PASSWORD: password }, { ...HELD, password });
  await shop.send({ doc: '1' });
  await shop.callBack(1, refusal(text));
  expect(await shop.item('1')).toMatchObject(ends);
});
