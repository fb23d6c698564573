/** On SQLite, whatever the test servers: its planner shows whether a query is written so that an index can serve it. */
import Database from 'better-sqlite3';
import { captureByKey } from '../../activities/capture/by-key';
import { runCycle } from '../../activities/capture/cycle';
import { claimDue, storeResults } from '../../activities/illi/claims';
import { itemPages } from '../../activities/ledger/items';
import { openLedger } from '../../activities/ledger/ledger';
import { openLinx } from '../../activities/linx/linx';
import { SERVICES } from '../../activities/services';
import { clienteSchema } from '../../activities/services/loja-cliente/pdv/contract';
import { anyDue } from '../../activities/ledger/due';
import { protheusCupomFiscal } from '../../activities/services/protheus-cupom-fiscal';
import { saveCliente } from '../../activities/services/loja-cliente/pdv/save';
import { lookUpBlockers } from '../../activities/protheus/dependencies';
import { timestamp } from '../../activities/platform/time';
import { clienteCode, sampleCfop, sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import { createSchema } from '../../sandbox/linx/schema';
import { insertCfops, insertClientes, insertCupons, seedReference } from '../../sandbox/linx/store';
import { loadSettings } from '../../workers/setup/configuration';
import { freshLedgerUrl } from '../support/ledger';

let context;
let files;
let ran = [];
const hooks = { onEnqueued() {}, signal: new AbortController().signal };

beforeAll(async () => {
  files = [await freshLedgerUrl(''), await freshLedgerUrl('')];
  const [linxUrl, ledgerUrl] = files.map(({ url }) => url);
  const log =
    (url) =>
    ({ query }) =>
      void ran.push({ url, query });
  const linx = await openLinx(linxUrl, { create: true, log: log(linxUrl) });
  const ledger = await openLedger(ledgerUrl, { migrate: true, log: log(ledgerUrl) });
  context = { linx, ledger, services: SERVICES, settings: loadSettings({ CAPTURE_LIMIT: '2' }, SERVICES) };
  await createSchema(linx);
  await seedReference(linx);
  const numbers = [1, 2, 3, 4, 5, 6, 7, 8, 9];
  await insertClientes(
    linx,
    numbers.map((n) => sampleCliente(n)),
  );
  await insertCfops(
    linx,
    numbers.map((n) => sampleCfop(n)),
  );
  const troca = { origins: [{ doc: '000099' }] };
  await insertCupons(
    linx,
    numbers.map((n) => sampleCupom({ doc: `00000${n}`, cliente: clienteCode(n), troca })),
  );
});
afterAll(async () => {
  await Promise.all([context.linx.close(), context.ledger.close()]);
  await Promise.all(files.map(({ drop }) => drop()));
});

/** The steps of the plan of each query that `work` runs. */
async function plansOf(work) {
  ran = [];
  await work();
  const steps = ran.flatMap(({ url, query: { sql, parameters } }) => {
    if (!/^(select|update|delete)/i.test(sql)) return [];
    const database = new Database(url.slice('sqlite:'.length));
    database.function('FX_REPLACE_CARACTER_ESPECIAL_NFE', { deterministic: true }, (name) => name);
    const plan = database.prepare(`explain query plan ${sql}`).all(parameters);
    database.close();
    return plan.map(({ detail }) => `${detail} in ${sql.replace(/^select.*? from/, '')}`);
  });
  expect(steps.length).toBeGreaterThan(0);
  return steps;
}

/** `SRC` is a page that was already read. A search by service alone walks all of that service's items. */
const SCAN = /^SCAN (?!SRC|CONSTANT)|AUTOMATIC|^SEARCH wosk_queue .*wosk_queue_state \(acao=\?\)/;
const scansOf = async (work) => (await plansOf(work)).filter((step) => SCAN.test(step));

describe.each(
  SERVICES.map((service, i) => [
    service.name,
    service,
    [
      [clienteCode(1), clienteCode(2)],
      ['1-1-0', '2-1-0'],
      ['01SD0001-000001-001', '01SD0002-000002-001'],
    ][i],
  ]),
)('%s', (_, service, keys) => {
  test('neither a busy cycle nor an idle one scans a table', async () => {
    expect(await scansOf(() => runCycle(context, service, hooks))).toEqual([]);
    expect(await scansOf(() => runCycle(context, service, hooks))).toEqual([]);
  });

  test('capture by key scans no table', async () => {
    expect(await scansOf(() => captureByKey(context, service, keys, { actor: 'test' }))).toEqual([]);
  });
});

test('claiming and settling neither scan nor sort', async () => {
  const steps = await plansOf(async () => {
    await anyDue(context.ledger.db, 'due_at', { acao: 'LojaCliente' });
    for (const pick of ['oldest', 'likeliest']) {
      const claims = await claimDue(context, 'LojaCliente', 2, pick);
      await storeResults(
        { ...context, destination: 'illi', services: ['LojaCliente'] },
        claims.map((claim) => ({ claim })),
      );
    }
  });
  expect(steps.filter((step) => SCAN.test(step) || step.includes('B-TREE'))).toEqual([]);
});

test("looking up a cupom's cliente and origins scans no table", async () => {
  const { conteudo } = await context.ledger.db
    .selectFrom('wosk_queue')
    .selectAll()
    .where('document', '=', '000001')
    .executeTakeFirst();
  expect(await scansOf(() => lookUpBlockers(context, protheusCupomFiscal, [JSON.parse(conteudo)]))).toEqual([]);
});

test('saving a customer from the PDV scans no table', async () => {
  const body = { CLIENTE_VAREJO: 'Ana', FILIAL: '1', PF_PJ: true, ESTRANGEIRO: false, CPF_CGC: '52998224725' };
  const save = () => saveCliente(context.linx, clienteSchema.parse(body), '');
  expect(await scansOf(() => save().then(save))).toEqual([]);
});

test('walking items that share one time seeks each page, and sorts nothing', async () => {
  const { db } = context.ledger;
  const filter = { acao: 'LojaCfopCaracteristica', situacao: 0, until: timestamp() };
  await db.updateTable('wosk_queue').set({ data: filter.until }).execute();
  const steps = await plansOf(async () => {
    for await (const page of itemPages(db, filter, [], 2)) expect(page.length).toBeLessThanOrEqual(2);
  });
  expect(steps.filter((step) => !/^SEARCH .*situacao=\? AND data/.test(step))).toEqual([]);
  expect(steps.join()).toContain('data=? AND rowid>?');
});
