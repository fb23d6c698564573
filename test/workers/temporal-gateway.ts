import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listen } from '../../sandbox/ports';

export const hasOpenssl = spawnSync('openssl', ['version']).status === 0;

const SERVER_NAME = 'temporal.test';
const GRPC = { permissionDenied: 7, unauthenticated: 16 };

function makeCertificates(folder) {
  const make = (name, ...more) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    const args = ['req', '-x509', ...key, '-out', `${name}.pem`, '-subj', `/CN=${name}`, '-days', '2', ...more];
    execFileSync('openssl', args, { cwd: folder, stdio: 'pipe' });
  };
  const signed = ['-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'basicConstraints=critical,CA:FALSE'];
  make('ca');
  make('server', ...signed, '-addext', `subjectAltName=DNS:${SERVER_NAME}`);
  make('client', ...signed);
}

/** Stands before a dev server as a managed Temporal does: it wants mTLS and an API key, and lets nobody operate. */
export async function startGateway(address, apiKey) {
  const folder = mkdtempSync(join(tmpdir(), 'wosk-tls-'));
  makeCertificates(folder);
  const read = (name) => readFileSync(join(folder, name));
  const upstream = connect(`http://${address}`).on('error', () => undefined);
  const sessions = [upstream];
  const tls = { ca: read('ca.pem'), cert: read('server.pem'), key: read('server.key'), requestCert: true };
  const server = createSecureServer(tls).on('session', (session) => sessions.push(session));

  server.on('stream', (stream, headers) => {
    stream.on('error', () => undefined);
    const refuse = (code) =>
      stream.resume().respond({ 'content-type': 'application/grpc', 'grpc-status': code }, { endStream: true });
    if (headers.authorization !== `Bearer ${apiKey}`) return refuse(GRPC.unauthenticated);
    if (headers[':path'].includes('OperatorService')) return refuse(GRPC.permissionDenied);

    const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.destroy());
    let trailers = {};
    stream.on('close', () => call.close(8)).pipe(call);
    stream.on('wantTrailers', () => stream.sendTrailers(trailers));
    call.on('trailers', (received) => (trailers = received));
    call.on('response', (reply) => {
      if (stream.destroyed || stream.closed) return;
      if ('grpc-status' in reply) return stream.respond(reply, { endStream: true });
      stream.respond(reply, { waitForTrailers: true });
      call.pipe(stream);
    });
  });

  const env = {
    TEMPORAL_ADDRESS: `127.0.0.1:${await listen(server)}`,
    TEMPORAL_API_KEY: apiKey,
    TEMPORAL_TLS_SERVER_NAME: SERVER_NAME,
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: join(folder, 'ca.pem'),
    TEMPORAL_TLS_CLIENT_CERT_PATH: join(folder, 'client.pem'),
    TEMPORAL_TLS_CLIENT_KEY_PATH: join(folder, 'client.key'),
  };
  const close = () => {
    server.close();
    for (const session of sessions) session.destroy();
    rmSync(folder, { recursive: true });
  };
  return { env, close };
}
