import { runCycle } from '../../activities/capture/cycle';
import { protheusCupomFiscal as service } from '../../activities/services/protheus-cupom-fiscal';
import { runFollowUps } from '../../activities/services/protheus-cupom-fiscal/delivery/follow-ups';
import { recheck } from '../../activities/services/protheus-cupom-fiscal/delivery/recheck';
import { markClienteIntegrado, TABLE } from '../../sandbox/linx/store';
import { CPF, signal, useShop } from './shop';

const open = useShop();
const DOCS = ['1', '2', '3', '4', '5'];
const WORKS = `UPDATE ${TABLE.header} SET LQ_PDV = :doc WHERE LQ_DOC = :doc`;
const FAILS = 'UPDATE NO_SUCH_TABLE SET X = :doc';
const NOT_FOUND = { kind: 'raw', status: 404, body: { errorCode: 404, errorMessage: 'Not Found' } };

/** Gives a function that moves the clock ahead. */
function clock() {
  const now = Date.now.bind(Date);
  let ahead = 0;
  jest.spyOn(Date, 'now').mockImplementation(() => now() + ahead);
  return (ms) => void (ahead += ms);
}
afterEach(() => jest.restoreAllMocks());

/** Makes each statement that LINX refuses take as long as a request timeout, and counts them. */
function slowRefusals({ linx }) {
  const [pass, retrying, refused] = [clock(), linx.retrying.bind(linx), jest.fn()];
  jest.spyOn(linx, 'retrying').mockImplementation((work) =>
    retrying(work).catch((error) => {
      refused(pass(61_000));
      throw error;
    }),
  );
  return refused;
}

test('P10 a statement that times out for every cupom costs a run one wait, and holds up no other', async () => {
  const shop = await open({ SQL_CUPOM_INTEGRADO: FAILS, SQL_CUPOM_ECOMMERCE: WORKS });
  for (const doc of DOCS) await shop.send({ doc });
  const refused = slowRefusals(shop);
  expect(await runFollowUps(shop.context, signal)).toBe(5);
  expect(refused).toHaveBeenCalledTimes(1);
  await runFollowUps(shop.context, signal);
  expect((await shop.rows('wosk_follow_up')).filter(({ failures }) => failures === 1)).toHaveLength(2);
});

test('P1 a flag statement that times out on every page costs a cycle one wait', async () => {
  const shop = await open({ CAPTURE_LIMIT: '1', SQL_CUPOM_CAPTURADO: FAILS });
  await shop.write(...DOCS.map((doc) => ({ doc })));
  const refused = slowRefusals(shop);
  expect((await runCycle(shop.context, service, { onEnqueued() {}, signal })).enqueued).toBe(5);
  expect(refused).toHaveBeenCalledTimes(1);
  expect(await shop.rows('wosk_monitor')).toMatchObject([{ situacao: 'problema' }]);
});

test('P9 a part of the recheck that fails stops no other, and still fails the run', async () => {
  const shop = await open({ SQL_CUPOM_INTEGRADO: WORKS });
  await shop.send({ doc: '1' });
  await shop.send({ doc: '2', cliente: CPF });
  await markClienteIntegrado(shop.linx, [CPF]);
  await shop.ledger.db.updateTable('wosk_queue').set({ due_at: null }).execute();
  const restartOrphans = () => Promise.reject(new Error('visibility is down'));
  await expect(recheck(shop.context, { restartOrphans, onDue() {} }, signal)).rejects.toThrow('visibility is down');
  expect((await shop.item('2')).due_at).not.toBeNull();
  expect((await shop.rows('wosk_follow_up')).filter(({ due_at }) => due_at)).toEqual([]);
});

test('P1 a cupom that reads differently each time, as from a view with GETDATE(), is still sent', async () => {
  const shop = await open();
  await shop.send({ doc: '1', cliente: CPF });
  await markClienteIntegrado(shop.linx, [CPF]);
  const [rows, stop] = [shop.linx.rows.bind(shop.linx), new AbortController()];
  let reads = 0;
  jest.spyOn(shop.linx, 'rows').mockImplementation(async (...args) => {
    if (++reads > 100) stop.abort();
    return (await rows(...args)).map((row) => ('LQ_HORA' in row ? { ...row, LQ_HORA: `10:${10 + reads}` } : row));
  });
  await shop.sender.deliver((await shop.item('1')).token, stop.signal);
  expect(shop.protheus.postsOf('1')).toBe(1);
});

describe('D2 a wrong address', () => {
  /** Gives up on the cupom once Protheus has been asked about a few times and it has not gone. */
  async function attempt(shop, doc) {
    const stop = new AbortController();
    const probe = shop.client.probe.bind(shop.client);
    let probes = 0;
    const spy = jest.spyOn(shop.client, 'probe').mockImplementation((...args) => {
      if (++probes > 1) stop.abort();
      return probe(...args);
    });
    await shop.sender.deliver((await shop.item(doc)).token, stop.signal).finally(() => spy.mockRestore());
    return shop.item(doc);
  }

  test.each([
    [NOT_FOUND, 'rejected'],
    [{ kind: 'raw', status: 403, body: { message: 'Forbidden' } }, 'rejected'],
    [{ kind: 'html', status: 404 }, 'outcome unknown'],
    [{ kind: 'html', status: 403 }, 'outcome unknown'],
  ])('that answers %j costs one cupom, and the backlog goes once it is mended', async (behaviour, cause) => {
    const shop = await open();
    shop.protheus.script(() => behaviour);
    await shop.sell(...DOCS.slice(0, 3).map((doc) => ({ doc })));
    expect((await attempt(shop, '1')).cause).toBe(cause);
    const mensagem = expect.stringContaining('PROTHEUS_URL');
    expect(await attempt(shop, '2')).toMatchObject({ cause: 'unreachable', mensagem });
    expect((await attempt(shop, '3')).situacao).toBe(0);
    shop.protheus.script();
    for (const doc of ['2', '3']) expect((await shop.deliver(doc)).situacao).toBe(2);
    expect([(await shop.deliver('1')).cause, shop.protheus.postsOf('1')]).toEqual([cause, 1]);
  });

  test('is not suspected for ever where a healthy Protheus answers the GET in the same way', async () => {
    const shop = await open();
    const pass = clock();
    shop.protheus.script(({ method, key }) => (method === 'GET' || key.includes('-1-') ? NOT_FOUND : undefined));
    await shop.send({ doc: '1' });
    expect((await shop.send({ doc: '2' })).cause).toBe('unreachable');
    pass(60_000);
    expect((await shop.deliver('2')).situacao).toBe(2);
  });

  test("is not suspected for a 404 in the cupom's own words", async () => {
    const shop = await open();
    const refusal = { ...NOT_FOUND, body: { errorCode: 404, errorMessage: 'Produto não encontrado' } };
    shop.protheus.script(({ method }) => (method === 'GET' ? NOT_FOUND : refusal));
    for (const doc of DOCS) expect((await shop.send({ doc })).cause).toBe('rejected');
  });

  test('that only POSTs meet slows the backlog down', async () => {
    const shop = await open({ RETRY_FIRST: '1h', RETRY_MOST: '1h' });
    shop.onPost(NOT_FOUND);
    const docs = Array.from({ length: 12 }, (_, i) => `${i + 1}`);
    await shop.sell(...docs.map((doc) => ({ doc })));
    for (const doc of docs.slice(0, 11)) await shop.deliver(doc);
    await shop.sender.deliver((await shop.item('12')).token, AbortSignal.timeout(300));
    expect(shop.protheus.postsOf('12')).toBe(0);
  });
});
