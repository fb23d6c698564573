import { sampleCfop, sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import { insertCfops, insertClientes, insertCupons } from '../../sandbox/linx/store';
import { startStack } from '../support/stack';
import { until } from '../support/until';

let stack;
beforeAll(async () => void (stack = await startStack({ worker: false, env: { HTTP_PORT: '0' } })));
afterAll(() => stack.stop());
afterEach(() => Promise.all(stack.workers.map((worker) => worker.stop())));

const rowsOf = (acao) => stack.ledger.db.selectFrom('wosk_queue').selectAll().where('acao', '=', acao).execute();

test('each role and service runs apart, does only its part, and together they deliver', async () => {
  const cliente = sampleCliente(1);
  await insertClientes(stack.linx, [cliente]);
  await insertCfops(stack.linx, [sampleCfop(100)]);
  await insertCupons(stack.linx, [sampleCupom({ doc: '000001' })]);
  stack.protheus.script(() => ({ kind: 'callback', when: 'held' }));
  const [noIlli, noProtheus] = [{ ILLI_URL: '' }, { PROTHEUS_URL: '' }];

  const capture = await stack.startWorker(['--roles', 'capture'], { ...noIlli, ...noProtheus });
  for (const key of [cliente.CODIGO_CLIENTE, '100-1-0', '01SD0001-000001']) await stack.reaches(key, 0);
  expect(capture.output.stdout).not.toContain('listening');

  await stack.startWorker(['--roles', 'illi', '--services', 'LojaCliente'], noProtheus);
  await stack.reaches(cliente.CODIGO_CLIENTE, 2);
  expect(stack.protheus.stats.requests).toBe(0);

  await stack.startWorker(['--roles', 'protheus'], noIlli);
  await stack.reaches('01SD0001-000001', 5);

  const http = await stack.startWorker(['--roles', 'http'], { ...noIlli, ...noProtheus });
  const [, url] = /"url":"(.+?)"/.exec(http.output.stdout);
  stack.protheus.callbackTo({ url: `${url}/rest/callback_protheus`, token: stack.env.CALLBACK_TOKEN });
  await stack.protheus.releaseCallbacks();
  await stack.run(await stack.reaches('01SD0001-000001', 2)).result();
  expect(await stack.item('100-1-0')).toMatchObject({ situacao: 0 });
}, 120_000);

test('SIGTERM lets each POST in flight be recorded, and hands unsent ILLI claims back', async () => {
  const clientes = Array.from({ length: 20 }, (_, i) => sampleCliente(100 + i));
  let answer;
  const held = new Promise((resolve) => (answer = () => resolve(undefined)));
  for (const destination of [stack.illi, stack.protheus])
    destination.script(({ method }) => (method === 'POST' ? held : undefined));
  await insertClientes(stack.linx, clientes);
  await insertCupons(stack.linx, [sampleCupom({ doc: '000002' })]);
  const patient = { ILLI_CONCURRENCY: '2', ILLI_TIMEOUT: '1m', PROTHEUS_TIMEOUT: '1m' };
  const worker = await stack.startWorker(['--services', 'LojaCliente,ProtheusCupomFiscal'], patient);
  const inSituacao = async (n) => (await rowsOf('LojaCliente')).filter(({ situacao }) => situacao === n).length;
  await until(async () => stack.illi.stats.concurrency === 2 && (await inSituacao(1)) > 2);
  await until(() => stack.protheus.postsOf('000002') === 1);

  const before = await inSituacao(2);
  const ended = worker.stop();
  await until(() => worker.output.stdout.includes('"msg":"stopping"'));
  answer();
  expect(await ended).toMatchObject({ status: 0, stderr: '' });

  expect(await stack.item('01SD0001-000002')).toMatchObject({ situacao: 2 });
  expect([await inSituacao(0), await inSituacao(1), await inSituacao(2)]).toEqual([18, 0, before + 2]);

  await stack.startWorker();
  await until(async () => (await inSituacao(2)) === before + 20);
  await stack.run(await stack.item('01SD0001-000002')).result();
  expect(stack.protheus.postsOf('000002')).toBe(1);
  for (const { CODIGO_CLIENTE } of clientes)
    expect(stack.illi.requests.filter(({ key }) => key === CODIGO_CLIENTE)).toHaveLength(1);
}, 120_000);
