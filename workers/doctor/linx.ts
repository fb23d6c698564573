import { sql } from 'kysely';
import type { Service } from '../../activities/capture/service';
import type { Ledger } from '../../activities/ledger/ledger';
import { openLinx, type Linx } from '../../activities/linx/linx';
import type { Settings } from '../../activities/platform/settings';
import { epochOf, saoPauloTime } from '../../activities/platform/time';
import { absentViewNotes } from './absent-views';
import { ok, skipped, warning, type Examination, type Note } from './examination';
import { grantNotes, indexNotes } from './sql-server';
import { examineStatements } from './statements';
import { examineSamples, examineViews, stampedTables } from './views';

const CLOCK_TOLERANCE_MS = 60_000;

/** `ledger` is missing where there is none yet, or it cannot be read. */
export async function examineLinx(
  exam: Examination,
  settings: Settings,
  services: readonly Service[],
  ledger: Promise<Ledger | undefined>,
): Promise<void> {
  const { LINX_URL } = settings;
  exam.note('LINX view', ...absentViewNotes(settings));
  if (!LINX_URL) return exam.note('LINX', skipped('LINX_URL is missing or wrong.'));
  let linx: Linx | undefined;
  const fix =
    'Check LINX_URL, that the server is up and reachable, and that its certificate is trusted. An old server may need ?legacyTls=true.';
  const reached = await exam.check('LINX', fix, async () => {
    linx = await openLinx(LINX_URL);
    await linx.now();
    return ok('Connected.');
  });
  if (reached && linx) {
    const readable = await examineViews(exam, linx, settings, services);
    await examineSamples(exam, { linx, settings }, readable, await ledger);
    await examineServer(exam, linx, settings, services);
  } else exam.note('LINX', skipped('Its views, statements and clock were not checked.'));
  // Not awaited: closing waits for any query that has outlived its deadline.
  void linx?.close().catch(() => undefined);
}

async function examineServer(exam: Examination, linx: Linx, settings: Settings, services: readonly Service[]) {
  const stamped = services.flatMap((service) => stampedTables(service, settings));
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

export function clockNote(linxTime: string, saoPaulo: string): Note {
  if (Math.abs(epochOf(linxTime) - epochOf(saoPaulo)) <= CLOCK_TOLERANCE_MS) return ok('It agrees with São Paulo.');
  return warning(
    `LINX says ${linxTime.slice(0, 19)}, and by this host's clock it is ${saoPaulo.slice(0, 19)} in São Paulo.`,
    'Put both on NTP, and SQL Server in the time zone of São Paulo: typed dates are compared with its stamps.',
  );
}
