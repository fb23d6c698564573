import { createHash, timingSafeEqual } from 'node:crypto';
import type { onRequestHookHandler } from 'fastify';
import { Refusal } from '../../activities/platform/refusal';

/** Digests are of one length, so the comparison does not reveal the token's. */
const digest = (secret: string): Buffer => createHash('sha256').update(secret).digest();

/** The secret in an Authorization header: a Bearer token, or the password of any Basic user. */
export function presentedToken(header = ''): string {
  const [, scheme = '', value = ''] = /^(Bearer|Basic) +(\S.*)$/i.exec(header) ?? [];
  if (scheme.toLowerCase() === 'bearer') return value;
  return /^[^:]*:(.*)$/s.exec(Buffer.from(value, 'base64').toString())?.[1] ?? '';
}

/** An `onRequest` hook, so it runs before the body is read. With no token set it refuses everyone. */
export function requireToken(tokens: readonly string[]): onRequestHookHandler {
  const accepted = tokens.map(digest);
  return (request, reply, done) => {
    const presented = digest(presentedToken(request.headers.authorization));
    if (accepted.some((token) => timingSafeEqual(token, presented))) return done();
    reply.header('www-authenticate', 'Basic realm="wosk", charset="UTF-8"');
    done(new Refusal('unauthorized', 'Token ausente ou inválido'));
  };
}
