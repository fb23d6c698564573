import { once } from 'node:events';
import { connect } from 'node:net';
import iconv from 'iconv-lite';
import { chromium } from 'playwright-core';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { REFUSED_NAME } from '../../sandbox/linx/schema';
import { TABLE } from '../../sandbox/linx/store';
import { requireToken } from '../../workers/http/auth';
import { MOST_DEPTH } from '../../workers/http/body';
import { CALLBACK_BODY_LIMIT } from '../../workers/http/callback';
import { CLIENTE_BODY_LIMIT } from '../../workers/http/cliente';
import { chromiumPath } from '../painel/chromium';
import { freshLinx } from '../support/linx';
import { cliente, serve, TOKENS } from './serve';

const CALLBACK = { ZB_FILIAL: '01SD0001', ZB_ID: '42', Mensagem: 'OK' };
const ERROR = { Mensagem: 'ERRO', 'Mensagem Detalhada': expect.any(String) };
let sandbox;
let servers = [];

beforeAll(async () => (sandbox = await freshLinx()));
afterAll(() => sandbox.drop());
afterEach(async () => {
  await Promise.all(servers.map(({ app }) => app.close()));
  servers = [];
  await sandbox.linx.db.deleteFrom(TABLE.cliente).execute();
});

async function start(deps = {}) {
  const server = await serve(sandbox.linx, deps);
  servers.push(server);
  return server;
}

const names = async () =>
  (await sandbox.linx.rows(sandbox.linx.db.selectFrom(TABLE.cliente).select('CLIENTE_VAREJO'))).map(
    (row) => row.CLIENTE_VAREJO,
  );
const basic = (text) => `Basic ${Buffer.from(text).toString('base64')}`;
const headOnly = (token) =>
  `POST /rest/cliente HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${token}\r\nContent-Type: application/json\r\nContent-Length: 100\r\n\r\n{`;

/** Sends raw text, never ends the request, and resolves with the first answer, if any. */
function raw({ app }, text) {
  const socket = connect(app.server.address().port, '127.0.0.1');
  socket.write(text);
  return new Promise((resolve) => {
    socket.on('data', (data) => resolve(String(data)));
    socket.on('close', () => resolve('')).on('error', () => undefined);
  }).finally(() => socket.destroy());
}

describe('tokens', () => {
  test.each([
    null,
    'Bearer',
    'Bearer wrong',
    'Bearer pdv-secre',
    'pdv-secret',
    basic('pdv-secret:'),
    basic('pdv-secret'),
  ])('E1 Authorization %p gets a challenge and writes nothing', async (authorization) => {
    const { status, reply, headers } = await (await start()).post(cliente(), { authorization });
    expect([status, reply, headers.get('www-authenticate')]).toEqual([401, ERROR, expect.stringMatching(/^Basic /)]);
    expect(await names()).toEqual([]);
  });

  test("each token opens its own route, as Bearer or Basic, and no other caller's", async () => {
    const operator = async (app) =>
      app.get('/painel', { onRequest: requireToken([TOKENS.OPERATOR_TOKEN]) }, () => 'ok');
    const server = await start({ plugins: [operator] });
    for (const [name, token] of Object.entries(TOKENS)) {
      for (const authorization of [`Bearer ${token}`, basic(`anyone:${token}`)]) {
        expect({
          PDV_TOKEN: (await server.post(cliente(), { authorization })).status,
          CALLBACK_TOKEN: (await server.callback(CALLBACK, { authorization })).status,
          OPERATOR_TOKEN: (await fetch(`${server.url}/painel`, { headers: { authorization } })).status,
        }).toEqual({ PDV_TOKEN: 401, CALLBACK_TOKEN: 401, OPERATOR_TOKEN: 401, [name]: 200 });
      }
    }
  });

  test.each([undefined, ''])('a token set to %p refuses everyone', async (token) => {
    const server = await start({ env: { PDV_TOKEN: token, CALLBACK_TOKEN: token } });
    for (const authorization of [null, 'Bearer ', 'Bearer undefined', basic('a:')]) {
      expect((await server.post(cliente(), { authorization })).status).toBe(401);
      expect((await server.callback(CALLBACK, { authorization })).status).toBe(401);
    }
  });

  test('a stranger is refused before the body arrives', async () => {
    expect(await raw(await start(), headOnly('wrong'))).toMatch(/^HTTP\/1.1 401/);
  });
});

describe('bodies', () => {
  test.each([
    ['cut short', '{"CLIENTE_VAREJO":', {}, 'JSON válido'],
    ['empty', '', {}, 'JSON válido'],
    ['an array', '[]', {}, 'objeto JSON'],
    ['null', 'null', {}, 'objeto JSON'],
    ['a form', 'a=1', { 'content-type': 'application/x-www-form-urlencoded' }, 'application/json'],
    ['plain text', '{}', { 'content-type': 'text/plain' }, 'application/json'],
    ['of no type', Buffer.from('{}'), { 'content-type': null }, 'application/json'],
    ['of an unknown charset', '{}', { 'content-type': 'application/json; charset=klingon' }, 'charset'],
    ['30,000 levels deep', '['.repeat(30_000) + ']'.repeat(30_000), {}, 'níveis'],
  ])('E1 a body that is %s is a 400 that says so', async (_what, body, headers, words) => {
    const refused = { status: 400, reply: ERROR, detail: expect.stringContaining(words) };
    expect(await (await start()).post(body, headers)).toMatchObject(refused);
  });

  test('E1 the caps on size and nesting are exact', async () => {
    const server = await start();
    const nested = (levels) => cliente({ extra: JSON.parse('['.repeat(levels - 1) + ']'.repeat(levels - 1)) });
    expect((await server.post(nested(MOST_DEPTH))).status).toBe(200);
    expect((await server.post(nested(MOST_DEPTH + 1))).status).toBe(400);
    for (const [send, body, limit] of [
      [server.post, cliente(), CLIENTE_BODY_LIMIT],
      [server.callback, CALLBACK, CALLBACK_BODY_LIMIT],
    ]) {
      expect((await send(JSON.stringify(body).padEnd(limit))).status).toBe(200);
      expect(await send(JSON.stringify(body).padEnd(limit + 1))).toMatchObject({ status: 413, reply: ERROR });
    }
  });

  test.each([
    ['cp1252', 'application/json; charset="Windows-1252"'],
    ['utf-16', 'Application/JSON;charset=utf-16'],
    ['utf-8', 'application/json'],
  ])('%s is read as declared, with its BOM', async (charset, type) => {
    const bytes = iconv.encode(JSON.stringify(cliente({ CLIENTE_VAREJO: 'João D’Ávila' })), charset, { addBOM: true });
    await (await start()).post(bytes, { 'content-type': type });
    expect(await names()).toEqual(['João D’Ávila']);
  });

  test('undeclared CP1252 is refused, not stored garbled', async () => {
    const bytes = iconv.encode(JSON.stringify(cliente({ CLIENTE_VAREJO: 'João' })), 'cp1252');
    expect(await (await start()).post(bytes)).toMatchObject({
      status: 400,
      detail: expect.stringContaining('charset'),
    });
  });
});

describe('P6 callback', () => {
  test('that could not be stored is not acknowledged', async () => {
    const server = await start({ onCallback: () => Promise.reject(new Error('ledger down')) });
    expect(await server.callback(CALLBACK)).toMatchObject({ status: 503, reply: ERROR });
  });
});

describe('lifetime', () => {
  test('/healthz follows readiness', async () => {
    let ready = false;
    const { url } = await start({ ready: () => ready });
    expect((await fetch(`${url}/healthz`)).status).toBe(503);
    ready = true;
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
  });

  test.each([
    ['stops in its headers', 'POST /rest/cliente HTTP/1.1\r\n', 'demorou'],
    ['stops in its body', headOnly(TOKENS.PDV_TOKEN), 'demorou'],
    ['does not speak HTTP', 'olá\r\n\r\n', 'malformada'],
    ['asks for a broken path', 'GET /%zz HTTP/1.1\r\nHost: a\r\n\r\n', 'malformada'],
    ['asks for no route', headOnly('').replace('cliente', 'nada'), 'não encontrada'],
  ])('a client that %s is told so', async (_what, text, words) => {
    expect(await raw(await start({ requestTimeout: 500 }), text)).toMatch(new RegExp(`"ERRO".*${words}`));
  });

  test('close lets a request in flight finish, and does not wait on its kept-alive connection', async () => {
    let arrived;
    const storing = new Promise((resolve) => (arrived = resolve));
    const server = await start({ onCallback: () => new Promise((finish) => arrived(finish)) });
    const answer = server.callback(CALLBACK);
    const finish = await storing;
    const closed = server.app.close();
    while (server.app.server.listening) await new Promise(setImmediate);
    finish();
    const { status, headers } = await answer;
    expect([status, headers.get('connection')]).toEqual([200, 'close']);
    await closed;
  });

  test('a stalled client cannot hold close for ever', async () => {
    const server = await start({ requestTimeout: 500 });
    const answer = raw(server, headOnly(TOKENS.PDV_TOKEN));
    await once(server.app.server, 'request');
    await server.app.close();
    expect(await answer).not.toContain('200');
  });
});

test.each(['/nada', '/%zz'])("a browser that asks for %s is sent to the panel's page for it", async (path) => {
  const { url } = await start();
  const reply = await fetch(url + path, { headers: { accept: 'text/html' }, redirect: 'manual' });
  expect([reply.status, reply.headers.get('location')]).toEqual([302, '/painel/nao-encontrada']);
});

test('logs have the route and status, and no body, query, header or foreign error text', async () => {
  const server = await start({ onCallback: () => Promise.reject(new Error('Duplicate entry 12345678901')) });
  await server.post(cliente(), { tenantId: 'segredo' });
  await server.post(cliente({ CODIGO_CLIENTE: 'segredo' }));
  await server.post(cliente({ CLIENTE_VAREJO: REFUSED_NAME }));
  await server.post('{"segredo');
  await server.callback(CALLBACK);
  for (const path of ['/healthz?cpf=12345678901', '/12345678901', '/segredo%zz']) await fetch(server.url + path);
  const lines = server.seen.logs.join('');
  expect(lines).toContain('"route":"/rest/cliente","status":409');
  expect(lines).toContain('request failed');
  expect(lines).not.toMatch(/12345678901|segredo|secret|Nome do Cliente|RECUSAR/);
});

test('/docs describes both inbound routes from their schemas', async () => {
  const { url } = await start();
  expect(await (await fetch(`${url}/docs`)).text()).toContain('swagger-ui');
  const { paths } = await (await fetch(`${url}/docs/json`)).json();
  const body = (path) => paths[path].post.requestBody.content['application/json'].schema;
  expect(Object.keys(paths)).toEqual(['/rest/cliente', '/rest/callback_protheus']);
  expect(body('/rest/cliente').required).toEqual(['CLIENTE_VAREJO', 'FILIAL', 'PF_PJ', 'ESTRANGEIRO']);
  expect(body('/rest/cliente').properties).toMatchObject({
    CLIENTE_VAREJO: { type: 'string', maxLength: 40 },
    CPF_CGC: { type: 'string', maxLength: 19 },
    PF_PJ: { type: 'boolean' },
  });
  expect(body('/rest/callback_protheus').required).toEqual(['ZB_FILIAL', 'ZB_ID', 'Mensagem']);
  expect(Object.keys(paths['/rest/cliente'].post.responses)).toEqual(['200', '400', '401', '409', '413', '503']);
});

(chromiumPath ? test : test.skip)("/docs shows a wrong token's 401, and its example is fit for ILLI", async () => {
  const { url } = await start();
  const browser = await chromium.launch({ executablePath: chromiumPath });
  try {
    const page = await browser.newPage();
    await page.goto(`${url}/docs`);
    await page.getByText('Insert or update a customer').click();
    await page.getByText('ILLI needs the city, UF and country').waitFor();
    await page.getByRole('button', { name: 'Try it out' }).click();
    for (const [token, status] of [
      ['wrong', '401'],
      [TOKENS.PDV_TOKEN, '200'],
    ]) {
      await page.getByRole('button', { name: 'Authorize', exact: true }).click();
      if (status === '200') await page.getByText('Logout').click();
      await page.locator('#auth-bearer-value').fill(token);
      await page.keyboard.press('Enter');
      await page.getByRole('button', { name: 'Close' }).first().click();
      await page.getByRole('button', { name: 'Execute' }).click();
      await page.locator('.live-responses-table .response-col_status', { hasText: status }).waitFor();
    }
  } finally {
    await browser.close();
  }
  const [[{ content }]] = (await lojaCliente.find(sandbox, ['52998224725'])).values();
  expect(lojaCliente.map(content)).toMatchObject({ body: { nome: 'Maria da Silva' } });
});
