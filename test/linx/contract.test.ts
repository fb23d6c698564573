import { sql } from 'kysely';
import { rowsByKeys } from '../../activities/linx/by-keys';
import { openLinx } from '../../activities/linx/linx';
import { missingInLinx } from '../../activities/capture/preflight';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { epochOf } from '../../activities/platform/time';
import { REFUSAL, REFUSED_NAME } from '../../sandbox/linx/schema';
import { insertRows, TABLE, updateCliente } from '../../sandbox/linx/store';
import { OLD, range, useRig } from '../capture/rig';

const rig = useRig();
/** For what SQLite has no notion of. */
const onServer = process.env.TEST_LINX_URL ? test : test.skip;

let tables = 0;
/** Stores SQL literals in a column of this type, and reads them as the product does. */
async function readBack(type, ...literals) {
  const table = `TIPO_${++tables}`;
  await rig.run(`CREATE TABLE ${table} (N int, V ${type} NULL)`);
  for (const [i, literal] of literals.entries()) await rig.run(`INSERT INTO ${table} VALUES (${i}, ${literal})`);
  const query = rig.linx.db.selectFrom(table).select(await rig.linx.select(table, ['V']));
  return (await rig.linx.rows(query.orderBy('N'))).map(({ V }) => V);
}
const scalar = async (expression) => (await rig.linx.rows(rig.linx.db.selectNoFrom(expression.as('V'))))[0].V;
const cliente = async (code) => JSON.parse((await lojaCliente.find(rig.context, [code])).get(code)[0].content);

describe('values arrive as text, with the stored digits', () => {
  test.each([
    ['char(10)', ["'007  '", "' São'", "''", 'NULL'], ['007', ' São', '', null]],
    ['bit', ['1', '0', 'NULL'], ['1', '0', null]],
    ['int', ['-2147483648', '0'], ['-2147483648', '0']],
    ['money', ['1234567.8912', '0.1', '-0.0001'], ['1234567.8912', '0.1', '-0.0001']],
    ['float', ['1234567.891', '0.1', '1e-7', '1e21'], ['1234567.891', '0.1', '0.0000001', `1${'0'.repeat(21)}`]],
    ['real', ['0.1', '19.9', '12345.67', '0', 'NULL'], ['0.1', '19.9', '12345.67', '0', null]],
  ])('%s', async (type, literals, expected) => expect(await readBack(type, ...literals)).toEqual(expected));

  test('numeric(38,20), which the driver alone would read as 999.9999999999999', async () => {
    const read = await readBack('numeric(38,20)', '1000', '0.07', '-123456.78901');
    expect(read.map((text) => text.replace(/(\.\d*?)0+$/, '$1').replace(/\.$/, ''))).toEqual([
      '1000',
      '0.07',
      '-123456.78901',
    ]);
  });

  onServer('C4 a datetime is rounded to ticks of 1/300 s', async () => {
    const read = await readBack('datetime', ...['001', '002', '005', '998'].map((ms) => `'2024-01-02T08:00:00.${ms}'`));
    expect(read).toEqual(['000', '003', '007', '997'].map((ms) => `2024-01-02 08:00:00.${ms}`));
  });

  test.each(['000', '003', '007', '997'])(
    'C4 the text of tick .%s equals its own row, and is not before it',
    async (ms) => {
      const stamp = `2024-01-02 08:00:00.${ms}`;
      const [code] = await rig.clientes([1], { DATA_PARA_TRANSFERENCIA: stamp });
      expect((await cliente(code)).DATA_PARA_TRANSFERENCIA).toBe(stamp);
      const { db, dialect } = rig.linx;
      const where = (operator) =>
        db
          .selectFrom(TABLE.cliente)
          .select('UF')
          .where('DATA_PARA_TRANSFERENCIA', operator, dialect.datetime(stamp))
          .execute();
      expect([(await where('=')).length, (await where('>')).length]).toEqual([1, 0]);
    },
  );
});

test("C4 new stamps come from the database's clock", async () => {
  const [code] = await rig.clientes([1]);
  const before = await rig.linx.now();
  await updateCliente(rig.linx, code);
  const times = [before, (await cliente(code)).DATA_PARA_TRANSFERENCIA, await rig.linx.now()];
  expect(before).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}$/);
  expect(times.map(epochOf)).toEqual(times.map(epochOf).sort());
});

test('the city function trims, and drops case and accents', async () => {
  expect(await scalar(rig.linx.dialect.cityName(sql.val('  Florianópolis ')))).toBe('FLORIANOPOLIS');
  expect(await scalar(rig.linx.dialect.cityName(sql.val(null)))).toBeNull();
});

test("a trigger's refusal is reported in its own words, undoes the transaction and spoils no connection", async () => {
  const [code] = await rig.clientes([1], { OBS: 'antes' });
  const write = (tx, values) => tx.updateTable(TABLE.cliente).set(values).execute();
  const refused = rig.linx.transaction(async (tx) => {
    await write(tx, { OBS: 'depois' });
    await write(tx, { CLIENTE_VAREJO: REFUSED_NAME });
  });
  await expect(refused).rejects.toMatchObject({ message: expect.stringContaining(REFUSAL) });
  expect((await cliente(code)).OBS).toBe('antes');
});

onServer("a change that LINX's trigger stamps is captured", async () => {
  const [code] = await rig.clientes([1]);
  await rig.cycle();
  await rig.run(`UPDATE ${TABLE.cliente} SET OBS = 'pelo ERP'`);
  expect(await rig.cycle()).toMatchObject({ enqueued: 1 });
  expect((await rig.item(code)).stamp > OLD).toBe(true);
});

test.each([1, 3, 5])(
  'C7 2,200 keys of %i parts are chunked below 2,100 parameters, and each is found once',
  async (parts) => {
    const columns = ['A', 'B', 'C', 'D', 'E'].slice(0, parts);
    const table = `PARTES_${parts}`;
    await rig.run(`CREATE TABLE ${table} (${columns.map((name) => `${name} varchar(9)`).join()})`);
    const keys = range(2200).map((n) => columns.map(() => `K${n}`));
    const stored = keys.filter((_, i) => i % 100 === 0);
    await insertRows(
      rig.linx,
      table,
      stored.map((key) => Object.fromEntries(columns.map((name, i) => [name, key[i]]))),
    );
    const sizes = [];
    const respelt = keys[0].map((part) => part.toLowerCase());
    const rows = await rowsByKeys(rig.linx, columns, [respelt, ...keys, keys[0], respelt], (match) => {
      const query = rig.linx.db.selectFrom(table).select('A').where(match);
      sizes.push(query.compile().parameters.length);
      return query;
    });
    expect(rows.map(({ A }) => A).sort()).toEqual(stored.map(([A]) => A).sort());
    expect(Math.max(...sizes)).toBeLessThanOrEqual(2000);
  },
);

onServer('C7 text is bound as varchar, so that a varchar index is sought', async () => {
  expect(await scalar(sql`DATALENGTH(${'abc'})`)).toBe('3');
  expect(await scalar(sql`${'ã'.repeat(9000)}`)).toBe('ã'.repeat(9000));
});

onServer('C5 a row that is not committed is never captured', async () => {
  await rig.clientes([1], { OBS: 'real' });
  let cycle;
  const undone = rig.linx.transaction(async (tx) => {
    await tx.updateTable(TABLE.cliente).set({ OBS: 'desfeito' }).execute();
    cycle = rig.cycle();
    // SQL Server makes the reader wait, where a snapshot lets it pass.
    await Promise.race([cycle, new Promise((resolve) => setTimeout(resolve, 1000))]);
    throw new Error('undo');
  });
  await expect(undone).rejects.toThrow('undo');
  await cycle;
  expect(JSON.parse((await rig.items())[0].conteudo).OBS).toBe('real');
});

describe('C5 retries', () => {
  const failure = (number) => Object.assign(new Error(`error ${number}`), { number });

  test.each([601, 1205, 1222])(
    'error %i runs the whole transaction again, with the first run undone',
    async (number) => {
      const [code] = await rig.clientes([1], { STATUS: 1 });
      let runs = 0;
      await rig.linx.transaction(async (tx) => {
        await tx
          .updateTable(TABLE.cliente)
          .set('STATUS', sql`STATUS + 1`)
          .execute();
        if (++runs === 1) throw failure(number);
      });
      expect([runs, (await cliente(code)).STATUS]).toEqual([2, '2']);
    },
  );

  test.each([
    [1205, 3],
    [547, 1],
  ])('error %i is given up after %i tries', async (number, tries) => {
    const work = jest.fn(() => Promise.reject(failure(number)));
    await expect(rig.linx.retrying(work)).rejects.toThrow(`error ${number}`);
    expect(work).toHaveBeenCalledTimes(tries);
  });

  onServer('the victim of a real deadlock runs again', async () => {
    const codes = await rig.clientes([1, 2], { STATUS: 0 });
    let holders = 0;
    let bothHold;
    const barrier = new Promise((resolve) => (bothHold = resolve));
    const cross = ([first, second]) =>
      rig.linx.transaction(async (tx) => {
        const bump = (code) =>
          tx
            .updateTable(TABLE.cliente)
            .set('STATUS', sql`STATUS + 1`)
            .where('CODIGO_CLIENTE', '=', code)
            .execute();
        await bump(first);
        if (++holders === 2) bothHold();
        await barrier;
        await bump(second);
      });
    await Promise.all([cross(codes), cross(codes.toReversed())]);
    expect([holders, (await cliente(codes[0])).STATUS, (await cliente(codes[1])).STATUS]).toEqual([3, '2', '2']);
  });
});

test('columns are described with their type and length, and what is missing is named', async () => {
  const columns = await rig.linx.columns(TABLE.cliente);
  expect(['OBS', 'PF_PJ'].map((name) => columns.get(name))).toEqual([
    { type: 'varchar', length: 200 },
    { type: 'bit' },
  ]);
  expect(await missingInLinx(rig.context)).toEqual([]);
  const service = { name: 'Outro', needs: () => ({ NADA: ['A'], [TABLE.cliente]: ['uf', 'ALTURA'] }) };
  expect(await missingInLinx({ ...rig.context, services: [service] })).toEqual([
    'Outro needs the table or view NADA',
    'Outro needs ALTURA in CLIENTES_VAREJO',
  ]);
});

test('a mistyped sandbox path is an error, not an empty LINX', async () => {
  await expect(openLinx(`sqlite:${__dirname}/absent.db`)).rejects.toThrow('LINX_URL: cannot open');
});
