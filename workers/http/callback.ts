import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { fromTextOrNumber, text } from '../../activities/platform/request-fields';
import { Refusal } from '../../activities/platform/refusal';
import { requireToken } from './auth';
import { acceptJson } from './body';
import { SECURITY } from './openapi';
import { FAILURES } from './replies';
import type { HttpDeps } from './server';

/** Roomy, as a refusal from Protheus may carry a whole ExecAuto log. */
export const CALLBACK_BODY_LIMIT = 1024 * 1024;

const callbackSchema = z.looseObject(
  {
    ZB_FILIAL: fromTextOrNumber(text(64)).describe("The branch, as in Protheus's reply to the cupom."),
    ZB_ID: fromTextOrNumber(text(64)).describe("The id that Protheus's reply gave. Text or a whole number."),
  },
  'o corpo deve ser um objeto JSON',
);

const schema = {
  summary: "Receive Protheus's verdict on a cupom",
  description: 'Needs CALLBACK_TOKEN. The other fields are those of a reply to a cupom. A repeat does no harm.',
  security: SECURITY,
  body: callbackSchema,
  response: { 200: z.object({ Mensagem: z.literal('OK') }).describe('The callback is stored.'), ...FAILURES },
};

export function callbackRoute(scope: FastifyInstance, deps: HttpDeps, done: () => void): void {
  acceptJson(scope, { charset: deps.settings.PROTHEUS_CHARSET ?? 'utf-8', bodyLimit: CALLBACK_BODY_LIMIT });
  scope.post<{ Body: z.output<typeof callbackSchema> }>(
    '/rest/callback_protheus',
    { schema, onRequest: requireToken(deps.settings.CALLBACK_TOKEN) },
    async ({ body }) => {
      try {
        await deps.onCallback({ filial: body.ZB_FILIAL, id: body.ZB_ID, body });
      } catch (cause) {
        throw new Refusal('unavailable', 'O retorno não foi gravado; envie novamente', { cause });
      }
      return { Mensagem: 'OK' };
    },
  );
  done();
}
