import { once } from 'node:events';
import { connect } from 'node:net';
import { createTransport } from 'nodemailer';
import { SERVICES } from '../../activities/services';
import { HEADER, ITEM, PARCELA, TROCA, TROCA_ITEM } from '../../activities/services/protheus-cupom-fiscal/fields';
import { CFOP_PATH, CLIENTE_PATH, startIlli } from '../../sandbox/illi';
import { startProtheus } from '../../sandbox/protheus';
import { serveSimulators } from '../../sandbox/serve';
import { startSmtp } from '../../sandbox/smtp';

const running = [];
const started = async (starting) => running[running.push(await starting) - 1];
afterEach(() => Promise.all(running.splice(0).map((server) => server.close())));

const blank = (fields) =>
  Object.fromEntries(Object.entries(fields).map(([name, kind]) => [name, String(kind).startsWith('number') ? 0 : '']));
const cupom = (LQ_DOC = '000123', changes = {}) => ({
  ...blank(HEADER),
  ...{ LQ_FILIAL: '01SD0001', LQ_DOC, LQ_SERIE: '001', ITENS: [blank(ITEM)], PARCELAS: [blank(PARCELA)] },
  ...changes,
});
const troca = (...items) => ({
  CAB_DEV: [{ ...blank(TROCA), ITENS_DEV: items.map((D1_ITEM) => ({ ...blank(TROCA_ITEM), D1_ITEM })) }],
});

const BASIC = `Basic ${btoa('wosk:sandbox')}`;
const post = (url, body, headers = {}, signal = undefined) =>
  fetch(url, {
    method: 'POST',
    redirect: 'manual',
    signal,
    body: JSON.stringify(body),
    headers: { 'content-type': 'application/json', tenantId: '01,01SD0001', authorization: BASIC, ...headers },
  });
const replyTo = async (url, body, headers = {}) => (await post(url, body, headers)).json();

describe('Protheus', () => {
  test.each([
    ['a missing field', { LQ_PDV: undefined }, {}, 'LQ_PDV'],
    ['a field too many', { NUMERO_FISCAL_TROCA: '' }, {}, 'NUMERO_FISCAL_TROCA'],
    ['a number as text', { LQ_VLRTOT: '10.00' }, {}, 'LQ_VLRTOT'],
    ['no items', { ITENS: [] }, {}, 'ITENS'],
    ['a repeated D1_ITEM', troca('0001', '0001'), {}, 'D1_ITEM'],
    ["another branch's tenantId", {}, { tenantId: '01,01SD0002' }, 'tenantId'],
  ])('refuses %s', async (_, changes, headers, named) => {
    const protheus = await started(startProtheus());
    const reply = await replyTo(`${protheus.url}/cupom`, cupom('000123', changes), headers);
    expect(reply).toEqual({ Mensagem: 'ERRO', 'Mensagem Detalhada': expect.stringContaining(named) });
    expect(protheus.accepted).toEqual([]);
  });

  test('keeps a cupom once, though its reply was dropped, and counts both posts', async () => {
    const protheus = await started(startProtheus());
    const send = () => replyTo(`${protheus.url}/cupom`, cupom('000123', troca('0001', '0002')));
    protheus.script(() => ({ kind: 'drop', commit: true }));
    await expect(send()).rejects.toThrow();
    protheus.script();
    expect((await send())['Mensagem Detalhada']).toBe('Cupom 000123 já cadastrado');
    expect([protheus.accepted.length, protheus.postsOf('000123')]).toEqual([1, 2]);
  });

  test('takes a token until it is revoked', async () => {
    const protheus = await started(startProtheus({ auth: 'oauth2' }));
    const login = { username: protheus.user, password: protheus.password };
    const token = await replyTo(`${protheus.url}/api/oauth2/v1/token?grant_type=password`, undefined, login);
    const probe = async (authorization) =>
      (await fetch(`${protheus.url}/cupom`, { headers: { authorization } })).status;
    expect([await probe(BASIC), await probe(`Bearer ${token.access_token}`)]).toEqual([401, 405]);
    protheus.revokeTokens();
    expect([await probe(`Bearer ${token.access_token}`), protheus.tokenRequests()]).toEqual([401, 1]);
  });

  test('calls back early, or when released, until it is acknowledged', async () => {
    const receiver = await started(startIlli());
    receiver.script(({ order }) => ({ kind: 'raw', status: order === 1 ? 503 : 200 }));
    const protheus = await started(startProtheus({ callback: { when: 'early' } }));
    protheus.callbackTo({ url: receiver.url, token: 'secret' });
    const early = await replyTo(`${protheus.url}/cupom`, cupom('1'));
    expect(early).toMatchObject({ ZB_FILIAL: '01SD0001', ZB_DATRET: '' });
    expect(receiver.requests.map(({ body }) => body.ZB_ID)).toEqual([early.ZB_ID, early.ZB_ID]);

    protheus.script(() => ({ kind: 'callback', when: 'held', doubled: true, reject: 'TES inválida' }));
    await replyTo(`${protheus.url}/cupom`, cupom('2'));
    expect(receiver.requests).toHaveLength(2);
    await protheus.releaseCallbacks();
    expect(receiver.requests.map(({ body }) => body.Mensagem)).toEqual(['OK', 'OK', 'ERRO', 'ERRO']);
    expect(receiver.requests[3].headers.authorization).toBe('Bearer secret');
    expect(protheus.accepted.map(({ key }) => key)).toEqual(['01SD0001-1-001']);
  });

  test('frees its one thread after each spoilt reply, and comes back on its port', async () => {
    const protheus = await started(startProtheus({ threads: 1 }));
    const url = `${protheus.url}/cupom`;
    const caller = new AbortController();
    protheus.script(() => (caller.abort(), { kind: 'hang' }));
    await expect(post(url, cupom(), {}, caller.signal)).rejects.toThrow();
    protheus.script(() => ({ kind: 'huge' }));
    await (await post(url, cupom())).body.cancel();
    protheus.script(() => ({ kind: 'delay', ms: 1, next: { kind: 'redirect' } }));
    expect((await post(url, cupom())).status).toBe(302);
    await protheus.down();
    await expect(post(url, cupom())).rejects.toThrow();
    await protheus.up();
    protheus.script(() => ({ kind: 'trickle', intervalMs: 1 }));
    expect(await replyTo(url, cupom())).toMatchObject({ Mensagem: 'OK' });
  });
});

describe('ILLI', () => {
  // prettier-ignore
  const cfop = {
    key: 'k', CTB_TIPO_OPERACAO: '100', INDICADOR_CFOP: '1', INDICADOR_FISCAL_TERCEIRO: '0', INATIVO: '0',
    CODIGO_FISCAL_OPERACAO: '5102', CODIGO_FISCAL_INTERESTADUAL: '6102', CODIGO_FISCAL_EXTERIOR: '',
    DATA_PARA_TRANSFERENCIA: '2024-01-02 08:00:00',
  };

  test('keeps the last version of a key, and refuses a wrong type, key or shape', async () => {
    const illi = await started(startIlli({ key: 'k' }));
    const replies = [];
    for (const changes of [{}, { INATIVO: '1' }, { INATIVO: false }, { key: 'other' }]) {
      replies.push(await replyTo(illi.url + CFOP_PATH, { ...cfop, ...changes }));
    }
    replies.push(await replyTo(illi.url + CLIENTE_PATH, { key: 'k', codigo: '1', tipo: 'FISICA' }));
    expect(replies.map(({ success }) => success)).toEqual([true, true, false, false, false]);
    expect([...illi.cfops]).toEqual([['100-1-0', { ...cfop, INATIVO: '1' }]]);
  });

  test('closes an idle socket without warning', async () => {
    const illi = await started(startIlli({ closeIdleMs: 20 }));
    const socket = connect(illi.port, '127.0.0.1');
    socket.write('GET / HTTP/1.1\r\nHost: illi\r\n\r\n');
    expect(String(await once(socket, 'data'))).not.toMatch(/connection: close|timeout/i);
    await once(socket, 'close');
  });
});

describe('a resource that is added', () => {
  const pedido = { C5_FILIAL: '01SD0001', C5_NUM: '7', ITENS: [] };

  test('is kept once by Protheus, which calls back with an id that it may have given before', async () => {
    const receiver = await started(startIlli());
    receiver.script(() => ({ kind: 'raw' }));
    const resources = { pedido: { key: ['C5_FILIAL', 'C5_NUM'] } };
    const protheus = await started(startProtheus({ resources, callbackTo: { url: receiver.url, token: 'secret' } }));
    const send = (body) => replyTo(`${protheus.url}/pedido`, body);
    protheus.script(() => ({ kind: 'callback', when: 'early', zbId: '42' }));

    expect(await send(pedido)).toMatchObject({ ZB_FILIAL: '01SD0001', ZB_ID: '42' });
    expect(await send({ ...pedido, C5_NUM: '8' })).toMatchObject({ ZB_ID: '42' });
    expect(await send(pedido)).toEqual({ Mensagem: 'ERRO', 'Mensagem Detalhada': 'Registro já cadastrado' });
    for (const bad of [{ C5_FILIAL: '01SD0001' }, [pedido]]) expect((await send(bad)).Mensagem).toBe('ERRO');
    expect(protheus.accepted).toMatchObject([
      { resource: 'pedido', key: '01SD0001-7', body: pedido },
      { key: '01SD0001-8' },
    ]);
    expect(protheus.posts.get('01SD0001-7')).toBe(2);
    expect(receiver.requests.map(({ body }) => body.ZB_ID)).toEqual(['42', '42']);
  });

  test('has each version kept by ILLI', async () => {
    const illi = await started(startIlli({ resources: { '/api/vendedor': { key: ['codigo'] } } }));
    const replies = [];
    for (const body of [{ codigo: '07', nome: 'Íris' }, { codigo: '07', nome: 'Caio' }, { nome: 'Ana' }])
      replies.push(await replyTo(`${illi.url}/api/vendedor`, body));
    expect(replies.map(({ success }) => success)).toEqual([true, true, false]);
    expect(illi.accepted.map(({ key, body }) => [key, body.nome])).toEqual([
      ['07', 'Íris'],
      ['07', 'Caio'],
    ]);
  });

  test('is served for each registered service, and the specified ones keep their checks', async () => {
    const added = [
      { destination: 'protheus', resource: 'pedido' },
      { destination: 'illi', resource: '/api/vendedor' },
    ];
    const ports = { host: '127.0.0.1', illiPort: 0, protheusPort: 0 };
    const { illiUrl, protheusUrl } = await started(serveSimulators({}, ports, [...SERVICES, ...added]));
    expect((await replyTo(`${protheusUrl}/pedido`, pedido)).Mensagem).toBe('OK');
    expect((await replyTo(`${protheusUrl}/cupom`, pedido)).Mensagem).toBe('ERRO');
    expect((await replyTo(`${illiUrl}/api/vendedor`, pedido)).success).toBe(true);
    expect((await replyTo(illiUrl + CLIENTE_PATH, pedido)).success).toBe(false);
  });
});

test('the mail server keeps a mail for the recipients that it does not refuse', async () => {
  const smtp = await started(startSmtp());
  smtp.refuse('gone@example.com');
  const mail = { from: 'wosk@example.com', to: 'gone@example.com, ti@example.com', subject: 'Falhas', text: 'x' };
  await createTransport(smtp.url).sendMail(mail);
  expect(smtp.mails).toMatchObject([{ to: ['ti@example.com'], raw: expect.stringContaining('Subject: Falhas') }]);
});
