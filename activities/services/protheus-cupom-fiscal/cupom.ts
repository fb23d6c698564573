import { storedKey } from '../../capture/flagged-view/records';
import type { Row } from '../../linx/linx';
import type { Parts } from '../../platform/keys';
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

/** What the code, and the site's statements, call the parts of a cupom's key. */
export const KEY_NAMES = ['filial', 'doc', 'serie', 'cliente', 'loja'] as const;
export type CupomKey = Record<(typeof KEY_NAMES)[number], string>;

export function keyOf([filial = '', doc = '', serie = '', cliente = '', loja = '']: Parts): CupomKey {
  return { filial, doc, serie, cliente, loja };
}

export const partsOfCupom = ({ header }: Pick<Cupom, 'header'>): string[] => storedKey(header, HEADER_KEY);

/** A document number that is blank or zeros stands for none. */
export const isNumbered = (doc: string | null | undefined): doc is string => /[^0\s]/.test(doc ?? '');
