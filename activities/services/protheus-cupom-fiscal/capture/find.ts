import type { Stores } from '../../../capture/stores';
import { partsOfItem } from '../../../ledger/items';
import type { Item } from '../../../ledger/tables';
import { sameKey, type Parts } from '../../../platform/keys';
import type { Row } from '../../../linx/linx';
import { groupBy } from '../../../platform/lists';
import type { SourceRecord } from '../../../ledger/records';
import { fiscalKeyOf, headerWithKey, partsOfCupom } from '../cupom';
import { HEADER_KEY } from '../fields';
import { recordsOf } from './pages';
import { distinctHeaders, headersByNumber, viewRows } from './source';

const MOST_PIECES = 10;

type Wanted = [label: string, headers: Row[]];

export function cupomKeyProblem(key: string): string | undefined {
  const pieces = key.split('-');
  const valid = pieces.length >= 3 && pieces.length <= MOST_PIECES && key.length <= 255 && pieces[0] && pieces[1];
  return valid ? undefined : 'expected LQ_FILIAL-LQ_DOC-LQ_SERIE, and then LQ_CLIENTE-LQ_LOJA if you wish';
}

/** A part may hold a hyphen, so these are all the ways in which a typed key could begin with a filial and a doc. */
function readings(key: string): Parts[] {
  const pieces = key.split('-');
  return pieces.flatMap((_, doc) =>
    pieces.flatMap((_, serie) =>
      doc > 0 && serie > doc ? [[pieces.slice(0, doc).join('-'), pieces.slice(doc, serie).join('-')]] : [],
    ),
  );
}

export async function findCupons(stores: Stores, keys: readonly string[]): Promise<Map<string, SourceRecord[]>> {
  const rows = await viewRows(stores, 'VIEW_CUPOM', HEADER_KEY.slice(0, 2), keys.flatMap(readings));
  const headers = distinctHeaders(rows);
  const names = headers.flatMap((header) =>
    [3, 4, 5].map((length) => ({ header, name: partsOfCupom({ header }).slice(0, length).join('-').toUpperCase() })),
  );
  const named = groupBy(names, ({ name }) => name);
  const headersOf = (key: string): Row[] => (named.get(key.toUpperCase()) ?? []).map(({ header }) => header);
  const wanted = keys.map((key): Wanted => [key, headersOf(key)]);
  return complete(stores, wanted);
}

/** Reads by filial, doc and série, whatever the flag, so that a corrected customer is found under its new key. */
export async function rereadCupons(
  stores: Stores,
  items: readonly Pick<Item, 'token' | 'partes'>[],
): Promise<Map<string, SourceRecord[]>> {
  const numbered = await headersByNumber(stores, items.map(partsOfItem));
  const headersOf = (parts: Parts): Row[] => {
    const headers = numbered(parts);
    const own = headerWithKey(headers, parts);
    if (!own) return headers;
    const fiscalKey = fiscalKeyOf(own);
    const stamp = (header: Row) => header.DATA_PARA_TRANSFERENCIA ?? '';
    return [
      own,
      ...headers.filter((other) => fiscalKey && fiscalKeyOf(other) === fiscalKey && stamp(other) > stamp(own)),
    ];
  };
  const wanted = items.map((item): Wanted => [item.token, headersOf(partsOfItem(item))]);
  return complete(stores, wanted);
}

async function complete(stores: Stores, wanted: Wanted[]): Promise<Map<string, SourceRecord[]>> {
  const records = await recordsOf(stores, distinctHeaders(wanted.flatMap(([, headers]) => headers)));
  const byKey = new Map(records.map((record) => [sameKey(record.parts), record]));
  const recordOf = (header: Row) => byKey.get(sameKey(partsOfCupom({ header }))) ?? [];
  const found = wanted.filter(([, headers]) => headers.length);
  return new Map(found.map(([label, headers]) => [label, headers.flatMap(recordOf)]));
}
