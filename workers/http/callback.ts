import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { declaredCharset, decodeBody } from '../../activities/platform/http';
import { tokensOf } from '../../activities/platform/settings';
import { readCallback } from '../../activities/protheus/store-callback';
import { Refusal } from '../../activities/platform/refusal';
import { requireToken } from './auth';
import type { HttpDeps } from './deps';
import { SECURITY } from './openapi';
import { errorSchema, FAILURES } from './replies';

/** Roomy, as a refusal from Protheus may carry a whole ExecAuto log. */
export const CALLBACK_BODY_LIMIT = 1024 * 1024;

const IDS = { ZB_FILIAL: '01SD0001', ZB_ID: '000000077' };

/** For the OpenAPI document alone: a body that does not fit it is stored all the same. */
const usualBody = z
  .looseObject({
    ZB_FILIAL: z.string().max(64).describe("The branch, as in Protheus's reply to the cupom."),
    ZB_ID: z.union([z.string().max(64), z.int()]).describe("The id that Protheus's reply gave."),
    Mensagem: z.string().describe('The verdict. A text that begins with the word ERRO refuses the cupom.'),
    'Mensagem Detalhada': z.string().optional().describe('Why the cupom was refused.'),
  })
  .meta({
    examples: [
      { ...IDS, Mensagem: 'OK' },
      { ...IDS, Mensagem: 'ERRO', 'Mensagem Detalhada': 'TES 501 bloqueada' },
    ],
  });

const DESCRIPTION = `Needs CALLBACK_TOKEN. A repeat does no harm.

- To confirm a cupom, send its ids and \`"Mensagem": "OK"\`.
- To refuse it, send its ids, \`"Mensagem": "ERRO"\`, and the reason in \`"Mensagem Detalhada"\`. A \`code\`, an \`errorCode\`, an \`errorMessage\`, \`"success": false\` or a \`status\` of 400 or more also refuses it.
- Ids alone are no verdict: the cupom's outcome is then unknown.

This is the default shape, and PROTHEUS_CONTRACT describes any other. A body that is not understood is stored and acknowledged, and is judged again once the contract fits it.`;

export function callbackRoute(scope: FastifyInstance, deps: HttpDeps, done: () => void): void {
  const { PROTHEUS_CHARSET, PROTHEUS_CONTRACT: contract } = deps.settings;
  const { acknowledgement } = contract;
  const schema = {
    summary: "Receive Protheus's verdict on a cupom",
    description: DESCRIPTION,
    security: SECURITY,
    body: usualBody,
    response: {
      [acknowledgement.status]: z.unknown().meta({
        description: 'The callback is stored. This says nothing of its verdict.',
        examples: [acknowledgement.body],
      }),
      ...FAILURES,
      400: errorSchema.describe('The body is empty.'),
    },
  };
  acceptAnyText(scope, PROTHEUS_CHARSET);
  scope.post<{ Body: string | undefined }>(
    '/rest/callback_protheus',
    { schema, onRequest: requireToken(tokensOf(deps.settings, 'CALLBACK_TOKEN')) },
    async ({ body }, reply) => {
      if (!body?.trim()) throw new Refusal('invalid', 'O corpo está vazio');
      try {
        await deps.onCallback(readCallback(body, contract));
      } catch (cause) {
        throw new Refusal('unavailable', 'O retorno não foi gravado; envie novamente', { cause });
      }
      return reply.code(acknowledgement.status).send(acknowledgement.body);
    },
  );
  done();
}

/** Protheus may call back only once, so its body is taken as text, whatever its content type or its shape. */
function acceptAnyText(scope: FastifyInstance, charset: string | undefined): void {
  scope.removeAllContentTypeParsers();
  scope.addHook('onRequest', ({ headers }, _reply, done) => {
    // Fastify refuses a malformed type before any parser runs. Only the declared charset matters here.
    headers['content-type'] = `text/plain; charset=${declaredCharset(headers['content-type'] ?? '')}`;
    done();
  });
  scope.addContentTypeParser<Buffer>(
    'text/plain',
    { parseAs: 'buffer', bodyLimit: CALLBACK_BODY_LIMIT },
    ({ headers }, bytes, done) => done(null, decodeBody(bytes, headers['content-type'] ?? '', charset)),
  );
  scope.setValidatorCompiler(() => () => true);
  scope.setSerializerCompiler(() => (reply) => JSON.stringify(reply));
}
