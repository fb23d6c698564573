import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { safeMessage } from '../../activities/platform/errors';
import { tokensOf } from '../../activities/platform/settings';
import { clienteSchema, type PdvCliente } from '../../activities/services/loja-cliente/pdv/contract';
import { saveCliente, type Saved } from '../../activities/services/loja-cliente/pdv/save';
import { requireToken } from './auth';
import { acceptJson } from './body';
import type { HttpDeps } from './deps';
import { SECURITY } from './openapi';
import { errorSchema, FAILURES } from './replies';

export const CLIENTE_BODY_LIMIT = 64 * 1024;

const DETAIL: Record<Saved['outcome'], string> = {
  inserted: 'Registro incluído com sucesso',
  updated: 'Registro alterado com sucesso',
  kept: 'Registro localizado com sucesso e mantido sem alteração (OMS)',
};

const time = z.string().nullable().describe("YYYY-MM-DD HH:mm:ss, on LINX's clock.");
const replySchema = z.object({
  Mensagem: z.literal('OK'),
  'Mensagem Detalhada': z.string(),
  CODIGO_CLIENTE: z.string(),
  CADASTRAMENTO: time,
  DATA_PARA_TRANSFERENCIA: time,
});

const DESCRIPTION = `Needs PDV_TOKEN. A tenantId header is accepted and ignored.

LINX takes a customer without an address, but **ILLI needs the city, UF and country** (CIDADE, UF and PAIS; for a foreigner, the country alone). A customer who lacks one is saved, and is listed as an error instead of reaching ILLI.`;

const schema = {
  summary: 'Insert or update a customer in LINX',
  description: DESCRIPTION,
  security: SECURITY,
  body: clienteSchema,
  response: {
    200: replySchema.describe('The customer is in LINX.'),
    409: errorSchema.describe('Another code has the document, or a LINX trigger or constraint refused the row.'),
    ...FAILURES,
  },
};

export function clienteRoute(scope: FastifyInstance, deps: HttpDeps, done: () => void): void {
  const { settings, linx, log } = deps;
  acceptJson(scope, { charset: 'utf-8', bodyLimit: CLIENTE_BODY_LIMIT });
  scope.post<{ Body: PdvCliente; Reply: z.infer<typeof replySchema> }>(
    '/rest/cliente',
    { schema, onRequest: requireToken(tokensOf(settings, 'PDV_TOKEN')) },
    async ({ body }) => {
      const { outcome, ...stored } = await saveCliente(linx, body, settings.PDV_OBS_PREFIX);
      try {
        if (outcome !== 'kept') deps.onClienteSaved();
      } catch (error) {
        // The row is committed, and the next cycle will capture it.
        log.warn({ error: safeMessage(error) }, 'could not prompt a capture');
      }
      return { Mensagem: 'OK' as const, 'Mensagem Detalhada': DETAIL[outcome], ...stored };
    },
  );
  done();
}
