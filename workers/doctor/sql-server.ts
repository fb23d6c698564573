/** What only SQL Server's catalog can tell. */
import { sql, type RawBuilder } from 'kysely';
import { STAMP } from '../../activities/capture/stamped-source';
import type { Linx } from '../../activities/linx/linx';
import { CLIENTES } from '../../activities/services/loja-cliente/pdv/lookups';
import { FLAG } from '../../activities/services/protheus-cupom-fiscal';
import type { Settings } from '../../activities/platform/settings';
import { error, orOk, warning, type Note } from './examination';

async function scalar(linx: Linx, value: RawBuilder<unknown>): Promise<string | null | undefined> {
  return (await linx.rows(linx.db.selectNoFrom(value.as('answer'))))[0]?.answer;
}

/** SELECT and EXECUTE are proved by use. These are the rights that the doctor must not use. */
export async function grantNotes(linx: Linx, settings: Settings): Promise<Note[]> {
  const { PDV_TOKEN, SQL_CUPOM_CAPTURADO, VIEW_CUPOM } = settings;
  const wanted = [
    ...(PDV_TOKEN ? ['INSERT', 'UPDATE'].map((right) => ({ right, table: CLIENTES, column: undefined })) : []),
    ...(SQL_CUPOM_CAPTURADO ? [] : [{ right: 'UPDATE', table: VIEW_CUPOM, column: FLAG }]),
  ];
  const notes: Note[] = [];
  for (const { right, table, column } of wanted) {
    const part = column ? sql`, ${column}, 'COLUMN'` : sql``;
    if ((await scalar(linx, sql`HAS_PERMS_BY_NAME(${table}, 'OBJECT', ${right}${part})`)) === '1') continue;
    const grant = `GRANT ${right} ON ${table}${column ? ` (${column})` : ''} TO <our user>`;
    notes.push(error(`Our login may not ${right} ${table}.`, `Ask the DBA to run: ${grant}`));
  }
  return orOk(notes, 'Our login may write what it must.');
}

/** Only tables are judged: the catalog does not say which indexes serve a view. */
export async function indexNotes(linx: Linx, stampedTables: readonly string[]): Promise<Note[]> {
  const wanted = [
    ...stampedTables.map((table) => ({ table, column: STAMP, use: 'capture cycle' })),
    { table: CLIENTES, column: 'CPF_CGC', use: 'new customer from a PDV' },
  ];
  const notes: Note[] = [];
  for (const { table, column, use } of wanted) {
    if (!(await scalar(linx, sql`OBJECT_ID(${table}, 'U')`))) continue;
    const leading = sql`(SELECT COUNT(*) FROM sys.index_columns AS i
      JOIN sys.columns AS c ON c.object_id = i.object_id AND c.column_id = i.column_id
      WHERE i.object_id = OBJECT_ID(${table}) AND i.key_ordinal = 1 AND UPPER(c.name) = ${column})`;
    if ((await scalar(linx, leading)) !== '0') continue;
    const fix = `Ask the DBA to run: CREATE INDEX IX_WOSK_${column} ON ${table} (${column})`;
    notes.push(warning(`No index of ${table} begins with ${column}, so each ${use} scans it.`, fix));
  }
  return orOk(notes, 'The tables have their indexes. Those under the views were not judged.');
}
