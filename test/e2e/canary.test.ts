/** One customer and every secret go down every path. Temporal, the logs and the metrics must know none of them. */
import { sql } from 'kysely';
import { sampleCfop, sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import {
  insertCfops,
  insertClientes,
  insertCupons,
  markClienteIntegrado,
  TABLE,
  updateCliente,
} from '../../sandbox/linx/store';
import { startSmtp } from '../../sandbox/smtp';
import { textOf } from '../support/runs';
import { startStack } from '../support/stack';
import { backUp } from '../support/stores';
import { until } from '../support/until';

const NAME = 'Zuleica Canária Xavantes';
const CPF = '52998224725';
const secret = (name) => `s3gredo-${name}`;
const BASIC = Buffer.from(`wosk:${secret('protheus')}`).toString('base64');
const PERSONAL = /zuleica|can.{1,6}ria\b|xavantes|529\.?982\.?247/i;
const SECRET = new RegExp(`s3gredo|${BASIC}`);
const ECHO = `${NAME.toUpperCase()} (${NAME}), CPF 529.982.247-25, código ${CPF}`;

let stack, smtp;
beforeAll(async () => {
  smtp = await startSmtp();
  stack = await startStack({
    illi: { key: secret('illi') },
    protheus: { user: 'wosk', password: secret('protheus') },
    env: {
      LOG_LEVEL: 'debug',
      ILLI_KEY: secret('illi'),
      PDV_TOKEN: secret('pdv'),
      CALLBACK_TOKEN: secret('callback'),
      OPERATOR_TOKEN: secret('operator'),
      SMTP_URL: smtp.url.replace('//', `//wosk:${secret('smtp')}@`),
      MAIL_FROM: 'wosk@example.com',
      MAIL_TO: 'zuleica@example.com',
      SQL_CUPOM_INTEGRADO: `INSERT INTO ${TABLE.tipo} (TIPO_VAREJO) VALUES (:cliente)`,
    },
  });
});
afterAll(() => Promise.all([stack.stop(), smtp.close()]));

const cupom = (doc, more = {}) => sampleCupom({ doc, cliente: CPF, header: { LQ_NOMCLI: NAME }, ...more });
const reaches = (doc, expected) => stack.reaches(`01SD0001-${doc}`, expected);
const echoOf = ({ headers, body }) => `${ECHO} ${headers.authorization} ${body?.key} ${JSON.stringify(body)}`;
const log = () => stack.workers.map(({ output }) => output.stdout + output.stderr).join('');

async function post(path, token, body) {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  const reply = await fetch(`${stack.url}${path}?cpf=${CPF}`, { method: 'POST', headers, body: text });
  return { status: reply.status, text: await reply.text() };
}

/** Makes LINX refuse every insert into a table, in words that quote the customer. */
function refuseInserts(table) {
  const trigger = {
    sqlite: `CREATE TRIGGER ECHO_${table} BEFORE INSERT ON ${table} BEGIN SELECT RAISE(ABORT, '${ECHO}'); END`,
    mssql: `EXEC('CREATE TRIGGER ECHO_${table} ON ${table} AFTER INSERT AS BEGIN RAISERROR(''${ECHO}'', 16, 1) ROLLBACK TRANSACTION END')`,
  };
  return sql.raw(trigger[stack.linx.dialect.name]).execute(stack.linx.db);
}

test('a cupom goes through success, each cause of failure, a callback and a failing follow-up', async () => {
  const leaky = `${ECHO} ${secret('protheus')} ${BASIC} ${secret('callback')}`;
  const behaviours = {
    '000001': (request) => ({ kind: 'raw', commit: true, body: { Mensagem: 'OK', message: echoOf(request) } }),
    '000002': (request) => ({ kind: 'reject', message: `${secret('protheus')} ${echoOf(request)}` }),
    '000003': (request) => ({ kind: 'raw', status: 500, body: `<html>${echoOf(request)}` }),
    '000004': (request) => ({ kind: 'raw', status: 503, body: echoOf(request) }),
    '000005': () => ({ kind: 'callback', reject: leaky }),
    '000006': () => ({ kind: 'callback' }),
    '000007': () => ({ kind: 'drop' }),
  };
  stack.protheus.script((request) => behaviours[request.body?.LQ_DOC]?.(request));
  await refuseInserts(TABLE.tipo);
  await insertCupons(stack.linx, [
    ...Object.keys(behaviours).map((doc) => cupom(doc)),
    { ...cupom('000008'), parcelas: [] },
    cupom('000009', { troca: { origins: [{ doc: '000010' }] } }),
    cupom('000010', { troca: { origins: [{ doc: '000009' }] } }),
    cupom('000011', { header: { LQ_NOMCLI: NAME, LQ_KEYNFCE: cupom('000001').header.LQ_KEYNFCE } }),
    cupom('000012', { filial: 'Ç' }),
  ]);
  await reaches('000001', { blocker_type: 'cliente' });
  await markClienteIntegrado(stack.linx, CPF);

  await until(() => stack.protheus.postsOf('000004') > 1);
  delete behaviours['000004'];
  for (const doc of ['000001', '000004', '000006']) await reaches(doc, 2);
  for (const doc of ['000002', '000005'])
    await reaches(doc, { cause: 'rejected', mensagem: expect.stringContaining(ECHO) });
  for (const doc of ['000003', '000007']) await reaches(doc, { cause: 'outcome unknown' });
  await reaches('000008', { cause: 'incomplete' });
  await stack.reaches('Ç-000012', { cause: 'invalid' });
  for (const cause of ['cycle', 'duplicate'])
    await until(() =>
      stack.ledger.db.selectFrom('wosk_queue').selectAll().where('cause', '=', cause).executeTakeFirst(),
    );
  const followedUp = stack.run(await reaches('000001', 2));
  await until(async () => textOf((await followedUp.describe()).raw.pendingActivities).includes('LINX refused'));
});

test('a cliente and a CFOP rule go through each answer of ILLI', async () => {
  const rejecting = (request) => ({ kind: 'reject', message: echoOf(request) });
  stack.illi.script(rejecting);
  await insertClientes(stack.linx, [sampleCliente(1, { CODIGO_CLIENTE: CPF, CPF_CGC: CPF, CLIENTE_VAREJO: NAME })]);
  await insertCfops(stack.linx, [sampleCfop(100)]);
  for (const key of [CPF, '100-1-0'])
    await stack.reaches(key, { cause: 'rejected', mensagem: expect.stringContaining(ECHO) });

  stack.illi.script((request) => ({ kind: 'raw', status: 502, body: echoOf(request) }));
  await stack.wosk('capture', 'LojaCliente', CPF);
  await stack.reaches(CPF, { cause: 'unreachable' });
  stack.illi.script();
  await stack.reaches(CPF, 2);
  await updateCliente(stack.linx, CPF, { CIDADE: NAME });
  await stack.reaches(CPF, { cause: 'invalid' });
});

test('the PDV and callback routes get good, bad, unauthorised and refused requests', async () => {
  const address = { FILIAL: '01', PF_PJ: true, ESTRANGEIRO: false, ENDERECO: 'Rua A', UF: 'SP', CEP: '01310100' };
  const body = { ...address, CLIENTE_VAREJO: NAME, CPF_CGC: CPF };
  const [pdv, callback] = [secret('pdv'), secret('callback')];
  const replies = [
    await post('/rest/cliente', pdv, body),
    await post('/rest/cliente', pdv, { ...body, UF: NAME }),
    await post('/rest/cliente', pdv, `{"${ECHO}`),
    await post('/rest/cliente', callback, body),
    await post('/rest/cliente', pdv, { ...body, CODIGO_CLIENTE: '7' }),
    await post(`/rest/${CPF}`, pdv, body),
    await post('/rest/callback_protheus', callback, { ZB_FILIAL: '01', ZB_ID: CPF, Mensagem: ECHO }),
    await post('/rest/callback_protheus', callback, { Mensagem: ECHO }),
  ];
  expect(replies.map(({ status }) => status)).toEqual([200, 400, 400, 401, 409, 404, 200, 200]);
  await refuseInserts(TABLE.cliente);
  expect((await post('/rest/cliente', pdv, { ...body, CPF_CGC: '12345678909' })).text).toContain(CPF);
});

test('the report meets a refusal from the mail server, and then is mailed', async () => {
  const report = stack.client.schedule.getHandle('report/ProtheusCupomFiscal');
  smtp.refuse('zuleica@example.com');
  await report.trigger();
  await until(() => log().includes('did not take the report'));
  smtp.refuse();
  // A run's id ends in its second, so a trigger in the same second as the last may start nothing.
  await until(() => smtp.mails.length > 0 || report.trigger().then(() => false));
});

test('no history, search attribute, memo, detail or Schedule holds a canary', async () => {
  const { client } = stack;
  const seen = [];
  for await (const { scheduleId } of client.schedule.list()) {
    const schedule = client.schedule.getHandle(scheduleId);
    await schedule.pause();
    seen.push(textOf((await schedule.describe()).raw));
  }
  for await (const { workflowId, runId, type, status } of client.workflow.list()) {
    const run = client.workflow.getHandle(workflowId, runId);
    // A description has what no event does: the last failure of an activity that is being retried.
    seen.push(textOf([await run.fetchHistory(), (await run.describe()).raw]));
    if (type === 'cupomDelivery' && status.name === 'RUNNING')
      seen.push(textOf(await run.query('__temporal_workflow_metadata')));
  }
  const all = seen.join('\n');
  // Payloads were decoded, and the failures that quote the customer were among them.
  for (const proof of [
    'aguardando o cliente no Protheus',
    'CPF ***',
    'did not take the report',
    'LINX refused',
    'drainToIlli',
  ])
    expect(all).toContain(proof);
  expect(leaksIn(all)).toEqual([]);
});

test('no log line or metric holds a canary', async () => {
  const metrics = await (await fetch(`${stack.url}/metrics`)).text();
  expect(metrics).toMatch(/^wosk_delivery_duration_seconds_count\{service="LojaCliente",situacao="4"\} [1-9]/m);
  expect(leaksIn(metrics + log())).toEqual([]);
});

test('D4: the ledger holds the customer, but no secret', async () => {
  const all = textOf(await backUp(stack.ledger.db));
  expect(all).toMatch(PERSONAL);
  expect(leaksIn(all, [SECRET])).toEqual([]);
});

/** Each find, with the text around it. */
function leaksIn(text, canaries = [PERSONAL, SECRET]) {
  return canaries
    .flatMap((canary) => [...text.matchAll(new RegExp(canary, 'gi'))])
    .map(({ index }) => text.slice(Math.max(0, index - 100), index + 60));
}
