import { setTimeout as sleep } from 'node:timers/promises';
import { useShop } from './shop';

const openShop = useShop();
const REFUSAL = 'Vendedora Zulmira bloqueada';

/** Posts a cupom while the ledger cannot take its verdict, and gives what the workflow's history is left with. */
async function refusedDuringOutage(shop) {
  await shop.sell({ doc: '000001' });
  shop.protheus.script(({ key }) => {
    if (!key) return undefined;
    jest.spyOn(shop.ledger, 'transaction').mockRejectedValueOnce(new Error('the ledger is down'));
    return { kind: 'reject', message: REFUSAL };
  });
  const { posted } = await shop.step('000001');
  expect(posted.verdict.message).toBe('Vendedora *** bloqueada');
  return { token: (await shop.item('000001')).token, posted };
}

test('the worker that got a verdict stores it whole once the ledger is back', async () => {
  const shop = await openShop();
  await shop.recorder.record(await refusedDuringOutage(shop));
  expect(await shop.item('000001')).toMatchObject({ mensagem: REFUSAL, retorno: expect.stringContaining(REFUSAL) });
});

test('a verdict that the worker and its run both bring back is stored once', async () => {
  const shop = await openShop();
  const fromHistory = await refusedDuringOutage(shop);
  await Promise.all([shop.recorder.storeKeptVerdicts(), shop.recorder.record(fromHistory)]);
  const attempts = await shop.ledger.db.selectFrom('wosk_attempt').select('reply').execute();
  expect(attempts).toEqual([{ reply: expect.stringContaining(REFUSAL) }]);
});

test('another worker stores it as the history has it', async () => {
  const shop = await openShop();
  await shop.anotherWorker().recorder.record(await refusedDuringOutage(shop));
  expect(await shop.item('000001')).toMatchObject({ cause: 'rejected', mensagem: 'Vendedora *** bloqueada' });
});

test('few verdicts wait for a slow commit, however quickly Protheus answers', async () => {
  const shop = await openShop({ PROTHEUS_CONCURRENCY: '1' });
  await shop.sell(...Array.from({ length: 12 }, (_, i) => ({ doc: String(i + 1) })));
  const { recorder, advance } = shop.anotherWorker();
  const { store } = recorder;
  recorder.store = (result) => sleep(300).then(() => store(result));
  const unrecorded = [];
  shop.protheus.script(async ({ key }) => {
    if (key) unrecorded.push((await shop.items()).filter(({ situacao }) => situacao === 1).length);
  });
  await Promise.all((await shop.items()).map(({ token }) => advance(token)));
  expect(unrecorded).toHaveLength(12);
  expect(Math.max(...unrecorded)).toBeLessThanOrEqual(3);
});
