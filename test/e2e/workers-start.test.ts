import { freePort } from '../../sandbox/ports';
import { startTemporal } from '../../sandbox/temporal';
import endpoint from '../cases/endpoint.json';
import { freshLedgerUrl } from '../support/ledger';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { runWosk, spawnWosk } from '../support/wosk';

let stack, temporal;
beforeAll(async () => {
  stack = await startStack({ worker: false });
  await stack.temporal.stop();
});
afterAll(() => stack.stop().finally(() => temporal?.stop()));

const post = (path, token, body) =>
  fetch(stack.url + path, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
const callBack = () => post('/rest/callback_protheus', 'test-callback', { ZB_FILIAL: '01SD0001', ZB_ID: '1' });
const health = async () => (await fetch(`${stack.url}/healthz`)).status;

async function startWithoutTemporal() {
  const worker = spawnWosk(['worker'], stack.env);
  stack.workers.push(worker);
  await until(() => worker.output.stdout.includes('waiting for Temporal'));
  return worker;
}

test('one message lists every missing or wrong setting', async () => {
  const { status, stderr } = await runWosk(['worker'], { HTTP_PORT: 'web', TEMPORAL_ADDRESS: 'http://127.0.0.1:7233' });
  expect(status).toBe(1);
  const named = stderr.match(/(?<=^ {2})\w+/gm).sort();
  expect(named).toEqual(['HTTP_PORT', 'ILLI_URL', 'LEDGER_URL', 'LINX_URL', 'PROTHEUS_URL', 'TEMPORAL_ADDRESS']);
});

test('a missing view is named', async () => {
  const result = await runWosk(['worker'], { ...stack.env, VIEW_CUPOM_TROCA: 'NO_SUCH_VIEW' });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('needs the table or view NO_SUCH_VIEW') });
});

test('a role with no service to deliver is refused', async () => {
  const result = await stack.wosk('worker', '--roles', 'illi', '--services', 'ProtheusCupomFiscal');
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('role illi') });
});

test('the PDV is served while Temporal is down, and the worker joins when it comes up', async () => {
  await startWithoutTemporal();
  expect(await health()).toBe(503);
  const cliente = { ...endpoint.base, CIDADE: 'São Paulo', PAIS: 'BRASIL' };
  expect((await post('/rest/cliente', 'test-pdv', cliente)).status).toBe(200);
  // Nothing yet says that this is the right ledger.
  expect((await callBack()).status).toBe(503);

  temporal = await startTemporal({ port: stack.temporal.port });
  await stack.reaches(cliente.CPF_CGC, 2);
  expect(await health()).toBe(200);
});

test('a worker refuses a ledger other than the one that its namespace uses', async () => {
  const stray = await freshLedgerUrl();
  const env = { ...stack.env, LEDGER_URL: stray.url, HTTP_PORT: String(await freePort()) };
  const result = await runWosk(['worker'], env).finally(stray.drop);
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('LEDGER_URL is not the ledger') });
});

test('a namespace that does not exist gives the command', async () => {
  const result = await runWosk(['worker'], { ...stack.env, HTTP_PORT: '0', TEMPORAL_NAMESPACE: 'lojas' });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('namespace create --namespace lojas') });
});

test('SIGTERM ends a worker whose Temporal has gone, and the next one stores callbacks without it', async () => {
  await temporal.stop();
  expect((await stack.workers[0].stop()).status).toBe(0);
  const next = await startWithoutTemporal();
  expect((await callBack()).status).toBe(200);
  expect((await next.stop()).status).toBe(0);
});
