import { parse } from 'csv-parse/sync';
import { sumBy } from 'es-toolkit';
import { chromium } from 'playwright-core';
import * as ledgerClosing from '../../activities/ledger/closing';
import { painel } from '../../workers/http/painel/routes';
import { createHttpServer } from '../../workers/http/server';
import { useShop } from '../cupom/shop';
import { chromiumPath } from '../painel/chromium';
import { until } from '../support/until';
import { runWosk } from '../support/wosk';
import { centavosOf, dropFromProtheus, MALL, march, MARCH, NEW, plantedMarch, STREET } from './month';

jest.setTimeout(120_000);
jest.mock('../../activities/ledger/closing', () => {
  const actual = jest.requireActual('../../activities/ledger/closing');
  return { ...actual, hasMoreSalesThan: jest.fn(actual.hasMoreSalesThan) };
});

const openShop = useShop();
const PAGE = `/painel/fechamento?de=${MARCH.since}&ate=${MARCH.until}`;
const PERIOD = ['--since', '01/03/2026', '--until', MARCH.until];
let shop, sales, app, origin;

beforeEach(async () => {
  shop = await openShop({ OPERATOR_TOKEN: 'secret' });
  for (const table of ['wosk_dismissal', 'wosk_closing_day']) await shop.ledger.db.deleteFrom(table).execute();
  sales = await plantedMarch(shop);
  const context = { ...shop.context, allServices: shop.context.services };
  app = await createHttpServer({ ...context, plugins: [painel(context, 'default', () => undefined)] });
  origin = await app.listen({ host: '127.0.0.1', port: 0 });
});
afterEach(() => app.close());

const wosk = (...args) => runWosk(args, shop.context.env);
async function get(url) {
  const reply = await fetch(origin + url, { headers: { authorization: 'Bearer secret' } });
  return { status: reply.status, body: await reply.text() };
}

test('the command ends with 2 and says what to do, and with 0 once each command that it prints has been run', async () => {
  const [text, json, csv] = await Promise.all(
    [[], ['--json'], ['--csv']].map((form) => wosk('closing', ...PERIOD, ...form)),
  );
  expect([text.status, json.status, csv.status]).toEqual([2, 2, 2]);
  expect(JSON.parse(json.stdout)).toMatchObject({ whole: false, ...MARCH, total: { linx: { count: sales.length } } });

  expect(csv.stdout[0]).toBe('\uFEFF');
  const rows = parse(csv.stdout, { bom: true, delimiter: ';', columns: true });
  const sent = sumBy(rows, (row) => Number(row['Valor enviado'].replace(',', '')));
  expect(sent).toBe(
    sumBy(
      sales.filter(({ filial, doc }) => `${filial}-${doc}` !== `${MALL}-000007`),
      centavosOf,
    ),
  );
  expect(rows.filter((row) => row['Situação'] !== 'Confere').map((row) => row['Diferenças'].split(':')[0])).toEqual([
    'Recusado',
    'Lacuna na numeração',
    'Lacuna na numeração',
    'Alterado no LINX após o envio',
    'Loja sem vendas',
    'Não consta no Protheus',
  ]);

  const printed = [...text.stdout.matchAll(/wosk (?:dismiss (.*) --reason|queue \w+ (\S+))/g)];
  const statuses = [];
  for (const [, named, token] of printed) {
    statuses.push((await wosk('dismiss', ...(named ?? token).split(' '), '--reason', 'Conferido')).status);
  }
  // The gap is listed under two days, and one dismissal covers both.
  expect(statuses).toEqual([0, 0, 1, 0, 0, 0]);
  expect(await wosk('closing', ...PERIOD)).toMatchObject({ status: 0, stdout: expect.stringMatching(/Whole\.\n$/) });

  const refusals = [
    [['closing', '--since', MARCH.until, '--until', MARCH.since], 'ends before it begins'],
    [['closing', '--since', '2020-01-01', '--until', MARCH.until], '366 days at most'],
    [['closing', ...PERIOD, '--branch', '01SD001'], 'has no sale'],
    [['dismiss', '--gap', '19', '--day', march(10), '--branch', MALL, '--reason', 'x'], 'no such gap'],
  ];
  for (const [args, words] of refusals) {
    expect(await wosk(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(words) });
  }
});

test('a large period is checked in the background, and then shown with the time of that check', async () => {
  jest.mocked(ledgerClosing.hasMoreSalesThan).mockResolvedValue(true);
  try {
    expect((await get(PAGE)).body).toMatch(/Ainda sem resultado.*Conferindo agora/s);
    await until(async () => (await get(PAGE)).body.includes('Conferir de novo'));
    await dropFromProtheus(shop, NEW, 9);
    expect((await get(PAGE)).body).toMatch(/6 dias de loja não fecham.*sem o que mudou desde então/s);
    const lastWeek = `/painel/fechamento?de=${march(21)}&ate=${MARCH.until}`;
    const { body } = await get(lastWeek);
    expect(body).toMatch(/<h1>O período fechava em \d/);

    const fields = [...body.matchAll(/type="hidden" name="(\w+)" value="(.*?)"/g)].map((match) => match.slice(1));
    const headers = { authorization: 'Bearer secret' };
    await fetch(`${origin}/painel/fechamento`, { method: 'POST', headers, body: new URLSearchParams(fields) });
    await until(async () => (await get(lastWeek)).body.includes('1 dia de loja não fecha'));
  } finally {
    jest.mocked(ledgerClosing.hasMoreSalesThan).mockResolvedValue(false);
  }

  expect(await get(`${PAGE}&filial=<i>`)).toMatchObject({ status: 404, body: expect.stringContaining('&lt;i&gt;') });
  for (const query of ['de=2026-03-02&ate=2026-03-01', 'de=2026-02-30', 'de=2999-01-01']) {
    expect((await get(`/painel/fechamento?${query}`)).status).toBe(400);
  }
  expect((await get('/painel/fechamento?de=&ate=&filial=')).status).toBe(200);
});

(chromiumPath || process.env.CI ? test : test.skip)(
  'in a browser, finance opens each difference and dismisses it',
  async () => {
    const browser = await chromium.launch({ executablePath: chromiumPath });
    try {
      const httpCredentials = { username: 'ana', password: 'secret' };
      const page = await browser.newPage({ httpCredentials, viewport: { width: 390, height: 800 } });
      const heading = () => page.getByRole('heading', { level: 1 }).innerText();
      await page.goto(`${origin}/painel`);
      await page.getByRole('link', { name: 'Fechamento' }).click();
      await page.getByLabel('De', { exact: true }).fill(MARCH.since);
      await page.getByLabel('Até').fill(MARCH.until);
      await page.getByRole('button', { name: 'Conferir' }).click();
      await page.getByText('6 dias de loja não fecham').waitFor();
      expect(await page.locator('main').innerText()).toContain('Produto <b>62</b> bloqueado');
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);

      const download = page.waitForEvent('download');
      await page.getByRole('link', { name: 'Exportar planilha' }).click();
      expect((await download).suggestedFilename()).toBe('fechamento-2026-03-01-a-2026-03-31.csv');

      const faults = [
        [MALL, '04', 'Recusado'],
        [MALL, '10', 'Série 001: falta o número 20'],
        [STREET, '04', 'para R$ 10,01'],
        [STREET, '17', 'Costuma ter 2 vendas'],
        [NEW, '20', 'Não consta no Protheus'],
      ];
      for (const [branch, day, words] of faults) {
        await page.goto(origin + PAGE);
        await page.getByRole('link', { name: `${branch}, ${day}/03/2026: Com pendência` }).click();
        await page.getByText('O dia não fecha').waitFor();
        expect(await page.locator('main').innerText()).toContain(words);
        await page.getByRole('link', { name: 'Dispensar…' }).click();
        await page.getByLabel('Motivo').fill('Conferido com a loja');
        await page.getByRole('button', { name: 'Dispensar' }).click();
        await page.getByText('com dispensa').waitFor();
      }
      await page.goto(origin + PAGE);
      expect(await heading()).toBe('O período fecha');
      const audited = (await shop.rows('wosk_audit')).filter(({ action }) => action === 'dismiss');
      expect(audited).toMatchObject(Array(5).fill({ actor: expect.stringMatching(/^ana@/) }));
    } finally {
      await browser.close();
    }
  },
);
