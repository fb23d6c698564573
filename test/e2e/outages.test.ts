/** D5, D6: an outage is waited out, and does not become a person's work. */
import { setTimeout as sleep } from 'node:timers/promises';
import { range } from 'es-toolkit';
import { sampleCliente } from '../../sandbox/linx/samples';
import { insertClientes } from '../../sandbox/linx/store';
import { startBlackBox } from '../support/stack';
import { until } from '../support/until';

/** A hundredth of the default waits, so that six seconds stand for ten minutes. */
const HASTENED = { RETRY_FIRST: '10ms', RETRY_MOST: '300ms' };
const TEN_MINUTES_MS = 6000;
const MOST_LEFT_FOR_A_PERSON = 12;

let stack;
beforeAll(async () => void (stack = await startBlackBox({ worker: false })));
afterEach(async () => {
  for (const simulator of [stack.illi, stack.protheus]) simulator.script();
  await Promise.all(stack.workers.map((worker) => worker.stop()));
});
afterAll(() => stack.stop());

const sellIn = (filial, count) => stack.sell(...range(count).map((n) => ({ filial, doc: String(n + 1) })));
const register = async (from, count) => {
  const clientes = range(from, from + count).map((n) => sampleCliente(n));
  await insertClientes(stack.linx, clientes);
  return clientes.map(({ CODIGO_CLIENTE }) => CODIGO_CLIENTE);
};
const items = () => stack.ledger.db.selectFrom('wosk_queue').select(['chave', 'situacao', 'cause']);
const ofBranch = (filial) => items().where('chave', 'like', `${filial}-%`);
const isSettled = ({ situacao, cause }) => situacao === 2 || (situacao === 4 && cause !== 'unreachable');

/** Waits until none of `count` items moves by itself any more. Gives the causes of those that were not delivered. */
async function leftOf(query, count) {
  await until(async () => (await query.execute()).filter(isSettled).length === count);
  return (await query.execute()).flatMap(({ cause }) => cause ?? []);
}

/** Answers as `script` says for ten minutes from the first request that it spoils. */
async function outage(destination, script) {
  let struck = false;
  stack[destination].script((request) => {
    const behaviour = script(request);
    struck ||= behaviour !== undefined;
    return behaviour;
  });
  await until(() => struck);
  await sleep(TEN_MINUTES_MS);
  stack[destination].script();
  await stack.wosk('resume', destination);
}

const GENERIC_500 = { kind: 'raw', status: 500, body: { code: 500, message: 'Internal Server Error' } };

test.each([
  ['a JSON 500 to everything', '01SD0011', () => GENERIC_500],
  ['a 504 to each POST', '01SD0012', ({ method }) => (method === 'POST' ? { kind: 'html', status: 504 } : undefined)],
])('ten minutes of %s from Protheus reject no cupom, and leave at most 12 for a person', async (_, filial, script) => {
  await stack.startWorker([], HASTENED);
  await Promise.all([outage('protheus', script), sellIn(filial, 30)]);
  const left = await leftOf(ofBranch(filial), 30);
  expect(left.filter((cause) => cause !== 'outcome unknown')).toEqual([]);
  expect(left.length).toBeLessThanOrEqual(MOST_LEFT_FOR_A_PERSON);
  expect([...stack.protheus.posts.values()].filter((posts) => posts > 1)).toEqual([]);
});

test('a 401 for one branch holds that branch alone', async () => {
  const [locked, open] = ['01SD0021', '01SD0022'];
  stack.protheus.script(({ headers }) =>
    headers.tenantid?.endsWith(locked) ? { kind: 'raw', status: 401 } : undefined,
  );
  await sellIn(locked, 40);
  await sellIn(open, 10);
  await stack.startWorker([], { RETRY_FIRST: '1s', RETRY_MOST: '30s' });
  expect(await leftOf(ofBranch(open), 10)).toEqual([]);
  // Each refused password counts towards locking the user.
  expect(stack.protheus.requests.filter(({ key }) => key?.startsWith(locked)).length).toBeLessThan(20);

  stack.protheus.script();
  await stack.wosk('resume', 'protheus');
  expect(await leftOf(ofBranch(locked), 40)).toEqual([]);
}, 120_000);

test('a 500 from ILLI rejects no customer, whatever its body says', async () => {
  stack.illi.script(() => ({ kind: 'raw', status: 500, body: { success: false, message: 'Erro interno' } }));
  const codes = await register(100, 40);
  await stack.startWorker([], HASTENED);
  await until(async () => (await items().where('chave', 'in', codes).where('situacao', '=', 4).execute()).length > 0);
  stack.illi.script();
  await stack.wosk('resume', 'illi');
  expect(await leftOf(items().where('chave', 'in', codes), 40)).toEqual([]);
});

test("capture cycles do not cut ILLI's backoff short, and `wosk resume` does", async () => {
  stack.illi.script(() => ({ kind: 'html', status: 502 }));
  const codes = await register(200, 40);
  await stack.startWorker([], { RETRY_FIRST: '10m', RETRY_MOST: '10m' });
  const captureAnother = async () => {
    codes.push(...(await register(200 + codes.length, 1)));
    await until(() => stack.item(codes.at(-1)));
  };
  await until(async () => (await items().where('chave', 'in', codes).where('situacao', '=', 4).execute()).length > 0);
  await until(async () => (await items().where('chave', 'in', codes).where('situacao', '=', 1).execute()).length === 0);
  await captureAnother();

  const before = stack.illi.stats.requests;
  for (let cycles = 0; cycles < 3; cycles++) await captureAnother();
  expect(stack.illi.stats.requests).toBe(before);

  stack.illi.script();
  await stack.wosk('resume', 'illi');
  await stack.reaches(codes.at(-1), 2);
});

test('a customer that always crashes ILLI holds up no other, and its attempts do not pile up', async () => {
  const [crasher, ...others] = await register(300, 10);
  stack.illi.script(({ key }) => (key === crasher ? { kind: 'html' } : undefined));
  await stack.startWorker([], HASTENED);
  await until(() => stack.illi.requests.filter(({ key }) => key === crasher).length >= 8);
  for (const code of others) await stack.reaches(code, 2);
  const { token } = await stack.reaches(crasher, { cause: 'unreachable' });
  const attempts = await stack.ledger.db.selectFrom('wosk_attempt').select('id').where('token', '=', token).execute();
  expect(attempts.length).toBeLessThanOrEqual(5);
});
