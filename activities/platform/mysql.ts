/** A `mysql://` URL as the driver's options. TLS is chosen by the option names of MySQL's own client. */
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import type { ConnectionOptions, SslOptions } from 'mysql2';
import { codeOf, WoskError } from './errors';

const SSL_MODES = ['DISABLED', 'PREFERRED', 'REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY'] as const;
const SSL_OPTIONS = ['ssl-mode', 'ssl-ca', 'ssl-cert', 'ssl-key'];

export type SslMode = (typeof SSL_MODES)[number];

/** Gives nothing where the URL leaves TLS to the driver: by its own `ssl` option, or with a Unix socket. */
export function sslModeOf({ searchParams: options }: URL): SslMode | undefined {
  const ours = [...options.keys()].filter((name) => /ssl|tls/i.test(name) && name !== 'ssl');
  // The driver would pass over a misspelt option, and check no certificate.
  const unknown = ours.filter((name) => !SSL_OPTIONS.includes(name));
  if (unknown.length) throw new WoskError(`unknown option ${unknown.join(', ')}; use ${SSL_OPTIONS.join(', ')}`);
  if (options.has('ssl') && ours.length) throw new WoskError(`give ssl or ${ours.join(', ')}, not both`);
  if (options.has('ssl') || (options.has('socketPath') && !ours.length)) return undefined;

  const typed = options.get('ssl-mode')?.toUpperCase() ?? (options.has('ssl-ca') ? 'VERIFY_CA' : 'PREFERRED');
  const mode = SSL_MODES.find((known) => known === typed);
  if (!mode) throw new WoskError(`ssl-mode must be one of ${SSL_MODES.join(', ')}`);
  return mode;
}

function sslOptions({ searchParams: options, hostname }: URL, mode: SslMode): SslOptions {
  const verifies = mode === 'VERIFY_CA' || mode === 'VERIFY_IDENTITY';
  if (mode === 'VERIFY_CA' && !options.has('ssl-ca')) throw new WoskError('ssl-mode=VERIFY_CA needs ssl-ca=FILE');
  if (options.has('ssl-ca') && !verifies) throw new WoskError(`ssl-mode=${mode} would not use ssl-ca`);
  // Given an address, the driver compares the certificate with "localhost".
  if (mode === 'VERIFY_IDENTITY' && (isIP(hostname) || hostname.startsWith('['))) {
    throw new WoskError("ssl-mode=VERIFY_IDENTITY needs the server's name, not its address");
  }
  const [ca, cert, key] = ['ssl-ca', 'ssl-cert', 'ssl-key'].map((name) => {
    const file = options.get(name);
    return file === null ? undefined : readFileSync(file);
  });
  return { ca, cert, key, rejectUnauthorized: verifies, verifyIdentity: mode === 'VERIFY_IDENTITY' };
}

/** The driver cannot use TLS only where it is offered, so one connection finds out. */
async function offersTls(options: ConnectionOptions): Promise<boolean> {
  const { createConnection } = await import('mysql2/promise');
  try {
    await (await createConnection(options)).end();
    return true;
  } catch (error) {
    if (codeOf(error) === 'HANDSHAKE_NO_SSL_SUPPORT') return false;
    throw error;
  }
}

/**
 * TLS is used wherever the server offers it. MySQL 8 takes an account's first login after a restart only over a
 * secure channel, so a plain connection works until then and no longer.
 */
export async function mysqlOptions(text: string): Promise<ConnectionOptions> {
  const url = new URL(text);
  const mode = sslModeOf(url);
  const ssl = mode && sslOptions(url, mode);
  for (const name of SSL_OPTIONS) url.searchParams.delete(name);
  const uri = url.href;
  if (!mode || mode === 'DISABLED') return { uri };
  return mode === 'PREFERRED' && !(await offersTls({ uri, ssl })) ? { uri } : { uri, ssl };
}
