import type { z } from 'zod';
import type { Reply } from './behaviours';
import { cfopSchema, clienteSchema, type IlliCfop, type IlliCliente } from './illi-contract';
import { byPath, missingKeyField, recordKey, type JsonObject, type Resource } from './resources';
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
const CFOP_KEY = ['CTB_TIPO_OPERACAO', 'INDICADOR_CFOP', 'INDICADOR_FISCAL_TERCEIRO'];

export interface IlliOptions extends SimulatorOptions {
  /** When given, each body must hold it as `key`. */
  key?: string;
  /** More resources, by their path. The two that the specifications describe keep their own checks. */
  resources?: Record<string, Resource>;
}

export interface Illi extends Simulator {
  /** Every version that was accepted, with its resource: `cliente`, `cfop` or an added one's name. */
  accepted: (Accepted<JsonObject> & { resource: string })[];
  /** The version that arrived last, by `codigo`. */
  clientes: Map<string, IlliCliente>;
  /** The version that arrived last, by a key such as `100-1-0`. */
  cfops: Map<string, IlliCfop>;
}

const refusal = (message: string, status = 200): Reply => ({ status, body: { success: false, message } });

/** A resource, with how ILLI checks its records. */
interface Endpoint extends Resource {
  name: string;
  problem: (body: JsonObject | undefined) => string | undefined;
}

const checkedBy = (schema: z.ZodType) => (body: unknown) => {
  const { error } = schema.safeParse(body);
  return error && problemsOf(error);
};

/** A stand-in for ILLI, which checks each body against the specification and keeps the last version of each key. */
export async function startIlli(options: IlliOptions = {}): Promise<Illi> {
  const { record = true } = options;
  const accepted: Illi['accepted'] = [];
  const clientes = new Map<string, IlliCliente>();
  const cfops = new Map<string, IlliCfop>();

  const endpoints = new Map<string, Endpoint>();
  for (const [path, added] of byPath('', options.resources)) {
    endpoints.set(path, { ...added, problem: (body) => missingKeyField(added, body) });
  }
  endpoints.set(CLIENTE_PATH, { name: 'cliente', key: ['codigo'], problem: checkedBy(clienteSchema) });
  endpoints.set(CFOP_PATH, { name: 'cfop', key: CFOP_KEY, problem: checkedBy(cfopSchema) });

  function keep({ name }: Endpoint, { path, key = '', body = {} }: LoggedRequest): void {
    const order = ++simulator.stats.accepted;
    if (!record) return;
    accepted.push({ order, at: Date.now(), resource: name, key, body });
    if (path === CLIENTE_PATH) clientes.set(key, body as IlliCliente);
    if (path === CFOP_PATH) cfops.set(key, body as IlliCfop);
  }

  const simulator = await startSimulator(options, {
    refusal,
    receive({ path, body }) {
      const endpoint = endpoints.get(path);
      return endpoint && body && recordKey(endpoint, body);
    },
    async process(request): Promise<Reply> {
      const { path, method, headers, body } = request;
      const endpoint = endpoints.get(path);
      if (!endpoint) return refusal('Recurso não encontrado', 404);
      if (method !== 'POST') return refusal('Método não permitido', 405);
      if (!headers['content-type']?.startsWith('application/json')) return refusal('O corpo deve ser JSON', 415);
      if (options.key !== undefined && body?.key !== options.key) return refusal('Chave de API inválida');
      const problem = endpoint.problem(body);
      if (problem) return refusal(problem);
      keep(endpoint, request);
      await endpoint.onAccept?.(body ?? {});
      return { status: 200, body: { success: true, message: 'Registro salvo com sucesso' } };
    },
  });
  return { ...simulator, accepted, clientes, cfops };
}
