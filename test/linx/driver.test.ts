/** What `mssql` and `tedious` make of our options and of SQL Server's errors, as far as it shows with no server. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:tls';
import mssql from 'mssql';
import { Connection } from 'tedious';
import { isTransient } from '../../activities/linx/linx';
import { mssqlConfig } from '../../activities/linx/mssql-driver';
import { messageOf, WoskError } from '../../activities/platform/errors';
import { listen } from '../../sandbox/ports';
import { hasOpenssl } from '../workers/temporal-gateway';

/** The driver's connection as the pool would make it. It is never opened. */
const connectionFor = (query) =>
  new Connection(new mssql.ConnectionPool(mssqlConfig(`mssql://u:p@linx.example/db${query}`))._config());

test("a connection keeps the login's language and order of day and month, unless the URL names a language", () => {
  const settings = (query) =>
    connectionFor(query)
      .getInitialSql()
      .match(/set (language|date\w+) \S+/g);
  expect(settings('')).toBeNull();
  expect(connectionFor('').config.options.language).toBeNull();
  expect(settings('?language=us_english')).toEqual(['set language us_english']);
  expect(() => connectionFor('?language=a;b')).toThrow('language must be a name');
});

(hasOpenssl ? test : test.skip)('only legacyTls=true reaches a server that has TLS 1.0 alone', async () => {
  const args = 'req -x509 -newkey rsa:1024 -nodes -keyout - -subj /CN=linx -days 2'.split(' ');
  const pem = execFileSync('openssl', args, { stdio: 'pipe' });
  const old = { key: pem, cert: pem, minVersion: 'TLSv1', maxVersion: 'TLSv1', ciphers: 'DEFAULT@SECLEVEL=0' };
  const server = createServer(old, (socket) => socket.on('error', () => undefined));
  const port = await listen(server);
  const handshake = async (query) => {
    const { minVersion, ciphers } = connectionFor(query).secureContextOptions;
    const socket = connect({ host: '127.0.0.1', port, rejectUnauthorized: false, minVersion, ciphers });
    return once(socket, 'secureConnect')
      .then(() => socket.getProtocol(), messageOf)
      .finally(() => socket.destroy());
  };
  const protocols = [await handshake('?legacyTls=true'), await handshake('')];
  server.close();
  expect(protocols).toEqual(['TLSv1', expect.stringContaining('protocol')]);
});

/** As `mssql` throws them: the last, with those before it attached. */
function raised(...errors) {
  const all = errors.map(([number, message]) => Object.assign(new mssql.RequestError(message, 'EREQUEST'), { number }));
  return Object.assign(all.pop(), { precedingErrors: all });
}
const ENDED = [3609, 'The transaction ended in the trigger. The batch has been aborted.'];

test.each([
  [[[50_000, 'Período fechado.'], ENDED], 'Período fechado.'],
  [[[50_000, 'Período fechado.'], [50_000, 'Avise o fiscal.'], ENDED], 'Período fechado. Avise o fiscal.'],
  [[ENDED], ENDED[1]],
])('the errors %j read as %j', (errors, message) => expect(messageOf(raised(...errors))).toBe(message));

test('a lock timeout inside a trigger is worth another try, and its refusal is not', () => {
  expect(isTransient(raised([1222, 'Lock request time out period exceeded.'], ENDED))).toBe(true);
  expect(isTransient(raised([50_000, 'Não.'], ENDED))).toBe(false);
});

test("a library's error gives its cause once, and ours says only what we wrote", () => {
  const cause = new Error('7 PERMISSION_DENIED: no schedules here');
  expect(messageOf(new Error('Failed to create schedule', { cause }))).toBe(
    `Failed to create schedule: ${cause.message}`,
  );
  expect(messageOf(new Error(`Failed (${cause.message})`, { cause }))).toBe(`Failed (${cause.message})`);
  expect(messageOf(new WoskError('Ours', { cause }))).toBe('Ours');
});
