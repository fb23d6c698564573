import { dryRun } from '../../workers/operations/cut-over/dry-run';
import { setStartDate } from '../../workers/operations/cut-over/start-date';
import { takeOver } from '../../workers/operations/cut-over/takeover';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { protheusCupomFiscal as cupons } from '../../activities/services/protheus-cupom-fiscal';
import { clienteCode, sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import { insertClientes, insertCupons, markCupomIntegrado, TABLE } from '../../sandbox/linx/store';
import { FLAGGED, freshWorld } from '../reconcile/world';
import { freshLedgerUrl } from '../support/ledger';
import { runWosk } from '../support/wosk';

let world;
beforeAll(async () => void (world = await freshWorld()));
afterEach(() => world.clear());
afterAll(() => world.drop());

const at = (day) => `${day} 00:00:00.000`;
const DAYS = ['2024-01-10', '2024-02-10', '2024-03-10'];
const headers = () => world.linx.db.selectFrom(TABLE.header).selectAll().orderBy('LQ_DOC').execute();

async function previews(service, options = {}) {
  const all = [];
  for await (const preview of dryRun(world, service, options)) all.push(preview);
  return all.sort((a, b) => a.key.localeCompare(b.key));
}

describe('the start date', () => {
  test.each([lojaCliente, cupons])('moved earlier, makes $name capture the rows in between', async (service) => {
    await insertClientes(
      world.linx,
      DAYS.map((day, i) => sampleCliente(i, { DATA_PARA_TRANSFERENCIA: at(day) })),
    );
    await insertCupons(
      world.linx,
      DAYS.map((day, i) => sampleCupom({ doc: `00000${i + 1}`, day })),
    );
    await setStartDate(world, service, at('2024-03-01'), 'test');
    expect((await world.capture(service)).enqueued).toBe(1);
    await setStartDate(world, service, at('2024-02-01'), 'test');
    expect((await world.capture(service)).enqueued).toBe(1);
    expect((await world.rows('wosk_queue')).map(({ version }) => version)).toEqual([1, 1]);
    expect(await world.rows('wosk_audit')).toHaveLength(2);
  });

  test('can be stored before any worker has run, day first, for one service', async () => {
    const ledger = await freshLedgerUrl();
    const wosk = (...args) => runWosk(['start-date', ...args], { ...world.env, LEDGER_URL: ledger.url });
    try {
      expect(await wosk('02/03/2024', '--service', 'lojacliente')).toMatchObject({ status: 0 });
      const dates = JSON.parse((await wosk('--json')).stdout).map(({ startDate }) => startDate);
      expect(dates).toEqual([at('2024-03-02'), null, null]);
    } finally {
      await ledger.drop();
    }
  });
});

describe('takeover', () => {
  beforeEach(async () => {
    const sale = (doc, day, flag = FLAGGED) => sampleCupom({ doc, day, header: { ...flag, LQ_VLRTOT: '10.10' } });
    await insertCupons(world.linx, [
      sale('000001', DAYS[0]),
      sale('000002', DAYS[1]),
      sale('000003', DAYS[1]),
      sale('000004', DAYS[1], { CAPTURADO_ISNAPP: 0 }),
      sale('000005', DAYS[2]),
    ]);
    await markCupomIntegrado(world.linx, { doc: '000003' });
    await setStartDate(world, cupons, at('2024-06-01'), 'test');
  });

  test('only lists, unless it is told to apply', async () => {
    const before = await world.dump();
    const { stdout } = await world.wosk('takeover', '--since', '2024-02-01', '--json');
    const listed = [{ cupom: '01SD0001-000002-001' }, { cupom: '01SD0001-000005-001' }];
    expect(JSON.parse(stdout)).toMatchObject({ count: 2, total: '20.20', unflagged: 1, cupons: listed });
    expect(await world.dump()).toEqual(before);
  });

  test('takes what was flagged and never delivered, from behind the start date, once', async () => {
    const options = { since: at('2024-02-01'), apply: true, actor: 'test' };
    expect((await takeOver(world, cupons, options)).count).toBe(2);
    expect(await world.docs()).toEqual(['000002', '000005']);
    expect((await takeOver(world, cupons, options)).count).toBe(0);
  });
});

describe('a dry run', () => {
  test('shows each body and what holds each cupom back, and marks nothing', async () => {
    await insertCupons(world.linx, [
      sampleCupom({ doc: '000001' }),
      sampleCupom({ doc: '000002', cliente: '52998224725' }),
      { ...sampleCupom({ doc: '000003' }), itens: [] },
      sampleCupom({ doc: '000004', troca: { origins: [{ doc: '000099' }] } }),
      sampleCupom({ doc: '000005' }),
    ]);
    await markCupomIntegrado(world.linx, { doc: '000005' });
    const before = [await world.dump(), await headers()];
    const held = (reason) => ({ outcome: 'held', reason: expect.stringContaining(reason), body: expect.any(Object) });
    expect(await previews(cupons)).toMatchObject([
      { outcome: 'send', body: { LQ_DOC: '000001', ITENS: [{}, {}] } },
      held('Aguardando cliente'),
      held('incompleto'),
      held('cupom de origem 01SD0001-000099'),
      { outcome: 'skip' },
    ]);
    expect([await world.dump(), await headers()]).toEqual(before);
  });

  test('shows a recent cliente once, though the sweep meets it again, and no longer once captured', async () => {
    await insertClientes(world.linx, [sampleCliente(1), sampleCliente(2, { UF: null })]);
    expect(await previews(lojaCliente)).toMatchObject([
      { key: clienteCode(1), outcome: 'send', body: expect.any(Object) },
      { key: clienteCode(2), outcome: 'error', reason: expect.stringContaining('UF') },
    ]);
    await world.capture(lojaCliente);
    expect(await previews(lojaCliente)).toEqual([]);
  });

  test('from the command line, needs no Temporal and leaves the cursor alone, even with --since', async () => {
    const rows = DAYS.map((day, i) => sampleCliente(i, { DATA_PARA_TRANSFERENCIA: at(day) }));
    await insertClientes(world.linx, rows);
    const before = await world.dump();
    const dry = (...args) => world.wosk('capture', 'LojaCliente', '--dry-run', ...args);
    const since = await dry('--since', '01/02/2024', '--json');
    expect([since.status, JSON.parse(since.stdout).map(({ key }) => key)]).toEqual([0, [1, 2].map(clienteCode)]);
    const byKey = await dry(clienteCode(0), '404');
    expect(byKey).toMatchObject({ status: 1, stdout: expect.stringMatching(/^send \d+\n {2}\{.*\nnot found 404\n$/) });
    expect(await world.dump()).toEqual(before);
  });

  test('by key, protects a delivered cupom as a real capture does, and sees a duplicate of it', async () => {
    await insertCupons(world.linx, [sampleCupom({ doc: '000001' })]);
    await world.capture(cupons);
    await world.set('000001', { situacao: 2 });
    const keys = ['01SD0001-000001-001', '01SD0001-000009-001'];
    expect(await previews(cupons, { keys })).toMatchObject([{ outcome: 'skip' }, { outcome: 'not found' }]);
    expect(await previews(cupons, { keys: [keys[0]], force: true })).toMatchObject([{ outcome: 'send' }]);
    await insertCupons(world.linx, [sampleCupom({ doc: '000001', cliente: '52998224725' })]);
    expect(await previews(cupons)).toMatchObject([
      { outcome: 'error', reason: expect.stringContaining('Mesma venda') },
    ]);
  });
});
