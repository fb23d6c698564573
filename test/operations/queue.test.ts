import { getItem } from '../../activities/ledger/items';
import { readMonitor, updateMonitor } from '../../activities/ledger/monitor';
import { patternOf } from '../../activities/health/error-groups';
import { listItems } from '../../workers/operations/filter';
import { itemStory } from '../../workers/operations/item-story';
import { lastDay } from '../../workers/operations/last-day';
import { nearKeys } from '../../workers/operations/near-keys';
import { planRetry, retry } from '../../workers/operations/retry';
import { rewind } from '../../workers/operations/rewind';
import { searchItems, searchWidely } from '../../workers/operations/search';
import { serviceStatus } from '../../activities/health/status';
import { codesWithDocument } from '../../activities/services/loja-cliente/codes';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { protheusCupomFiscal as cupons } from '../../activities/services/protheus-cupom-fiscal';
import { timestamp } from '../../activities/platform/time';
import { sampleCliente } from '../../sandbox/linx/samples';
import { insertClientes } from '../../sandbox/linx/store';
import { fillLedger } from '../bench/big-ledger';
import { freshContext } from '../support/context';
import { captureAll, itemNamed, REJECTED, seedCupons, UNKNOWN } from './seed';

const actor = 'ana';
const ERRORS = { situacoes: [4] };
let context;
const open = async () => void (context = await freshContext());
const drop = () => context.drop();

test.each([
  ["Cliente 529.982.247-25 Ana da Silva D'Ávila bloqueado", 'Cliente # bloqueado'],
  ['CLIENTE 12 NAO CADASTRADO', 'CLIENTE # NAO CADASTRADO'],
  ['Total de 1.234,50\r\n na filial 01SD0001.', 'Total de # na filial #.'],
])('%j is grouped as %j', (message, pattern) => expect(patternOf(message)).toBe(pattern));

describe('finding an item', () => {
  const found = async (text, options = {}) =>
    (await searchItems(context.ledger, text, { limit: 9, ...options })).items.map(({ chave }) => chave.slice(0, 15));

  beforeAll(async () => {
    await open();
    await insertClientes(context.linx, [
      sampleCliente(1, { CODIGO_CLIENTE: '52998224725', CLIENTE_VAREJO: 'Zoé Ávila' }),
    ]);
    await insertClientes(context.linx, [sampleCliente(2, { CODIGO_CLIENTE: 'C77', CPF_CGC: '111.444.777-35' })]);
    await captureAll(context, lojaCliente);
    await insertClientes(context.linx, [sampleCliente(3, { CODIGO_CLIENTE: 'C88', CPF_CGC: '1234567890' })]);
    await seedCupons(context, [
      { doc: '000007', cliente: 'C77', state: { ...REJECTED, mensagem: 'Produto 0062 não cadastrado' } },
      { doc: '000008', cliente: 'C88', state: { ...REJECTED, mensagem: 'Produto 620 não cadastrado' } },
      { doc: '000019', cliente: 'C888' },
      { doc: '000001' },
      { doc: '000123', cliente: '52998224725' },
      { doc: '004567' },
      { doc: '000123', filial: '01SD0002' },
    ]);
  });
  afterAll(drop);

  test.each([
    '01SD0001 000123',
    '01sd0001 123',
    '123 01SD0001',
    '01SD0001-000123-001',
    '01SD0001/123/1',
    '01SD0001 000000123',
    'filial 01SD0001 cupom 123',
    'Cupom nº 123 da loja 01sd0001',
    'Filial: 01SD0001, Série: 1, Doc: 123',
  ])('%s names one cupom', async (text) => expect(await found(text)).toEqual(['01SD0001-000123']));

  test('a number alone names the cupom of each branch', async () => {
    expect((await found('123')).sort()).toEqual(['01SD0001-000123', '01SD0002-000123']);
  });

  test('a cupom that is absent is not answered with a longer number, nor with its série', async () => {
    expect(await found('01SD0001 456')).toEqual([]);
    expect(await found('01SD0001 999 1')).toEqual([]);
  });

  test('a customer is found by masked CPF, and by name without accents, with their cupons on request', async () => {
    expect(await found('529.982.247-25')).toEqual(['52998224725']);
    expect(await found('avila zoe')).toEqual(['52998224725']);
    expect(await found('529.982.247-25', { related: true })).toEqual(['52998224725', '01SD0001-000123']);
  });

  const widely = async (text) => {
    const codesWith = (document) => codesWithDocument(context.linx, document);
    return (await searchWidely(context, text, { limit: 9, codesWith })).items.map(({ chave }) => chave.slice(0, 15));
  };

  test('a CPF finds the sales of a customer whose code is another, even one that only LINX has', async () => {
    expect(await widely('11144477735')).toEqual(['C77', '01SD0001-000007']);
    expect(await widely('CPF 012.345.678-90')).toEqual(['01SD0001-000008']);
  });

  test('an NFC-e key is found with dots, spaces or its prefix', async () => {
    const { fiscal_key: key } = await getItem(context.ledger.db, (await itemNamed(context, '4567')).token);
    const groups = key.match(/.{4}/g);
    for (const text of [key, `NFe${key}`, groups.join('.'), `Chave: NFC-e ${groups.join(' ')}`])
      expect(await found(text)).toEqual(['01SD0001-004567']);
  });

  test('words of a message find its items, and a number is matched whole', async () => {
    expect((await widely('NAO CADASTRADO produto')).sort()).toEqual(['01SD0001-000007', '01SD0001-000008']);
    expect(await widely('produto 62')).toEqual(['01SD0001-000007']);
  });

  test('a workflow id names its item, and wildcards and quotes are plain text', async () => {
    const { token } = await itemNamed(context, '4567');
    expect(await found(`cupom/01SD0001-004567-001/${token}`)).toEqual(['01SD0001-004567']);
    for (const text of ['%', '01SD_001', "' or 1=1 --", '\\', '!']) expect(await found(text)).toEqual([]);
  });

  test('a key that lost its zeros or gained a mask is explained', async () => {
    expect(await nearKeys(context, cupons, ['01SD0001-4567-1', '01SD0001-9-1'])).toMatchObject([
      { key: '01SD0001-4567-1', cause: 'leading zeros' },
    ]);
    expect(await nearKeys(context, lojaCliente, ['529.982.247-25'])).toMatchObject([{ cause: 'punctuation' }]);
  });
});

describe('mending', () => {
  beforeEach(open);
  afterEach(drop);

  test('a retry reads LINX again, is audited, and leaves what is protected or gone', async () => {
    await seedCupons(context, [
      { doc: '000001', state: REJECTED },
      { doc: '000002', state: UNKNOWN },
      { doc: '000003', state: REJECTED },
    ]);
    const view = context.settings.VIEW_CUPOM;
    await context.linx.db.updateTable(view).set({ LQ_NOMCLI: 'CORRIGIDO' }).execute();
    await context.linx.db.deleteFrom(view).where('LQ_DOC', '=', '000003').execute();

    expect(await planRetry(context, { filter: ERRORS })).toMatchObject({ count: 2, protected: 1 });
    expect(await retry(context, { filter: ERRORS }, { actor })).toMatchObject({ enqueued: 1, protected: 1, gone: 1 });
    const story = await itemStory(context, (await itemNamed(context, '1')).token, 'default');
    expect(story).toMatchObject({ item: { situacao: 0 }, actions: [{ actor, action: 'retry' }] });
    expect(story.item.conteudo).toContain('CORRIGIDO');
    expect(await itemNamed(context, '2')).toMatchObject(UNKNOWN);
  });

  test('P4: force resends an unknown outcome, but not one that was settled after it was chosen', async () => {
    await seedCupons(context, [
      { doc: '000001', state: UNKNOWN },
      { doc: '000002', state: UNKNOWN },
    ]);
    const [doubtful, settled] = [await itemNamed(context, '1'), await itemNamed(context, '2')];
    const row = context.ledger.db.updateTable('wosk_queue').where('token', '=', settled.token);
    await row.set({ situacao: 2, cause: null }).execute();
    expect(await retry(context, { item: doubtful }, { actor, force: true })).toMatchObject({ enqueued: 1 });
    expect(await retry(context, { item: settled }, { actor, force: true })).toMatchObject({ protected: 1 });
    expect(await itemNamed(context, '2')).toMatchObject({ situacao: 2 });
  });

  test('a retry of many pages that share one time meets each item once', async () => {
    await insertClientes(
      context.linx,
      Array.from({ length: 450 }, (_, n) => sampleCliente(n)),
    );
    await captureAll(context, lojaCliente);
    const all = context.ledger.db.updateTable('wosk_queue');
    await all.set({ ...REJECTED, data: timestamp(Date.now() - 1000) }).execute();
    expect(await retry(context, { filter: ERRORS }, { actor })).toMatchObject({ enqueued: 450 });
    const versions = await context.ledger.db.selectFrom('wosk_queue').select('version').distinct().execute();
    expect(versions).toEqual([{ version: 2 }]);
  });

  test('each group in the status is exactly what its filter names', async () => {
    await fillLedger(context.ledger, 3000, { errors: 333 });
    const { counts, errors } = await serviceStatus(context, cupons);
    expect(counts.success + counts.error + counts.suspended).toBe(2000);
    expect(errors).toMatchObject([{ cause: 'rejected', count: counts.error }]);
    expect(errors[0].messages.map(({ pattern }) => pattern)).toEqual([
      'Cupom #: produto # não cadastrado na filial #',
      'TES # inválida para o documento #',
    ]);
    const count = async (filter) =>
      (await listItems(context, { ...ERRORS, service: cupons.name, ...filter }, 999)).items.length;
    for (const { id, count: expected } of errors[0].messages) expect(await count({ group: id })).toBe(expected);
    expect(await count({ message: 'INVALIDA' })).toBe(errors[0].messages[1].count);
    expect(await count({ branch: '01sd0001' })).toBe(
      (await count({ message: '01SD0001' })) + (await count({ branch: '01SD0001', message: 'TES' })),
    );
  });

  test('lag and the chart count an item in its own hour, and a cycle of blockers ends', async () => {
    const ago = (hours) => timestamp(Date.now() - hours * 3_600_000);
    await seedCupons(context, [
      { doc: '000001', state: { data: ago(2) } },
      { doc: '000002', state: { situacao: 2, data: ago(3) } },
      { doc: '000003', state: { situacao: 2, data: ago(25) } },
    ]);
    const { lagMs, oldest } = await serviceStatus(context, cupons);
    expect(Math.round(lagMs / 3_600_000)).toBe(2);
    const { data } = await itemNamed(context, '2');
    const busy = (await lastDay(context.ledger.db, cupons.name)).filter(({ delivered }) => delivered);
    expect(busy).toEqual([{ start: `${data.slice(0, 13)}:00:00.000`, delivered: 1, failed: 0 }]);

    await context.ledger.db
      .updateTable('wosk_queue')
      .set({ blocker_type: 'cupom', blocker_token: oldest.token })
      .execute();
    expect((await itemStory(context, oldest.token, 'default')).blockers).toHaveLength(1);
  });

  test('--since moves the cursor back, never forward, and not before the start date', async () => {
    const cursor = async () => JSON.parse((await readMonitor(context.ledger.db, lojaCliente.name)).position).cursor;
    const day = (n) => `2024-01-0${n} 00:00:00.000`;
    const position = JSON.stringify({ cursor: [day(5), 'A'] });
    await updateMonitor(context.ledger, lojaCliente.name, { position, start_date: day(2) });
    await rewind(context, lojaCliente, day(7), actor);
    expect(await cursor()).toEqual([day(5), 'A']);
    await rewind(context, lojaCliente, day(3), actor);
    expect(await cursor()).toEqual([day(3)]);
    await expect(rewind(context, lojaCliente, day(1), actor)).rejects.toThrow('before the start date');
    await expect(rewind(context, cupons, day(3), actor)).rejects.toThrow('wosk takeover');
  });
});
