import { mssqlConfig } from '../../activities/linx/mssql-driver';

test('a connection is encrypted and its certificate checked, unless the URL says exactly otherwise', () => {
  const options = (query) => mssqlConfig(`mssql://u:p@linx.example/db${query}`).options;
  expect(options('')).toMatchObject({ encrypt: true, trustServerCertificate: false, serverName: undefined });
  expect(options('?encrypt=no&trustServerCertificate=1')).toMatchObject({
    encrypt: true,
    trustServerCertificate: false,
  });
  expect(options('?encrypt=false&trustServerCertificate=true')).toMatchObject({
    encrypt: false,
    trustServerCertificate: true,
  });
});

test('an address stays the name that the certificate must bear', () => {
  expect(mssqlConfig('mssql://u:p@192.0.2.1/db').options.serverName).toBeUndefined();
});

test.each([
  ['linx.example', 'linx.example', 1433, undefined],
  ['linx.example:14330', 'linx.example', 14330, undefined],
  ['[2001:db8::1]:1433', '2001:db8::1', 1433, undefined],
  ['linx.example\\LINX_1', 'linx.example', undefined, 'LINX_1'],
  ['linx.example%5CLINX', 'linx.example', undefined, 'LINX'],
  ['linx.example\\LINX:14330', 'linx.example', 14330, undefined],
])('the host %s', (host, server, port, instanceName) => {
  expect(mssqlConfig(`mssql://u:p@${host}/db`)).toMatchObject({
    server,
    port,
    database: 'db',
    options: { instanceName },
  });
});

test('an instance can be named by an option', () => {
  const config = mssqlConfig('mssql://u:p@linx.example/db?instanceName=LINX');
  expect(config).toMatchObject({ port: undefined, options: { instanceName: 'LINX' } });
});

test('escapes are decoded, and a backslash in the login is no instance', () => {
  expect(mssqlConfig('mssql://a%5Cb:p@ss%5Cx%2F%23%25@linx.example/Meu%20Linx')).toMatchObject({
    user: 'a\\b',
    password: 'p@ss\\x/#%',
    server: 'linx.example',
    database: 'Meu Linx',
    options: { instanceName: undefined },
  });
});

test('a misspelt option is refused, not ignored', () => {
  expect(() => mssqlConfig('mssql://u:p@linx.example/db?Encrypt=false')).toThrow('unknown option Encrypt');
});
