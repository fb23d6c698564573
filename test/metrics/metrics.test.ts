import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Fastify from 'fastify';
import { setPaused } from '../../activities/ledger/state';
import { CACHE_MS, metricsRoute } from '../../workers/http/metrics';
import { ago, cupomParts, HOUR, seedItems } from '../report/seed';
import { freshContext } from '../support/context';

const CUPOM = 'service="ProtheusCupomFiscal"';
let context, app, url;

beforeEach(async () => {
  context = await freshContext();
  app = Fastify().register(metricsRoute(context));
  url = await app.listen({ host: '127.0.0.1', port: 0 });
});
afterEach(async () => {
  jest.restoreAllMocks();
  await app.close();
  await context.drop();
});

const text = async () => (await fetch(`${url}/metrics`)).text();
const scrape = async () =>
  Object.fromEntries(
    [...(await text()).matchAll(/^(wosk.*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
  );

test("the gauges give the ledger's counts, ages, pause, last capture and follow-ups", async () => {
  const [{ token }] = await seedItems(context, 'ProtheusCupomFiscal', [
    { parts: cupomParts(1), situacao: 2, cause: null },
    { parts: cupomParts(2), situacao: 0, cause: null, data: ago(HOUR) },
    { parts: cupomParts(3), cause: 'outcome unknown', data: ago(2 * HOUR) },
    { parts: cupomParts(4) },
  ]);
  await context.ledger.db
    .insertInto('wosk_follow_up')
    .values({ token, name: 'x', due_at: ago(0), failures: 1 })
    .execute();
  await setPaused(context.ledger.db, 'protheus', true);
  expect(await scrape()).toMatchObject({
    wosk_ledger_up: 1,
    [`wosk_items{${CUPOM},situacao="2"}`]: 1,
    [`wosk_items{${CUPOM},situacao="4"}`]: 2,
    [`wosk_items{${CUPOM},situacao="5"}`]: 0,
    [`wosk_errors{${CUPOM},cause="outcome unknown"}`]: 1,
    [`wosk_lag_seconds{${CUPOM}}`]: expect.closeTo(3600, -3),
    [`wosk_oldest_age_seconds{${CUPOM},situacao="4"}`]: expect.closeTo(7200, -3),
    [`wosk_paused{${CUPOM}}`]: 1,
    [`wosk_last_capture_timestamp_seconds{${CUPOM}}`]: expect.closeTo(Date.now() / 1000, -3),
    [`wosk_follow_ups_pending{${CUPOM}}`]: 1,
    [`wosk_healthy{${CUPOM}}`]: 0,
    [`wosk_trouble{${CUPOM},kind="paused"}`]: 1,
    [`wosk_trouble{${CUPOM},kind="temporal down"}`]: 0,
    'wosk_paused{service="LojaCliente"}': 0,
    'wosk_last_capture_timestamp_seconds{service="LojaCliente"}': 0,
  });
});

test('a flood of scrapes reads the ledger once, and a later scrape reads it again', async () => {
  const now = Date.now();
  const clock = jest.spyOn(Date, 'now').mockReturnValue(now);
  const queries = jest.spyOn(context.ledger.db, 'selectFrom');
  await Promise.all(Array.from({ length: 20 }, text));
  await text();
  const once = queries.mock.calls.length;
  clock.mockReturnValue(now + CACHE_MS);
  await text();
  expect([once > 0, queries.mock.calls.length]).toEqual([true, 2 * once]);
});

test('without its ledger a worker says so, shows no stale count, and still gives delivery times', async () => {
  await text();
  context.events.emit('attempt', { service: 'ProtheusCupomFiscal', situacao: 2, durationMs: 1500 });
  await context.ledger.db.schema.dropTable('wosk_queue').execute();
  jest.spyOn(Date, 'now').mockReturnValue(Date.now() + CACHE_MS);
  const samples = await scrape();
  expect(samples).toMatchObject({
    wosk_ledger_up: 0,
    [`wosk_delivery_duration_seconds_sum{${CUPOM},situacao="2"}`]: 1.5,
  });
  expect(Object.keys(samples).filter((name) => name.startsWith('wosk_items'))).toEqual([]);
});

test('the manual lists every metric, and the example alerts use only those that exist', async () => {
  const namesIn = (file) => readFileSync(join(__dirname, '../../docs', file), 'utf8').match(/\bwosk_\w+/g);
  const served = await text();
  const names = [...served.matchAll(/^# TYPE (wosk\w+)/gm)].map(([, name]) => name);
  expect(namesIn('monitoring.md')).toEqual(expect.arrayContaining(names));
  for (const name of namesIn('alerts.yml')) expect(served).toMatch(new RegExp(`^${name}[{ ]`, 'm'));
});
