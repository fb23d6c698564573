import { createHmac, timingSafeEqual } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { cut } from '../../../activities/platform/text';

export const HEADERS = {
  'content-security-policy':
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
  'cache-control': 'no-store',
  // A search puts a name or a CPF in the address.
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

/**
 * A browser sends a stored Basic password with any site's post, so each form also carries this, which only a reader of
 * the panel has. It comes from the token, so every worker behind a balancer takes it.
 */
export const formProof = (token: string): string => createHmac('sha256', token).update('painel form').digest('hex');

export function isOwnPost({ headers, body }: FastifyRequest, proof: string): boolean {
  const given = Buffer.from(String((body as { proof?: string | string[] } | undefined)?.proof));
  const sameSite = (headers['sec-fetch-site'] ?? 'same-origin') === 'same-origin';
  return sameSite && given.length === proof.length && timingSafeEqual(given, Buffer.from(proof));
}

/** Who the audit says pressed a button: the name typed at the browser's prompt, which nothing verifies, and from where. */
export function actorOf({ headers, ip }: FastifyRequest, tokens: readonly string[]): string {
  const basic = /^Basic +(\S+)/i.exec(headers.authorization ?? '')?.[1] ?? '';
  const [name = ''] = Buffer.from(basic, 'base64').toString().split(':');
  // Some people paste the token into both fields.
  return `${name && !tokens.some((token) => name.includes(token)) ? cut(name, 64) : 'operador'}@${ip} (painel)`;
}
