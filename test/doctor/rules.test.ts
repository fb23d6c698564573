import { addressNote } from '../../workers/doctor/destinations';
import { Examination } from '../../workers/doctor/examination';
import { clockNote } from '../../workers/doctor/linx';
import { secretNotes, secretsIn } from '../../workers/doctor/secrets';

const SOUND = {
  PDV_TOKEN: 'f3a9c1d27be04458',
  CALLBACK_TOKEN: '0b7e55c2a1d94f36',
  OPERATOR_TOKEN: '91cd03e8b6a24c7f',
  ILLI_KEY: 'k-2291',
  PROTHEUS_PASSWORD: 'p-8830',
  ILLI_URL: 'https://illi.example.com',
  PROTHEUS_URL: 'http://127.0.0.1:8080/rest',
};

test.each([
  [{}, 'ok', 'none is weak'],
  [{ PDV_TOKEN: ' ' }, 'warning', 'PDV_TOKEN is not set'],
  [{ CALLBACK_TOKEN: 'abc' }, 'warning', 'CALLBACK_TOKEN is shorter'],
  [{ OPERATOR_TOKEN: 'demo-operator' }, 'warning', 'OPERATOR_TOKEN has a demo'],
  [{ PROTHEUS_PASSWORD: 'sandbox' }, 'warning', 'PROTHEUS_PASSWORD has a demo'],
  [{ LEDGER_URL: 'mysql://wosk:changeme@db/wosk' }, 'warning', 'password in LEDGER_URL'],
  [{ ILLI_URL: 'http://127.0.0.1.example.com' }, 'warning', 'ILLI_URL is plain http'],
  [{ LINX_URL: 'mssql://u:p-1@db/linx?encrypt=false' }, 'warning', 'password and customers'],
  [{ LINX_URL: 'mssql://u:p-1@db/linx?legacyTls=true' }, 'warning', 'TLS 1.0'],
  [{ PDV_TOKEN_OLD: '5d1e77a0c3b94f28' }, 'warning', 'PDV_TOKEN_OLD still opens'],
])('the secrets %j give one %s: %s', (change, level, text) => {
  expect(secretNotes({ ...SOUND, ...change })).toMatchObject([{ level, message: expect.stringContaining(text) }]);
});

test('a password that a driver quotes is masked, escaped or not', async () => {
  const exam = new Examination(60_000, secretsIn({ LINX_URL: 'mssql://u:a%2Fb@c@db/linx' }));
  await exam.check('LINX', 'fix', () => Promise.reject(new Error('bad a%2Fb@c, that is a/b@c')));
  expect(exam.findings).toMatchObject([{ level: 'error', message: 'bad ***, that is ***' }]);
});

test('a LINX on UTC is noticed, and a few seconds of drift are not', () => {
  expect(clockNote('2026-03-31 15:00:00.000', '2026-03-31 12:00:00.000').level).toBe('warning');
  expect(clockNote('2026-03-31 11:59:55.000', '2026-03-31 12:00:00.000').level).toBe('ok');
});

test.each([
  [404, '<html><body>404 Not Found</body></html>', 'error'],
  [403, 'Forbidden', 'error'],
  [404, '{"code":404,"message":"Not Found"}', 'warning'],
  [200, '', 'warning'],
  [405, '<html>Method Not Allowed</html>', 'ok'],
  [400, '{"errorCode":400,"errorMessage":"Informe o cupom"}', 'ok'],
  [200, '{"items":[]}', 'ok'],
])("Protheus's %i %j to a GET is %s", (status, text, level) => {
  expect(addressNote({ status, text }, 'cupom').level).toBe(level);
});
