import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { simpleParser } from 'mailparser';
import { sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import { insertClientes, insertCupons } from '../../sandbox/linx/store';
import { startSmtp } from '../../sandbox/smtp';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { runWosk } from '../support/wosk';

let stack, smtp;
beforeAll(async () => {
  smtp = await startSmtp();
  const mail = { SMTP_URL: smtp.url, MAIL_FROM: 'wosk@example.com', MAIL_TO: 'fiscal@example.com,ti@example.com' };
  stack = await startStack({ env: { ...mail, REPORT_INTERVAL: '1s', RETENTION: '1ms' } });
});
afterAll(() => Promise.all([stack.stop(), smtp.close()]));

test('the Schedule mails a rejected cupom once', async () => {
  stack.protheus.script(({ key }) => key && { kind: 'reject', message: 'AJUDA: TES 501 bloqueada' });
  await insertCupons(stack.linx, [sampleCupom({ doc: '000001' })]);
  const { text } = await simpleParser((await until(() => smtp.mails[0])).raw);
  expect(text).toMatch(/LQ_DOC: 000001\n.*Recusado: TES 501 bloqueada/s);

  const schedule = stack.client.schedule.getHandle('report/ProtheusCupomFiscal');
  const runs = async () => (await schedule.describe()).info.numActionsTaken;
  const before = await runs();
  await until(async () => (await runs()) > before + 1);
  expect(smtp.mails).toHaveLength(1);
});

test('wosk report sends the same news again, and names a refused recipient', async () => {
  const { status, stdout } = await stack.wosk('report', '--json');
  expect([status, JSON.parse(stdout).map(({ outcome }) => outcome)]).toEqual([0, ['nothing', 'nothing', 'sent']]);
  smtp.refuse('ti@example.com');
  const refused = await stack.wosk('report', 'ProtheusCupomFiscal');
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('Refused: ti@example.com') });
  smtp.refuse();
});

test('without a mail server wosk report says what to set, and --out still writes the file', async () => {
  const env = { ...stack.env, SMTP_URL: '' };
  expect(await runWosk(['report'], env)).toMatchObject({ status: 1, stdout: expect.stringContaining('Set SMTP_URL') });
  const folder = await mkdtemp(join(tmpdir(), 'wosk-report-'));
  expect(await runWosk(['report', '--out', join(folder, 'falhas.html')], env)).toMatchObject({ status: 0 });
  expect(await readFile(join(folder, 'falhas.html'), 'utf8')).toMatch(/LojaCliente: sem falhas.*TES 501 bloqueada/s);
  await rm(folder, { recursive: true });
});

test('a retry that succeeds brings one mail of recovery', async () => {
  const before = smtp.mails.length;
  stack.protheus.script();
  await stack.wosk('capture', 'ProtheusCupomFiscal', (await stack.item('01SD0001-000001')).chave);
  await stack.reaches('01SD0001-000001', 2);
  expect((await simpleParser((await until(() => smtp.mails[before])).raw)).subject).toContain('sem falhas');
});

test("the purge's Schedule empties what was delivered, and a purged cliente can be sent again by key", async () => {
  const { CODIGO_CLIENTE: code } = sampleCliente(1);
  await insertClientes(stack.linx, [sampleCliente(1)]);
  await stack.reaches(code, 2);
  await stack.reaches('01SD0001-000001', { situacao: 2, due_at: null });
  for (const name of ['LojaCliente', 'ProtheusCupomFiscal'])
    await stack.client.schedule.getHandle(`purge/${name}`).trigger();
  for (const key of [code, '01SD0001-000001']) await stack.reaches(key, { situacao: 2, conteudo: null, retorno: null });
  await stack.wosk('capture', 'LojaCliente', code);
  await until(() => stack.illi.accepted.length === 2);
  expect(stack.illi.accepted[1].body).toEqual(stack.illi.accepted[0].body);
});

test('a worker without the http role serves /healthz and /metrics on METRICS_PORT, and nothing else', async () => {
  const { output } = await stack.startWorker(['--roles', 'illi'], { METRICS_PORT: '0' });
  const [, url] = /"url":"([^"]+)"/.exec(output.stdout);
  const statusOf = async (path, method = 'GET') => (await fetch(url + path, { method })).status;
  const statuses = [statusOf('/healthz'), statusOf('/metrics'), statusOf('/rest/cliente', 'POST'), statusOf('/painel')];
  expect(await Promise.all(statuses)).toEqual([200, 200, 404, 404]);
});
