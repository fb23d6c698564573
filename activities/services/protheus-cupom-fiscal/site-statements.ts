import { sql, type RawBuilder } from 'kysely';
import { WoskError } from '../../errors';
import type { Linx } from '../../linx/linx';
import type { Settings } from '../../settings';
import type { CupomKey } from './cupom';

/** What follows each success, and the setting that holds the site's statement for it. */
export const FOLLOW_UPS = {
  setProtheusCupomIntegrado: 'SQL_CUPOM_INTEGRADO',
  setProtheusCupomEcommerceIntegrado: 'SQL_CUPOM_ECOMMERCE',
  setProtheusDocumentoCancelamentoCupomFiscal: 'SQL_CUPOM_CANCELAMENTO',
} as const satisfies Record<string, keyof Settings>;

export const STATEMENT_SETTINGS = ['SQL_CUPOM_CAPTURADO', ...Object.values(FOLLOW_UPS)] as const;

const PARAMETERS = ['filial', 'doc', 'serie', 'cliente', 'loja'] as const;
/** Quoted text is passed over, so that `'12:doc'` stays as it is. */
const TOKEN = /('(?:[^']|'')*')|(?<![:\w]):([A-Za-z_]\w*)/g;

/** Binds `:filial`, `:doc`, `:serie`, `:cliente` and `:loja` in a statement that the site wrote. */
export function bindStatement(statement: string, key: CupomKey): RawBuilder<unknown> {
  const pieces: RawBuilder<unknown>[] = [];
  let from = 0;
  for (const { 0: token, 2: name, index } of statement.matchAll(TOKEN)) {
    if (!name) continue;
    const parameter = PARAMETERS.find((known) => known === name.toLowerCase());
    if (!parameter) throw new WoskError(`unknown parameter :${name}; use :${PARAMETERS.join(', :')}`);
    pieces.push(sql.raw(statement.slice(from, index)), sql.val(key[parameter]));
    from = index + token.length;
  }
  if (!pieces.length) throw new WoskError(`names no cupom; use :${PARAMETERS.join(', :')}`);
  return sql.join([...pieces, sql.raw(statement.slice(from))], sql``);
}

export async function runStatement(linx: Linx, statement: string, key: CupomKey): Promise<void> {
  await linx.retrying(() => bindStatement(statement, key).execute(linx.db));
}
