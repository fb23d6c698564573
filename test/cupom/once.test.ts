import { currentHolds } from '../../activities/delivery/hold';
import { claimAll } from '../../activities/protheus/claim';
import { revisionOf } from '../../activities/protheus/standing';
import { protheusCupomFiscal } from '../../activities/services/protheus-cupom-fiscal';
import { markCupomIntegrado, TABLE } from '../../sandbox/linx/store';
import { dismissItem } from '../../workers/operations/dismiss';
import { retry } from '../../workers/operations/retry';
import { until } from '../support/until';
import { useShop } from './shop';

const open = useShop();
const KEY = '01SD0001-1-001';
const HELD = { kind: 'callback', when: 'held' };
const claim = async (context, item) =>
  (
    await claimAll(context, [protheusCupomFiscal], () => [{ token: item.token, revision: revisionOf(item) }], {
      seen: 0,
    })
  ).results[0];

test('D1 ten senders of one cupom make one POST', async () => {
  const shop = await open();
  await shop.sell({ doc: '1' });
  const { token } = await shop.item('1');
  await Promise.all(Array.from({ length: 10 }, () => shop.anotherWorker().advance(token)));
  expect([(await shop.item('1')).situacao, shop.protheus.postsOf('1')]).toEqual([2, 1]);
});

test('D1 one cupom that is asked for twice in one batch of claims is claimed once', async () => {
  const shop = await open();
  await shop.sell({ doc: '1' });
  const item = await shop.item('1');
  const request = { token: item.token, revision: revisionOf(item) };
  const { results } = await claimAll(shop.context, [protheusCupomFiscal], () => [request, request], { seen: 0 });
  expect(results).toMatchObject([{ kind: 'claimed' }, { kind: 'changed' }]);
});

test('P15 a ledger whose count of claims has gone back claims nothing, then or later', async () => {
  const shop = await open();
  await shop.send({ doc: '1' });
  await shop.sell({ doc: '2' });
  const item = await shop.item('2');
  const request = { token: item.token, revision: revisionOf(item) };
  const { results } = await claimAll(shop.context, [protheusCupomFiscal], () => [request], { seen: 2 });
  expect(results).toMatchObject([{ kind: 'not now' }]);
  expect([(await shop.deliver('2')).situacao, shop.protheus.postsOf('2')]).toEqual([0, 0]);
});

test('a rejected cupom settles if Protheus turns out to have it', async () => {
  const shop = await open();
  shop.onPost({ kind: 'reject', message: 'TES' });
  await shop.send({ doc: '1' });
  await markCupomIntegrado(shop.linx, { doc: '1' });
  expect(await shop.recheck()).toEqual(['1']);
  expect([(await shop.item('1')).situacao, shop.protheus.postsOf('1')]).toEqual([2, 1]);
});

test('D1 an old version cannot be claimed, and a late claim starts no POST', async () => {
  const shop = await open();
  await shop.sell({ doc: '1' });
  const old = await shop.item('1');
  await shop.capture(KEY);
  expect(await claim(shop.context, old)).toEqual({ kind: 'changed' });
  expect((await shop.client.post({ resource: 'cupom', filial: '01', body: '{}', startBy: Date.now() - 1 })).kind).toBe(
    'unsent',
  );
  expect(shop.protheus.requests).toEqual([]);
});

test('D1 --force waits for the POST in flight', async () => {
  const shop = await open();
  let answer;
  shop.protheus.script(({ key }) => key && new Promise((resolve) => (answer = resolve)));
  const sending = shop.send({ doc: '1' });
  await until(() => answer);
  const transactions = jest.spyOn(shop.ledger, 'transaction');
  const forcing = shop.capture(KEY, true);
  await until(() => transactions.mock.calls.length > 1).finally(() => transactions.mockRestore());
  expect((await shop.item('1')).situacao).toBe(1);
  answer({ kind: 'reject', message: 'TES' });
  await Promise.all([sending, forcing]);
  expect(await shop.item('1')).toMatchObject({ situacao: 0, forced: 1 });
});

test('P3 retry --force leaves alone a cupom that is delivered while it waits', async () => {
  const shop = await open();
  let answer;
  shop.protheus.script(({ key }) => key && new Promise((resolve) => (answer = resolve)));
  const sending = shop.send({ doc: '1' });
  await until(() => answer);
  const item = await shop.item('1');
  const transactions = jest.spyOn(shop.ledger, 'transaction');
  const forcing = retry(shop.context, { item }, { actor: 'ana', force: true });
  await until(() => transactions.mock.calls.length > 1).finally(() => transactions.mockRestore());
  answer(undefined);
  await sending;
  expect(await forcing).toMatchObject({ enqueued: 0, protected: 1 });
  expect(await shop.item('1')).toMatchObject({ situacao: 2, forced: 0 });
});

test('D6 cupons that were only unreachable before still count towards a hold', async () => {
  const shop = await open();
  await shop.sell({ doc: '1' }, { doc: '2' });
  await shop.ledger.db.updateTable('wosk_queue').set({ failures: 1 }).execute();
  shop.onPost({ kind: 'drop' });
  for (const doc of ['1', '2']) await shop.deliver(doc);
  expect(await currentHolds(shop.ledger.db, 'protheus')).toMatchObject([{ kind: 'no verdict' }]);
});

test("P4 a sender's death after the claim is an unknown outcome, until Protheus shows the cupom", async () => {
  const shop = await open();
  await shop.sell({ doc: '1' });
  await claim(shop.context, await shop.item('1'));
  expect(await shop.step('1')).toMatchObject({ kind: 'sending', situacao: 1 });
  await shop.expire();
  expect((await shop.deliver('1')).cause).toBe('outcome unknown');
  expect(await shop.recheck()).toEqual([]);
  await markCupomIntegrado(shop.linx, { doc: '1' });
  expect(await shop.recheck()).toEqual(['1']);
  expect([(await shop.deliver('1')).situacao, shop.protheus.postsOf('1')]).toEqual([2, 0]);
});

test.each([
  [{}, 'still open'],
  [{ VIEW_CUPOM_INTEGRADO: 'none' }, 'error'],
])('an unknown outcome is dismissed only where no view could settle it: %j', async (env, outcome) => {
  const shop = await open(env);
  shop.onPost({ kind: 'drop' });
  const { token } = await shop.send({ doc: '1' });
  expect(await dismissItem(shop.context, token, { actor: 'ana', reason: 'Consta no Protheus' })).toBe(outcome);
  expect((await shop.capture(KEY)).items).toMatchObject([{ outcome: 'protected' }]);
});

test('D2 a rejection is final until the source changes, and holds up no other cupom', async () => {
  const shop = await open({ SQL_CUPOM_CAPTURADO: 'none' });
  shop.onPost({ kind: 'reject', message: 'TES' });
  await shop.send({ doc: '1' });
  shop.protheus.script();
  expect((await shop.send({ doc: '2' })).situacao).toBe(2);
  expect(await shop.step('1')).toEqual({ kind: 'failed', cause: 'rejected', message: 'TES' });
  await shop.run(`UPDATE ${TABLE.itens} SET LR_TES = '777'`);
  expect((await shop.cycle()).enqueued).toBe(1);
  expect((await shop.deliver('1')).situacao).toBe(2);
});

test.each([
  [2, undefined],
  [5, HELD],
  [4, { kind: 'drop' }],
])('P3 a posted cupom in %i is sent again only by an audited --force', async (situacao, behaviour) => {
  const shop = await open();
  shop.onPost(behaviour);
  await shop.send({ doc: '1' });
  await shop.run(`UPDATE ${TABLE.header} SET CAPTURADO_ISNAPP = 0, CREPROCESSA = 'S'`);
  await shop.cycle();
  expect((await shop.capture(KEY)).items).toMatchObject([{ outcome: 'protected' }]);
  expect([(await shop.deliver('1')).situacao, shop.protheus.postsOf('1')]).toEqual([situacao, 1]);
  shop.protheus.script();
  await shop.capture(KEY, true);
  expect([(await shop.deliver('1')).situacao, shop.protheus.postsOf('1')]).toEqual([2, 2]);
  expect(shop.protheus.requests.at(-1).body.CREPROCESSA).toBe('S');
  expect(await shop.rows('wosk_audit')).toMatchObject([{ actor: 'ana', action: 'capture --force' }]);
});

test('a cupom that is checked again after its content was erased fails, and says why', async () => {
  const shop = await open();
  await shop.sell({ doc: '1' });
  await shop.ledger.db.updateTable('wosk_queue').set({ conteudo: null }).execute();
  expect(await shop.deliver('1')).toMatchObject({ cause: 'invalid', mensagem: expect.stringContaining('apagado') });
  await shop.capture(KEY);
  expect([(await shop.deliver('1')).situacao, shop.protheus.postsOf('1')]).toEqual([2, 1]);
});
