import type { Linx } from '../../linx/linx';
import { spellingsOf } from './document';
import { CLIENTES } from './pdv/lookups';

/** The codes of the customers that have this whole CPF or CNPJ, however LINX spells it. */
export async function codesWithDocument(linx: Linx, document: string): Promise<string[]> {
  const query = linx.db.selectFrom(CLIENTES).select('CODIGO_CLIENTE').where('CPF_CGC', 'in', spellingsOf(document));
  return (await linx.rows(query)).flatMap((row) => row.CODIGO_CLIENTE ?? []);
}
