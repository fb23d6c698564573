import { sampleCupom } from '../../sandbox/linx/samples';
import { insertCupons, markClienteIntegrado, TABLE } from '../../sandbox/linx/store';
import { textOf } from '../support/runs';
import { startStack } from '../support/stack';
import { until } from '../support/until';

const CPF = '52998224725';
const behaviours = new Map();
let stack;
beforeAll(async () => {
  stack = await startStack({ env: { CALLBACK_TIMEOUT: '4s' } });
  stack.protheus.script(({ body }) => behaviours.get(body?.LQ_DOC));
});
afterAll(() => stack.stop());

const reaches = (doc, expected) => stack.reaches(`01SD0001-${doc}`, expected);
const sell = (options, behaviour?) => (
  behaviours.set(options.doc, behaviour),
  insertCupons(stack.linx, [sampleCupom(options)])
);
const failureOf = (item) =>
  stack
    .run(item)
    .result()
    .catch((error) => error.cause);

async function deliveredOnce(doc) {
  const item = await reaches(doc, 2);
  await stack.run(item).result();
  expect(stack.protheus.postsOf(doc)).toBe(1);
  return item;
}

/** A history as text, with its payloads decoded. */
async function historyOf(item) {
  const { events } = await stack.run(item).fetchHistory();
  return { events, text: textOf(events) };
}

describe('side by side', () => {
  test.concurrent.each([
    ['11', {}],
    ['12', { when: 'early' }],
    ['13', { doubled: true }],
  ])('P6 cupom %s is settled by the callback %j', async (doc, plan) => {
    await sell({ doc }, { kind: 'callback', ...plan });
    await deliveredOnce(doc);
  });

  test.concurrent('P6 the timer makes an unknown outcome, and a late callback completes the same run', async () => {
    await sell({ doc: '14' }, { kind: 'callback', when: 'held' });
    const run = stack.run(await reaches('14', { situacao: 4, cause: 'outcome unknown' }));
    await until(async () => (await run.describe()).searchAttributes.WoskCause?.[0] === 'outcome unknown');
    await stack.protheus.releaseCallbacks(({ key }) => key.includes('-14-'));
    await deliveredOnce('14');
  });

  test.concurrent('P2 an incomplete cupom heals when its lines come', async () => {
    const { header, ...lines } = sampleCupom({ doc: '21' });
    await insertCupons(stack.linx, [{ header }]);
    await reaches('21', { situacao: 4, cause: 'incomplete' });
    await insertCupons(stack.linx, [lines]);
    await deliveredOnce('21');
  });

  test.concurrent('the release signal sends a suspended cupom', async () => {
    await sell({ doc: '22', cliente: '777' });
    await stack.run(await reaches('22', 3)).signal('release');
    await deliveredOnce('22');
  });

  test.concurrent('P8 both runs of a cycle fail', async () => {
    await sell({ doc: '31', troca: { origins: [{ doc: '32' }] } });
    await sell({ doc: '32', troca: { origins: [{ doc: '31' }] } });
    for (const doc of ['31', '32']) {
      expect(await failureOf(await reaches(doc, { cause: 'cycle' }))).toMatchObject({ type: 'cycle' });
      expect(stack.protheus.postsOf(doc)).toBe(0);
    }
  });

  test.concurrent('P3 a customer corrected behind the flag is sent by the run that was waiting', async () => {
    await sell({ doc: '41', cliente: '888' });
    const { token } = await reaches('41', 3);
    await markClienteIntegrado(stack.linx, '999');
    await stack.linx.transaction(async (tx) => {
      for (const [part, prefix] of [
        ['header', 'LQ'],
        ['itens', 'LR'],
        ['parcelas', 'L4'],
      ])
        await tx.updateTable(TABLE[part]).set(`${prefix}_CLIENTE`, '999').where(`${prefix}_DOC`, '=', '41').execute();
    });
    expect(await deliveredOnce('41')).toMatchObject({ token, chave: '01SD0001-41-001-999-01' });
  });

  test.concurrent('no history or log holds a name, a CPF or a code, through a wait and a refusal', async () => {
    const message = `Cliente ${CPF} ROSALINA TRINDADE (529.982.247-25) bloqueado`;
    await sell({ doc: '51', cliente: CPF, header: { LQ_NOMCLI: 'Rosalina Trindade' } }, { kind: 'reject', message });
    await reaches('51', 3);
    await markClienteIntegrado(stack.linx, CPF);
    const item = await reaches('51', { cause: 'rejected', mensagem: message });
    expect(await failureOf(item)).toMatchObject({ type: 'rejected', message: 'Cliente *** *** *** (***) bloqueado' });
    const { text } = await historyOf(item);
    expect(text).toContain('aguardando o cliente');
    expect(text + stack.workers[0].output.stdout).not.toMatch(/529\.?982\.?247|rosalina|trindade/i);
  });
});

test('a cupom of 500 items takes at most 16 events, which hold none of its content', async () => {
  await markClienteIntegrado(stack.linx, '11144477735');
  await sell({ doc: '61', cliente: '11144477735', items: 500, header: { LQ_NOMCLI: 'Rosalina Trindade' } });
  const { events, text } = await historyOf(await deliveredOnce('61'));
  expect(events.length).toBeLessThanOrEqual(16);
  expect(text).not.toMatch(/11144477735|rosalina|LR_PRODUTO/i);
});

test('D2 an outage and a pause leave the backlog unposted, and it all goes afterwards', async () => {
  const docs = ['71', '72', '73', '74', '75', '76'];
  await stack.protheus.down();
  await sell({ doc: '71' });
  await reaches('71', { situacao: 4, cause: 'unreachable' });
  await stack.wosk('pause', 'protheus');
  await stack.protheus.up();
  for (const doc of docs.slice(1)) await sell({ doc });
  const last = await reaches('76', 0);
  await stack.wosk('capture', 'ProtheusCupomFiscal');
  // The backlog waits in the ledger, where it costs Temporal nothing.
  await expect(stack.run(last).describe()).rejects.toThrow(/not found/);
  expect(docs.map((doc) => stack.protheus.postsOf(doc))).toEqual([0, 0, 0, 0, 0, 0]);
  await stack.wosk('resume', 'protheus');
  for (const doc of docs) await deliveredOnce(doc);
});

const rename = (from, to) => stack.ledger.db.schema.alterTable(from).renameTo(to).execute();

test('P4 a verdict that the ledger refuses goes to the history, with its ZB_ID, and is recorded later', async () => {
  const posted = until(() => stack.protheus.postsOf('81') === 1).then(() => rename('wosk_attempt', 'out_of_reach'));
  await sell(
    { doc: '81' },
    posted.then(() => ({ kind: 'callback', when: 'held' })),
  );
  const item = await reaches('81', 1);
  await until(async () => /"unrecorded".*"zbId"/s.test((await historyOf(item)).text));
  await rename('out_of_reach', 'wosk_attempt');
  await stack.protheus.releaseCallbacks();
  await deliveredOnce('81');
});

test('P4 a verdict that neither the ledger nor the history could take is recorded by the worker that has it', async () => {
  const posted = until(() => stack.protheus.postsOf('82') === 1).then(async () => {
    await rename('wosk_attempt', 'out_of_reach');
    await stack.run(await reaches('82', 1)).terminate();
  });
  await sell({ doc: '82' }, posted);
  const { token } = await reaches('82', 1);
  await until(() => new RegExp(`${token}.*verdict not recorded yet`).test(stack.workers[0].output.stdout));
  await rename('out_of_reach', 'wosk_attempt');
  await reaches('82', 2);
  expect(stack.protheus.postsOf('82')).toBe(1);
});
