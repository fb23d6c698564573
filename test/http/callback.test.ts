import iconv from 'iconv-lite';
import { CALLBACK_BODY_LIMIT } from '../../workers/http/callback';
import { serve, TOKENS } from './serve';

const servers = [];
afterEach(() => Promise.all(servers.splice(0).map(({ app }) => app.close())));

async function start(env = {}) {
  servers.push(await serve(undefined, { env }));
  return servers.at(-1);
}

const BODY = '{"ZB_FILIAL":" 01 ","zb_id":42,"Mensagem":"Cupom incluído"}';
const PASSED_ON = { filial: '01', id: '42', body: BODY };

test.each([
  [null, 'utf-8', undefined],
  ['text/plain', 'utf-8', undefined],
  ['application/x-www-form-urlencoded', 'utf-8', undefined],
  ['json', 'utf-8', undefined],
  ['application/json; charset=klingon', 'utf-8', undefined],
  ['charset=cp1252', 'cp1252', undefined],
  ['application/json; charset="ISO-8859-1"', 'cp1252', undefined],
  ['application/json; charset=utf-8', 'cp1252', 'cp1252'],
])(
  'P6 a callback of type %p, in %s, with the setting %p, is passed on whole',
  async (type, bytes, PROTHEUS_CHARSET) => {
    const server = await start({ PROTHEUS_CHARSET });
    const { status, reply } = await server.callback(iconv.encode(BODY, bytes), { 'content-type': type });
    expect([status, reply, server.seen.callbacks]).toEqual([200, { Mensagem: 'OK' }, [PASSED_ON]]);
  },
);

test('a callback that is not understood is passed on with no ids', async () => {
  const server = await start();
  const badIds = [null, '  ', 'x'.repeat(65), true, {}, 2 ** 60].map((ZB_ID) => ({ ZB_FILIAL: '01', ZB_ID }));
  const objects = [{ protocolo: 42 }, { ZB_ID: '42' }, [], ...badIds].map((body) => JSON.stringify(body));
  const bodies = [...objects, 'ZB_ID=42', '{"ZB_ID":', '['.repeat(30_000) + ']'.repeat(30_000)];
  for (const body of bodies) expect((await server.callback(body)).status).toBe(200);
  expect(server.seen.callbacks).toEqual(bodies.map((body) => ({ filial: '', id: '', body })));
});

test('an empty callback, or one past the cap, is refused', async () => {
  const server = await start();
  expect(await server.callback('')).toMatchObject({ status: 400, detail: 'O corpo está vazio' });
  expect((await server.callback(' '.repeat(CALLBACK_BODY_LIMIT + 1))).status).toBe(413);
  expect(server.seen.callbacks).toEqual([]);
});

test.each([
  [{ status: 202, body: { recebido: true } }, 202, 'application/json', '{"recebido":true}'],
  [{ body: 'OK' }, 200, 'text/plain', 'OK'],
  [{ status: 204 }, 204, undefined, ''],
])('the contract makes %j the acknowledgement', async (acknowledgement, status, type, text) => {
  const { url } = await start({ PROTHEUS_CONTRACT: JSON.stringify({ acknowledgement }) });
  const headers = { authorization: `Bearer ${TOKENS.CALLBACK_TOKEN}` };
  const response = await fetch(`${url}/rest/callback_protheus`, { method: 'POST', headers, body: BODY });
  const given = response.headers.get('content-type')?.split(';')[0];
  expect([response.status, given, await response.text()]).toEqual([status, type, text]);
});

test('/docs shows how a callback refuses a cupom', async () => {
  const { url } = await start();
  const { paths } = await (await fetch(`${url}/docs/json`)).json();
  const { description, requestBody } = paths['/rest/callback_protheus'].post;
  expect(description).toContain('To refuse it');
  expect(JSON.stringify(requestBody)).toContain('"Mensagem":"ERRO","Mensagem Detalhada":"TES 501 bloqueada"');
});
