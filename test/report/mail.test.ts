import { readFile, stat } from 'node:fs/promises';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { simpleParser } from 'mailparser';
import { createTransport } from 'nodemailer';
import { updateMonitor } from '../../activities/ledger/monitor';
import { setPaused } from '../../activities/ledger/state';
import { transportOptions } from '../../activities/mail/smtp';
import { writeReport } from '../../activities/jobs/report/file';
import { causeAdvice } from '../../activities/health/labels';
import { keepMailed, lastMailed } from '../../activities/ledger/mailed';
import { sendReport } from '../../activities/jobs/report/send';
import { SERVICES } from '../../activities/services';
import { startSmtp } from '../../sandbox/smtp';
import { seedDiscrepancy, seedHealthy, seedWorker } from '../health/seed';
import { freshContext } from '../support/context';
import { ago, cupomParts, HOUR, seedItems } from './seed';

const [cliente, cfop, cupom] = SERVICES;
const folder = mkdtempSync(join(tmpdir(), 'wosk-report-'));
let smtp, context;

beforeEach(async () => {
  smtp = await startSmtp();
  context = await freshContext({
    SMTP_URL: smtp.url,
    MAIL_FROM: 'wosk@example.com',
    MAIL_TO: 'ti@example.com',
    MAIL_TO_PROTHEUS_CUPOM_FISCAL: 'fiscal@example.com; caixa@example.com',
    PANEL_URL: 'https://wosk.example.com/painel/',
  });
  await seedHealthy(context);
});
afterEach(() => Promise.all([smtp.close(), context.drop()]));
afterAll(() => rmSync(folder, { recursive: true }));

const lastMail = () => simpleParser(smtp.mails.at(-1).raw);
const mailOf = (service) => sendReport(context, service).then(lastMail);
const outcome = async (service = cupom) => (await sendReport(context, service)).outcome;
const seedCupons = (...items) =>
  seedItems(
    context,
    cupom.name,
    items.map(({ n, ...columns }) => ({ parts: cupomParts(n), ...columns })),
  );
const setAll = (changes) => context.ledger.db.updateTable('wosk_queue').set(changes).execute();
const allItems = () => context.ledger.db.selectFrom('wosk_queue').selectAll().execute();
const rowsOf = (csv) => parse(csv, { bom: true, delimiter: ';', columns: true });

test('R1: the cupom report has only its errors, oldest first, with the key in five columns and São Paulo times', async () => {
  const [, older] = await seedCupons(
    { n: 1, data: '2025-03-02 12:00:00.000' },
    { n: 2, data: '2025-03-01 02:30:05.000', data_adicionado: '2025-03-01 02:00:00.000', mensagem: 'AJUDA: sem saldo' },
    { n: 3, situacao: 2, cause: null },
  );
  await seedItems(context, cfop.name, [{ parts: ['100', '1', '0'] }]);
  const { subject, html, text } = await mailOf(cupom);
  expect(subject).toBe('[wosk] ProtheusCupomFiscal: 2 registros com erro');
  expect(smtp.mails.map(({ to }) => to)).toEqual([['fiscal@example.com', 'caixa@example.com']]);
  expect(text).toContain('LQ_FILIAL: 01SD0001\nLQ_DOC: 000002\nLQ_SERIE: 001\nLQ_CLIENTE: 00012345678\nLQ_LOJA: 01\n');
  for (const body of [html, text]) {
    for (const shown of [older.token, older.chave, '28/02/2025 23:00:00', '28/02/2025 23:30:05', 'sem saldo'])
      expect(body).toContain(shown);
    expect(body.indexOf(causeAdvice('rejected', 'protheus'))).toBeGreaterThan(0);
    expect(body.indexOf('000002')).toBeLessThan(body.indexOf('000001'));
    expect(body).not.toMatch(/000003|100-1-0|AJUDA/);
  }
});

test('R1: the cliente report has the name and the document, and the CFOP report its key', async () => {
  await seedItems(context, cliente.name, [
    { parts: ['7'], row: { CLIENTE_VAREJO: 'JOÃO SÁ', CPF_CGC: '01234567890' } },
  ]);
  await seedItems(context, cfop.name, [{ parts: ['100', '1', '0'] }]);
  expect((await mailOf(cliente)).html).toContain('Cliente JOÃO SÁ · Documento 01234567890');
  expect((await mailOf(cfop)).html).toContain('>100-1-0</a>');
  expect(smtp.mails.map(({ to }) => to)).toEqual([['ti@example.com'], ['ti@example.com']]);
});

test('R2: items in 1, 3 or 5 are reported only once they have stayed past STUCK_AFTER', async () => {
  await seedCupons(...[1, 3, 5].map((situacao) => ({ n: situacao, situacao, cause: null })));
  expect(await outcome()).toBe('nothing');
  await setAll({ data: ago(2 * HOUR), data_adicionado: ago(2 * HOUR) });
  const { subject, text } = await mailOf(cupom);
  expect(subject).toContain('3 registros parados');
  expect(text).toMatch(/Enviando: 1\n.*Suspenso: 1\n.*Aguardando retorno: 1\n/s);
});

test('R2: a stalled capture, and a backlog that no error tells of, are news', async () => {
  await updateMonitor(context.ledger, cfop.name, { finished_at: ago(2 * HOUR), mensagem: 'Login failed' });
  expect((await mailOf(cfop)).text).toMatch(/Captura parada.*Login failed/);
  await seedCupons({ n: 1, situacao: 0, cause: null, data: ago(2 * HOUR) });
  expect((await mailOf(cupom)).subject).toContain('envio atrasado');
  await setPaused(context.ledger.db, 'protheus', true);
  expect((await mailOf(cupom)).subject).toContain('envio pausado');
});

test('P14: a discrepancy is news, with its link and the command that settles it, and a dismissed error is none', async () => {
  const [lacking] = await seedCupons({ n: 1, situacao: 2, cause: null }, { n: 2, dismissed_at: ago(1) });
  expect(await outcome()).toBe('nothing');
  await seedDiscrepancy(context, lacking);
  const { subject, html, text } = await mailOf(cupom);
  expect(subject).toContain('1 divergência');
  for (const body of [html, text]) {
    for (const shown of [
      'wosk dismiss',
      'Não consta no Protheus',
      `https://wosk.example.com/painel/item/${lacking.token}`,
    ])
      expect(body).toContain(shown);
    expect(body).not.toMatch(/Não é preciso fazer nada|000002/);
  }
});

test('the mail tells of a stopped worker', async () => {
  await seedWorker(context, { roles: ['capture', 'illi'] });
  expect((await mailOf(cupom)).text).toMatch(/Integração parada.*wosk worker --roles protheus/s);
  expect(await outcome(cliente)).toBe('nothing');
});

test('R2: no mail for nothing, the same news once a day, and one mail on recovery', async () => {
  expect(await outcome()).toBe('nothing');
  await seedCupons({ n: 1 });
  expect([await outcome(), await outcome()]).toEqual(['sent', 'unchanged']);
  await seedCupons({ n: 2 });
  expect(await outcome()).toBe('sent');
  await keepMailed(context.ledger.db, cupom.name, {
    ...(await lastMailed(context.ledger.db, cupom.name)),
    at: ago(25 * HOUR),
  });
  expect([await outcome(), await outcome()]).toEqual(['sent', 'unchanged']);
  await setAll({ situacao: 2, cause: null });
  expect([await outcome(), await outcome()]).toEqual(['recovered', 'nothing']);
  expect(smtp.mails).toHaveLength(4);
  expect((await lastMail()).subject).toContain('sem falhas');
});

test('R2: the retries of an outage are neither news nor a recovery', async () => {
  await seedCupons({ n: 1, cause: 'unreachable', failures: 1 });
  expect(await outcome()).toBe('sent');
  await setAll({ situacao: 1, cause: null });
  expect(await outcome()).toBe('unchanged');
  await setAll({ situacao: 4, cause: 'unreachable', mensagem: 'outro motivo', data: ago(10) });
  expect(await outcome()).toBe('unchanged');
});

test('R2: past 200 rows, all are attached, and errors do not crowd out a stuck item', async () => {
  await seedCupons(...Array.from({ length: 250 }, (_, n) => ({ n })), {
    n: 999,
    situacao: 3,
    cause: null,
    data_adicionado: ago(2 * HOUR),
  });
  const { html, attachments } = await mailOf(cupom);
  expect(html.match(/Token /g)).toHaveLength(200);
  expect(html).toContain('LQ_DOC 000999');
  expect(rowsOf(attachments[0].content)).toHaveLength(251);
});

test('R2: 50,000 errors make one mail under 10 MB that says what it leaves out, and a file has them all', async () => {
  await seedItems(
    context,
    cupom.name,
    Array.from({ length: 50_000 }, (_, n) => ({ parts: cupomParts(n) })),
  );
  const { subject, html, attachments } = await mailOf(cupom);
  expect(smtp.mails).toHaveLength(1);
  expect(smtp.mails[0].raw.length).toBeLessThan(8_000_000);
  expect(Buffer.byteLength(html)).toBeLessThan(100_000);
  expect(subject).toContain('50.000 registros com erro');
  const attached = attachments[0].content.toString().split('\r\n').length - 2;
  expect(html).toContain(`os primeiros ${attached.toLocaleString('pt-BR')}.`);

  await writeReport(context, [cupom], join(folder, 'all.csv'));
  expect((await readFile(join(folder, 'all.csv'), 'utf8')).split('\r\n')).toHaveLength(50_002);
}, 180_000);

test('R3: text stays text in HTML and in a spreadsheet, which keeps leading zeros', async () => {
  const names = ['=1+1', ' +SUM(A1)', '-2', '@A1', '\t=A1', '<img src=x>', 'a";=1\nb'];
  await seedItems(
    context,
    cliente.name,
    names.map((name, n) => ({ parts: [`00${n}`], row: { CLIENTE_VAREJO: name }, mensagem: name })),
  );
  expect((await mailOf(cliente)).html).not.toContain('<img');

  const file = join(folder, 'clientes.csv');
  await writeReport(context, [cliente], file);
  const csv = await readFile(file, 'utf8');
  expect(csv).toMatch(/^\uFEFF"Token";"Serviço";"Chave";"Cliente";"Documento";/);
  const rows = rowsOf(csv);
  expect(rows.flatMap(Object.values).filter((cell) => /^\s*[=+@-]/.test(cell))).toEqual([]);
  expect(rows.at(-1)).toMatchObject({ Chave: '006\t', Cliente: 'a";=1\nb' });
  expect((await stat(file)).mode & 0o077).toBe(0);
});

test('R3: a stalled server is reported, changes no item, and the news goes with the next run', async () => {
  await seedCupons({ n: 1 });
  const before = await allItems();
  smtp.stall();
  const hurried = { ...context, settings: { ...context.settings, SMTP_TIMEOUT: 300 } };
  await expect(sendReport(hurried, cupom)).rejects.toThrow('no answer within SMTP_TIMEOUT');
  expect(await lastMailed(context.ledger.db, cupom.name)).toMatchObject({ failed: true });
  smtp.stall(false);
  expect(await outcome()).toBe('sent');
  expect(await lastMailed(context.ledger.db, cupom.name)).toMatchObject({ failed: false });
  expect(await allItems()).toEqual(before);
});

test('R3: a refused recipient is reported, changes no item, and does not make the others get the mail again', async () => {
  await seedCupons({ n: 1 });
  const before = await allItems();
  smtp.refuse('fiscal@example.com', 'caixa@example.com');
  await expect(outcome()).rejects.toThrow('every address in MAIL_TO (EENVELOPE 550)');
  smtp.refuse('caixa@example.com');
  await expect(outcome()).rejects.toMatchObject({ addresses: ['caixa@example.com'] });
  expect(await outcome()).toBe('unchanged');
  expect(smtp.mails.map(({ to }) => to)).toEqual([['fiscal@example.com']]);
  expect(await allItems()).toEqual(before);
});

test.each(['smtp://mail.example.com:587', 'smtp://127.0.0.1.example.com'])(
  'R3: with the options for %s, a server without TLS is given nothing',
  async (url) => {
    const transport = createTransport({ ...transportOptions(url), url: smtp.url });
    const sending = transport.sendMail({ from: 'a@example.com', to: 'b@example.com', text: 'x' });
    await expect(sending).rejects.toMatchObject({ code: 'ETLS' });
    expect(smtp.mails).toEqual([]);
  },
);
