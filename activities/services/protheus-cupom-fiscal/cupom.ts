import { WoskError } from '../../platform/errors';
import type { Item } from '../../ledger/tables';
import { partsOf } from '../../linx/by-keys';
import { sameKey, type Parts } from '../../platform/keys';
import type { Row } from '../../linx/linx';
import { digestOf, type SourceRecord } from '../../ledger/records';
import { HEADER_KEY } from './fields';

export interface Troca {
  header: Row;
  itens: Row[];
}

/** A cupom as read from LINX: the `conteudo` of its item. */
export interface Cupom {
  header: Row;
  itens: Row[];
  parcelas: Row[];
  trocas: Troca[];
}

export interface CupomKey {
  filial: string;
  doc: string;
  serie: string;
  cliente: string;
  loja: string;
}

export function keyOf([filial = '', doc = '', serie = '', cliente = '', loja = '']: Parts): CupomKey {
  return { filial, doc, serie, cliente, loja };
}

/** Five parts of this length fit the ledger's key. */
export const PART_LENGTH = 48;

export const fitsKey = (part: string): boolean => part.length <= 8 || JSON.stringify(part).length - 2 <= PART_LENGTH;

/** A part that the ledger cannot hold gets a stand-in, so that its cupom is stored and refused, and stops no other. */
export function keyPart(part: string): string {
  return fitsKey(part) ? part : `${part.replace(/\W/g, '').slice(0, 20)}~${digestOf(part).slice(0, 20)}`;
}

export const partsOfCupom = ({ header }: Pick<Cupom, 'header'>): string[] => partsOf(header, HEADER_KEY).map(keyPart);

export function headerWithKey(headers: readonly Row[], parts: Parts): Row | undefined {
  return headers.find((header) => sameKey(partsOfCupom({ header })) === sameKey(parts));
}

/** The digest of a cupom that has left LINX. No record has it, so the cupom's return is a change. */
export const GONE = '';

/** Filial, doc and série: names a cupom without its customer, whose code may be a CPF. */
export const labelOf = (parts: Parts): string => parts.slice(0, 3).join('-');

export function cupomOf({ token, conteudo }: Pick<Item, 'token' | 'conteudo'>): Cupom {
  if (conteudo === null) throw new WoskError(`The content of ${token} was purged.`);
  return JSON.parse(conteudo) as Cupom;
}

/** A document number that is blank or zeros stands for none. */
export const isNumbered = (doc: string | null | undefined): doc is string => /[^0\s]/.test(doc ?? '');

/** `LQ_KEYNFCE`, when it is filled. Zeros are a placeholder that many sales may share. */
export function fiscalKeyOf({ LQ_KEYNFCE }: Row): string | null {
  return isNumbered(LQ_KEYNFCE) ? keyPart(LQ_KEYNFCE.trim()) : null;
}

export function toRecord(cupom: Cupom): SourceRecord {
  const { header, itens, parcelas, trocas } = cupom;
  // The views give lines in no fixed order, and another order is not a change.
  const rows = [header, ...itens, ...parcelas, ...trocas.flatMap((troca) => [troca.header, ...troca.itens])];
  const lines = rows.map((row) => JSON.stringify(Object.values(row))).sort();
  return {
    parts: partsOfCupom(cupom),
    stamp: header.DATA_PARA_TRANSFERENCIA?.slice(0, 30) ?? null,
    content: JSON.stringify(cupom),
    digest: digestOf(lines.join()),
    terms: partsOf(header, ['LQ_NOMCLI', 'LQ_KEYNFCE']),
  };
}
