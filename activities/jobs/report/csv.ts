import type { Service } from '../../capture/service';
import type { HealthStores } from '../../health/health';
import { csvHeadings, csvLine } from '../../platform/csv';
import { allRows } from './rows';

/** The report as a spreadsheet: one piece per item, the first with the headings. */
export async function* csvLines(stores: HealthStores, service: Service): AsyncGenerator<string> {
  let first = true;
  for await (const row of allRows(stores, service)) {
    const cells = {
      Token: row.token,
      Serviço: service.name,
      Chave: row.chave,
      ...row.own,
      'Capturado em': row.captured,
      'Processado em': row.processed,
      Causa: row.reason,
      ERRO: row.message,
    };
    yield (first ? csvHeadings(Object.keys(cells)) : '') + csvLine(Object.values(cells));
    first = false;
  }
}
