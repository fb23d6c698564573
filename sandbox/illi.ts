import type { z } from 'zod';
import type { Reply } from './behaviours';
import { cfopSchema, clienteSchema, type IlliCfop, type IlliCliente } from './illi-contract';
import {
  problemsOf,
  startSimulator,
  type Accepted,
  type LoggedRequest,
  type Simulator,
  type SimulatorOptions,
} from './simulator';

export const CLIENTE_PATH = '/bibliotecas/48df1d4a-2a73-4afc-be75-a8104533cda0/ilx_pessoa/setCliente';
export const CFOP_PATH = '/bibliotecas/0b2c5127-7e14-4f17-a4bb-1cdc30a741a8/ilx_tributacao/api/setCfopCaracteristica';

export interface IlliOptions extends SimulatorOptions {
  /** When given, each body must hold it as `key`. */
  key?: string;
}

export interface Illi extends Simulator {
  /** Every version that was accepted, of both resources. */
  accepted: (Accepted<IlliCliente | IlliCfop> & { resource: 'cliente' | 'cfop' })[];
  /** The version that arrived last, by `codigo`. */
  clientes: Map<string, IlliCliente>;
  /** The version that arrived last, by a key such as `100-1-0`. */
  cfops: Map<string, IlliCfop>;
}

const refusal = (message: string, status = 200): Reply => ({ status, body: { success: false, message } });

function keyOf({ path, body }: LoggedRequest): string | undefined {
  if (!body) return undefined;
  if (path === CLIENTE_PATH) return String(body.codigo);
  return [body.CTB_TIPO_OPERACAO, body.INDICADOR_CFOP, body.INDICADOR_FISCAL_TERCEIRO].join('-');
}

/** A stand-in for ILLI, which checks each body against the specification and keeps the last version of each key. */
export async function startIlli(options: IlliOptions = {}): Promise<Illi> {
  const accepted: Illi['accepted'] = [];
  const clientes = new Map<string, IlliCliente>();
  const cfops = new Map<string, IlliCfop>();

  function upsert<Body extends IlliCliente | IlliCfop>(
    resource: 'cliente' | 'cfop',
    schema: z.ZodType<Body>,
    table: Map<string, Body>,
    { method, headers, body, key = '' }: LoggedRequest,
  ): Reply {
    if (method !== 'POST') return refusal('Método não permitido', 405);
    if (!headers['content-type']?.startsWith('application/json')) return refusal('O corpo deve ser JSON', 415);
    if (options.key !== undefined && body?.key !== options.key) return refusal('Chave de API inválida');
    const parsed = schema.safeParse(body);
    if (!parsed.success) return refusal(problemsOf(parsed.error));
    const order = ++simulator.stats.accepted;
    if (options.record !== false) {
      table.set(key, parsed.data);
      accepted.push({ order, at: Date.now(), resource, key, body: parsed.data });
    }
    return { status: 200, body: { success: true, message: 'Registro salvo com sucesso' } };
  }

  const simulator = await startSimulator(options, {
    receive: keyOf,
    refusal,
    process(request): Reply {
      if (request.path === CLIENTE_PATH) return upsert('cliente', clienteSchema, clientes, request);
      if (request.path === CFOP_PATH) return upsert('cfop', cfopSchema, cfops, request);
      return refusal('Recurso não encontrado', 404);
    },
  });
  return { ...simulator, accepted, clientes, cfops };
}
