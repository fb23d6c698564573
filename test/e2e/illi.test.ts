import { sampleCfop, sampleCliente } from '../../sandbox/linx/samples';
import { insertCfops, insertClientes, updateCliente } from '../../sandbox/linx/store';
import { range } from '../capture/rig';
import { startStack } from '../support/stack';
import { until } from '../support/until';

const SERVICES = ['--services', 'LojaCliente,LojaCfopCaracteristica'];

let stack;
beforeAll(async () => void (stack = await startStack({ worker: false })));
afterAll(() => stack.stop());

test.each([
  ['UTC', 1],
  ['Asia/Tokyo', 2],
])('C4 under TZ=%s the digits stored are the digits sent', async (TZ, n) => {
  await stack.workers.at(-1)?.stop();
  // São Paulo skipped the first of these hours, and lived the second twice.
  const dates = { ANIVERSARIO: '2017-10-15 00:00:00.000', CADASTRAMENTO: '2018-02-17 23:30:00.000' };
  const stamp = await stack.linx.now();
  const cliente = sampleCliente(n, { ...dates, DATA_PARA_TRANSFERENCIA: stamp });
  await insertClientes(stack.linx, [cliente]);
  await insertCfops(stack.linx, [sampleCfop(n, { DATA_PARA_TRANSFERENCIA: `202${n}-12-31 23:59:59.997` })]);
  await stack.startWorker(SERVICES, { TZ });

  await Promise.all([stack.reaches(cliente.CODIGO_CLIENTE, 2), stack.reaches(`${n}-1-0`, 2)]);
  expect(stack.illi.clientes.get(cliente.CODIGO_CLIENTE)).toMatchObject({
    data_nascimento: '2017-10-15 00:00:00',
    data_cadastro: '2018-02-17 23:30:00',
    data: stamp.slice(0, 19),
  });
  expect(stack.illi.cfops.get(`${n}-1-0`).DATA_PARA_TRANSFERENCIA).toBe(`202${n}-12-31 23:59:59`);

  // Behind the cursor, so only an overlap that was reckoned rightly finds it.
  const late = sampleCliente(0, { CODIGO_CLIENTE: `00${n}`, DATA_PARA_TRANSFERENCIA: stamp });
  await insertClientes(stack.linx, [late]);
  await stack.reaches(late.CODIGO_CLIENTE, 2);
});

test('D2 an outage mends itself, and ILLI ends with the newest version of each customer', async () => {
  await stack.illi.down();
  const clientes = range(100, 100).map((n) => sampleCliente(n));
  const code = clientes[0].CODIGO_CLIENTE;
  await insertClientes(stack.linx, clientes);
  await stack.reaches(code, { situacao: 4, cause: 'unreachable' });
  await updateCliente(stack.linx, code, { OBS: 'mais novo' });
  await stack.illi.up();
  await until(() => clientes.every(({ CODIGO_CLIENTE }) => stack.illi.clientes.has(CODIGO_CLIENTE)));
  await until(() => stack.illi.clientes.get(code).complemento === 'mais novo');
  await stack.reaches(code, 2);
});

test("C7 no customer's code is in a history or a log", async () => {
  const texts = stack.workers.map(({ output }) => output.stdout + output.stderr);
  for await (const { history } of stack.client.workflow.list().intoHistories())
    texts.push(JSON.stringify(history, (_, value) => (value?.data && value.metadata ? atob(value.data) : value)));
  expect(texts.join()).toContain('\\"delivered\\"');
  expect([...stack.illi.clientes.keys()].filter((code) => code.length === 11 && texts.join().includes(code))).toEqual(
    [],
  );
});
