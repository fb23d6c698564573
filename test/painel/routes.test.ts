import { keepReconciliation } from '../../activities/jobs/reconcile/result';
import { timestamp } from '../../activities/platform/time';
import { painel } from '../../workers/http/painel/routes';
import { createHttpServer } from '../../workers/http/server';
import { itemNamed, REJECTED, seedCupons, UNKNOWN } from '../operations/seed';
import { freshContext } from '../support/context';

const authorization = `Basic ${btoa('ana:secret')}`;
const GROUP = '/painel/reenvio?service=ProtheusCupomFiscal&situacao=4';
let context, app, origin, woken;

async function ask(url, headers, request = {}) {
  const reply = await fetch(origin + url, { headers: { authorization, ...headers }, redirect: 'manual', ...request });
  return { statusCode: reply.status, headers: Object.fromEntries(reply.headers), body: await reply.text() };
}
const get = (url, headers = {}) => ask(url, headers);
const post = (url, fields, headers = {}) => ask(url, headers, { method: 'POST', body: new URLSearchParams(fields) });
const fieldsOf = ({ body }) =>
  Object.fromEntries([...body.matchAll(/type="hidden" name="(\w+)" value="(.*?)"/g)].map((match) => match.slice(1)));

beforeEach(async () => {
  context = await freshContext({ OPERATOR_TOKEN: 'secret' });
  woken = [];
  app = await createHttpServer({ ...context, plugins: [painel(context, 'default', (name) => woken.push(name))] });
  origin = await app.listen({ host: '127.0.0.1', port: 0 });
});
afterEach(() => app.close().then(context.drop));

test('nothing is shown or done without the token, and nothing is cached or framed', async () => {
  for (const url of ['/painel', '/painel/busca?q=1', GROUP]) {
    const refused = await get(url, { authorization: 'Bearer wrong' });
    expect(refused).toMatchObject({
      statusCode: 401,
      headers: { 'www-authenticate': expect.stringContaining('Basic') },
    });
  }
  expect((await post('/painel/reenvio', {}, { authorization: '' })).statusCode).toBe(401);
  const { statusCode, headers } = await get('/painel');
  expect([statusCode, headers['cache-control']]).toEqual([200, 'no-store']);
  expect(headers['content-security-policy']).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
});

test('a post from another site, or without the proof of a form, changes nothing', async () => {
  await seedCupons(context, [{ doc: '000001', state: REJECTED }]);
  const { proof, ...fields } = fieldsOf(await get(GROUP));
  for (const forged of [fields, { ...fields, proof: 'é'.repeat(proof.length) }])
    expect((await post('/painel/reenvio', forged)).statusCode).toBe(403);
  expect((await post('/painel/reenvio', { ...fields, proof }, { 'sec-fetch-site': 'cross-site' })).statusCode).toBe(
    403,
  );
  expect(await itemNamed(context, '1')).toMatchObject(REJECTED);
});

test('a retry touches what its confirmation counted: no protected cupom, and no later error', async () => {
  await seedCupons(context, [
    { doc: '000001', state: REJECTED },
    { doc: '000002', state: UNKNOWN },
  ]);
  const confirmation = await get(GROUP);
  expect(confirmation.body).toMatch(/Reenviar 1 item\?.*1 cupom fica como está/s);
  await seedCupons(context, [{ doc: '000003', state: REJECTED }]);

  const done = await post('/painel/reenvio', { ...fieldsOf(confirmation), force: 'true' });
  expect(done.body).toContain('1 item voltou para a fila');
  const rows = await context.ledger.db.selectFrom('wosk_queue').select('situacao').orderBy('document').execute();
  expect(rows.map(({ situacao }) => situacao)).toEqual([0, 4, 4]);
  expect(woken).toEqual(['ProtheusCupomFiscal']);
  expect((await get(`/painel/item/${(await itemNamed(context, '1')).token}`)).body).toContain('Reenvio, por ana@');
});

test('only a cupom that is held can be released', async () => {
  await seedCupons(context, [
    { doc: '000001', state: { situacao: 3, blocker_type: 'cliente' } },
    { doc: '000002', state: REJECTED },
  ]);
  const release = async (doc) =>
    post('/painel/liberacao', fieldsOf(await get(`/painel/liberacao?token=${(await itemNamed(context, doc)).token}`)));
  expect([(await release('1')).statusCode, (await release('2')).statusCode]).toEqual([303, 409]);
  const released = context.ledger.db.selectFrom('wosk_queue').select('document').where('released', '=', 1);
  expect(await released.execute()).toEqual([{ document: '000001' }]);
});

test('the overview names the cupons that the last reconciliation found lacking', async () => {
  await keepReconciliation(context.ledger.db, {
    service: 'ProtheusCupomFiscal',
    finishedAt: timestamp(),
    counts: { missed: 2, lacking: 1 },
    days: [],
    lacking: [{ token: 't', cupom: '01SD0001-000009-001' }],
  });
  expect((await get('/painel')).body).toMatch(/2 registros recuperados.*1 cupom integrado não consta.*000009/s);
});

test('a search is echoed as text, and a mangled address gets a page that says so', async () => {
  expect((await get(`/painel/busca?q=${encodeURIComponent('"><b>')}`)).body).toContain('value="&quot;&gt;&lt;b&gt;"');
  const statuses = [];
  for (const path of [
    'item/x',
    'item/00000000-0000-7000-8000-000000000000',
    'itens?service=x',
    'busca?q=a&q=b',
    'reenvio',
  ])
    statuses.push((await get(`/painel/${path}`)).statusCode);
  expect(statuses).toEqual([400, 404, 400, 400, 400]);
});
