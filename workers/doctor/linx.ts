import { sql } from 'kysely';
import { STAMP } from '../../activities/capture/stamped-source';
import { openLinx, type Linx } from '../../activities/linx/linx';
import { missingInLinx } from '../../activities/capture/preflight';
import { lojaCliente } from '../../activities/services/loja-cliente';
import type { Service } from '../../activities/capture/service';
import type { Settings } from '../../activities/platform/settings';
import { epochOf, saoPauloTime } from '../../activities/platform/time';
import { error, ok, orOk, skipped, warning, type Examination, type Note } from './examination';
import { grantNotes, indexNotes } from './sql-server';
import { examineStatements } from './statements';

const CLOCK_TOLERANCE_MS = 60_000;
const ASK_DBA = 'Ask the DBA for it, with SELECT for our login: see docs/sql-server.md.';

/** The PDV's route reads these beside `CLIENTES_VAREJO`. */
const pdv: Service = {
  ...lojaCliente,
  name: 'POST /rest/cliente',
  needs: () => ({ FILIAIS: ['COD_FILIAL', 'FILIAL'], CLIENTE_VAR_TIPOS: ['TIPO_VAREJO'] }),
};

export async function examineLinx(exam: Examination, settings: Settings, services: readonly Service[]): Promise<void> {
  const { LINX_URL } = settings;
  if (!LINX_URL) return exam.note('LINX', skipped('LINX_URL is missing or wrong.'));
  let linx: Linx | undefined;
  const fix =
    'Check LINX_URL, that the server is up and reachable, and that its certificate is trusted. An old server may need ?legacyTls=true.';
  const reached = await exam.check('LINX', fix, async () => {
    linx = await openLinx(LINX_URL);
    await linx.now();
    return ok('Connected.');
  });
  if (reached && linx) await examineContents(exam, linx, settings, services);
  else exam.note('LINX', skipped('Its views, statements and clock were not checked.'));
  // Not awaited: closing waits for any query that has outlived its deadline.
  void linx?.close().catch(() => undefined);
}

async function examineContents(exam: Examination, linx: Linx, settings: Settings, services: readonly Service[]) {
  const stamped: string[] = [];
  for (const service of [...services, pdv]) {
    // One table at a time, so that one that we may not read does not hide the others.
    for (const [table, columns] of Object.entries(service.needs(settings))) {
      const byStamp = service.positionAt !== undefined && columns.includes(STAMP);
      if (byStamp) stamped.push(table);
      await exam.check('LINX view', `${table}: ${ASK_DBA}`, async () => {
        const one = { ...service, needs: () => ({ [table]: columns }) };
        const missing = await missingInLinx({ linx, settings, services: [one] });
        const notes = missing.map((problem) => error(`${problem}.`, ASK_DBA));
        return orOk([...notes, ...(byStamp ? await stampNotes(linx, table) : [])], `${table} has every column.`);
      });
    }
  }
  await exam.check('LINX function', 'Ask the DBA for EXECUTE on DBO.FX_REPLACE_CARACTER_ESPECIAL_NFE.', async () => {
    await linx.rows(linx.db.selectNoFrom(linx.dialect.cityName(sql.val('Niterói')).as('name')));
    return ok('The city-name function runs.');
  });
  await examineStatements(exam, linx, settings);
  if (linx.dialect.name === 'mssql') {
    const fix = 'Have the DBA compare them with docs/sql-server.md.';
    await exam.check('LINX grants', fix, () => grantNotes(linx, settings));
    await exam.check('LINX indexes', fix, () => indexNotes(linx, stamped));
  }
  await exam.check('LINX clock', 'Run the doctor again.', async () => clockNote(await linx.now(), saoPauloTime()));
}

async function stampNotes(linx: Linx, table: string): Promise<Note[]> {
  const type = (await linx.columns(table)).get(STAMP)?.type ?? 'datetime';
  if (type === 'datetime') return [];
  const message = `${table}.${STAMP} is ${type}. The cursor is a datetime, so rows could be skipped or read for ever.`;
  return [error(message, 'Ask the DBA to make the column a datetime.')];
}

export function clockNote(linxTime: string, saoPaulo: string): Note {
  if (Math.abs(epochOf(linxTime) - epochOf(saoPaulo)) <= CLOCK_TOLERANCE_MS) return ok('It agrees with São Paulo.');
  return warning(
    `LINX says ${linxTime.slice(0, 19)}, and by this host's clock it is ${saoPaulo.slice(0, 19)} in São Paulo.`,
    'Put both on NTP, and SQL Server in the time zone of São Paulo: typed dates are compared with its stamps.',
  );
}
