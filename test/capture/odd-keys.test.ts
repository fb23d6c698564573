import fc from 'fast-check';
import { defineIlliService } from '../../activities/illi/define-service';
import { insertRows } from '../../sandbox/linx/store';
import { useRig } from './rig';

const rig = useRig();
const STAMP = 'DATA_PARA_TRANSFERENCIA';
const definition = {
  name: 'Solto',
  resource: '/solto',
  table: 'SOLTO',
  key: ['GRUPO', 'CODIGO'],
  columns: ['GRUPO', 'CODIGO', 'VALOR', STAMP],
  map: (row) => ({ body: row }),
};
const solto = defineIlliService(definition);

// A view has no constraint, so its key may be NULL, repeated or of any length.
beforeAll(() => {
  const collation = rig.linx.dialect.name === 'sqlite' ? 'COLLATE RTRIM' : '';
  return rig.run(
    `CREATE TABLE SOLTO (GRUPO int, CODIGO varchar(600) ${collation}, VALOR varchar(9), ${STAMP} datetime)`,
  );
});
beforeEach(async () => {
  await rig.run('DELETE FROM SOLTO');
  rig.illi.script(() => ({ kind: 'raw', body: { success: true } }));
});

const day = (n) => `2024-01-0${n} 00:00:00.000`;
function insert(rows) {
  const literal = (time) => (rig.linx.dialect.name === 'mssql' ? time.replace(' ', 'T') : time);
  const shaped = rows.map(([GRUPO, CODIGO, time = day(1), VALOR = '']) => ({
    GRUPO,
    CODIGO,
    VALOR,
    [STAMP]: literal(time),
  }));
  return insertRows(rig.linx, 'SOLTO', shaped);
}
async function outcomes() {
  await rig.drain({}, { service: solto });
  return (await rig.items()).map(({ situacao, mensagem }) => `${situacao} ${mensagem}`).sort();
}

const BAD_ROWS = [
  [null, 'A'],
  [1, null],
  [1, 'X'.repeat(500)],
  [1, `${'X'.repeat(500)}Y`],
];
const BAD = ['longa demais', 'longa demais', 'vazia ou nula', 'vazia ou nula'].map(
  (why) => `4 Chave ${why} (GRUPO-CODIGO)`,
);

test.each(['1', '500'])('C6 a NULL or over-long key is a 4, and stops no page of %s', async (CAPTURE_LIMIT) => {
  await insert([...BAD_ROWS, [0, 'A'], [1, 'A'], [2, '']]);
  await rig.cycle({ CAPTURE_LIMIT }, solto);
  expect(await outcomes()).toEqual(['2 OK', '2 OK', '2 OK', ...BAD]);
});

test('C6 such a key is reported when it commits late too, and only once', async () => {
  await insert([[9, 'Z', await rig.ago(1000)]]);
  await rig.cycle({}, solto);
  const earlier = await rig.ago(60_000);
  await insert(BAD_ROWS.map((key) => [...key, earlier]));
  await rig.cycle({}, solto);
  expect(await outcomes()).toEqual(['2 OK', ...BAD]);
  expect(await rig.cycle({}, solto)).toMatchObject({ enqueued: 0 });
});

test('C7 keys that differ only in padding are one item, which holds the later row and stays put', async () => {
  await insert([
    [1, 'A  ', await rig.ago(1000), 'novo'],
    [1, 'A', await rig.ago(60_000), 'velho'],
  ]);
  await rig.cycle({}, solto);
  expect(await rig.cycle({}, solto)).toMatchObject({ enqueued: 0 });
  expect(await rig.items()).toMatchObject([{ chave: '1-A', conteudo: expect.stringContaining('novo') }]);
});

test('C7 a key that ends in a tab or a no-break space is its own item, and does not trap the cursor', async () => {
  await insert([
    [1, 'A'],
    [1, 'A\t'],
    [1, 'A\u00a0'],
    [1, 'B'],
  ]);
  expect(await rig.cycle({ CAPTURE_LIMIT: '1' }, solto)).toMatchObject({ read: 4, enqueued: 4, more: false });
});

test('C7 text typed for a numeric part is a key that was not found', async () => {
  await insert([[1, 'A']]);
  expect((await rig.byKey(['x-A', '9999999999-A', '1-A'], solto)).missing).toEqual(['x-A', '9999999999-A']);
});

test('the same record offered twice is one item', async () => {
  await insert([[1, 'A']]);
  const [record] = (await solto.find(rig.context, ['1-A'])).get('1-A');
  const results = await solto.enqueue(rig.context, [record, record], 'always');
  const [{ token }] = await rig.items();
  expect(results).toMatchObject([{ token }, { token }]);
});

test('C4 a stamp finer than the cursor is refused by name', async () => {
  await rig.run(`CREATE TABLE FINO (GRUPO int, CODIGO varchar(9), VALOR varchar(9), ${STAMP} datetime2)`);
  const fino = defineIlliService({ ...definition, table: 'FINO' });
  await expect(rig.cycle({}, fino)).rejects.toThrow(`FINO.${STAMP} is a datetime2`);
});

test('C1 whatever the ties, the page size and the cap, each row is read exactly once', async () => {
  const row = fc.tuple(
    fc.option(fc.integer({ min: -1, max: 10 })),
    fc.option(fc.stringMatching(/^[0-9A-C][0-9A-C-]?$/)),
    fc.integer({ min: 1, max: 3 }).map(day),
  );
  const table = fc.uniqueArray(row, { maxLength: 14, size: 'max', selector: ([a, b]) => `${a}/${b}` });
  await fc.assert(
    fc.asyncProperty(
      table,
      fc.integer({ min: 1, max: 5 }),
      fc.integer({ min: 1, max: 3 }),
      async (rows, limit, pages) => {
        await Promise.all([rig.run('DELETE FROM SOLTO'), rig.emptyLedger()]);
        await insert(rows);
        let read = 0;
        for (let i = 0; i < rows.length + 1; i++) {
          const counts = await rig.cycle({ CAPTURE_LIMIT: `${limit}`, CAPTURE_PAGES: `${pages}` }, solto);
          read += counts.read;
          if (!counts.more) break;
        }
        expect(read).toBe(rows.length);
        expect((await rig.items()).map(({ chave }) => chave).sort()).toEqual(
          rows.map(([a, b]) => [a, b].join('-')).sort(),
        );
      },
    ),
    { seed: 1, numRuns: 25 },
  );
});
