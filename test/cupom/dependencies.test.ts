import { release } from '../../activities/protheus/release';
import { markClienteIntegrado, markCupomIntegrado, TABLE } from '../../sandbox/linx/store';
import { CPF, OTHER_CPF, useShop } from './shop';

const open = useShop();
const ELSEWHERE = '01SD0002';
const returning = (doc, ...origins) => ({ doc, troca: { origins } });

test('P7, P9 a cupom waits for its cliente and loja, and the recheck frees only that cupom', async () => {
  const shop = await open();
  await markClienteIntegrado(shop.linx, CPF, '02');
  expect(await shop.send({ doc: '1', cliente: CPF })).toMatchObject({
    situacao: 3,
    blocker_type: 'cliente',
    blocker_key: `${CPF}-01`,
  });
  await shop.send({ doc: '2', cliente: OTHER_CPF });
  expect(JSON.stringify(await shop.step('1'))).not.toContain(CPF);
  expect(await shop.recheck()).toEqual([]);
  await markClienteIntegrado(shop.linx, CPF);
  expect(await shop.recheck()).toEqual(['1']);
  expect((await shop.deliver('1')).situacao).toBe(2);
});

test('P7 a failed look-up never means yes, and a blank or walk-in customer needs none', async () => {
  const shop = await open({ VIEW_CLIENTE_INTEGRADO: 'NOT_THERE', WALK_IN_CLIENTES: '000001, balcao' });
  await expect(shop.send({ doc: '1', cliente: CPF })).rejects.toThrow('NOT_THERE');
  expect([(await shop.item('1')).situacao, shop.protheus.postsOf('1')]).toEqual([0, 0]);
  expect((await shop.send({ doc: '2' })).situacao).toBe(2);
  expect((await shop.send({ doc: '3', cliente: 'BALCAO' })).situacao).toBe(2);
});

test("P8, P9 a troca waits for each origin in turn, and an origin's success makes it due", async () => {
  const shop = await open();
  await shop.sell({ doc: '1' }, { doc: '2' });
  expect(await shop.send(returning('3', { doc: '1' }, { doc: '2' }))).toMatchObject({
    situacao: 3,
    blocker_type: 'cupom',
    blocker_key: '01SD0001-1-001',
  });
  expect(await shop.recheck()).toEqual([]);
  await shop.deliver('1');
  expect((await shop.item('3')).due_at).not.toBeNull();
  expect((await shop.deliver('3')).blocker_key).toBe('01SD0001-2-001');
  await shop.deliver('2');
  expect(await shop.deliver('3')).toMatchObject({ situacao: 2, blocker_type: null });
});

test.each([
  ['in its own branch, bought by someone else', CPF, {}, { cliente: OTHER_CPF }, 2],
  ['in the branch that it names', CPF, { filial: ELSEWHERE }, { filial: ELSEWHERE }, 2],
  ['in a branch other than the one named', CPF, { filial: ELSEWHERE }, { cliente: CPF }, 3],
  ['elsewhere, with the same customer', CPF, { filial: ' ' }, { filial: ELSEWHERE, cliente: CPF }, 2],
  ['elsewhere, with another customer', CPF, {}, { filial: ELSEWHERE, cliente: OTHER_CPF }, 3],
  ['elsewhere, with the same walk-in code', '000001', {}, { filial: ELSEWHERE, cliente: '000001' }, 3],
  ['elsewhere, with no customer either', '', {}, { filial: ELSEWHERE }, 3],
  ['in another série', CPF, {}, { serie: '002' }, 3],
])('P8 an origin that Protheus has %s', async (_, cliente, origin, known, situacao) => {
  const shop = await open({ WALK_IN_CLIENTES: '000001' });
  await markClienteIntegrado(shop.linx, CPF);
  await markCupomIntegrado(shop.linx, { doc: '1', ...known });
  expect((await shop.send({ ...returning('2', { doc: '1', ...origin }), cliente })).situacao).toBe(situacao);
});

test('P8 the blocker of an origin with no branch moves to the branch where the origin turns up', async () => {
  const shop = await open();
  await markClienteIntegrado(shop.linx, CPF);
  expect((await shop.send({ ...returning('2', { doc: '1' }), cliente: CPF })).blocker_key).toBe('01SD0001-1-001');
  await shop.sell({ doc: '1', filial: ELSEWHERE, cliente: CPF });
  expect(await shop.recheck()).toEqual(['2']);
  expect((await shop.deliver('2')).blocker_key).toBe(`${ELSEWHERE}-1-001`);
  await shop.deliver('1');
  expect((await shop.deliver('2')).situacao).toBe(2);
});

test('P8 blank and self references are ignored', async () => {
  const shop = await open();
  const origins = [{ doc: '' }, { doc: '000' }, { doc: '1' }, { doc: '1', filial: '01SD0001' }];
  expect((await shop.send(returning('1', ...origins))).situacao).toBe(2);
});

test('P8 every member of a cycle ends as a 4 that names the chain, and a cupom behind it only waits', async () => {
  const shop = await open();
  await shop.sell(
    returning('1', { doc: '2' }),
    returning('2', { doc: '3' }),
    returning('3', { doc: '1' }),
    returning('4', { doc: '1' }),
  );
  for (let due = ['1', '2', '3', '4']; due.length; due = await shop.recheck())
    await Promise.all(due.map((doc) => shop.deliver(doc)));
  const items = await shop.items();
  expect(items).toMatchObject([{ cause: 'cycle' }, { cause: 'cycle' }, { cause: 'cycle' }, { situacao: 3 }]);
  expect(items[0].mensagem).toContain(['1', '2', '3', '1'].map((doc) => `01SD0001-${doc}-001`).join(' → '));

  await shop.run(`UPDATE ${TABLE.trocaItens} SET D1_NFORI = '' WHERE D1_DOC = '3'`);
  for (const doc of ['3', '2', '1']) {
    await shop.capture(`01SD0001-${doc}-001`);
    expect((await shop.deliver(doc)).situacao).toBe(2);
  }
});

test.each([
  ['stands when the same content is captured again', (shop) => shop.capture('01SD0001-1-001'), 2],
  ['lapses when the content changes', (shop) => shop.run(`UPDATE ${TABLE.itens} SET LR_TES = '777'`), 3],
])('an audited release %s', async (_, meanwhile, situacao) => {
  const shop = await open();
  const { token } = await shop.send({ doc: '1', cliente: CPF });
  expect(await release(shop.context, token, 'ana')).toBe('released');
  expect(await shop.rows('wosk_audit')).toMatchObject([{ actor: 'ana', action: 'release', token }]);
  await meanwhile(shop);
  expect((await shop.deliver('1')).situacao).toBe(situacao);
});

test('a release does not touch a cupom that is not held', async () => {
  const shop = await open();
  shop.onPost({ kind: 'drop' });
  expect(await release(shop.context, (await shop.send({ doc: '1' })).token, 'ana')).toBe('not blocked');
});
