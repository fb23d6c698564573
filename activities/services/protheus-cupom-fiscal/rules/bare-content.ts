import { pick } from 'es-toolkit';
import type { Cupom } from '../cupom';
import { HEADER_KEY } from '../fields';

/** A cupom's content with only its key, day and amount left. Having no items, it can never be sent. */
export function bareContent(content: string): string {
  const header = pick((JSON.parse(content) as Cupom).header, [...HEADER_KEY, 'LQ_EMISSAO', 'LQ_VLRTOT', 'LQ_KEYNFCE']);
  return JSON.stringify({ header, itens: [], parcelas: [], trocas: [] } satisfies Cupom);
}
