import fc from 'fast-check';
import { Alerts, CONFIRMING_CHECKS, newsIn } from '../../activities/jobs/alerts';
import { updateMonitor } from '../../activities/ledger/monitor';
import { setPaused } from '../../activities/ledger/state';
import { ago, cupomParts, seedItems } from '../report/seed';
import { freshContext } from '../support/context';
import { seedHealthy, seedWorker, startReceiver } from './seed';

test('whatever the checks show, alerts and recoveries alternate, and the last one is right once the checks agree', () => {
  const holds = (outages, last) => {
    const states = [...outages, ...Array(CONFIRMING_CHECKS).fill(last)];
    const checks = states.map((down) => (down ? [{ kind: 'temporal down' }] : []));
    const recoveries = [];
    let told = {};
    for (let end = 1; end <= checks.length; end++) {
      const news = newsIn(checks.slice(0, end).slice(-CONFIRMING_CHECKS), told);
      if (news) recoveries.push(news.text.includes('Tudo em dia'));
      told = news?.told ?? told;
    }
    expect(recoveries).toEqual(recoveries.map((_, i) => i % 2 === 1));
    expect(recoveries.length % 2 === 1).toBe(last);
  };
  fc.assert(fc.property(fc.array(fc.boolean(), { maxLength: 40, size: 'max' }), fc.boolean(), holds), { seed: 1 });
});

test('a lasting failure of one record does not silence an outage, nor is it called resolved by one', () => {
  const noun = { one: 'cliente', many: 'clientes' };
  const unanswered = { kind: 'unanswered', service: 'LojaCliente', destination: 'illi', noun, count: 1 };
  const held = { kind: 'held', destination: 'illi', since: ago(0) };
  const { told } = newsIn(Array(CONFIRMING_CHECKS).fill([unanswered]), {});
  expect(newsIn(Array(CONFIRMING_CHECKS).fill([held]), told).text).toMatch(
    /ILLI fora do ar.*Continua: ILLI sem resposta/s,
  );
});

describe('with a ledger and a webhook', () => {
  let context, receiver, workers;
  const worker = (id) => new Alerts(context, context.services, id);
  async function check(times = CONFIRMING_CHECKS + 1) {
    for (let i = 0; i < times; i++) await Promise.all(workers.map((alerts) => alerts.check()));
  }
  const pause = (paused) => setPaused(context.ledger.db, 'illi', paused);

  beforeEach(async () => {
    receiver = await startReceiver();
    context = await freshContext({ ...receiver.env, PANEL_URL: 'https://wosk.example.com/' });
    await seedHealthy(context);
    await seedWorker(context, { id: 'b' });
    workers = [worker('a'), worker('b')];
  });
  afterEach(() => Promise.all([receiver.close(), context.drop()]));

  test('two workers give one alert and one recovery, and no heartbeat in between', async () => {
    await check();
    expect(receiver).toMatchObject({ alerts: [], heartbeats: 2 });
    await pause(true);
    await check(8);
    expect(receiver).toMatchObject({ alerts: [expect.stringContaining('wosk resume illi')], heartbeats: 2 });
    await pause(false);
    await check();
    expect(receiver.alerts.slice(1)).toEqual([
      '[wosk] Resolvido: Envio pausado.\nTudo em dia.\nhttps://wosk.example.com/painel',
    ]);
    expect(receiver.heartbeats).toBe(4);
  });

  test('one check that falls in a gap of a trouble, as during a retry, sends no heartbeat', async () => {
    await pause(true);
    await check();
    await pause(false);
    await check(1);
    await pause(true);
    await check();
    expect(receiver.heartbeats).toBe(0);
  });

  test('when the worker that alerted dies, the next repeats nothing and tells of the recovery', async () => {
    await pause(true);
    await check();
    await seedWorker(context, { id: 'a', validUntil: ago(1) });
    workers = [worker('b')];
    await check();
    expect(receiver.alerts).toHaveLength(1);
    await pause(false);
    await check();
    expect(receiver.alerts).toHaveLength(2);
  });

  test('an alert that the webhook refused is sent again', async () => {
    receiver.status = 503;
    await pause(true);
    await check();
    receiver.status = 200;
    await check();
    expect(receiver.alerts).toHaveLength(1);
  });

  test('an outage ends without "Tudo em dia" while errors remain, and no alert quotes a record', async () => {
    await seedItems(context, 'ProtheusCupomFiscal', [{ parts: cupomParts(1), mensagem: 'Cliente Ana bloqueado' }]);
    await updateMonitor(context.ledger, 'LojaCliente', { mensagem: 'Valor truncado: Ana' });
    await pause(true);
    await check();
    await pause(false);
    await check();
    expect(receiver.alerts).toEqual([
      expect.stringMatching(/Envio pausado.*Captura com problema \(LojaCliente\).*1 item precisa/s),
      expect.stringMatching(/Resolvido: Envio pausado.*Continua/s),
    ]);
    expect(receiver.alerts.join()).not.toMatch(/Ana|12345678|Tudo em dia/);
  });

  test("the ledger's own outage gives one alert and one recovery, and ends no other trouble", async () => {
    await pause(true);
    await check();
    const rename = (from, to) => context.ledger.db.schema.alterTable(from).renameTo(to).execute();
    await rename('wosk_state', 'away');
    await check(8);
    await rename('away', 'wosk_state');
    await check();
    expect(receiver.alerts.slice(1)).toEqual([
      expect.stringMatching(/^\[wosk] Banco da integração fora do ar.*Continua: Envio pausado/s),
      expect.stringMatching(/^\[wosk] Resolvido: Banco da integração fora do ar.\nContinua: Envio pausado/),
    ]);
  });
});
