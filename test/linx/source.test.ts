import { DummyDriver, Kysely } from 'kysely';
import { mssqlDialect } from '../../activities/linx/mssql-driver';
import { aliased } from '../../activities/linx/source';
import { isSource } from '../../activities/platform/row-source';

const db = new Kysely({ dialect: { ...mssqlDialect(undefined), createDriver: () => new DummyDriver() } });

test.each([
  ['MINHA_VIEW', '"MINHA_VIEW"'],
  ['dbo.V', '"dbo"."V"'],
  ['PROTHEUS..SA1010', '"PROTHEUS".."SA1010"'],
  ['[10.0.0.7\\P12].[Dados "01"].dbo.V', '"10.0.0.7\\P12"."Dados ""01"""."dbo"."V"'],
  ['select A as B from T; ', '(select A as B from T\n)'],
  ['SELECT A FROM T -- note', '(SELECT A FROM T -- note\n)'],
])('%s is read from as %s', (source, text) => {
  expect(isSource(source)).toBe(true);
  expect(db.selectFrom(aliased(source, 'V')).selectAll().compile().sql).toBe(`select * from ${text} as "V"`);
});

test.each([
  'a.b.c.d.e',
  'V; DROP TABLE T',
  'V (NOLOCK)',
  'dbo.',
  '[V',
  'EXEC P',
  'WITH A AS (SELECT 1) SELECT * FROM A',
])('%s is neither a name nor a SELECT', (text) => expect(isSource(text)).toBe(false));
