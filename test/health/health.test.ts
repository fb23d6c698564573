import { FLAG_REFUSED } from '../../activities/capture/cycle';
import { findTroubles } from '../../activities/health/health';
import { commandFor } from '../../activities/health/trouble';
import { inPortuguese } from '../../activities/health/wording';
import { keepReconciliation, NOTHING_COMPARED } from '../../activities/jobs/reconcile/result';
import { insertCallbackWithoutIds } from '../../activities/ledger/callback-inbox';
import { markIfBehind } from '../../activities/ledger/claim-count';
import { writeStreaks } from '../../activities/ledger/holds';
import { dismissDiscrepancies } from '../../activities/ledger/discrepancies';
import { updateMonitor } from '../../activities/ledger/monitor';
import { timestamp } from '../../activities/platform/time';
import { ago, cupomParts, HOUR, seedItems } from '../report/seed';
import { freshContext } from '../support/context';
import { seedDiscrepancy, seedHealthy, seedWorker } from './seed';

const CUPOM = 'ProtheusCupomFiscal';
let context;
beforeEach(async () => (context = await freshContext()));
afterEach(() => context.drop());

const troubles = () => findTroubles(context, context.services);
const kinds = async () => (await troubles()).map(({ kind }) => kind);
const seedCupom = async (columns) => (await seedItems(context, CUPOM, [{ parts: cupomParts(1), ...columns }]))[0];

test('a ledger that no worker has touched is not well, nor one whose first capture has not ended', async () => {
  expect(await troubles()).toMatchObject([{ kind: 'no worker', roles: ['capture', 'illi', 'protheus'] }]);
  await seedWorker(context);
  expect(new Set(await kinds())).toEqual(new Set(['no capture yet']));
});

test('a service that the site has never run needs no worker', async () => {
  await seedWorker(context, { services: ['LojaCliente'], roles: ['capture', 'illi'] });
  await updateMonitor(context.ledger, 'LojaCliente', { finished_at: timestamp() });
  expect(await troubles()).toEqual([]);
});

describe('at a site where all was well', () => {
  beforeEach(() => seedHealthy(context));

  test('a worker whose sign has expired counts for nothing, and the backlog that follows is not told apart', async () => {
    await seedWorker(context, { roles: ['capture', 'illi'] });
    await seedWorker(context, { id: 'b', roles: ['protheus'] });
    expect(await troubles()).toEqual([]);
    await seedWorker(context, { id: 'b', roles: ['protheus'], validUntil: ago(1) });
    await seedCupom({ situacao: 0, cause: null, data: ago(2 * HOUR) });
    expect(await troubles()).toEqual([{ kind: 'no worker', roles: ['protheus'], services: [CUPOM] }]);
  });

  test('a site that has given out a callback token needs a worker that listens', async () => {
    context.settings.CALLBACK_TOKEN = 'x';
    await seedWorker(context, { roles: ['capture', 'illi', 'protheus'] });
    expect(await troubles()).toMatchObject([{ kind: 'no worker', roles: ['http'] }]);
  });

  test('Temporal is down only if some work has no worker that reaches it', async () => {
    await seedWorker(context, { id: 'b', reachesTemporal: false });
    expect(await kinds()).toEqual([]);
    await seedWorker(context, { roles: ['capture', 'illi'] });
    expect(await kinds()).toEqual(['temporal down']);
  });

  const holding = (branch) => ({
    ...{ since: ago(HOUR), failures: 2, kind: 'no verdict', reason: 'HTTP 504', branch },
    hold: { since: ago(HOUR), trialAt: ago(0), failedTrials: 1, trialsNotRun: 0 },
  });

  test('D6: a hold is a trouble while a record waits behind it, and stands for its symptoms', async () => {
    await writeStreaks(context.ledger.db, 'protheus', { all: holding(null), branches: {} });
    expect(await troubles()).toEqual([]);
    await seedCupom({ cause: 'unreachable', due_at: ago(-HOUR) });
    await seedItems(context, CUPOM, [{ parts: cupomParts(2), situacao: 0, cause: null, data: ago(2 * HOUR) }]);
    expect((await troubles()).map((trouble) => [inPortuguese(trouble).title, commandFor(trouble)])).toEqual([
      ['Protheus fora do ar', 'wosk resume protheus'],
    ]);
  });

  test("D6: a branch's hold names that branch alone", async () => {
    await writeStreaks(context.ledger.db, 'protheus', { branches: { A: holding('A'), B: holding('B') } });
    await seedCupom({ situacao: 0, cause: null, branch: 'B', due_at: ago(0) });
    expect((await troubles()).map(inPortuguese)).toMatchObject([{ title: 'Protheus fora do ar para a filial B' }]);
  });

  test('what a restore, a reconciliation, a flag and a callback leave is each told with its command', async () => {
    const { db } = context.ledger;
    await markIfBehind(db, 5);
    const found = { ...NOTHING_COMPARED, service: CUPOM, view: 'not believed', counts: { flagged: 2 } };
    await keepReconciliation(db, found);
    await updateMonitor(context.ledger, CUPOM, { mensagem: `${FLAG_REFUSED}: sem permissão` });
    await insertCallbackWithoutIds(db, '{}', 9);
    expect((await troubles()).map((trouble) => [trouble.kind, commandFor(trouble)])).toEqual([
      ['ledger behind', 'wosk settle-ledger'],
      ['flag refused', 'wosk doctor'],
      ['callbacks not understood', 'wosk doctor'],
      ['view not believed', `wosk reconcile ${CUPOM}`],
      ['flagged', `wosk takeover --service ${CUPOM} --since DATE`],
    ]);
  });

  test('a flag that was refused long ago does not hide that capture has stalled since', async () => {
    const refused = { mensagem: `${FLAG_REFUSED}: sem permissão`, finished_at: ago(3 * HOUR) };
    await updateMonitor(context.ledger, CUPOM, refused);
    expect(await troubles()).toMatchObject([{ kind: 'capture stalled' }]);
  });

  test('a failed capture shows while the next cycle runs', async () => {
    await updateMonitor(context.ledger, CUPOM, { situacao: 'executando', mensagem: 'Login failed' });
    expect(await troubles()).toEqual([{ kind: 'capture failed', service: CUPOM, detail: 'Login failed' }]);
  });

  test('a retry does not make a long suspension young', async () => {
    const { data_adicionado: since } = await seedCupom({ situacao: 3, cause: null, data_adicionado: ago(72 * HOUR) });
    expect(await troubles()).toMatchObject([{ kind: 'stuck', service: CUPOM, situacao: 3, count: 1, since }]);
  });

  test('a destination that hangs shows before its requests time out', async () => {
    await seedCupom({ situacao: 1, cause: null, data: ago(61_000) });
    expect(await kinds()).toEqual(['slow']);
  });

  test('an item without an answer is a trouble during its retry too', async () => {
    await seedCupom({ situacao: 1, cause: null, failures: 2 });
    expect(await kinds()).toEqual(['unanswered']);
  });

  test('a dismissed error and a dismissed discrepancy are no trouble', async () => {
    await seedItems(context, CUPOM, [{ parts: cupomParts(2), dismissed_at: ago(1) }]);
    const cupom = await seedCupom({ situacao: 2, cause: null });
    await seedDiscrepancy(context, cupom);
    expect(await troubles()).toMatchObject([{ kind: 'discrepancies', byKind: { 'not in Protheus': 1 } }]);
    await dismissDiscrepancies(context.ledger.db, cupom.token);
    expect(await troubles()).toEqual([]);
  });

  test("a follow-up is its own service's trouble from its second failure", async () => {
    const { token } = await seedCupom({ situacao: 2, cause: null });
    const { db } = context.ledger;
    await db
      .insertInto('wosk_follow_up')
      .values({ token, name: 'x', due_at: ago(0), failures: 1 })
      .execute();
    expect(await troubles()).toEqual([]);
    await db.updateTable('wosk_follow_up').set({ failures: 2 }).execute();
    expect(await troubles()).toEqual([{ kind: 'follow-ups failing', service: CUPOM, count: 1, token }]);
  });
});
