import { stringify } from 'csv-stringify/sync';
import type { Stores } from '../../capture/stores';
import type { Service } from '../../capture/service';
import { reportRows } from './rows';

/** Excel takes a file for UTF-8 only if it begins with this. */
const BOM = '\uFEFF';

const line = (cells: string[]): string =>
  stringify([cells], { delimiter: ';', record_delimiter: 'windows', quoted: true, escape_formulas: true });

/** Excel makes 123 of 000123, and a date of 1-1-2, unless a tab follows. The usual ="000123" is a formula. */
function asText(value: string): string {
  const text = value.trim();
  return /^\d\S*$/.test(text) ? `${text}\t` : text;
}

/** The report for a Brazilian Excel: one piece per item, the first with the headings. */
export async function* csvLines(stores: Stores, service: Service): AsyncGenerator<string> {
  let first = true;
  for await (const row of reportRows(stores, service)) {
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
    yield (first ? BOM + line(Object.keys(cells)) : '') + line(Object.values(cells).map(asText));
    first = false;
  }
}
