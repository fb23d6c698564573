import { WoskError } from '../errors';
import { fold } from '../text';
import { lojaCfopCaracteristica } from './loja-cfop-caracteristica';
import { lojaCliente } from './loja-cliente';
import { protheusCupomFiscal } from './protheus-cupom-fiscal';
import type { Service } from './service';

export const SERVICES: readonly Service[] = [lojaCliente, lojaCfopCaracteristica, protheusCupomFiscal];

/** Finds a service by its name, in any letter case. */
export function serviceNamed(services: readonly Service[], name: string): Service {
  const service = services.find((candidate) => fold(candidate.name) === fold(name.replace(/[-_]/g, '')));
  if (service) return service;
  throw new WoskError(`Unknown service "${name}". The services are ${services.map((s) => s.name).join(', ')}.`);
}
