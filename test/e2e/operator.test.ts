import { readMonitor } from '../../activities/ledger/monitor';
import { sampleCfop, sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import { insertCfops, insertClientes, insertCupons } from '../../sandbox/linx/store';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { spawnWosk } from '../support/wosk';

const CUPONS = 'ProtheusCupomFiscal';
let stack;
// No cycle comes by itself, so whatever moves was moved by a command.
beforeAll(async () => {
  stack = await startStack({ env: { CAPTURE_INTERVAL: '3650d' } });
  // But for the first of each service, which a new Schedule runs at once.
  for (const { name } of stack.services)
    await until(async () => (await readMonitor(stack.ledger.db, name)).finished_at);
}, 120_000);
afterAll(() => stack.stop());

const wosk = (line) => stack.wosk(...line.split(' '));
const says = (status, stream, text) => ({ status, [stream]: expect.stringMatching(text) });
const sell = (...cupons) =>
  insertCupons(
    stack.linx,
    cupons.map((cupom) => sampleCupom(cupom)),
  );

test('cupons that failed for one cause are found, understood and retried together', async () => {
  stack.protheus.script(({ key }) => key && { kind: 'reject', message: `Produto ${key} \x1b[2Jbloqueado` });
  await sell({ doc: '000123' }, { doc: '000123', filial: '01SD0002' });
  expect(await wosk(`capture ${CUPONS} --wait`)).toMatchObject(
    says(0, 'stdout', /2 enqueued.*0 delivered, 2 in error/s),
  );

  const shown = await wosk('queue show 01SD0001 123');
  expect(shown).toMatchObject(
    says(0, 'stdout', /error \(rejected\).*bloqueado.*workflows\/cupom%2F01SD0001.*Attempts/s),
  );
  expect(shown.stdout).not.toContain('\x1b');
  expect(await wosk('queue retry 123')).toMatchObject(says(1, 'stderr', /01SD0002.*matches 2 items/s));

  const [{ errors }] = JSON.parse((await wosk(`status ${CUPONS} --json`)).stdout);
  const retry = `queue retry --group ${errors[0].messages[0].id}`;
  stack.protheus.script();
  expect(await wosk(`${retry} --dry-run`)).toMatchObject(says(0, 'stdout', /Would read 2 items/));
  expect(await wosk(retry)).toMatchObject(says(0, 'stdout', /^2 enqueued/));
  for (const filial of ['01SD0001', '01SD0002']) {
    await stack.reaches(`${filial}-000123`, 2);
    expect(stack.protheus.postsOf('000123', { filial })).toBe(2);
  }
}, 120_000);

test('P4: an unknown outcome is resent by filter only with its cause and its count', async () => {
  stack.protheus.script(({ key }) => key && { kind: 'drop' });
  await sell({ doc: '000200' });
  await wosk(`capture ${CUPONS} 01SD0001-000200-001`);
  await stack.reaches('01SD0001-000200', { cause: 'outcome unknown' });
  stack.protheus.script();

  const force = 'queue retry --cause outcome-unknown --force';
  const refused = ['queue retry 200', 'queue retry --all --force', force, `${force} --expect 2`];
  expect(await Promise.all(refused.map(wosk))).toMatchObject([
    says(1, 'stdout', /1 protected/),
    says(1, 'stderr', /one --cause/),
    says(1, 'stderr', /--expect/),
    says(1, 'stderr', /names 1 item, not 2/),
  ]);
  expect(stack.protheus.postsOf('000200')).toBe(1);
  await wosk(`${force} --expect 1`);
  await stack.reaches('01SD0001-000200', 2);
}, 120_000);

test('a troca shows its chain of blockers, and follows its origin once that is released', async () => {
  await sell({ doc: '000300', cliente: '52998224725' }, { doc: '000301', troca: { origins: [{ doc: '000300' }] } });
  await wosk(`capture ${CUPONS} --wait`);
  expect((await wosk('queue show 301')).stdout).toMatch(/cupom 01SD0001-000300-001: suspended\n.*cliente 52998224725/);
  await wosk('queue release 01SD0001 300');
  await stack.reaches('01SD0001-000301', 2);
}, 120_000);

test('a paused destination gets nothing while a pasted list is captured, with its bad keys named', async () => {
  await insertClientes(stack.linx, [
    sampleCliente(1, { CODIGO_CLIENTE: '00123' }),
    sampleCliente(2, { CODIGO_CLIENTE: '00456' }),
  ]);
  await wosk('pause illi');
  const capture = spawnWosk(['capture', 'LojaCliente', '--file', '-', '--wait'], stack.env);
  capture.child.stdin.end('Código\r\n00123\r\n456\r\n');
  expect(await capture.done).toMatchObject({
    ...says(1, 'stdout', /1 enqueued.*Not found in LINX: 456. LINX has 00456: the leading zeros/s),
    ...says(1, 'stderr', /wosk resume illi/),
  });
  expect(stack.illi.clientes.size).toBe(0);
  await wosk('resume illi');
  await stack.reaches('00123', 2);
}, 120_000);

test('captures asked for together each get a cycle, and one with no worker says so', async () => {
  await insertCfops(stack.linx, [sampleCfop(100)]);
  const together = await Promise.all([1, 2].map(() => wosk('capture LojaCfopCaracteristica --json')));
  // A cycle that an earlier command prompted may be the one that takes the row.
  expect(together.map(({ status }) => status)).toEqual([0, 0]);
  expect(await stack.item('100-1-0')).toMatchObject({ version: 1 });
  const manual = `WorkflowId = 'capture/LojaCfopCaracteristica/manual'`;
  await until(async () => (await stack.client.workflow.count(manual)).count === 2);
  await stack.workers[0].stop();
  expect(await wosk('capture LojaCliente --timeout 1s')).toMatchObject(says(1, 'stderr', /No worker/));
}, 120_000);
