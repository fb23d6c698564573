import { markClienteIntegrado } from '../../sandbox/linx/store';
import { CPF, useShop } from './shop';

const open = useShop();
const DOCS = ['1', '2', '3', '4', '5'];
const FAILS = 'UPDATE NO_SUCH_TABLE SET X = :doc';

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

test('P1 a flag statement that times out on every page costs a cycle one wait', async () => {
  const shop = await open({ CAPTURE_LIMIT: '1', SQL_CUPOM_CAPTURADO: FAILS });
  await shop.write(...DOCS.map((doc) => ({ doc })));
  const refused = slowRefusals(shop);
  await expect(shop.cycle()).rejects.toThrow('refused to flag');
  expect(await shop.items()).toHaveLength(5);
  expect(refused).toHaveBeenCalledTimes(1);
  expect(await shop.rows('wosk_monitor')).toMatchObject([{ situacao: 'problema' }]);
});

test('P1 a cupom that reads differently each time, as from a view with GETDATE(), is still sent', async () => {
  const shop = await open();
  await shop.send({ doc: '1', cliente: CPF });
  await markClienteIntegrado(shop.linx, [CPF]);
  const rows = shop.linx.rows.bind(shop.linx);
  let reads = 0;
  jest.spyOn(shop.linx, 'rows').mockImplementation(async (...args) => {
    if (++reads > 100) throw new Error('It is read for ever');
    return (await rows(...args)).map((row) => ('LQ_HORA' in row ? { ...row, LQ_HORA: `10:${10 + reads}` } : row));
  });
  await shop.deliver('1');
  expect(shop.protheus.postsOf('1')).toBe(1);
});
