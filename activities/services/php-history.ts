import { WoskError } from '../platform/errors';
import { lojaCfopCaracteristica } from './loja-cfop-caracteristica';
import { readPhpCfop } from './loja-cfop-caracteristica/php-history';
import { lojaCliente } from './loja-cliente';
import { readPhpCliente } from './loja-cliente/php-history';
import type { PhpContentReader } from './php-content';
import { protheusCupomFiscal, readPhpCupom } from './protheus-cupom-fiscal';

const READERS = new Map<string, PhpContentReader>([
  [lojaCliente.name, readPhpCliente],
  [lojaCfopCaracteristica.name, readPhpCfop],
  [protheusCupomFiscal.name, readPhpCupom],
]);

/** How to read what the PHP libraries stored for a service. A service that they never had has no history. */
export function phpContentReader(service: string): PhpContentReader {
  const reader = READERS.get(service);
  if (reader) return reader;
  throw new WoskError(`The PHP libraries had no ${service}. They had ${[...READERS.keys()].join(', ')}.`);
}
