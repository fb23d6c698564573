import { runCycle } from '../../activities/capture/cycle';
import { updateMonitor } from '../../activities/ledger/monitor';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { CLIENTE_COLUMNS } from '../../activities/services/loja-cliente/columns';
import { insertRows, TABLE, updateCliente } from '../../sandbox/linx/store';
import { OLD, range, useRig } from './rig';

const rig = useRig();
const keys = async () => (await rig.items()).map(({ chave }) => chave);
const position = async () => JSON.parse((await rig.monitor()).position);
const stamped = (time) => ({ DATA_PARA_TRANSFERENCIA: time });
const MINUTE = 60_000;

/** LojaCliente, with something done as its `nth` page is enqueued. */
function interrupted(nth, act) {
  let pages = 0;
  const enqueue = async (...args) => (++pages === nth && (await act()), lojaCliente.enqueue(...args));
  return { ...lojaCliente, enqueue };
}

test('each row becomes a pending item that holds the query and its joins, and the position moves', async () => {
  const codes = await rig.clientes(range(7), { CIDADE: ' Niterói', UF: 'RJ' });
  expect(await rig.cycle({ CAPTURE_LIMIT: '3' })).toEqual({ read: 7, enqueued: 7, unchanged: 0, more: false });
  const items = await rig.items();
  expect(items).toMatchObject(codes.map((chave) => ({ chave, acao: 'LojaCliente', situacao: 0 })));
  const content = JSON.parse(items[0].conteudo);
  expect(Object.keys(content)).toEqual([...CLIENTE_COLUMNS, 'IBGE', 'PAIS_BC']);
  expect(content).toMatchObject({ IBGE: '3303302', PAIS_BC: '1058', DATA_PARA_TRANSFERENCIA: OLD });
  expect(await rig.monitor()).toMatchObject({ situacao: 'concluido', mensagem: null });
  expect((await position()).cursor).toEqual([OLD, codes[6]]);
});

test('C1 a row that moves between two pages hides no other', async () => {
  const codes = await rig.clientes(range(9));
  const moving = interrupted(1, () => updateCliente(rig.linx, codes[0], { OBS: 'mudou' }));
  await rig.cycle({ CAPTURE_LIMIT: '3' }, moving);
  expect(await keys()).toEqual(codes);
  expect(JSON.parse((await rig.item(codes[0])).conteudo).OBS).toBe('mudou');
});

test('C1 C6 a page that fails is not checkpointed: the monitor says problema, and the next cycle resumes', async () => {
  const codes = await rig.clientes(range(9));
  const failing = interrupted(2, () => Promise.reject(new Error('disco cheio')));
  await expect(rig.cycle({ CAPTURE_LIMIT: '3' }, failing)).rejects.toThrow('stopped half-way');
  expect(await rig.monitor()).toMatchObject({ situacao: 'problema', mensagem: 'disco cheio' });
  expect(await rig.cycle({ CAPTURE_LIMIT: '3' })).toMatchObject({ read: 6, enqueued: 6 });
  expect(await keys()).toEqual(codes);
  expect(await rig.monitor()).toMatchObject({ situacao: 'concluido', mensagem: null });
});

test('a cycle yields to an operator who moves the position under it', async () => {
  await rig.clientes(range(9));
  const moved = JSON.stringify(lojaCliente.positionAt('2020-01-01 00:00:00.000'));
  const service = interrupted(2, () => updateMonitor(rig.context.ledger, 'LojaCliente', { position: moved }));
  expect(await rig.cycle({ CAPTURE_LIMIT: '3' }, service)).toMatchObject({ read: 6, more: true });
  expect((await rig.monitor()).position).toBe(moved);
});

test('a stopping worker ends the cycle after the page in hand', async () => {
  await rig.clientes(range(9));
  const hooks = { onEnqueued: jest.fn(), signal: AbortSignal.abort() };
  expect(await runCycle(rig.with({ CAPTURE_LIMIT: '3' }), lojaCliente, hooks)).toMatchObject({ read: 3, more: true });
  expect(hooks.onEnqueued).toHaveBeenCalledTimes(1);
});

test('C2 a row that commits after a later-stamped one is found', async () => {
  await rig.clientes([1], stamped(await rig.ago(MINUTE)));
  await rig.cycle();
  const [late] = await rig.clientes([2], stamped(await rig.ago(5 * MINUTE)));
  expect(await rig.cycle()).toMatchObject({ enqueued: 1 });
  expect(await rig.item(late)).toMatchObject({ situacao: 0 });
});

test('C2 a row that committed late during an outage longer than the overlap is found', async () => {
  const [first] = await rig.clientes([1], stamped(await rig.ago(60 * MINUTE)));
  const before = { cursor: [await rig.ago(59 * MINUTE), first], floor: await rig.ago(69 * MINUTE) };
  await updateMonitor(rig.context.ledger, 'LojaCliente', { position: JSON.stringify(before) });
  expect(await rig.cycle()).toMatchObject({ enqueued: 1 });
});

test('C2 once the overlap has passed, an idle cycle reads nothing', async () => {
  await rig.clientes(range(5), stamped(await rig.ago(11 * MINUTE)));
  await rig.cycle();
  expect(await rig.cycle()).toEqual({ read: 0, enqueued: 0, unchanged: 0, more: false });
});

test('C2 with a cap of one page, cycles go on from each other through the rows and the overlap', async () => {
  const env = { CAPTURE_LIMIT: '2', CAPTURE_PAGES: '1' };
  const codes = await rig.clientes(range(20), stamped(await rig.ago(MINUTE)));
  for (let i = 0; i < 10; i++) expect(await rig.cycle(env)).toMatchObject({ enqueued: 2, more: true });
  const late = await rig.clientes([0], stamped(await rig.ago(2 * MINUTE)));
  for (let i = 0; i < 3; i++) await rig.cycle(env);
  expect(await keys()).toEqual([...late, ...codes]);
  expect((await position()).sweep).toBeUndefined();
});

test('C2 a trickle of new rows does not keep a capped cycle from the late ones', async () => {
  const env = { CAPTURE_PAGES: '1' };
  await rig.clientes([1], stamped(await rig.ago(2 * MINUTE)));
  await rig.cycle(env);
  await rig.clientes([2], stamped(await rig.ago(MINUTE)));
  await rig.clientes([3], stamped(await rig.ago(3 * MINUTE)));
  expect(await rig.cycle(env)).toMatchObject({ enqueued: 2 });
});

test('C2 older and NULL stamps are left for reconciliation, which finds only those', async () => {
  await rig.clientes(range(9));
  await rig.cycle();
  const hidden = [
    ...(await rig.clientes([10], stamped('2020-01-01 00:00:00.000'))),
    ...(await rig.clientes([11], stamped(null))),
  ];
  expect(await rig.cycle()).toMatchObject({ enqueued: 0 });
  const missed = [];
  for await (const records of lojaCliente.missed(rig.with({ CAPTURE_LIMIT: '1' }), null)) missed.push(...records);
  expect(missed.map(({ parts }) => parts[0]).sort()).toEqual(hidden);
});

test('nothing older than the start date is captured, unless by key', async () => {
  const [old] = await rig.clientes([1]);
  const recent = await rig.clientes([2], stamped('2025-01-01 00:00:00.000'));
  await updateMonitor(rig.context.ledger, 'LojaCliente', { start_date: '2025-01-01 00:00:00.000' });
  await rig.cycle();
  expect(await keys()).toEqual(recent);
  expect((await rig.byKey([old])).items).toMatchObject([{ outcome: 'enqueued' }]);
});

test('C3 an unchanged row keeps its 4, and a new stamp alone sends it again under its token', async () => {
  const [code] = await rig.clientes([1], { ...stamped(await rig.ago(MINUTE)), PAIS: 'ATLANTIDA' });
  await rig.cycle();
  await rig.drain();
  const failed = await rig.item(code);
  expect(failed).toMatchObject({ situacao: 4, cause: 'invalid' });
  await updateMonitor(rig.context.ledger, 'LojaCliente', { position: '{}' });
  expect(await rig.cycle()).toMatchObject({ enqueued: 0 });
  expect(await rig.item(code)).toEqual(failed);

  await updateCliente(rig.linx, code);
  await rig.cycle();
  expect(await rig.item(code)).toMatchObject({ token: failed.token, situacao: 0, cause: null, mensagem: null });
});

test('C3 capture by key keeps the token, leaves the cursor, is audited and names what it did not find', async () => {
  const [sent] = await rig.clientes([1]);
  await rig.cycle();
  await rig.drain();
  const [{ token }, monitor] = [await rig.item(sent), await rig.monitor()];
  const [fresh] = await rig.clientes([2]);
  const { items, missing } = await rig.byKey([sent, fresh, sent, "x' OR 1=1 --"]);
  expect(items).toMatchObject([{ token, outcome: 'enqueued' }, { chave: fresh }]);
  expect(missing).toEqual(["x' OR 1=1 --"]);
  expect(await rig.items()).toMatchObject([{ token, situacao: 0 }, { situacao: 0 }]);
  expect(await rig.monitor()).toEqual(monitor);
  expect(await rig.db.selectFrom('wosk_audit').selectAll().execute()).toHaveLength(2);
});

test.each([
  ['an older stamp', {}],
  ['the same stamp', stamped(OLD)],
])('a slow reader with %s does not overwrite what a faster one stored', async (_, stamp) => {
  const [code] = await rig.clientes([1], { OBS: 'velho' });
  const stale = (await lojaCliente.find(rig.context, [code])).get(code);
  await updateCliente(rig.linx, code, { OBS: 'novo', ...stamp });
  await rig.byKey([code]);
  for (const mode of ['changed', 'always']) {
    await lojaCliente.enqueue(rig.context, stale, mode);
    expect(JSON.parse((await rig.item(code)).conteudo).OBS).toBe('novo');
  }
});

test('C4 a row stamped in 2062 is sent once, holds the cursor back, and can be corrected', async () => {
  const [future] = await rig.clientes([1], stamped('2062-01-01 00:00:00.000'));
  await rig.clientes([2]);
  expect(await rig.cycle()).toMatchObject({ enqueued: 2 });
  expect((await position()).cursor[0]).toBe(OLD);
  await rig.clientes([3], stamped(undefined));
  expect(await rig.cycle()).toMatchObject({ enqueued: 1 });
  await updateCliente(rig.linx, future, { OBS: 'corrigido' });
  await rig.cycle();
  expect(await rig.item(future)).toMatchObject({ version: 2, conteudo: expect.stringContaining('corrigido') });
});

test('C4 stamps one datetime tick apart are each read once', async () => {
  const ticks = ['000', '003', '003', '007', '007', '010', '993', '997', '997'];
  for (const [i, tick] of ticks.entries()) await rig.clientes([20 - i], stamped(`2024-01-02 23:59:59.${tick}`));
  expect(await rig.cycle({ CAPTURE_LIMIT: '1' })).toMatchObject({ read: 9, enqueued: 9 });
});

test('C7 a key keeps its zeros and hyphens, and loses its padding', async () => {
  for (const code of ['007', '7', 'A-1  ', "O'B"]) await rig.clientes([1], { CODIGO_CLIENTE: code });
  await rig.cycle({ CAPTURE_LIMIT: '1' });
  expect(await keys()).toEqual(['007', '7', 'A-1', "O'B"]);
  expect((await rig.byKey(['007', 'A-1 ', '07'])).missing).toEqual(['07']);
});

test('C8 a join that repeats a customer gives one item, and two codes give a 4 that says so', async () => {
  const city = (name, code) => ({ DESC_MUNICIPIO: name, UF: 'GO', COD_MUNICIPIO_IBGE: code });
  const cities = [
    city('IGUAL', '5200001'),
    city('IGUAL', '5200001'),
    city('DUPLA', '5200002'),
    city('DUPLA', '5200003'),
  ];
  await insertRows(rig.linx, TABLE.municipio, cities);
  await insertRows(
    rig.linx,
    TABLE.pais,
    ['1111', '2222'].map((COD_PAIS_BC) => ({ COD_PAIS_BC, DESC_PAIS: 'CONGO' })),
  );
  await rig.clientes([1], { CIDADE: 'Igual', UF: 'GO' });
  await rig.clientes([2], { CIDADE: 'Dupla', UF: 'GO' });
  await rig.clientes([3], { PAIS: 'CONGO' });
  expect(await rig.cycle({ CAPTURE_LIMIT: '1' })).toMatchObject({ read: 3, enqueued: 3 });
  await rig.drain();
  expect(await rig.items()).toMatchObject([
    { situacao: 2 },
    { situacao: 4, mensagem: 'Mais de um código IBGE para a cidade "Dupla" (5200002 / 5200003)' },
    { situacao: 4, mensagem: 'Mais de um código BACEN para o país "CONGO" (1111 / 2222)' },
  ]);
});

test('capture by key picks up a city that was added to LINX, though the stamp is the same', async () => {
  const [code] = await rig.clientes([1], { CIDADE: 'Nova', UF: 'GO' });
  await rig.cycle();
  await insertRows(rig.linx, TABLE.municipio, [{ DESC_MUNICIPIO: 'NOVA', UF: 'GO', COD_MUNICIPIO_IBGE: '5200009' }]);
  await rig.byKey([code]);
  await rig.drain();
  expect(rig.illi.clientes.get(code).endereco.codigo_ibge).toBe('5200009');
});
