import iconv from 'iconv-lite';
import { freePort } from '../../sandbox/ports';
import { cases } from '../cases/protheus-replies.json';
import { useShop } from './shop';

const open = useShop();
const doc = '000123';
const UNKNOWN = { situacao: 4, cause: 'outcome unknown' };

const ENCODINGS = [
  ['utf-8', 'application/json; charset=utf-8', undefined],
  ['cp1252', 'application/json; charset=windows-1252', undefined],
  ['cp1252', 'application/json', undefined],
  ['cp1252', 'application/json', 'cp1252'],
  ['utf-8', 'application/json; charset=iso-8859-1', undefined],
];

const replies = cases.flatMap((reply) => {
  const text = typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body);
  return ENCODINGS.slice(0, /\P{ASCII}/u.test(text) ? undefined : 1).map((form) => [
    reply.status,
    text,
    ...form,
    reply,
  ]);
});

test.each(replies)('P5 %i %j, in %s as %s, setting %s', async (status, text, bytes, type, charset, expected) => {
  const shop = await open({ PROTHEUS_CHARSET: charset });
  shop.onPost({ kind: 'raw', status, body: iconv.encode(text, bytes), headers: { 'content-type': type } });
  const { situacao, cause = null, mensagem = expect.any(String) } = expected;
  expect(await shop.send({ doc })).toMatchObject({ situacao, cause, mensagem });
  await shop.step(doc);
  expect(shop.protheus.postsOf(doc)).toBe(cause === 'unreachable' ? 2 : 1);
});

test.each([
  ['application/json; charset="ISO-8859-1"', undefined],
  ['application/json', 'cp1252'],
  ['application/json; charset=utf-8', 'cp1252'],
  ['application/json; charset=nonsense', 'cp1252'],
])('D3 CP1252 text is kept legible under %s, setting %s', async (type, PROTHEUS_CHARSET) => {
  const shop = await open({ PROTHEUS_CHARSET });
  const body = iconv.encode('{"Mensagem":"ERRO","Mensagem Detalhada":"Operação inválida"}', 'cp1252');
  shop.onPost({ kind: 'raw', body, headers: { 'content-type': type } });
  expect((await shop.send({ doc })).mensagem).toBe('Operação inválida');
});

test.each(
  [
    [{ kind: 'drop', commit: true }],
    [{ kind: 'hang', commit: true }, { PROTHEUS_TIMEOUT: '1s' }],
    [{ kind: 'trickle' }, { PROTHEUS_TIMEOUT: '1s' }],
    [{ kind: 'redirect', status: 307, location: '/rest/cupom' }],
    [{ kind: 'raw', status: 502, body: { Mensagem: 'ERRO' } }],
    [{ kind: 'huge' }],
  ].map(([behaviour, env = {}]) => [behaviour, env]),
)('P4, D3 %j is an unknown outcome, and is not posted again', async (behaviour, env) => {
  const shop = await open(env);
  shop.onPost(behaviour);
  expect(await shop.send({ doc })).toMatchObject(UNKNOWN);
  shop.protheus.script();
  await shop.capture(`01SD0001-${doc}-001`);
  expect(await shop.deliver(doc)).toMatchObject(UNKNOWN);
  expect(shop.protheus.postsOf(doc)).toBe(1);
});

test('D3 a reply that comes later than the limit on idle sockets still counts', async () => {
  const shop = await open();
  shop.onPost({ kind: 'delay', ms: 4300 });
  expect((await shop.send({ doc })).situacao).toBe(2);
});

test('P4 a 429 did not run, and the cupom goes again', async () => {
  const shop = await open();
  shop.onPost({ kind: 'raw', status: 429 });
  expect(await shop.send({ doc })).toMatchObject({ cause: 'unreachable', failures: 1 });
  shop.protheus.script();
  expect(await shop.deliver(doc)).toMatchObject({ situacao: 2, failures: 0 });
});

test('P4 a refused connection did not run', async () => {
  const shop = await open({ PROTHEUS_URL: `http://127.0.0.1:${await freePort()}/rest` });
  expect(await shop.client.post({ resource: 'cupom', filial: '01', body: '{}', startBy: Infinity })).toEqual({
    kind: 'unsent',
    reason: 'ECONNREFUSED',
  });
  expect(await shop.send({ doc })).toMatchObject({ situacao: 4, cause: 'unreachable' });
});

test('P4 a server that closes idle sockets causes no unknown outcome', async () => {
  const shop = await open({}, { closeIdleMs: 1 });
  for (const doc of ['1', '2', '3', '4', '5']) expect((await shop.send({ doc })).situacao).toBe(2);
});

test('a refusal nested deeper than the stack is still a verdict', async () => {
  const shop = await open();
  shop.onPost({ kind: 'raw', body: `{"code":1,"message":${'['.repeat(200_000)}${']'.repeat(200_000)}}` });
  expect(await shop.send({ doc })).toMatchObject({ situacao: 4, cause: 'rejected' });
});

test('D4 an attempt keeps its request, a capped reply, its duration and its result', async () => {
  const shop = await open();
  shop.onPost({ kind: 'reject', message: 'x'.repeat(100_000) });
  const item = await shop.send({ doc });
  const [attempt, ...others] = await shop.rows('wosk_attempt');
  expect(others).toEqual([]);
  expect(attempt).toMatchObject({ kind: 'post', status: 200, cause: 'rejected', duration_ms: item.tempo });
  expect(JSON.parse(attempt.request)).toEqual(shop.protheus.requests.at(-1).body);
  expect([attempt.reply.length, item.retorno.length, item.mensagem.length]).toEqual([8000, 8000, 2000]);
});

test.each([
  [{ kind: 'raw', status: 405, body: { errorCode: 405 } }, true],
  [{ kind: 'raw', status: 500, body: { errorCode: 500 } }, true],
  [{ kind: 'html', status: 404 }, true],
  [{ kind: 'html', status: 501 }, true],
  [{ kind: 'raw', status: 200, body: [] }, true],
  [{ kind: 'html', status: 200 }, false],
  [{ kind: 'html', status: 500 }, false],
  [{ kind: 'raw', status: 503, body: { errorCode: 503 } }, false],
  [{ kind: 'raw', status: 401 }, false],
  [{ kind: 'redirect' }, false],
  [{ kind: 'drop' }, false],
])('D2 a probe answered with %j lets a cupom go: %s', async (behaviour, up) => {
  const shop = await open();
  shop.protheus.script(({ method }) => (method === 'GET' ? behaviour : undefined));
  expect((await shop.send({ doc })).cause).toBe(up ? null : 'unreachable');
  expect(shop.protheus.postsOf(doc)).toBe(Number(up));
});

test('PROTHEUS_PROBE gets past a resource whose GET looks like an outage', async () => {
  const shop = await open({ PROTHEUS_PROBE: 'ping' });
  shop.protheus.script(({ method, path }) =>
    method === 'GET' && path === '/rest/cupom' ? { kind: 'html' } : undefined,
  );
  expect((await shop.send({ doc })).situacao).toBe(2);
});
