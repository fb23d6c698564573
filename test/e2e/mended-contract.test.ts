import { startBlackBox } from '../support/stack';
import { until } from '../support/until';

let stack;
beforeAll(async () => void (stack = await startBlackBox({ protheus: { callback: { when: 'lost' } } })));
afterAll(() => stack?.stop());

test('callbacks of another shape are kept, show in status, and settle their cupons once the contract fits', async () => {
  const callBack = (body) =>
    fetch(`${stack.url}/rest/callback_protheus`, {
      method: 'POST',
      headers: { authorization: `Bearer ${stack.env.CALLBACK_TOKEN}` },
      // Bytes, so that fetch sends no content type.
      body: Buffer.from(JSON.stringify(body)),
    });
  await stack.sell({ doc: '1' });
  await stack.cupomReaches('1', 5);
  stack.protheus.script(({ key }) => key && { kind: 'raw', body: { loja: '01SD0001', numero: 'B' } });
  await stack.sell({ doc: '2' });
  await stack.cupomReaches('2', { cause: 'outcome unknown' });
  for (const numero of ['000000001', 'B']) {
    expect((await callBack({ loja: '01SD0001', numero, situacao: 'P' })).status).toBe(200);
  }
  expect((await stack.wosk('status')).stdout).toContain('CALLBACKS NOT UNDERSTOOD: 2');

  await stack.workers[0].stop();
  const reply = { filial: 'loja', id: 'numero', success: { situacao: 'P' } };
  await stack.startWorker([], { PROTHEUS_CONTRACT: JSON.stringify({ reply }) });
  for (const doc of ['1', '2']) {
    const run = stack.run(await stack.cupomReaches(doc, 2));
    await until(async () => (await run.describe()).status.name === 'COMPLETED');
    expect(stack.protheus.postsOf(doc)).toBe(1);
  }
  expect((await stack.wosk('status')).stdout).not.toContain('NOT UNDERSTOOD');
});
