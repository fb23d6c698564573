import { CompiledQuery, sql } from 'kysely';
import type { Linx } from '../../activities/linx/linx';
import { bindStatement } from '../../activities/capture/site-statement';
import { FLAG, KEY_NAMES, STATEMENT_SETTINGS } from '../../activities/services/protheus-cupom-fiscal';
import type { Settings } from '../../activities/platform/settings';
import { ok, skipped, warning, type Examination } from './examination';

const KNOWN_BAD = 'UPDATE WOSK_NO_SUCH_TABLE SET NO_SUCH_COLUMN = :doc';

/** Has the server parse the statement and resolve its names, without running it. */
async function compile(linx: Linx, statement: string): Promise<void> {
  const { sql: text, parameters } = bindStatement(statement, KEY_NAMES, []).compile(linx.db);
  if (linx.dialect.name === 'sqlite') {
    await linx.db.executeQuery(CompiledQuery.raw(`EXPLAIN ${text}`, [...parameters]));
    return;
  }
  const declared = parameters.map((_, i) => `@${i + 1} varchar(8000)`).join(', ');
  await sql`DECLARE @text nvarchar(max) = ${text}, @declared nvarchar(max) = ${declared};
EXEC sp_describe_first_result_set @text, @declared`.execute(linx.db);
}

export async function examineStatements(exam: Examination, linx: Linx, settings: Settings): Promise<void> {
  const flagging = `UPDATE ${settings.VIEW_CUPOM} SET ${FLAG} = 1 WHERE LQ_DOC = :doc`;
  for (const name of STATEMENT_SETTINGS) {
    const byDefault = name === 'SQL_CUPOM_CAPTURADO' && !settings[name];
    const statement = byDefault ? flagging : settings[name];
    const fix = byDefault
      ? `Make ${FLAG} updatable in ${settings.VIEW_CUPOM}, or set ${name} to a statement that sets the flag.`
      : `Correct ${name}, or ask the DBA for the objects and grants that it needs.`;
    await exam.check('LINX statement', fix, async () => {
      if (!statement) return skipped(`${name} is not set, so nothing runs for it.`);
      if (statement === 'none') {
        return warning(`${name} is "none", so each cycle reads every cupom again.`, 'Unset it once PHP has stopped.');
      }
      // Babelfish describes only a SELECT, and its silence about the rest is not approval.
      const discerning = await compile(linx, KNOWN_BAD).then(
        () => false,
        () => true,
      );
      if (!discerning) return skipped(`This server cannot check ${name} without running it.`);
      await compile(linx, statement);
      return ok(`${byDefault ? 'The default for ' : ''}${name} compiles.`);
    });
  }
}
