/** Each outage is not green anywhere while it lasts, and gives one alert and one recovery. */
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sql } from 'kysely';
import { markClienteIntegrado, markCupomIntegrado } from '../../sandbox/linx/store';
import { startReceiver } from '../health/seed';
import { ago, HOUR } from '../report/seed';
import { startBlackBox } from '../support/stack';
import { until } from '../support/until';

const CUPONS = 'ProtheusCupomFiscal';
const TIMEOUT_MS = 400_000;

/** A stack with a webhook. Its outages take turns, while those of another site go on beside them. */
function site(env, startWorkers) {
  let stack, receiver, folder;
  let turn = Promise.resolve();
  beforeAll(async () => {
    [receiver, folder] = await Promise.all([startReceiver(), mkdtemp(join(tmpdir(), 'wosk-health-'))]);
    stack = await startBlackBox({ env: { ...receiver.env, ...env }, worker: false });
    await startWorkers(stack);
    await until(() => receiver.heartbeats > 0);
  }, 120_000);
  afterAll(() => Promise.all([stack.stop().then(receiver.close), rm(folder, { recursive: true })]));

  const get = (path) => fetch(stack.url + path, { headers: { authorization: `Bearer ${stack.env.OPERATOR_TOKEN}` } });
  const textOf = async (path) => (await get(path)).text();

  /** Makes an outage, checks every place that must tell of it, ends it, and checks that all is well again. */
  async function lasting({ begin, kind, title, command, meanwhile, end }) {
    receiver.alerts.length = 0;
    await begin(stack);
    await until(() => receiver.alerts.length > 0, 120_000);
    const { heartbeats } = receiver;
    await meanwhile?.(stack, get);

    const mail = join(folder, 'report.txt');
    const [status] = await Promise.all([stack.wosk('status', '--check'), stack.wosk('report', CUPONS, '--out', mail)]);
    expect(status).toMatchObject({ status: 2, stdout: expect.stringContaining(command) });
    for (const told of [await textOf('/painel'), await readFile(mail, 'utf8'), receiver.alerts[0]]) {
      expect(told).toMatch(title);
      expect(told).not.toMatch(/Tudo em dia|Não é preciso fazer nada/);
    }
    await until(async () => (await textOf('/metrics')).includes(`wosk_trouble{service="${CUPONS}",kind="${kind}"} 1`));
    expect(receiver.heartbeats).toBe(heartbeats);

    await end(stack);
    await until(() => receiver.alerts.at(-1).includes('Tudo em dia') && receiver.heartbeats > heartbeats, 120_000);
    expect(receiver.alerts).toEqual([expect.stringContaining(command), expect.stringContaining('Resolvido')]);
    expect(await textOf('/painel')).toContain('Tudo em dia');
    expect((await stack.wosk('status', '--check')).status).toBe(0);
  }

  return (name, outage) =>
    test.concurrent(name, () => (turn = turn.catch(() => undefined).then(() => lasting(outage))), TIMEOUT_MS);
}

const startDelivering = (stack) => stack.startWorker(['--roles', 'protheus']);
const ofTwoWorkers = site({}, async (stack) => {
  await startDelivering(stack);
  await stack.startWorker(['--roles', 'capture,illi,http']);
});

const createMarks = ({ linx }) => sql`create table WOSK_TEST_MARKS (DOC varchar(9))`.execute(linx.db);
const ofOneWorker = site({ SQL_CUPOM_INTEGRADO: 'INSERT INTO WOSK_TEST_MARKS (DOC) VALUES (:doc)' }, async (stack) => {
  await createMarks(stack);
  await stack.startWorker();
});

async function deliver(stack, doc) {
  await stack.cupomReaches(doc, 2);
  await markCupomIntegrado(stack.linx, { doc });
}

ofTwoWorkers('the delivering worker is killed', {
  begin: (stack) => stack.workers[0].stop('SIGKILL'),
  kind: 'no worker',
  title: /Integração parada/,
  command: 'wosk worker --roles protheus',
  end: startDelivering,
});

ofOneWorker('Protheus is down, and a retry of what failed does not hide it', {
  async begin(stack) {
    await stack.protheus.down();
    await stack.sell({ doc: '000001' }, { doc: '000002' }, { doc: '000003' });
  },
  kind: 'held',
  title: /Protheus fora do ar/,
  command: 'wosk resume protheus',
  meanwhile: (stack) => stack.wosk('queue', 'retry', '--all'),
  async end(stack) {
    await stack.protheus.up();
    for (const doc of ['000001', '000002', '000003']) await deliver(stack, doc);
  },
});

ofTwoWorkers('Temporal stops answering', {
  begin: (stack) => process.kill(stack.temporal.pid, 'SIGSTOP'),
  kind: 'temporal down',
  title: /Temporal fora do ar/,
  command: 'wosk doctor',
  meanwhile: (_stack, get) => until(async () => (await get('/healthz')).status === 503),
  end: (stack) => process.kill(stack.temporal.pid, 'SIGCONT'),
});

ofOneWorker('Protheus lacks a cupom that was delivered', {
  async begin(stack) {
    await stack.sell({ doc: '000011' }, { doc: '000012' });
    await Promise.all([deliver(stack, '000011'), stack.cupomReaches('000012', 2)]);
    await stack.wosk('reconcile', CUPONS);
  },
  kind: 'discrepancies',
  title: /Não consta no Protheus: 1/,
  command: 'wosk dismiss',
  async end(stack) {
    await deliver(stack, '000012');
    await stack.wosk('reconcile', CUPONS);
  },
});

ofOneWorker('a cupom has been suspended for days, and a retry does not make it young', {
  async begin(stack) {
    await stack.sell({ doc: '000021', cliente: '777' });
    const { token } = await stack.cupomReaches('000021', 3);
    const captured = { data_adicionado: ago(72 * HOUR), data: ago(72 * HOUR) };
    await stack.ledger.db.updateTable('wosk_queue').set(captured).where('token', '=', token).execute();
  },
  kind: 'stuck',
  title: /há muito tempo.*Suspenso/is,
  command: '--situacao 3',
  async meanwhile(stack) {
    await stack.wosk('queue', 'retry', '01SD0001', '21');
    await stack.cupomReaches('000021', { situacao: 3, version: 2 });
  },
  async end(stack) {
    await markClienteIntegrado(stack.linx, '777');
    await deliver(stack, '000021');
  },
});

ofOneWorker('a follow-up keeps failing', {
  async begin(stack) {
    await until(async () => (await stack.json('status', CUPONS))[0].followUps === 0);
    await sql`drop table WOSK_TEST_MARKS`.execute(stack.linx.db);
    await stack.sell({ doc: '000031' });
    await deliver(stack, '000031');
  },
  kind: 'follow-ups failing',
  title: /Baixa no LINX com falha/,
  command: 'wosk queue show',
  end: createMarks,
});
