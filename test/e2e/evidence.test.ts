/** A cupom is "delivered" or "refused" only on evidence, and is never posted by a guess. */
import { sampleCupom } from '../../sandbox/linx/samples';
import { insertCupons, markCupomIntegrado, TABLE } from '../../sandbox/linx/store';
import { eventsOf, rests, textOf } from '../support/runs';
import { startBlackBox } from '../support/stack';
import { backUp } from '../support/stores';
import { until } from '../support/until';

const CUPONS = 'ProtheusCupomFiscal';
const PARTS = { header: 'LQ', itens: 'LR', parcelas: 'L4' };
const behaviours = new Map();
let stack;
beforeAll(async () => {
  stack = await startBlackBox({ protheus: { auth: 'oauth2' }, env: { PROTHEUS_AUTH: 'oauth2' } });
  stack.protheus.script((request) => behaviours.get(request.body?.LQ_DOC)?.(request));
}, 120_000);
afterAll(() => stack.stop());

const reconcile = async () => (await stack.json('reconcile', CUPONS))[0];
const story = async (...item) => (await stack.wosk('queue', 'show', ...item)).stdout;
const updateHeader = (doc, changes) =>
  stack.linx.db.updateTable(TABLE.header).set(changes).where('LQ_DOC', '=', doc).execute();

/** Gives the cupom's key to other rows, all at once. */
async function replace(rows) {
  await stack.linx.transaction(async (tx) => {
    for (const [part, prefix] of Object.entries(PARTS)) {
      await tx.deleteFrom(TABLE[part]).where(`${prefix}_DOC`, '=', rows.header.LQ_DOC).execute();
      await tx.insertInto(TABLE[part]).values(rows[part]).execute();
    }
  });
}

/** Delivers one more cupom, so that whatever was due before it has had its turn. */
async function deliverAnother(doc) {
  await stack.sell({ doc });
  await stack.cupomReaches(doc, 2);
}

// First, while Protheus's view is still empty.
describe('P13 cupons that are flagged in LINX and are not in the ledger', () => {
  const strangers = ['000101', '000102', '000103'];
  const posts = () => strangers.map((doc) => stack.protheus.postsOf(doc));
  beforeAll(async () => {
    await deliverAnother('000100');
    await insertCupons(
      stack.linx,
      strangers.map((doc) => sampleCupom({ doc, header: { CAPTURADO_ISNAPP: 1 } })),
    );
  });

  test('are not taken over on the word of a view that lists nothing that was delivered', async () => {
    const takeover = await stack.wosk('takeover', '--since', '2020-01-01', '--apply');
    expect(takeover).toMatchObject({ status: 1, stderr: expect.stringContaining('CUPOM_INTEGRADO') });
    expect(await stack.item('01SD0001-000101')).toBeUndefined();
  });

  test('are not posted by reconcile while that view is empty', async () => {
    await reconcile();
    await deliverAnother('000104');
    expect(posts()).toEqual([0, 0, 0]);
  });

  test('are listed, and still not posted, where a true view lacks them', async () => {
    for (const doc of ['000100', '000101', '000104']) await markCupomIntegrado(stack.linx, { doc });
    const { counts } = await reconcile();
    await deliverAnother('000105');
    expect({ posts: posts(), counts }).toMatchObject({ posts: [0, 0, 0], counts: { flagged: 2, missed: 0 } });
  });
});

test("P6 a ZB_ID that is used again settles its new cupom, though the callback beats that cupom's reply", async () => {
  behaviours.set('000201', () => ({ kind: 'callback', zbId: '77', reject: 'Produto 6104101 bloqueado' }));
  behaviours.set('000202', () => ({ kind: 'callback', zbId: '77', when: 'early' }));
  await stack.sell({ doc: '000201' });
  await stack.cupomReaches('000201', { cause: 'rejected' });

  await stack.sell({ doc: '000202' });
  const both = () => Promise.all(['000201', '000202'].map((doc) => stack.item(`01SD0001-${doc}`)));
  await until(async () => (await both()).some((item) => item?.situacao === 2));
  expect(await both()).toMatchObject([{ situacao: 4, cause: 'rejected' }, { situacao: 2 }]);
});

test('P6 a callback with nothing but its ids is no success', async () => {
  behaviours.set('000203', () => ({ kind: 'callback', reject: 'Produto 6104101 bloqueado', says: {} }));
  await stack.sell({ doc: '000203' });
  await until(async () => [2, 4].includes((await stack.item('01SD0001-000203'))?.situacao));
  expect(await stack.item('01SD0001-000203')).toMatchObject({ situacao: 4, cause: 'outcome unknown' });
});

test('P4 a cupom that was booked behind a generic 500 is posted again by neither retry nor reconcile', async () => {
  const body = { code: 500, message: 'Internal Server Error' };
  behaviours.set('000301', () => ({ kind: 'raw', status: 500, body, commit: true }));
  await stack.sell({ doc: '000301' });
  await stack.cupomReaches('000301', 4);
  behaviours.delete('000301');

  await stack.wosk('queue', 'retry', '01SD0001', '301');
  await updateHeader('000301', { DATA_PARA_TRANSFERENCIA: stack.linx.dialect.now });
  await reconcile();
  await deliverAnother('000302');
  expect(stack.protheus.postsOf('000301')).toBe(1);
  await stack.cupomReaches('000301', { cause: 'outcome unknown' });
});

describe('P14 a delivered cupom', () => {
  const filial = '01SD0002';
  const sold = sampleCupom({ doc: '000401', filial, items: 1 });
  beforeAll(async () => {
    const docs = ['000401', '000402', '000403'];
    await stack.sell(...docs.map((doc) => ({ doc, filial: doc === '000401' ? filial : undefined, items: 1 })));
    for (const cupom of [{ doc: '000401', filial }, { doc: '000402' }, { doc: '000403' }]) {
      await stack.reaches(`${cupom.filial ?? '01SD0001'}-${cupom.doc}`, 2);
      await markCupomIntegrado(stack.linx, cupom);
    }
  });
  /** Waits until capture has read the cupom again, and has flagged it. */
  const flagged = (doc) =>
    until(() =>
      stack.linx.db
        .selectFrom(TABLE.header)
        .selectAll()
        .where('LQ_DOC', '=', doc)
        .where('CAPTURADO_ISNAPP', '=', 1)
        .executeTakeFirst(),
    );

  test('that changes in LINX is a discrepancy, with the command that dismisses it', async () => {
    await replace(sampleCupom({ doc: '000401', filial, items: 3 }));
    await flagged('000401');
    expect(await story(filial, '401')).toMatch(/discrepancy/i);
    expect((await stack.wosk('status')).stdout).toMatch(/discrepanc.*wosk dismiss/is);
    expect(stack.protheus.postsOf('000401', { filial })).toBe(1);
  });

  test('counts in reconcile for the amount that was sent', async () => {
    const { ledger, linx } = (await reconcile()).days.find(({ branch }) => branch === filial);
    expect(Number(ledger.total)).toBe(sold.header.LQ_VLRTOT);
    expect(Number(linx.total)).toBeGreaterThan(Number(ledger.total));
  });

  test('whose key a second sale takes is a discrepancy, until an operator dismisses it with a reason', async () => {
    const { LQ_KEYNFCE } = sampleCupom({ doc: '999999' }).header;
    await replace(sampleCupom({ doc: '000402', items: 1, header: { LQ_KEYNFCE, LQ_HORA: '09:00' } }));
    await flagged('000402');
    expect(await story('01SD0001', '402')).toMatch(/discrepancy/i);

    const { token } = await stack.item('01SD0001-000402');
    expect((await stack.wosk('dismiss', token)).status).toBe(1);
    expect((await stack.wosk('dismiss', token, '--reason', 'Lançado à mão')).status).toBe(0);
    expect(await story(token)).toContain('Lançado à mão');
    expect(stack.protheus.postsOf('000402')).toBe(1);
  });

  test('that only gets a new stamp is none', async () => {
    await updateHeader('000403', { DATA_PARA_TRANSFERENCIA: stack.linx.dialect.now, CAPTURADO_ISNAPP: 0 });
    await flagged('000403');
    expect(await story('01SD0001', '403')).not.toMatch(/discrepancy/i);
  });
});

test('D4 an OAuth2 token that a callback echoes reaches neither the ledger nor Temporal', async () => {
  let token;
  behaviours.set('000501', ({ headers }) => {
    token = headers.authorization.replace('Bearer ', '');
    return { kind: 'callback', reject: `Acesso negado para ${token}` };
  });
  await stack.sell({ doc: '000501' });
  const run = await rests(stack.run(await stack.cupomReaches('000501', { cause: 'rejected' })));
  await until(async () => textOf(await eventsOf(run)).includes('Acesso negado'));
  const stored = { ledger: await backUp(stack.ledger.db), history: await eventsOf(run), log: stack.workers[0].output };
  expect(Object.keys(stored).filter((place) => textOf(stored[place]).includes(token))).toEqual([]);
});
