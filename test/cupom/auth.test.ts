import { useShop } from './shop';

const open = useShop();
const OAUTH = { PROTHEUS_AUTH: 'oauth2' };

async function sendTogether(shop, first) {
  const docs = [0, 1, 2, 3].map((n) => String(first + n));
  await shop.sell(...docs.map((doc) => ({ doc })));
  const items = await Promise.all(docs.map((doc) => shop.deliver(doc)));
  expect(items.map((item) => item.situacao)).toEqual([2, 2, 2, 2]);
}

test('Basic credentials and tenantId go with a POST to cupom', async () => {
  const shop = await open({}, { password: 'senha:çã' });
  await shop.send({ doc: '1', filial: '02RJ0007' });
  expect(shop.protheus.requests.at(-1)).toMatchObject({
    method: 'POST',
    path: '/rest/cupom',
    status: 200,
    headers: { tenantid: '02,02RJ0007', authorization: `Basic ${Buffer.from('wosk:senha:çã').toString('base64')}` },
  });
});

test.each(['basic', 'oauth2'])('a wrong %s password posts no cupom, and says why', async (auth) => {
  const shop = await open({ PROTHEUS_AUTH: auth, PROTHEUS_PASSWORD: 'errada' }, { auth });
  expect(await shop.send({ doc: '1' })).toMatchObject({
    cause: 'unreachable',
    mensagem: expect.stringContaining('401'),
  });
  expect(shop.protheus.posts.size).toBe(0);
});

test.each([200, 201])('a token that comes with %i is shared, and the password is in no URL', async (tokenStatus) => {
  const shop = await open(OAUTH, { auth: 'oauth2', tokenStatus });
  await sendTogether(shop, 1);
  expect(shop.protheus.tokenRequests()).toBe(1);
  expect(shop.protheus.requests.map(({ path }) => path).join()).not.toContain(shop.protheus.password);
});

test('senders that all get a 401 share one refresh, and each cupom is kept once', async () => {
  const shop = await open(OAUTH, { auth: 'oauth2', latencyMs: 20 });
  await sendTogether(shop, 1);
  shop.protheus.revokeTokens();
  await sendTogether(shop, 11);
  expect([shop.protheus.tokenRequests(), shop.protheus.accepted.length]).toEqual([2, 8]);
});

test('a token near its end is renewed once, before any 401', async () => {
  const shop = await open(OAUTH, { auth: 'oauth2', expiresIn: 1000 });
  await shop.client.probe();
  const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 950_000);
  await Promise.all([1, 2, 3, 4].map(() => shop.client.probe())).finally(() => clock.mockRestore());
  expect(shop.protheus.tokenRequests()).toBe(2);
  expect(shop.protheus.requests.map(({ status }) => status)).not.toContain(401);
});

test('a 401 that a new token does not cure is not tried for ever', async () => {
  const shop = await open(OAUTH, { auth: 'oauth2' });
  shop.onPost({ kind: 'raw', status: 401 });
  expect((await shop.send({ doc: '1' })).cause).toBe('unreachable');
  expect(shop.protheus.postsOf('1')).toBe(2);
});

test.each([
  ['basic', 'x9!z'],
  ['basic', 'a long secret'],
  ['oauth2', 'x9!z'],
])('D4 an echo of %s credentials with password %s is not stored', async (auth, password) => {
  const shop = await open({ PROTHEUS_AUTH: auth }, { auth, password });
  shop.protheus.script(
    ({ key, headers }) => key && { kind: 'reject', message: `${headers.authorization}, ${password}.` },
  );
  const item = await shop.send({ doc: '1' });
  expect(item.mensagem).toMatch(/^(Basic|Bearer) \*\*\*, \*\*\*\.$/);
  const stored = JSON.stringify([item, await shop.rows('wosk_attempt')]);
  for (const secret of [password, shop.protheus.requests.at(-1).headers.authorization.split(' ')[1]])
    expect(stored).not.toContain(secret);
});

test.each(['ERRO', 'Mensagem', 'a'])('a password that is the ordinary text %s changes no verdict', async (password) => {
  const shop = await open({}, { password });
  shop.onPost({ kind: 'reject', message: 'TES errada' });
  expect(await shop.send({ doc: '1' })).toMatchObject({ cause: 'rejected', mensagem: 'TES errada' });
});
