import { lojaCfopCaracteristica } from './loja-cfop-caracteristica';
import { lojaCliente } from './loja-cliente';
import { protheusCupomFiscal } from './protheus-cupom-fiscal';
import type { Service } from './service';

export const SERVICES: readonly Service[] = [lojaCliente, lojaCfopCaracteristica, protheusCupomFiscal];
