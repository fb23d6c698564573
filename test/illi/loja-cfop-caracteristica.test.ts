import { lojaCfopCaracteristica as service } from '../../activities/services/loja-cfop-caracteristica';
import { CFOP_PATH } from '../../sandbox/illi';
import { sampleCfop } from '../../sandbox/linx/samples';
import { insertCfops } from '../../sandbox/linx/store';
import { OLD, useRig } from '../capture/rig';

const rig = useRig();
const cfop = (a, b, c, changes = {}) =>
  sampleCfop(a, { INDICADOR_CFOP: b, INDICADOR_FISCAL_TERCEIRO: c, DATA_PARA_TRANSFERENCIA: OLD, ...changes });

test('rows of one stamp are paged by their three numbers, and wait under their triple key', async () => {
  const rows = [9, 10, 100].flatMap((a) => [2, 10].flatMap((b) => [0, 1].map((c) => [a, b, c])));
  await insertCfops(
    rig.linx,
    rows.map((key) => cfop(...key)),
  );
  expect(await rig.cycle({ CAPTURE_LIMIT_LOJA_CFOP_CARACTERISTICA: '1' }, service)).toMatchObject({
    read: 12,
    enqueued: 12,
  });
  const chaves = rows.map((key) => key.join('-')).sort();
  expect(await rig.items()).toMatchObject(chaves.map((chave) => ({ chave, acao: service.name, situacao: 0 })));
});

test('F1 every field is a string, an inactive row is sent, and the key is added', async () => {
  const codes = { CODIGO_FISCAL_OPERACAO: '5102', CODIGO_FISCAL_INTERESTADUAL: '6102', CODIGO_FISCAL_EXTERIOR: null };
  await insertCfops(rig.linx, [
    cfop(100, 0, 0, { ...codes, INATIVO: 1, DATA_PARA_TRANSFERENCIA: '2024-03-04 23:59:59.997' }),
  ]);
  await rig.cycle({}, service);
  await rig.drain({ ILLI_KEY: 'chave' }, { service });
  expect(rig.illi.requests).toMatchObject([{ method: 'POST', path: CFOP_PATH }]);
  expect(rig.illi.requests[0].body).toEqual({
    key: 'chave',
    ...codes,
    CODIGO_FISCAL_EXTERIOR: '',
    CTB_TIPO_OPERACAO: '100',
    INDICADOR_CFOP: '0',
    INDICADOR_FISCAL_TERCEIRO: '0',
    INATIVO: '1',
    DATA_PARA_TRANSFERENCIA: '2024-03-04 23:59:59',
  });
  expect(await rig.item('100-0-0')).toMatchObject({ situacao: 2 });
});

test("a refusal is a 4 with ILLI's message, and capture by key sends it again under its token", async () => {
  await insertCfops(rig.linx, [cfop(100, 0, 0, { DATA_PARA_TRANSFERENCIA: null })]);
  const [{ token }] = (await rig.byKey(['100-0-0'], service)).items;
  rig.illi.script(() => ({ kind: 'reject', message: 'CFOP inexistente' }));
  await rig.drain({}, { service });
  expect(await rig.items()).toMatchObject([{ situacao: 4, cause: 'rejected', mensagem: 'CFOP inexistente' }]);

  rig.illi.script();
  const again = await rig.byKey(['0100-00-0', '100-999-0', '100-0-2'], service);
  expect(again).toMatchObject({ items: [{ token, chave: '100-0-0' }], missing: ['100-999-0', '100-0-2'] });
  await rig.drain({}, { service });
  expect(await rig.items()).toMatchObject([{ token, situacao: 2 }]);
});

test.each(['100-0', '100-0-0-0', '', '--', '100-0-x', "1-1-1'"])(
  'F1 the key %j is refused, with its whole list',
  async (key) => {
    await insertCfops(rig.linx, [cfop(100, 0, 0)]);
    await expect(rig.byKey(['100-0-0', key], service)).rejects.toThrow(`Invalid key "${key}"`);
    expect(await rig.items()).toEqual([]);
  },
);
