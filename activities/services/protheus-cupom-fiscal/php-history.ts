import { sortBy, zipObject } from 'es-toolkit';
import { toRecord } from '../../capture/flagged-view/records';
import type { SourceRecord } from '../../ledger/records';
import type { Row } from '../../linx/linx';
import { isObject } from '../../platform/json';
import type { Parts } from '../../platform/keys';
import { lacking, phpRow, type Departure, type PhpContentReader } from '../php-content';
import type { Cupom, Troca } from './cupom';
import { FLAG, HEADER, HEADER_KEY, ITEM, PARCELA, TROCA, TROCA_ITEM, VIEW_COLUMNS, type Fields } from './fields';
import { IDENTITY } from './source';

type Stored = Record<string, unknown>;

/** What a row of `conteudo` may hold beside its view's columns. */
const OTHER_FIELDS = ['ITENS', 'PARCELAS', 'CAB_DEV', 'ITENS_DEV', 'DATA_PARA_TRANSFERENCIA', FLAG];

function layout(path: string, fields: Fields, columns: readonly string[]) {
  const dates = Object.keys(fields).filter((name) => fields[name] === 'date');
  return { path, columns, dates, known: new Set([...columns, ...OTHER_FIELDS]) };
}

const LAYOUTS = {
  header: layout('', HEADER, VIEW_COLUMNS.VIEW_CUPOM),
  item: layout('ITENS.', ITEM, VIEW_COLUMNS.VIEW_CUPOM_ITEM),
  parcela: layout('PARCELAS.', PARCELA, VIEW_COLUMNS.VIEW_CUPOM_PGTO),
  troca: layout('CAB_DEV.', TROCA, VIEW_COLUMNS.VIEW_CUPOM_TROCA),
  trocaItem: layout('CAB_DEV.ITENS_DEV.', TROCA_ITEM, VIEW_COLUMNS.VIEW_CUPOM_TROCA_ITEM),
};

/** `json_encode` writes a list with a gap in its indexes as an object. A lone line may stand for its list. */
function linesOf(value: unknown): Stored[] {
  if (typeof value !== 'object' || value === null) return [];
  const entries = Object.values(value);
  return Array.isArray(value) || entries.every(isObject) ? entries.filter(isObject) : [value as Stored];
}

/** PHP's `conteudo` is the header's fields, with `ITENS`, `PARCELAS` and `CAB_DEV[].ITENS_DEV`. */
export const readPhpCupom: PhpContentReader = (conteudo, current) => {
  if (!('LQ_DOC' in conteudo)) return lacking('LQ_DOC');
  const unknownFields = new Set<string>();
  const departures = new Map<string, Departure>();

  function read({ path, columns, dates, known }: ReturnType<typeof layout>, stored: Stored): Row {
    const row = phpRow(stored, columns);
    for (const name in stored) if (!known.has(name)) unknownFields.add(path + name);
    for (const name of dates) {
      const [field, php] = [path + name, row[name] ?? ''];
      const day = /^\d{4}-\d\d-\d\d/.exec(php)?.[0];
      if (day) departures.set(field, { rule: 'P12', field, php, ours: day.replaceAll('-', '') });
    }
    return row;
  }

  const cupom: Cupom = {
    header: read(LAYOUTS.header, conteudo),
    itens: linesOf(conteudo.ITENS).map((line) => read(LAYOUTS.item, line)),
    parcelas: linesOf(conteudo.PARCELAS).map((line) => read(LAYOUTS.parcela, line)),
    trocas: linesOf(conteudo.CAB_DEV).map((note) => ({
      header: read(LAYOUTS.troca, note),
      itens: linesOf(note.ITENS_DEV).map((line) => read(LAYOUTS.trocaItem, line)),
    })),
  };
  if (cupom.trocas.length && current) cupom.trocas = inOrderOf(JSON.parse(current) as Cupom, cupom.trocas);
  return {
    content: JSON.stringify(cupom),
    stamp: cupom.header.DATA_PARA_TRANSFERENCIA ?? null,
    unknownFields: [...unknownFields],
    departures: [...departures.values()],
  };
};

/** Items that share a `D1_ITEM` are numbered in the order in which they were read, and a view has no fixed order. */
function inOrderOf(current: Cupom, trocas: Troca[]): Troca[] {
  const identity = ({ D1_ITEM, D1_COD, D1_NFORI, D1_ITEMORI }: Row) => [D1_ITEM, D1_COD, D1_NFORI, D1_ITEMORI].join();
  const places = new Map(current.trocas.flatMap(({ itens }) => itens).map((row, place) => [identity(row), place]));
  return trocas.map(({ header, itens }) => ({ header, itens: sortBy(itens, [(row) => places.get(identity(row))]) }));
}

/**
 * A cupom that PHP posted, as the ledger takes it. Without `content` it is its key alone, which is enough to keep it
 * from being posted again. There is none where the key has a part too many or too few.
 */
export function cupomRecord(parts: Parts, content?: string): SourceRecord | undefined {
  const cupom = content ? (JSON.parse(content) as Cupom) : { header: {}, itens: [], parcelas: [], trocas: [] };
  const own = toRecord(IDENTITY, cupom);
  if (own.parts.join('-') === parts.join('-')) return own;
  if (parts.length !== HEADER_KEY.length) return undefined;
  return toRecord(IDENTITY, { ...cupom, header: { ...cupom.header, ...zipObject(HEADER_KEY, parts) } });
}
