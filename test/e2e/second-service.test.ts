import { appendFile, cp, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { transformSync } from '@swc/core';
import { sql } from 'kysely';
import { sampleCliente } from '../../sandbox/linx/samples';
import { insertClientes } from '../../sandbox/linx/store';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { runWosk } from '../support/wosk';

const ROOT = join(__dirname, '../..');
const cliente = sampleCliente(1);
let stack, folder, main, definition;

/** A copy of the build, with the guide's definition as one more file and one registration. */
async function buildWithPedido() {
  const guide = await readFile(join(ROOT, 'docs/adding-a-service.md'), 'utf8');
  [, definition] = /```ts\n(import \{ defineProtheusService[^]*?)```/.exec(guide);
  folder = await mkdtemp(join(tmpdir(), 'wosk-pedido-'));
  await cp(join(ROOT, 'dist'), join(folder, 'dist'), { recursive: true });
  for (const name of ['node_modules', 'package.json']) await symlink(join(ROOT, name), join(folder, name));
  const services = join(folder, 'dist/activities/services');
  await mkdir(join(services, 'protheus-pedido'));
  const { code } = transformSync(definition, {
    jsc: { parser: { syntax: 'typescript' } },
    module: { type: 'commonjs' },
  });
  await writeFile(join(services, 'protheus-pedido/index.js'), code);
  await appendFile(join(services, 'index.js'), `\nexports.SERVICES.push(require('./protheus-pedido').protheusPedido);`);
  return join(folder, 'dist/workers/cli/main.js');
}

const run = (statement) => statement.execute(stack.linx.db);
const wosk = (...args) => runWosk(args, stack.env, main);
const posts = (num) => stack.protheus.posts.get(`01SD0001-${num}`) ?? 0;

async function order(num, code = '') {
  await run(sql`INSERT INTO WOSK_PEDIDO_ITEM VALUES ('01SD0001', ${num}, 'CAMISA', '2')`);
  await run(sql`INSERT INTO WOSK_PEDIDO VALUES ('01SD0001', ${num}, ${code}, 0)`);
}

beforeAll(async () => {
  const resources = { pedido: { key: ['C5_FILIAL', 'C5_NUM'] } };
  [stack, main] = await Promise.all([startStack({ worker: false, protheus: { resources } }), buildWithPedido()]);
  for (const table of [
    'WOSK_PEDIDO (C5_FILIAL char(8), C5_NUM char(6), C5_CLIENTE varchar(14), CAPTURADO_ISNAPP int)',
    'WOSK_PEDIDO_ITEM (C6_FILIAL char(8), C6_NUM char(6), C6_PRODUTO varchar(15), C6_QTDVEN varchar(9))',
    'WOSK_PEDIDO_INTEGRADO (FILIAL char(8), NUM char(6))',
  ])
    await run(sql.raw(`CREATE TABLE ${table}`));
  await stack.startWorker([], {}, main);
});
afterAll(() => Promise.all([stack.stop(), rm(folder, { recursive: true, force: true })]));

test("the guide's definition is under 60 lines", () => {
  expect(definition.split('\n').length).toBeLessThan(60);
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
  const report = join(folder, 'report.txt');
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
