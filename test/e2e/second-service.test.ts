import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sql } from 'kysely';
import { sampleCliente } from '../../sandbox/linx/samples';
import { insertClientes } from '../../sandbox/linx/store';
import {
  buildWithPedido,
  createPedidoTables,
  insertPedido,
  PEDIDO_RESOURCE,
  pedidoDefinition,
} from '../support/pedido';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { runWosk } from '../support/wosk';

const cliente = sampleCliente(1);
let stack, build;

const run = (statement) => statement.execute(stack.linx.db);
const wosk = (...args) => runWosk(args, stack.env, build.command);
const posts = (num) => stack.protheus.posts.get(`01SD0001-${num}`) ?? 0;

const order = (num, cliente = '') => insertPedido(stack.linx, num, { cliente });

beforeAll(async () => {
  const protheus = { resources: PEDIDO_RESOURCE };
  [stack, build] = await Promise.all([startStack({ worker: false, protheus }), buildWithPedido()]);
  await createPedidoTables(stack.linx);
  await stack.startWorker([], {}, build.command);
});
afterAll(() => Promise.all([stack.stop(), build.remove()]));

test("the guide's definition is under 60 lines", () => {
  expect(pedidoDefinition().split('\n').length).toBeLessThan(60);
});

test('a pedido waits for another service, then for its callback, and is posted once beside a cupom of its number', async () => {
  await stack.sell({ doc: '000007' });
  const cupom = await stack.cupomReaches('000007', 2);
  stack.protheus.script(({ key }) => key && { kind: 'callback', when: 'held' });
  await order('000007', cliente.CODIGO_CLIENTE);
  const pedido = () =>
    stack.ledger.db.selectFrom('wosk_queue').selectAll().where('acao', '=', 'ProtheusPedido').executeTakeFirst();
  const reaches = (situacao) => until(async () => (await pedido())?.situacao === situacao);
  await reaches(3);
  expect(posts('000007')).toBe(0);

  await insertClientes(stack.linx, [cliente]);
  await reaches(5);
  await stack.protheus.releaseCallbacks();
  await reaches(2);
  stack.protheus.script();
  const handle = stack.client.workflow.getHandle(`pedido/01SD0001-000007/${(await pedido()).token}`);
  await handle.result();
  expect(JSON.stringify(await handle.fetchHistory())).not.toContain(cliente.CODIGO_CLIENTE);
  expect(stack.protheus.accepted.at(-1).body).toMatchObject({ C5_NUM: '000007', ITENS: [{ C6_QTDVEN: 2 }] });
  expect([posts('000007'), stack.protheus.postsOf('000007')]).toEqual([1, 1]);
  expect(await stack.item('01SD0001-000007-001')).toEqual(cupom);
});

test('its refusal is in the report, the status and the panel, beside the cupons', async () => {
  stack.protheus.script(({ key }) => key && { kind: 'reject', message: 'Produto CAMISA bloqueado' });
  await order('000008');
  const { token } = await stack.reaches('01SD0001-000008', { cause: 'rejected' });
  const report = join(build.folder, 'report.txt');
  await wosk('report', '--out', report);
  expect(await readFile(report, 'utf8')).toMatch(/ProtheusPedido[^]*000008[^]*CAMISA bloqueado/);
  expect((await wosk('status')).stdout).toMatch(/ProtheusCupomFiscal[^]*ProtheusPedido[^]*CAMISA bloqueado/);
  const page = async (path) =>
    (await fetch(stack.url + path, { headers: { authorization: 'Bearer test-operator' } })).text();
  expect(await page('/painel')).toMatch(/ProtheusCupomFiscal[^]*ProtheusPedido/);
  expect(await page(`/painel/item/${token}`)).toContain('CAMISA bloqueado');
});

test('reconcile lists a delivered pedido that Protheus lacks, and settles a refused one that it has', async () => {
  await run(sql`INSERT INTO WOSK_PEDIDO_INTEGRADO VALUES ('01SD0001', '000008')`);
  const { status, stdout } = await wosk('reconcile', 'ProtheusPedido');
  expect([status, stdout]).toEqual([2, expect.stringMatching(/lacks 1 pedido[^]*01SD0001-000007/)]);
  expect([(await stack.item('01SD0001-000008')).situacao, posts('000008')]).toEqual([2, 1]);
});

test('a pedido that is flagged and not in the ledger is taken over by the command that reconcile prints', async () => {
  await run(sql`INSERT INTO WOSK_PEDIDO_INTEGRADO VALUES ('01SD0001', '000007')`);
  await run(sql`INSERT INTO WOSK_PEDIDO_ITEM VALUES ('01SD0001', '000090', 'CAMISA', '2')`);
  await run(sql`INSERT INTO WOSK_PEDIDO VALUES ('01SD0001', '000090', '', 1)`);
  const { stdout } = await wosk('reconcile', 'ProtheusPedido');
  const advice = /wosk (takeover .*)/.exec(stdout)[1].split(' ');
  expect(posts('000090')).toBe(0);
  expect((await wosk(...advice)).stdout).toContain('Took over 1 flagged pedido');
  await until(() => posts('000090') === 1);
});
