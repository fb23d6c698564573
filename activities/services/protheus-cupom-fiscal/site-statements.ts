import { sql, type RawBuilder } from 'kysely';
import { WoskError } from '../../platform/errors';
import type { Linx } from '../../linx/linx';
import type { Settings } from '../../platform/settings';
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

const PATIENCE_MS = 5000;
/** What even a quick failure counts for, which caps how many a run sends to LINX and to the log. */
const LEAST_FAILURE_MS = 50;

/** The time that one run may lose to a statement's failures. Each can be a lock timeout, and there is other work. */
export class Patience {
  private leftMs = PATIENCE_MS;

  get spent(): boolean {
    return this.leftMs <= 0;
  }

  async run(statement: () => Promise<void>): Promise<void> {
    const started = Date.now();
    try {
      await statement();
    } catch (error) {
      this.leftMs -= Math.max(LEAST_FAILURE_MS, Date.now() - started);
      throw error;
    }
  }
}

export async function runStatement(linx: Linx, statement: string, key: CupomKey): Promise<void> {
  await linx.retrying(() => bindStatement(statement, key).execute(linx.db));
}
