import { MIMEType } from 'node:util';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import iconv from 'iconv-lite';
import type { z } from 'zod';
import { invalidFields, Refusal } from '../../activities/platform/refusal';

export const MOST_DEPTH = 32;

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeper(child, levels - 1));
}

export function parseBody(bytes: Buffer, charset: string): unknown {
  if (!iconv.encodingExists(charset)) throw new Refusal('invalid', 'O charset do Content-Type é desconhecido');
  let body: unknown;
  try {
    body = JSON.parse(iconv.decode(bytes, charset));
  } catch {
    throw new Refusal('invalid', `O corpo não é um JSON válido em ${charset}`);
  }
  if (nestsDeeper(body, MOST_DEPTH)) throw new Refusal('invalid', `O JSON passa de ${MOST_DEPTH} níveis`);
  return body;
}

/** Makes the routes of `scope` take only JSON, read in its declared charset and checked by their zod schemas. */
export function acceptJson(
  scope: FastifyInstance,
  { charset, bodyLimit }: { charset: string; bodyLimit: number },
): void {
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser(
    'application/json',
    { parseAs: 'buffer', bodyLimit },
    // eslint-disable-next-line @typescript-eslint/require-await -- Fastify catches only what a promise rejects.
    async ({ headers }: FastifyRequest, bytes: Buffer) =>
      parseBody(bytes, new MIMEType(headers['content-type'] ?? '').params.get('charset') ?? charset),
  );
  scope.setValidatorCompiler<z.ZodType>(({ schema }) => (body) => {
    const { data, error } = schema.safeParse(body);
    if (!error) return { value: data };
    return { error: invalidFields(error.issues.map(({ path, message }) => [...path, message].join(': '))) };
  });
  // Reply schemas are there for the OpenAPI document.
  scope.setSerializerCompiler(() => (reply) => JSON.stringify(reply));
}
