import { sql } from 'kysely';
import { openLinx } from '../../activities/linx/linx';
import { sampleCfop, sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import { createSchema, REFUSAL } from '../../sandbox/linx/schema';
import * as store from '../../sandbox/linx/store';

const { TABLE } = store;
let linx;
const read = async (table, columns) => linx.rows(linx.db.selectFrom(table).select(await linx.select(table, columns)));

beforeEach(async () => {
  linx = await openLinx('sqlite::memory:', { create: true });
  await createSchema(linx);
});
afterEach(() => linx.close());

test('a second init is refused, and the rows stay', async () => {
  await store.insertCfops(linx, [sampleCfop(7)]);
  await expect(createSchema(linx)).rejects.toThrow('CLIENTES_VAREJO already exists');
  expect(await read(TABLE.cfop, ['CTB_TIPO_OPERACAO'])).toEqual([{ CTB_TIPO_OPERACAO: '7' }]);
});

test('leading zeros survive, bad numbers fit, and padding does not count in a comparison', async () => {
  const table = sql.table(TABLE.itens);
  await linx.rows({
    compile: () =>
      sql`INSERT INTO ${table} (LR_DOC, LR_VRUNIT, LR_QUANT) VALUES ('000123 ', '1.234,56', 'abc')`.compile(linx.db),
  });
  const query = linx.db.selectFrom(TABLE.itens).select(['LR_DOC', 'LR_VRUNIT', 'LR_QUANT']);
  expect(await linx.rows(query.where('LR_DOC', '=', '000123'))).toEqual([
    { LR_DOC: '000123', LR_VRUNIT: '1.234,56', LR_QUANT: 'abc' },
  ]);
});

test('an update stamps the customer anew, and the trigger refuses its one name', async () => {
  const cliente = sampleCliente(1, { DATA_PARA_TRANSFERENCIA: '2020-01-01 00:00:00.000' });
  await store.seedReference(linx);
  await store.insertClientes(linx, [cliente]);
  const before = await linx.now();
  await store.updateCliente(linx, cliente.CODIGO_CLIENTE, { NUMERO: 7 });
  const [row] = await read(TABLE.cliente, ['NUMERO', 'DATA_PARA_TRANSFERENCIA']);
  expect([row.NUMERO, row.DATA_PARA_TRANSFERENCIA >= before]).toEqual(['7', true]);
  await expect(store.insertClientes(linx, [sampleCliente(2, { CLIENTE_VAREJO: 'RECUSAR' })])).rejects.toThrow(REFUSAL);
});

test('a sample cupom adds up, and is stored whole and not yet captured', async () => {
  const origins = [{ doc: '000001' }, { doc: '000002' }, { doc: '000003' }];
  const cupom = sampleCupom({ doc: '000123', items: 500, parcelas: 7, troca: { origins } });
  await store.insertCupons(linx, [cupom]);
  const sum = async (table, column) => (await read(table, [column])).reduce((all, row) => all + Number(row[column]), 0);
  const credit = await sum(TABLE.trocas, 'F1_VALBRUT');
  expect(await sum(TABLE.itens, 'LR_VLRITEM')).toBeCloseTo(cupom.header.LQ_VALMERC);
  expect((await sum(TABLE.parcelas, 'L4_VALOR')) + credit).toBeCloseTo(cupom.header.LQ_VLRLIQ);
  expect(await sum(TABLE.trocaItens, 'D1_TOTAL')).toBeCloseTo(credit);
  expect(await read(TABLE.header, ['CAPTURADO_ISNAPP', 'LQ_KEYNFCE'])).toEqual([
    { CAPTURADO_ISNAPP: '0', LQ_KEYNFCE: expect.stringMatching(/^\d{44}$/) },
  ]);
});
