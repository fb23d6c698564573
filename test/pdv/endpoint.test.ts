import { CompiledQuery, sql } from 'kysely';
import { openLinx } from '../../activities/linx/linx';
import { CLIENTE_COLUMNS } from '../../activities/services/loja-cliente/columns';
import { REFUSAL, REFUSED_NAME } from '../../sandbox/linx/schema';
import { insertClientes, insertRows, TABLE } from '../../sandbox/linx/store';
import { cases } from '../cases/endpoint.json';
import { cliente, serve } from '../http/serve';
import { freshLinx } from '../support/linx';

const CPF = '12345678901';
const OLD = '2020-05-05 09:00:00.000';
let sandbox, linx, server;

beforeAll(async () => {
  sandbox = await freshLinx();
  linx = sandbox.linx;
  server = await serve(linx);
});
afterAll(async () => {
  await server.app.close();
  await sandbox.drop();
});
beforeEach(async () => {
  await linx.db.deleteFrom(TABLE.cliente).execute();
  server.seen.prompts = 0;
});

const post = (changes, headers) => server.post(cliente(changes), headers);
const stored = async () =>
  linx.rows(
    linx.db
      .selectFrom(TABLE.cliente)
      .select(await linx.select(TABLE.cliente, CLIENTE_COLUMNS))
      .orderBy('CODIGO_CLIENTE'),
  );
const existing = (row = {}) =>
  insertClientes(linx, [
    { CODIGO_CLIENTE: CPF, CPF_CGC: CPF, CADASTRAMENTO: OLD, DATA_PARA_TRANSFERENCIA: OLD, ...row },
  ]);
const statuses = (replies) => replies.map(({ status }) => status).sort();
const twenty = (send) => Promise.all(Array.from({ length: 20 }, (_, i) => send(i)));

test.each(cases.map((entry) => [entry.why, entry]))('case: %s', async (_why, entry) => {
  if (entry.before) await insertClientes(linx, [entry.before]);
  const before = await stored();
  const { status, reply, detail } = await post(entry.body);
  expect([status, reply]).toMatchObject([entry.status, { Mensagem: entry.error ? 'ERRO' : 'OK' }]);
  const after = await stored();
  if (entry.error) {
    for (const word of entry.error) expect(detail).toContain(word);
    expect(after).toEqual(before);
    expect(server.seen.prompts).toBe(0);
    return;
  }
  expect(after).toHaveLength(1);
  for (const [column, value] of Object.entries(entry.stored ?? {})) {
    expect([column, after[0][column]?.replace(/\.000$/, '') ?? null]).toEqual([column, value?.toString() ?? null]);
  }
});

describe('E1 replies', () => {
  test('the old token and the new one both open the route, and no other does', async () => {
    const other = await serve(linx, { env: { PDV_TOKEN_OLD: 'before', CALLBACK_TOKEN_OLD: 'not-ours' } });
    const statusWith = async (token) => (await other.post(cliente(), { authorization: `Bearer ${token}` })).status;
    const seen = await Promise.all(['pdv-secret', 'before', 'not-ours', 'pdv-secret,before'].map(statusWith));
    await other.app.close();
    expect(seen).toEqual([200, 200, 401, 401]);
  });

  test('a success has the stored code and dates, and prompts a capture', async () => {
    const start = await linx.now();
    const { reply } = await post({ CADASTRAMENTO: OLD }, { tenantId: '01,01SD0001' });
    const [row] = await stored();
    expect(reply).toEqual({
      Mensagem: 'OK',
      'Mensagem Detalhada': expect.stringContaining('sucesso'),
      CODIGO_CLIENTE: CPF,
      CADASTRAMENTO: row.CADASTRAMENTO.slice(0, 19),
      DATA_PARA_TRANSFERENCIA: row.DATA_PARA_TRANSFERENCIA.slice(0, 19),
    });
    expect(row.CADASTRAMENTO >= start).toBe(true);
    expect(server.seen.prompts).toBe(1);
  });

  test('an empty object names every required field, and the code', async () => {
    const { detail } = await server.post({});
    expect(detail.match(/[A-Z_]+(?=:)/g)).toEqual([
      'CLIENTE_VAREJO',
      'FILIAL',
      'PF_PJ',
      'ESTRANGEIRO',
      'CODIGO_CLIENTE',
    ]);
  });

  test('a LINX that is gone is a 503 that keeps the prefix', async () => {
    const gone = await openLinx(sandbox.url);
    await gone.now();
    await gone.close();
    const other = await serve(gone);
    const { status, detail } = await other.post(cliente());
    await other.app.close();
    expect([status, detail, other.seen.prompts]).toEqual([503, expect.stringMatching(/^CLIENTES_VAREJO: /), 0]);
  });

  test('a closed LINX is not opened again by a late request', async () => {
    const closed = await openLinx(sandbox.url);
    await closed.columns(TABLE.filial);
    await closed.close();
    await expect(closed.columns(TABLE.cliente)).rejects.toThrow();
  });

  test('a failed capture prompt does not disown a committed row', async () => {
    const other = await serve(linx, { onClienteSaved: () => JSON.parse('{') });
    const { status } = await other.post(cliente());
    await other.app.close();
    expect([status, (await stored()).length]).toEqual([200, 1]);
  });
});

describe('E2 values', () => {
  test.each(['1', 1, '000001', '00000000000001', 'LOJA IPANEMA', 'loja ipanema'])('FILIAL %p', async (FILIAL) => {
    await post({ FILIAL });
    expect(await stored()).toMatchObject([{ FILIAL: 'LOJA IPANEMA' }]);
  });

  test('two branches that differ only in zeros are never guessed between', async () => {
    await insertRows(linx, TABLE.filial, [
      { COD_FILIAL: '07', FILIAL: 'A' },
      { COD_FILIAL: '000007', FILIAL: 'B' },
    ]);
    expect((await post({ FILIAL: '7' })).status).toBe(400);
    await post({ FILIAL: '07' });
    expect(await stored()).toMatchObject([{ FILIAL: 'A' }]);
  });

  test.each([
    ['CLIENTE_VAREJO', 'Conceic\u0327a\u0303o', 'Conceição'],
    ['CLIENTE_VAREJO', 'D’Ávila – “Œ” € Šž', 'D’Ávila – “Œ” € Šž'],
    ['CLIENTE_VAREJO', "'; DROP TABLE FILIAIS; -- @1 ?", "'; DROP TABLE FILIAIS; -- @1 ?"],
    ['CLIENTE_VAREJO', 'ã'.repeat(40), 'ã'.repeat(40)],
    ['CPF_CGC', '12.abc.345/01de-35', '12ABC34501DE35'],
    ['CIDADE', 'São\u00a0Paulo', 'São Paulo'],
    ['NUMERO', 100, '100'],
    ['CLIENTE_VAREJO', 'Ana \0\0', 'Ana'],
    ['RG_IE', 'Isento', 'ISENTO'],
    ['CEP', '01310-100', '01310-100'],
    ['CEP', '01.310-100', '01310100'],
    ['CELULAR', '9 8888-7777', '988887777'],
    ['CELULAR', '\u202a98888\u20117777\u202c', '98888-7777'],
    ['DDD', '(021)', '021'],
    ['TIPO_VAREJO', 'vip', 'VIP'],
    ['ANIVERSARIO', '1990-02-13T00:00:00.000Z', '1990-02-13 00:00:00.000'],
  ])('%s %p is stored as %p', async (column, given, expected) => {
    expect((await post({ [column]: given })).status).toBe(200);
    expect(await stored()).toMatchObject([{ [column]: expected }]);
  });

  test.each([
    ['CLIENTE_VAREJO', 'Łukasz'],
    ['CLIENTE_VAREJO', 'Ana 😀'],
    ['CLIENTE_VAREJO', 'A\0B'],
    ['CLIENTE_VAREJO', 'a'.repeat(41)],
    ['CODIGO_CLIENTE', '1'.repeat(15)],
    ['CPF_CGC', 1234567890],
    ['FILIAL', 'LOJA NENHUMA'],
    ['PF_PJ', 'talvez'],
    ['STATUS', 10],
    ['TELEFONE', '3333-4444/5555'],
    ['ANIVERSARIO', '00/05/1990'],
    ['EMAIL', ['a@example.com']],
    ['OBS', 'x'.repeat(186)],
  ])('%s %p is refused, not cut or changed', async (column, given) => {
    expect(await post({ [column]: given })).toMatchObject({ status: 400, detail: expect.stringContaining(column) });
    expect(await stored()).toEqual([]);
  });

  test.each([
    ['ANIVERSARIO', '  /  /    '],
    ['ANIVERSARIO', '__/__/____'],
    ['ANIVERSARIO', '0000-00-00 00:00:00'],
    ['ANIVERSARIO', 0],
    ['ANIVERSARIO', '0001-01-01T00:00:00-03:06'],
    ['ANIVERSARIO', '01/01/0001 00:00:00'],
    ['CEP', '_____-___'],
    ['TELEFONE', '     -    '],
    ['DDD', '(  )'],
    ['CPF_CGC', 'SEM CPF'],
    ['CPF_CGC', '999.999.999-99'],
    ['RG_IE', '11.111.111-1'],
  ])('%s %p carries nothing, so what is stored stays', async (column, given) => {
    const kept = { ANIVERSARIO: OLD, CEP: '01310100', TELEFONE: '33334444', DDD: '11', CPF_CGC: CPF, RG_IE: '123' };
    await existing(kept);
    expect((await post({ CODIGO_CLIENTE: CPF, [column]: given })).status).toBe(200);
    expect(await stored()).toMatchObject([kept]);
  });

  test("a CEP loses its hyphen to fit a site's narrower column", async () => {
    const narrow = Object.create(linx);
    narrow.columns = async (table) => new Map(await linx.columns(table)).set('CEP', { type: 'varchar', length: 8 });
    const other = await serve(narrow);
    await other.post(cliente({ CEP: '01310-100' }));
    await other.app.close();
    expect(await stored()).toMatchObject([{ CEP: '01310100' }]);
  });

  test.each(['999999999', 'PASSAPORTE'])("a foreigner's RG_IE %s gives no code", async (RG_IE) => {
    expect((await post({ ESTRANGEIRO: true, CPF_CGC: null, RG_IE })).detail).toContain('CODIGO_CLIENTE');
  });

  test("a site's narrower column refuses what the contract allows", async () => {
    const narrow = Object.create(linx);
    narrow.columns = async (table) => new Map(await linx.columns(table)).set('BAIRRO', { type: 'varchar', length: 5 });
    const other = await serve(narrow);
    const { status, detail } = await other.post(cliente({ BAIRRO: 'Ipanema' }));
    await other.app.close();
    expect([status, detail]).toEqual([400, 'BAIRRO: aceita no máximo 5 caracteres']);
  });

  test('a document of zeros does not make one customer of two people', async () => {
    expect((await post({ CPF_CGC: '000.000.000-00' })).detail).toContain('CODIGO_CLIENTE');
    for (const CODIGO_CLIENTE of ['A', 'B']) await post({ CODIGO_CLIENTE, CPF_CGC: '00000000000' });
    expect(await stored()).toMatchObject([{ CPF_CGC: null }, { CPF_CGC: null }]);
  });
});

describe('E3 merge', () => {
  test('0 and false win; blank, null and absent keep; code, branch, type and first date never change', async () => {
    const kept = { EMAIL: 'a@example.com', SEXO: 'F', BAIRRO: 'Centro', FILIAL: 'OUTRA', TIPO_VAREJO: 'VIP' };
    await existing({ ...kept, STATUS: 1, PF_PJ: 1, OBS: 'antes' });
    const changes = { STATUS: 0, PF_PJ: false, EMAIL: '  ', OBS: 'depois', FILIAL: '99', TIPO_VAREJO: 'FUNCIONARIO' };
    await server.post({ ...cliente(changes), SEXO: null });
    const [row] = await stored();
    expect(row).toMatchObject({ ...kept, STATUS: '0', PF_PJ: '0', OBS: 'depois', CADASTRAMENTO: OLD });
    expect(row.DATA_PARA_TRANSFERENCIA > OLD).toBe(true);
  });

  test('an update does not reactivate a customer, nor naturalise one who lives abroad', async () => {
    await existing({ STATUS: 0, UF: 'EX', ESTRANGEIRO: 1 });
    await post({ UF: null });
    expect(await stored()).toMatchObject([{ STATUS: '0', UF: 'EX', ESTRANGEIRO: '1' }]);
  });

  test('OMS answers with the stored dates and prompts nothing', async () => {
    await existing();
    const before = await stored();
    const { reply } = await post({ OMS: 1 });
    expect(reply).toMatchObject({ CADASTRAMENTO: OLD.slice(0, 19), DATA_PARA_TRANSFERENCIA: OLD.slice(0, 19) });
    expect([await stored(), server.seen.prompts]).toEqual([before, 0]);
  });

  test('OMS still inserts, and a prefixed OBS may fill its column', async () => {
    await post({ OMS: 1, OBS: 'x'.repeat(185) });
    expect(await stored()).toMatchObject([{ OBS: `CADASTRO PDV - ${'x'.repeat(185)}`, STATUS: '1' }]);
  });
});

describe('E4 duplicates', () => {
  test('twenty simultaneous posts of one customer make one row', async () => {
    const replies = await twenty(() => post());
    expect(statuses(replies)).toEqual(Array(20).fill(200));
    expect(replies.filter(({ detail }) => detail.includes('incluído'))).toHaveLength(1);
    expect(await stored()).toHaveLength(1);
  });

  test('of twenty codes that race for one document, one gets it', async () => {
    expect(statuses(await twenty((i) => post({ CODIGO_CLIENTE: `C${i}` })))).toEqual([200, ...Array(19).fill(409)]);
    expect(await stored()).toHaveLength(1);
  });

  test('an update cannot take a masked CNPJ that another code holds', async () => {
    await existing();
    await existing({ CODIGO_CLIENTE: 'EMPRESA', CPF_CGC: '12.ABC.345/01DE-35' });
    const { status, detail } = await post({ CODIGO_CLIENTE: CPF, CPF_CGC: '12ABC34501DE35' });
    expect([status, detail]).toEqual([409, expect.stringMatching(/^CLIENTES_VAREJO: .*EMPRESA/)]);
  });

  test.each([
    ['345678909', '003.456.789-09', true, 409],
    ['00345678909', '0345678909', true, 409],
    ['1234567000195', '01.234.567/0001-95', false, 409],
    ['00.000.000/0001-91', '191', false, 409],
    ['00.000.000/0001-91', '00000000191', true, 200],
  ])('posting %s while another code holds %s (a person: %s) is a %s', async (CPF_CGC, held, person, status) => {
    await existing({ CODIGO_CLIENTE: 'OUTRO', CPF_CGC: held, PF_PJ: Number(person) });
    expect((await post({ CPF_CGC, PF_PJ: CPF_CGC.length <= 11 })).status).toBe(status);
  });

  test('of twenty codes that race for one document, with and without its zeros, one gets it', async () => {
    const replies = await twenty((i) => post({ CODIGO_CLIENTE: `C${i}`, CPF_CGC: `${'0'.repeat(i % 3)}345678909` }));
    expect(statuses(replies)).toEqual([200, ...Array(19).fill(409)]);
  });

  test('an old duplicate that lost its zeros stays editable', async () => {
    await existing({ CPF_CGC: '00345678909' });
    await existing({ CODIGO_CLIENTE: 'VELHO', CPF_CGC: '345678909' });
    expect((await post({ CODIGO_CLIENTE: 'VELHO', CPF_CGC: '003.456.789-09' })).status).toBe(200);
  });

  test('old duplicates stay editable, and a foreigner may repeat a document', async () => {
    await existing();
    await existing({ CODIGO_CLIENTE: 'VELHO', CPF_CGC: '123.456.789-01' });
    expect((await post({ CODIGO_CLIENTE: 'VELHO' })).status).toBe(200);
    expect((await post({ ESTRANGEIRO: true, RG_IE: 'ab-123' })).reply.CODIGO_CLIENTE).toBe('AB123');
  });
});

describe('E5 triggers', () => {
  test.each(['insert', 'update'])("a refused %s gives the trigger's message, and the next post works", async (kind) => {
    if (kind === 'update') await existing();
    const before = await stored();
    // More than the pool holds: each refusal must give its connection back.
    const replies = await twenty(() => post({ CLIENTE_VAREJO: REFUSED_NAME }));
    for (const { status, detail } of replies) expect([status, detail]).toEqual([409, `CLIENTES_VAREJO: ${REFUSAL}`]);
    expect([await stored(), server.seen.prompts]).toEqual([before, 0]);
    expect((await post()).status).toBe(200);
  });

  test('the reply has the date that a trigger set', async () => {
    const change = `UPDATE ${TABLE.cliente} SET CADASTRAMENTO = `;
    const trigger = {
      sqlite: `CREATE TRIGGER BACKDATE AFTER INSERT ON ${TABLE.cliente} BEGIN ${change} '${OLD}'; END`,
      mssql: `EXEC('CREATE TRIGGER BACKDATE ON ${TABLE.cliente} AFTER INSERT AS ${change} ''${OLD}''')`,
    };
    await sql.raw(trigger[linx.dialect.name]).execute(linx.db);
    const { reply } = await post();
    await sql`DROP TRIGGER BACKDATE`.execute(linx.db);
    expect(reply.CADASTRAMENTO).toBe(OLD.slice(0, 19));
  });
});

test('no statement of an insert or an update scans a table', async () => {
  const queries = [];
  const watched = await openLinx(sandbox.url, { log: ({ query }) => void queries.push(query) });
  const other = await serve(watched);
  await other.post(cliente({ TIPO_VAREJO: 'VIP' }));
  await other.post(cliente({ CODIGO_CLIENTE: CPF, CPF_CGC: '98765432100' }));
  await other.post(cliente({ CPF_CGC: '11122233344', FILIAL: 'LOJA LEBLON' }));
  await other.app.close();
  await watched.close();
  const searches = queries.filter((query) => / where /.test(query.sql));
  expect(searches.length).toBeGreaterThan(10);
  // Only SQLite tells its plan in a query. On T-SQL, hold that each search compares a bare column.
  for (const { sql: text, parameters } of searches) {
    expect(text).toMatch(/ where "\w+" (=|in) /);
    if (linx.dialect.name !== 'sqlite') continue;
    const { rows } = await linx.db.executeQuery(CompiledQuery.raw(`explain query plan ${text}`, [...parameters]));
    expect(rows.map(({ detail }) => detail)).toEqual([expect.stringMatching(/^SEARCH /)]);
  }
});
