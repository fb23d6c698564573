import { SERVICES } from '../../activities/services';
import { protheusCupomFiscal as cupons } from '../../activities/services/protheus-cupom-fiscal';
import { readCallback, storeCallbacks } from '../../activities/protheus/store-callback';
import { insertCupons } from '../../sandbox/linx/store';
import { writePhpQueue } from '../../sandbox/php-queue';
import { phpQueueRows, phpSampleCupom as cupom, writePhpHistory } from '../../sandbox/php-queue-samples';
import { importPhpQueue } from '../../workers/operations/cut-over/php-import';
import { openPhpQueue } from '../../workers/operations/cut-over/php-queue';
import { loadSettings } from '../../workers/setup/configuration';
import { freshWorld } from '../reconcile/world';
import { freshPhpDatabase } from './php-site';

let world;
const databases = [];
beforeAll(async () => void (world = await freshWorld()));
afterEach(async () => {
  await world.clear();
  for (const table of ['wosk_attempt', 'wosk_callback']) await world.ledger.db.deleteFrom(table).execute();
});
afterAll(() => Promise.all([world, ...databases].map(({ drop }) => drop())));

const ticket = (ZB_ID) => ({ Mensagem: 'OK', ZB_FILIAL: '01SD0001', ZB_ID, ZB_DATRET: '' });
const refusal = (detail) => ({ Mensagem: 'ERRO', 'Mensagem Detalhada': detail });
const REFUSED = { situacao: 4, retorno: refusal('TES inválida'), mensagem: 'TES inválida' };
const awaiting = (id) => ({ situacao: 5, retorno: ticket(id) });
const sample = (n, queue = {}, options = {}) => ({ captured: cupom(n, options), queue });

const phpDatabase = async () => databases[databases.push(await freshPhpDatabase()) - 1].url;

/** Writes these cupons to LINX and to a new queue. */
async function history(...samples) {
  const url = await phpDatabase();
  await writePhpHistory(world.linx, url, { cupons: samples });
  return url;
}

/** Writes them to a new queue alone. */
async function queueOf(...samples) {
  const url = await phpDatabase();
  await writePhpQueue(url, phpQueueRows({ cupons: samples }));
  return url;
}

async function imported(url, { env = {}, ...options } = {}) {
  const stores = { ...world, settings: loadSettings({ ...world.env, ...env }, SERVICES) };
  const queue = await openPhpQueue(url);
  return importPhpQueue(stores, queue, { apply: true, actor: 'test', ...options }).finally(() => queue.close());
}

const items = async () => (await world.rows('wosk_queue')).sort((a, b) => a.chave.localeCompare(b.chave));
const states = async () =>
  (await items()).map((item) => `${+item.document}: ${item.situacao} ${item.cause ?? ''}`.trim());

function callBack(body) {
  return storeCallbacks(world, [readCallback(JSON.stringify(body), world.settings.PROTHEUS_CONTRACT)]);
}

test('lets only what Protheus is known to lack be posted', async () => {
  const noReply = 'JSON: NÃO HOUVE RESPOSTA';
  const cases = [
    [{ situacao: 2 }, '2'],
    [{ situacao: 2, retorno: null, conteudo: null }, '2'],
    [awaiting('77'), '5'],
    [{ situacao: 5, retorno: null }, '4 outcome unknown'],
    [{ situacao: 1, retorno: refusal('Da tentativa anterior') }, '4 outcome unknown'],
    [{ situacao: 4, retorno: null, mensagem: 'Erro' }, '4 outcome unknown'],
    [{ situacao: 4, retorno: refusal(noReply) }, '4 outcome unknown'],
    [{ situacao: 4, retorno: refusal('Da tentativa anterior'), mensagem: noReply }, '4 outcome unknown'],
    [{ situacao: 4, retorno: { code: 500, message: 'Internal Server Error' } }, '4 outcome unknown'],
    [{ situacao: 4, retorno: { Mensagem: 'OK' }, mensagem: 'SQLSTATE[HY000]' }, '4 outcome unknown'],
    [{ situacao: 4, retorno: { outra: 'forma' } }, '4 outcome unknown'],
    [{ situacao: 9 }, '4 outcome unknown'],
    [REFUSED, '0'],
    [{ situacao: 4, retorno: { code: 401, message: 'Unauthorized' } }, '0'],
    [{ situacao: 3, retorno: null }, '0'],
    [{ situacao: 0, retorno: null }, '0'],
    [{ situacao: 0, retorno: refusal('Da tentativa anterior') }, '0'],
    [{ situacao: 0, retorno: { Mensagem: 'OK' } }, '4 outcome unknown'],
    [{ situacao: 3, retorno: { Mensagem: 'Cliente não integrado' } }, '0'],
    [{ situacao: 3, retorno: ticket('78') }, '4 outcome unknown'],
  ];
  await imported(await history(...cases.map(([queue], i) => sample(i + 1, queue))));
  expect(await states()).toEqual(cases.map(([, state], i) => `${i + 1}: ${state}`));
});

test('lists by state and changes nothing, until it is told to apply; a repeat then changes nothing', async () => {
  const header = { LQ_VLRTOT: '10.10' };
  const url = await history(sample(1, {}, { header }), sample(2, {}, { header }), sample(3, REFUSED, { header }));
  const before = await world.dump();
  const listing = await world.wosk('takeover', '--from', url);
  expect(listing.stdout).toMatch(/^refused +01SD0001-000003-001 +2026-03-02 +10.10 +TES inválida$/m);
  expect(listing.stdout).toMatch(/^delivered +2 +20.20 +0 +0 [^]*Add --apply to import 3 cupons/m);
  expect(await world.dump()).toEqual(before);

  expect((await world.wosk('takeover', '--from', url, '--apply')).stdout).toContain('Imported 3 cupons');
  await world.set('000003', { situacao: 4, cause: 'rejected', attempt: 'ours' });
  const after = [await items(), await world.rows('wosk_attempt')];
  expect((await imported(url)).states).toMatchObject({
    delivered: { count: 0, inLedger: 2 },
    refused: { inLedger: 1 },
  });
  expect([await items(), await world.rows('wosk_attempt')]).toEqual(after);
});

test('a cupom that PHP delivered twice is listed once, however far apart its rows are', async () => {
  const samples = Array.from({ length: 260 }, (_, i) => sample(i + 1));
  const { states } = await imported(await queueOf(...samples, sample(1)), { apply: false });
  expect(states.delivered).toMatchObject({ count: 260, inLedger: 0 });
});

test('of several rows for a cupom, takes the one by which Protheus may have it, whatever the filter', async () => {
  await insertCupons(world.linx, [cupom(1), cupom(2), cupom(3)]);
  const url = await queueOf(
    ...[sample(1, REFUSED), sample(1), sample(1, REFUSED)],
    ...[sample(2, awaiting('7')), sample(2, REFUSED)],
    ...[sample(3, REFUSED), sample(3, REFUSED)],
  );
  expect((await imported(url, { states: ['refused'] })).states.refused.count).toBe(1);
  await imported(url);
  expect(await states()).toEqual(['1: 2', '2: 5', '3: 0']);
});

test('filters by branch and by day of issue', async () => {
  const url = await history(sample(1), sample(2, {}, { day: '2026-01-31' }), sample(3, {}, { filial: '01SD0002' }));
  await imported(url, { branch: '01sd0001', since: '2026-02-01 00:00:00.000' });
  expect(await states()).toEqual(['1: 2']);
});

describe('a sale that PHP delivered under a customer that LINX has since corrected', () => {
  const old = { captured: cupom(1, { cliente: '111' }), now: null };
  const corrected = sample(1, REFUSED, { cliente: '222' });
  const isSetAside = async () => {
    const [first, second] = await items();
    expect([first.situacao, first.duplicate_of, second.duplicate_of]).toEqual([2, null, first.token]);
  };

  test('sets the new key aside, even when the filter asks for refusals alone', async () => {
    await imported(await history(corrected, old), { states: ['refused'] });
    await isSetAside();
  });

  test('sets it aside too when the ledger already waits to post it', async () => {
    await imported(await history(corrected));
    await imported(await queueOf(old));
    await isSetAside();
  });
});

test('keeps what was posted of a cupom that has changed or left LINX, and posts none that has left', async () => {
  const changed = cupom(1, { header: { LQ_VLRTOT: '5.00', DATA_PARA_TRANSFERENCIA: '2026-03-09 10:00:00.000' } });
  const url = await history(
    { captured: cupom(1, { header: { LQ_VLRTOT: '7.00' } }), now: changed },
    { ...sample(2, { conteudo: null }), now: null },
    { ...sample(3, REFUSED), now: null },
  );
  expect((await imported(url)).cupons).toMatchObject([{ cupom: '01SD0001-000003-001', leftOut: true }]);
  expect(await states()).toEqual(['1: 2', '2: 2']);
  expect((await items())[0].sent_amount).toBe('7.00');
});

test('keeps the amount and the day that PHP sent, even where LINX has changed them with no new stamp', async () => {
  const worth = (n, LQ_VLRTOT) => cupom(n, { header: { LQ_VLRTOT } });
  await imported(
    await history(
      { captured: worth(1, '7.00'), now: worth(1, '5.00') },
      { captured: worth(2, '7.00'), now: cupom(2, { day: '2026-03-03', header: { LQ_VLRTOT: '7.00' } }) },
      { captured: worth(3, '7.0000000000000009'), now: worth(3, '7.00') },
    ),
  );
  const sent = { sent_amount: '7.00', sent_day: '2026-03-02' };
  expect(await items()).toMatchObject([sent, sent, sent]);
});

test('runs no follow-up again for what PHP delivered', async () => {
  await imported(await history(sample(1)), { env: { SQL_CUPOM_ECOMMERCE: 'SELECT :filial, :doc, :serie' } });
  expect([await states(), await world.rows('wosk_follow_up')]).toEqual([['1: 2'], []]);
});

test('a callback that came before the import settles its cupom, and a repeat does not undo that', async () => {
  const url = await history(sample(1, awaiting('7')), sample(2, awaiting('8')));
  await callBack({ ...ticket('7'), ZB_DATRET: '20260302' });
  await callBack({ ...ticket('8'), ...refusal('TES inválida') });
  await imported(url);
  await imported(url);
  expect(await states()).toEqual(['1: 2', '2: 4 rejected']);
});

test('a repeat takes what PHP or the contract has told since', async () => {
  const other = { situacao: 5, retorno: { protocolo: 'P9' } };
  expect((await imported(await history(sample(1, awaiting('7')), sample(2, other)))).withoutId).toBe(1);
  expect(await states()).toEqual(['1: 5', '2: 4 outcome unknown']);
  await imported(await queueOf(sample(1)));
  const env = { PROTHEUS_CONTRACT: JSON.stringify({ reply: { id: 'protocolo' } }) };
  await imported(await queueOf(sample(2, other)), { env });
  expect(await states()).toEqual(['1: 2', '2: 5']);
});

test('stops a captured cupom that PHP delivered, and leaves alone one that the ledger has posted', async () => {
  const unflagged = { header: { CAPTURADO_ISNAPP: 0 } };
  const url = await history(...[{}, {}, REFUSED, awaiting('7')].map((queue, i) => sample(i + 1, queue, unflagged)));
  await world.capture(cupons);
  await world.set('000002', { situacao: 4, cause: 'unreachable', attempt: 'ours' });
  await world.set('000003', { situacao: 2, attempt: 'ours' });
  await world.set('000004', { situacao: 4, cause: 'rejected', attempt: 'ours' });
  await imported(url);
  expect(await states()).toEqual(['1: 2', '2: 2', '3: 2', '4: 4 rejected']);
});

test('a delivery by PHP settles a refusal that the ledger had before it, and not one that it had since', async () => {
  const unflagged = { header: { CAPTURADO_ISNAPP: 0 } };
  const url = await history(sample(1, {}, unflagged), sample(2, {}, unflagged));
  await world.capture(cupons);
  const refused = { situacao: 4, cause: 'rejected', attempt: 'ours' };
  await world.set('000001', { ...refused, data: '2026-03-01 10:00:00.000' });
  await world.set('000002', { ...refused, data: '2026-03-03 10:00:00.000' });
  await imported(url);
  expect(await states()).toEqual(['1: 2', '2: 4 rejected']);
});
