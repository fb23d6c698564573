import type { Socket } from 'node:net';
import type { FastifyReply } from 'fastify';
import type { Logger } from 'pino';
import { z } from 'zod';
import { codeOf, safeMessage } from '../../activities/platform/errors';
import { Refusal } from '../../activities/platform/refusal';

const STATUS = { invalid: 400, unauthorized: 401, conflict: 409, 'too large': 413, unavailable: 503 };

export const errorBody = (detail: string) => ({ Mensagem: 'ERRO', 'Mensagem Detalhada': detail });

export const errorSchema = z.object({ Mensagem: z.literal('ERRO'), 'Mensagem Detalhada': z.string() });

/** The failures that both inbound routes share, for the OpenAPI document. */
export const FAILURES = {
  400: errorSchema.describe('The body is malformed or breaks the contract. Every bad field is named.'),
  401: errorSchema.describe('The token is missing or wrong.'),
  413: errorSchema.describe('The body is too large.'),
  503: errorSchema.describe('The database did not confirm the write. It is safe to send it again.'),
};

function refusalOf(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const { statusCode = 500 } = (error ?? {}) as { statusCode?: number };
  if (statusCode === 413) return new Refusal('too large', 'O corpo passa do tamanho máximo');
  if (statusCode === 415 || codeOf(error) === 'ERR_INVALID_MIME_SYNTAX') {
    return new Refusal('invalid', 'O Content-Type deve ser application/json');
  }
  if (statusCode < 500) return new Refusal('invalid', 'Requisição malformada');
  return new Refusal('unavailable', 'Serviço indisponível; envie novamente', { cause: error });
}

/** Answers any error in the one shape that callers know. */
export function sendError(error: unknown, reply: FastifyReply, log: Logger): void {
  const { reason, message, cause } = refusalOf(error);
  if (reason === 'unavailable') {
    log.error({ route: reply.request.routeOptions.url, error: safeMessage(cause) }, 'request failed');
    reply.header('retry-after', '5');
  }
  reply.code(STATUS[reason]).type('application/json').send(errorBody(message));
}

/** For what never became a request: broken HTTP, oversized headers, a client too slow. */
export function dropClient(error: Error, socket: Socket): void {
  const slow = codeOf(error) === 'ERR_HTTP_REQUEST_TIMEOUT';
  const body = JSON.stringify(errorBody(slow ? 'A requisição demorou demais para chegar' : 'Requisição malformada'));
  const head = [
    'HTTP/1.1 400 Bad Request',
    'Connection: close',
    'Content-Type: application/json; charset=utf-8',
    `Content-Length: ${Buffer.byteLength(body)}`,
  ];
  if (socket.writable) socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  socket.destroy();
}
