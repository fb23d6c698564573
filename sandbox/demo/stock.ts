import type { Linx } from '../../activities/linx/linx';
import { clienteCode, sampleCfop, sampleCliente } from '../linx/samples';
import { createSchema } from '../linx/schema';
import { insertCfops, insertClientes, markClienteIntegrado, seedReference } from '../linx/store';

export const SAMPLE_CLIENTES = 20;
export const SAMPLE_CFOPS = 6;

const numbers = (count: number) => Array.from({ length: count }, (_, i) => i + 1);

export const SAMPLE_CODES = numbers(SAMPLE_CLIENTES).map(clienteCode);

/** Makes the demo's LINX: CFOP rules, and customers that Protheus already has. */
export async function stock(linx: Linx): Promise<void> {
  const clientes = numbers(SAMPLE_CLIENTES).map((n) => sampleCliente(n));
  const cfops = numbers(SAMPLE_CFOPS).map((n) => sampleCfop(100 + n));
  await createSchema(linx);
  await seedReference(linx);
  await insertClientes(linx, clientes);
  await insertCfops(linx, cfops);
  await markClienteIntegrado(linx, SAMPLE_CODES);
}
