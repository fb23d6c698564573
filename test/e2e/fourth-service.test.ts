import { join } from 'node:path';
import { sql } from 'kysely';
import { startStack } from '../support/stack';

let stack;
beforeAll(async () => void (stack = await startStack({ worker: false })));
afterAll(() => stack.stop());

const run = (statement) => statement.execute(stack.linx.db);

test('one definition gets a Schedule, capture, settings of its own, retries, errors and an audit', async () => {
  const { now } = stack.linx.dialect;
  await run(sql`CREATE TABLE LOJA_VENDEDORES (
    CODIGO_FILIAL char(6), VENDEDOR char(4), NOME_VENDEDOR varchar(40), DATA_PARA_TRANSFERENCIA datetime)`);
  await run(sql`INSERT INTO LOJA_VENDEDORES VALUES ('000001', '07', 'Íris', ${now}), ('000001', '08', NULL, ${now})`);
  stack.illi.script(({ order }) => (order === 1 ? { kind: 'html' } : { kind: 'raw', body: { success: true } }));
  await stack.startWorker([], { ILLI_RESOURCE_LOJA_VENDEDOR: '/vendedor' }, join(__dirname, 'fourth-service.cjs'));

  const { token } = await stack.reaches('000001-07', { acao: 'LojaVendedor', situacao: 2, search: '000001-07 IRIS' });
  await stack.reaches('000001-08', { situacao: 4, cause: 'invalid', mensagem: 'Vendedor sem nome' });
  const request = { path: '/vendedor', body: { filial: '000001', codigo: '07', nome: 'Íris' } };
  expect(stack.illi.requests).toMatchObject([request, request]);
  const attempts = stack.ledger.db.selectFrom('wosk_attempt').select(['token', 'situacao']).orderBy('id');
  expect(await attempts.execute()).toEqual([4, 2].map((situacao) => ({ token, situacao })));

  await run(
    sql`UPDATE LOJA_VENDEDORES SET NOME_VENDEDOR = 'Caio', DATA_PARA_TRANSFERENCIA = ${now} WHERE VENDEDOR = '08'`,
  );
  await stack.reaches('000001-08', 2);
  const { action } = await stack.client.schedule.getHandle('capture/LojaVendedor').describe();
  expect(action.args).toEqual([{ service: 'LojaVendedor' }]);
});
