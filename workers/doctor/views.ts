import { upperFirst } from 'es-toolkit';
import { sql } from 'kysely';
import { missingInLinx, sourceName } from '../../activities/capture/preflight';
import type { Service } from '../../activities/capture/service';
import { STAMP } from '../../activities/capture/stamped-source';
import type { LinxReader } from '../../activities/capture/views';
import { openLedger, type Ledger } from '../../activities/ledger/ledger';
import type { Linx } from '../../activities/linx/linx';
import { aliased } from '../../activities/linx/source';
import type { Settings } from '../../activities/platform/settings';
import { isViewBelievable } from '../../activities/protheus/evidence';
import { isProtheusService } from '../../activities/protheus/service';
import { error, ok, warning, type Examination, type Note } from './examination';
import { sampleNotes } from './sample';

const ASK_DBA =
  'Ask the DBA for it, with SELECT for our login. The troca and INTEGRADO views may also be a SELECT, or none: see docs/sql-server.md.';

/** The PDV's route reads these beside `CLIENTES_VAREJO`. */
const pdv: Pick<Service, 'name' | 'needs' | 'positionAt'> = {
  name: 'POST /rest/cliente',
  needs: () => ({ FILIAIS: ['COD_FILIAL', 'FILIAL'], CLIENTE_VAR_TIPOS: ['TIPO_VAREJO'] }),
};

export const stampedTables = (service: typeof pdv, settings: Settings): string[] =>
  Object.entries(service.needs(settings)).flatMap(([table, columns]) =>
    service.positionAt && columns.includes(STAMP) ? table : [],
  );

/** Gives the services that can read all that they need. */
export async function examineViews(exam: Examination, linx: Linx, settings: Settings, services: readonly Service[]) {
  const unreadable = new Set<string>();
  for (const service of [...services, pdv]) {
    // One table at a time, so that one that we may not read does not hide the others.
    for (const [table, columns] of Object.entries(service.needs(settings))) {
      const name = sourceName(table, settings);
      const passed = await exam.check('LINX view', `${name}: ${ASK_DBA}`, async () => {
        const one = { name: service.name, needs: () => ({ [table]: columns }) };
        const notes = [
          ...(await missingInLinx({ linx, settings, services: [one] })).map((problem) => error(`${problem}.`, ASK_DBA)),
          ...(stampedTables(service, settings).includes(table) ? await stampNotes(linx, table) : []),
        ];
        return notes.length ? notes : rowsNote(linx, table, upperFirst(name));
      });
      if (!passed) unreadable.add(service.name);
    }
  }
  return services.filter(({ name }) => !unreadable.has(name));
}

async function rowsNote(linx: Linx, table: string, name: string): Promise<Note> {
  const anyRow = linx.dialect.first(linx.db.selectFrom(aliased(table, 'V')).select(sql.lit(1).as('found')), 1);
  if ((await linx.rows(anyRow)).length) return ok(`${name} has every column.`);
  const fix = 'Unless LINX has none yet, check that it is no stub, and that our login may see its rows.';
  return warning(`${name} has every column, and no row.`, fix);
}

export async function examineSamples(
  exam: Examination,
  reader: LinxReader,
  services: readonly Service[],
  ledger: Ledger | undefined,
) {
  const fix = 'Check that the views have their indexes (docs/sql-server.md), or give a longer --timeout.';
  for (const service of services.filter(isProtheusService)) {
    await exam.check('LINX sample', fix, async () => {
      // Before the first worker there is no ledger, and the look-ups need one.
      const empty = await openLedger('sqlite::memory:', { migrate: true });
      return sampleNotes({ ...reader, ledger: empty }, service).finally(() => empty.close());
    });
    if (!ledger) continue;
    await exam.check('LINX sample', fix, async () => {
      if (await isViewBelievable({ ...reader, ledger }, service)) return [];
      return error(
        `The view of what Protheus has of ${service.name} lists none of the records that the ledger has delivered.`,
        'Check that it is no stub and no stale replica. If the site has no such view, set it to none.',
      );
    });
  }
}

async function stampNotes(linx: Linx, table: string): Promise<Note[]> {
  const type = (await linx.columns(table)).get(STAMP)?.type ?? 'datetime';
  if (type === 'datetime') return [];
  const message = `${table}.${STAMP} is ${type}. The cursor is a datetime, so rows could be skipped or read for ever.`;
  return [error(message, 'Ask the DBA to make the column a datetime.')];
}
