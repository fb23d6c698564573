import { sql, type SqlBool } from 'kysely';
import type { Stores } from '../../../capture/stores';
import { partsOf, rowsByKeys } from '../../../linx/by-keys';
import { sameKey, type Parts } from '../../../platform/keys';
import type { Row } from '../../../linx/linx';
import { groupBy } from '../../../platform/lists';
import type { Timestamp } from '../../../platform/time';
import { isNumbered, type Cupom } from '../cupom';
import { FLAG, HEADER_KEY, ITEM_KEY, PARCELA_KEY, TROCA_ITEM_KEY, TROCA_KEY, VIEW_COLUMNS, type View } from '../fields';

type Source = Pick<Stores, 'linx' | 'settings'>;

/** A view's rows for these values of its leading key columns, in one query for each 500. */
export async function viewRows(
  { linx, settings }: Source,
  view: View,
  columns: readonly string[],
  keys: readonly Parts[],
): Promise<Row[]> {
  if (!keys.length) return [];
  const query = linx.db.selectFrom(settings[view]).select(await linx.select(settings[view], VIEW_COLUMNS[view]));
  const leading = keys.map((key) => key.slice(0, columns.length));
  return rowsByKeys(linx, columns, leading, (match) => query.where(match));
}

/** Looks up by filial and doc, then matches the rest of the key here, where a NULL part equals a blank one. */
async function rowsByKey(source: Source, view: View, key: readonly string[], keys: readonly Parts[]) {
  const rows = await viewRows(source, view, key.slice(0, 2), keys);
  const groups = groupBy(rows, (row) => sameKey(partsOf(row, key)));
  return (parts: Parts): Row[] => groups.get(sameKey(parts)) ?? [];
}

/** The headers that have a filial, doc and série, whatever their flag and their customer. */
export async function headersByNumber(source: Source, keys: readonly Parts[]): Promise<(parts: Parts) => Row[]> {
  const headers = await rowsByKey(source, 'VIEW_CUPOM', HEADER_KEY.slice(0, 3), keys);
  return (parts) => distinctHeaders(headers(parts.slice(0, 3)));
}

export function distinctHeaders(headers: readonly Row[]): Row[] {
  return [...groupBy(headers, (row) => sameKey(partsOf(row, HEADER_KEY))).values()].map(([first]) => first);
}

export interface HeaderFilter {
  unflagged?: boolean;
  /** Leaves out cupons issued before this day. */
  since: Timestamp | null;
  after?: Parts;
}

/** Walks the headers by key. `after` is where the next page starts, and is absent on the last. */
export async function* headerPages(
  { linx, settings }: Source,
  filter: HeaderFilter,
  limit: number,
): AsyncGenerator<{ headers: Row[]; after?: Parts }> {
  const { dialect } = linx;
  const view = settings.VIEW_CUPOM;
  const key = HEADER_KEY.map((column) => sql.ref(`C.${column}`));
  let all = linx.db.selectFrom(`${view} as C`).select(await linx.select(view, VIEW_COLUMNS.VIEW_CUPOM, 'C'));
  for (const column of key) all = all.orderBy(column);
  if (filter.unflagged) all = all.where(FLAG, '=', sql.lit(0));
  if (filter.since) {
    const [issued, day] = [sql.ref('C.LQ_EMISSAO'), filter.since.slice(0, 10).replaceAll('-', '')];
    // A cupom with no date is kept, so that someone sees it.
    all = all.where(sql<SqlBool>`(${dialect.day(issued)} >= ${day} OR ${issued} IS NULL OR ${issued} = '')`);
  }
  for (let { after } = filter; ;) {
    const ranges = after ? dialect.after(key, after).map((range) => all.where(range)) : [all];
    const rows = await linx.page(ranges, limit);
    const last = rows[limit - 1];
    after = last && partsOf(last, HEADER_KEY);
    yield { headers: distinctHeaders(rows), after };
    if (!after) return;
  }
}

/** Adds items, parcelas and trocas to a page of headers, with a query for each view. */
export async function withLines(source: Source, headers: readonly Row[]): Promise<Cupom[]> {
  const keys = headers.map((header) => partsOf(header, HEADER_KEY));
  const trocaKey = (header: Row) => partsOf(header, ['LQ_FILIAL', 'NUMERO_FISCAL_TROCA', 'SERIE_NF_ENTRADA']);
  const trocaKeys = headers.filter((header) => isNumbered(header.NUMERO_FISCAL_TROCA)).map(trocaKey);
  const [itens, parcelas, trocas, trocaItens] = await Promise.all([
    rowsByKey(source, 'VIEW_CUPOM_ITEM', ITEM_KEY, keys),
    rowsByKey(source, 'VIEW_CUPOM_PGTO', PARCELA_KEY, keys),
    rowsByKey(source, 'VIEW_CUPOM_TROCA', TROCA_KEY.slice(0, 3), trocaKeys),
    rowsByKey(source, 'VIEW_CUPOM_TROCA_ITEM', TROCA_ITEM_KEY, trocaKeys),
  ]);
  return headers.map((header) => ({
    header,
    itens: itens(partsOf(header, HEADER_KEY)),
    parcelas: parcelas(partsOf(header, HEADER_KEY)),
    trocas: trocas(trocaKey(header)).map((note) => ({ header: note, itens: trocaItens(partsOf(note, TROCA_KEY)) })),
  }));
}

/** The cupons that Protheus has with each filial and doc, by their five key parts. */
export async function inProtheus(source: Source, keys: readonly Parts[]): Promise<string[][]> {
  const columns = VIEW_COLUMNS.VIEW_CUPOM_INTEGRADO;
  const rows = await viewRows(source, 'VIEW_CUPOM_INTEGRADO', columns.slice(0, 2), keys);
  return rows.map((row) => partsOf(row, columns));
}
