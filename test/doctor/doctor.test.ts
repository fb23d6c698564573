import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sql } from 'kysely';
import { sampleCupom } from '../../sandbox/linx/samples';
import { insertCupons, TABLE } from '../../sandbox/linx/store';
import { freePort, listen } from '../../sandbox/ports';
import { startSmtp } from '../../sandbox/smtp';
import { freshLedgerUrl } from '../support/ledger';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { runWosk } from '../support/wosk';

const SECRET = 'canary-Secret-4471';
let stack, smtp, folder;
beforeAll(async () => {
  [stack, smtp] = await Promise.all([startStack({ worker: false }), startSmtp()]);
  folder = await mkdtemp(join(tmpdir(), 'wosk-doctor-'));
});
afterAll(() => Promise.all([stack.stop(), smtp.close(), rm(folder, { recursive: true })]));

async function doctor(env = {}, ...args) {
  const { status, stdout, stderr } = await runWosk(['doctor', '--json', ...args], { ...stack.env, ...env });
  expect(stdout + stderr).not.toContain(SECRET);
  const { findings } = JSON.parse(stdout);
  const at = (level) => findings.filter((finding) => finding.level === level);
  for (const { fix } of [...at('error'), ...at('warning')]) expect(fix).toMatch(/\w/);
  // The server at TEST_LINX_URL may well be on UTC, which the doctor is right to point out.
  const judged = ({ check }) => !(process.env.TEST_LINX_URL && check === 'LINX clock');
  const checks = (level) => [
    ...new Set(
      at(level)
        .filter(judged)
        .map(({ check }) => check),
    ),
  ];
  return { status, findings, checks, errors: at('error').map(({ message }) => message) };
}

const allAt = (port) => ({
  LINX_URL: `mssql://wosk:${SECRET}@127.0.0.1:${port}/linx`,
  LEDGER_URL: `mysql://wosk:${SECRET}@127.0.0.1:${port}/wosk`,
  TEMPORAL_ADDRESS: `127.0.0.1:${port}`,
  ILLI_URL: `http://127.0.0.1:${port}`,
  ILLI_KEY: SECRET,
  PROTHEUS_URL: `http://127.0.0.1:${port}/rest`,
  PROTHEUS_PASSWORD: SECRET,
  SMTP_URL: `smtp://wosk:${SECRET}@127.0.0.1:${port}`,
  MAIL_FROM: 'wosk@example.com',
});
const CONNECTIONS = ['ledger', 'Temporal', 'LINX', 'ILLI', 'Protheus', 'mail'];

test('before the first worker it only warns, and creates no file, Schedule or attribute', async () => {
  const env = { LEDGER_URL: `sqlite:${join(folder, 'ledger.db')}` };
  const first = await doctor(env);
  expect([first.errors, first.status]).toEqual([[], 0]);
  const expected = [
    'secrets',
    'ledger',
    'search attributes',
    'Schedules',
    'workers',
    'LINX view',
    'LINX statement',
    'mail',
  ];
  expect(first.checks('warning')).toEqual(expected);
  expect(await readdir(folder)).toEqual([]);

  await writeFile(join(folder, 'ledger.db'), '');
  expect((await doctor(env)).checks('warning')).toEqual(expected);
  expect([await readdir(folder), await readFile(join(folder, 'ledger.db'), 'utf8')]).toEqual([['ledger.db'], '']);
});

test('a misspelt name and a wrong PROTHEUS_URL are errors, and a stranger among the names is a warning', async () => {
  const notFound = createHttpServer((_request, reply) =>
    reply.writeHead(404, { 'content-type': 'text/html' }).end('<p>'),
  );
  const PROTHEUS_URL = `http://127.0.0.1:${await listen(notFound)}/api`;
  const env = { PROTHEUS_URL, SQL_CUPOM_CANCELAMENT: 'x', SMTP_HOST: 'x' };
  const { errors, findings } = await doctor(env).finally(() => notFound.close());
  expect(errors).toEqual([
    expect.stringContaining('nearest is SQL_CUPOM_CANCELAMENTO'),
    expect.stringContaining('404'),
  ]);
  expect(findings.filter(({ check }) => check === 'settings').map(({ level }) => level)).toEqual(['error', 'warning']);
});

test('a site statement is compiled and never run', async () => {
  await insertCupons(stack.linx, [sampleCupom({ doc: '000001', header: { CAPTURADO_ISNAPP: 1 } })]);
  const { findings } = await doctor({
    SQL_CUPOM_INTEGRADO: `DELETE FROM ${TABLE.header} WHERE LQ_DOC <> :doc`,
    SQL_CUPOM_ECOMMERCE: 'UPDATE NO_SUCH_TABLE SET X = 1 WHERE DOC = :doc',
  });
  const levels = findings.filter(({ check }) => check === 'LINX statement').map(({ level }) => level);
  // Babelfish cannot compile a write without running it, and the doctor must then pass none.
  const blind = process.env.TEST_LINX_URL && levels[0] === 'skipped';
  expect(levels).toEqual([...(blind ? Array(3).fill('skipped') : ['ok', 'ok', 'error']), 'warning']);
  expect(await stack.linx.db.selectFrom(TABLE.header).select('LQ_DOC').execute()).toHaveLength(1);
});

test('a running site passes, and nothing is posted or mailed', async () => {
  await stack.startWorker();
  const mail = { SMTP_URL: smtp.url, MAIL_FROM: 'wosk@example.com', MAIL_TO: 'fiscal@example.com' };
  await until(async () => {
    const { errors, checks } = await doctor(mail);
    expect([errors, checks('warning')]).toEqual([[], ['secrets', 'ledger state', 'LINX view', 'LINX statement']]);
    return true;
  });
  const methods = [...stack.illi.requests, ...stack.protheus.requests].map(({ method }) => method);
  expect([new Set(methods), smtp.mails]).toEqual([new Set(['GET']), []]);
  await stack.workers[0].stop('SIGKILL');
});

test('wrong settings, a stray ledger, a wrong password and a faulty LINX are all reported in one run', async () => {
  for (const statement of [
    `DROP TABLE ${TABLE.filial}`,
    `ALTER TABLE ${TABLE.itens} DROP COLUMN LR_TES`,
    `DROP TABLE ${TABLE.cfop}`,
    `CREATE TABLE ${TABLE.cfop} (DATA_PARA_TRANSFERENCIA datetime2)`,
  ])
    await sql.raw(statement).execute(stack.linx.db);
  const stray = await freshLedgerUrl();
  const env = { LEDGER_URL: stray.url, CAPTURE_LIMIT: 'many', RETENTION: 'long', PROTHEUS_PASSWORD: SECRET };
  const { status, errors, findings } = await doctor(env).finally(stray.drop);
  expect(status).toBe(1);
  const expected = [/^CAPTURE_LIMIT/, /^RETENTION/, /not the ledger/, /INATIVO in/, /datetime2/, /LR_TES/, /FILIAIS/];
  expect(errors).toEqual([...expected, /401/].map((pattern) => expect.stringMatching(pattern)));
  const indexes = findings.filter(({ check }) => check === 'LINX indexes');
  expect(indexes).toMatchObject(process.env.TEST_LINX_URL ? [{ fix: expect.stringContaining(TABLE.cfop) }] : []);
});

test('with every server down, each is named and no secret is', async () => {
  const { status, checks } = await doctor(allAt(await freePort()));
  expect([status, checks('error')]).toEqual([1, CONNECTIONS]);
});

test('servers that accept and never answer do not hang it', async () => {
  const silent = createServer((socket) => socket.on('error', () => undefined).resume());
  const { status, checks } = await doctor(allAt(await listen(silent)), '--timeout', '1').finally(() => silent.close());
  expect([status, checks('error')]).toEqual([1, CONNECTIONS]);
});
