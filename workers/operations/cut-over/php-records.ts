import type { Service } from '../../../activities/capture/service';
import type { Stores } from '../../../activities/capture/stores';
import type { SourceRecord } from '../../../activities/ledger/records';
import { isObject, parseJson } from '../../../activities/platform/json';
import { parseDate } from '../../../activities/platform/typed-date';
import type { PhpContent } from '../../../activities/services/php-content';
import { phpContentReader } from '../../../activities/services/php-history';
import type { PhpRow } from './php-queue';

/** A row of PHP's queue, beside what LINX holds now under its key. */
export interface PhpRecord {
  row: PhpRow;
  key: string;
  current?: SourceRecord;
  captured: PhpContent | { problem: string };
}

/** Whether LINX has stamped the record since PHP read it. Without both stamps there is no sign of a change. */
export function hasChanged({ captured, current }: PhpRecord): boolean {
  if ('problem' in captured) return false;
  const [then, now] = [captured.stamp, current?.stamp].map((stamp) => parseDate(stamp ?? ''));
  return !!then && !!now && now > then;
}

/** PHP may have run `json_encode` on text that was JSON already. */
export function storedText(text: string): string {
  const inner = text.startsWith('"') ? parseJson(text) : undefined;
  return typeof inner === 'string' ? inner : text;
}

/** PHP joins a key's parts as it read them, and a `char` column pads its part with blanks. */
export const keyOfRow = (service: Service, { chave }: Pick<PhpRow, 'chave'>): string =>
  service.keyColumns.length > 1 ? chave.replace(/(?<! ) +-/g, '-') : chave;

/** Looks a page of rows up in LINX, and reads their `conteudo`. */
export async function phpRecords(stores: Stores, service: Service, rows: readonly PhpRow[]): Promise<PhpRecord[]> {
  const read = phpContentReader(service.name);
  const keys = rows.map((row) => keyOfRow(service, row)).filter((key) => !service.keyProblem(key));
  const found = await service.find(stores, [...new Set(keys)]);
  return rows.map((row) => {
    const key = keyOfRow(service, row);
    if (service.keyProblem(key)) {
      return { row, key, captured: { problem: `chave não é ${service.keyColumns.join('-')}` } };
    }
    // A part may hold a hyphen, so the key can also be the start of another.
    const named = found.get(key) ?? [];
    const current = named.find(({ parts }) => parts.join('-') === key) ?? named[0];
    const conteudo = parseJson(storedText(row.conteudo));
    const problem = row.conteudo.trim() ? 'conteudo não é um objeto JSON' : 'conteudo vazio';
    const captured = isObject(conteudo) ? read(conteudo, current?.content) : { problem };
    return { row, key, current, captured };
  });
}
