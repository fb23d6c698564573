import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse } from 'csv-parse/sync';
import { range } from 'es-toolkit';
import { chromium } from 'playwright-core';
import { writeReport } from '../../activities/jobs/report/file';
import { sampleCupom } from '../../sandbox/linx/samples';
import { insertCupons } from '../../sandbox/linx/store';
import { chromiumPath } from '../painel/chromium';
import { startStack } from '../support/stack';
import { until } from '../support/until';

const MARKUP = '<img src=x onerror="document.title=1"><b>Produto</b> bloqueado';
const skipped = !chromiumPath && !process.env.CI;
if (skipped) console.warn('The browser test is skipped: install Chromium, or set CHROMIUM to its path.');

(skipped ? describe.skip : describe)('in a browser', () => {
  let stack, browser;
  beforeAll(async () => {
    if (!chromiumPath) throw new Error('CI needs Chromium on the PATH, or CHROMIUM.');
    stack = await startStack({ env: { PANEL_URL: 'https://wosk.example.com' } });
    browser = await chromium.launch({ executablePath: chromiumPath });
  }, 120_000);
  afterAll(() => Promise.all([browser?.close(), stack?.stop()]));

  async function open(path, options = {}) {
    const httpCredentials = { username: 'ana', password: stack.env.OPERATOR_TOKEN };
    const page = await browser.newPage({ httpCredentials, ...options });
    await page.goto(stack.url + path);
    return page;
  }
  const heading = (page) => page.getByRole('heading', { level: 1 }).innerText();

  test('an operator finds a rejected cupom, reads the reply as text, retries it and sees it delivered', async () => {
    stack.protheus.script(({ key }) => (key?.includes('000123') ? { kind: 'reject', message: MARKUP } : undefined));
    await insertCupons(stack.linx, [sampleCupom({ doc: '000123' })]);
    await stack.reaches('01SD0001-000123', 4);

    const page = await open('/');
    const violations = [];
    page.on(
      'console',
      (message) => message.text().includes('Content Security Policy') && violations.push(message.text()),
    );
    const showsAsText = async () => {
      expect(await page.locator('main').innerText()).toContain('<b>Produto</b> bloqueado');
      expect(await page.locator('img').count()).toBe(0);
    };
    await page.goto(`${stack.url}/painel`);
    await showsAsText();
    await page.getByRole('searchbox').fill('filial 01SD0001 cupom 123');
    await page.getByRole('button', { name: 'Buscar' }).click();
    await page.getByRole('link', { name: '01SD0001-000123' }).click();
    await page.getByText('O que foi respondido').click();
    await showsAsText();

    stack.protheus.script();
    await page.getByRole('link', { name: 'Reenviar' }).click();
    await page.getByRole('button', { name: 'Reenviar 1 item' }).click();
    await page.getByText('O Protheus já tem este registro').waitFor();
    expect(await page.locator('main').innerText()).toContain('Reenvio, por ana@');
    expect(stack.protheus.postsOf('000123')).toBe(2);
    expect(violations).toEqual([]);
  }, 120_000);

  test("an item's page shows the sale, follows it past the callback, and keeps what is typed and opened", async () => {
    stack.protheus.script(({ key }) => key && { kind: 'callback', when: 'held' });
    const { header } = sampleCupom({ doc: '000200', header: { LQ_NOMCLI: 'ZOÉ ÁVILA' }, day: '2026-03-05' });
    await stack.sell({ doc: '000200', header, day: '2026-03-05' });
    const page = await open(`/painel/item/${(await stack.cupomReaches('000200', 5)).token}`);
    const amount = header.LQ_VLRTOT.toLocaleString('pt-BR', { minimumFractionDigits: 2 });
    const text = await page.locator('main').innerText();
    for (const shown of ['Aguardando retorno', '05/03/2026', amount, 'ZOÉ ÁVILA', header.LQ_KEYNFCE])
      expect(text).toContain(shown);

    await page.getByText('O que foi lido do LINX').click();
    await page.getByRole('searchbox').fill('meio digitado');
    await stack.protheus.releaseCallbacks();
    await page.getByText('O Protheus já tem este registro').waitFor();
    expect(await page.getByRole('searchbox').inputValue()).toBe('meio digitado');
    expect(await page.locator('#conteudo pre').isVisible()).toBe(true);
  });

  test('the advice for a duplicate NFC-e closes it', async () => {
    stack.protheus.script();
    const { LQ_KEYNFCE } = sampleCupom({ doc: '000300' }).header;
    await stack.sell({ doc: '000300' });
    await stack.cupomReaches('000300', 2);
    await stack.sell({ doc: '000301', header: { LQ_KEYNFCE } });
    const { token } = await stack.cupomReaches('000301', { cause: 'duplicate' });
    const page = await open(`/painel/item/${token}`);
    expect(await page.locator('main').innerText()).toContain('dispense este erro');
    await page.getByRole('link', { name: 'Dispensar' }).click();
    await page.getByLabel('Motivo').fill('Mesma venda');
    await page.getByRole('button', { name: 'Dispensar' }).click();
    await page.getByText('NFC-e duplicada, dispensado').waitFor();
    await page.goto(`${stack.url}/painel`);
    expect(await heading(page)).toBe('Tudo em dia');
  });

  describe('with 120 cupons refused for two products', () => {
    const filial = '01SD0007';
    const inError = async () => (await stack.json('status', 'ProtheusCupomFiscal'))[0].counts.error;
    beforeAll(async () => {
      await stack.wosk('pause', 'protheus');
      await stack.sell(...range(1, 121).map((n) => ({ filial, doc: String(n), day: `2026-03-0${1 + (n % 2)}` })));
      const ofBranch = stack.ledger.db.selectFrom('wosk_queue').select('token').where('branch', '=', filial);
      const items = await until(async () => (await ofBranch.execute()).length === 120 && ofBranch.execute());
      // Written to the ledger, as 120 runs would take the test far longer.
      for (const [i, { token }] of items.entries()) {
        const refused = { situacao: 4, cause: 'rejected', mensagem: `Produto ${i ? 62 : 77} não cadastrado` };
        await stack.ledger.db
          .updateTable('wosk_queue')
          .set({ ...refused, due_at: null })
          .where('token', '=', token)
          .execute();
      }
    });

    test('a clerk reads which products to register, pages, filters by branch and day, and exports', async () => {
      const page = await open('/painel');
      expect(await page.locator('.messages').innerText()).toMatch(/Produto: 62\s\(119×\), 77/);
      await page.getByRole('link', { name: 'Produto # não cadastrado' }).click();
      await page.getByRole('link', { name: 'Próxima' }).click();
      await page.getByText('101 a 120 de 120').waitFor();

      await page.getByLabel('Filial').fill(filial);
      for (const label of ['Vendas de', 'Até']) await page.getByLabel(label).fill('2026-03-02');
      await page.getByRole('button', { name: 'Filtrar' }).click();
      await page.getByText('1 a 60 de 60').waitFor();
      const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Exportar').click()]);
      const rows = parse(await readFile(await download.path()), { bom: true, delimiter: ';', columns: true });
      const sale = { 'Dia da venda': '02/03/2026\t', Valor: expect.stringMatching(/^\d+,\d\d$/) };
      expect(rows).toEqual(Array(60).fill(expect.objectContaining(sale)));
    });

    test('no page is wider than a phone, nor is the mail, whose rows link to their items', async () => {
      const { token } = await stack.item(`${filial}-1`);
      const page = await open('/painel/nada', { viewport: { width: 390, height: 800 } });
      expect(await heading(page)).toBe('Página não encontrada');
      const width = () => page.evaluate('document.documentElement.scrollWidth');
      for (const path of ['', '/itens', '/busca?q=produto', `/item/${token}`, `/reenvio?token=${token}`]) {
        await page.goto(`${stack.url}/painel${path}`);
        expect([path, await width()]).toEqual([path, 390]);
      }
      const folder = await mkdtemp(join(tmpdir(), 'wosk-mail-'));
      await writeReport(stack, stack.services, join(folder, 'mail.html'));
      await page.goto(pathToFileURL(join(folder, 'mail.html')).href);
      await rm(folder, { recursive: true });
      expect(await width()).toBe(390);
      expect(await page.locator(`a[href="https://wosk.example.com/painel/item/${token}"]`).count()).toBe(1);
    });

    test('a double click on a group retry, and a reload, both say how many went', async () => {
      const page = await open('/painel');
      await page.getByRole('link', { name: 'Reenviar…' }).click();
      await page.getByRole('button', { name: 'Reenviar 120 itens' }).dblclick({ delay: 20 });
      await page.getByRole('heading', { name: '120 itens voltaram para a fila' }).waitFor();
      await page.reload();
      expect([await heading(page), await inError()]).toEqual(['120 itens voltaram para a fila', 0]);
    });
  });

  test('an overview that is left open says so when its worker is gone', async () => {
    const page = await open('/painel');
    await page.clock.install();
    await page.reload();
    await stack.workers[0].stop('SIGKILL');
    await page.clock.fastForward(60_000);
    await page.getByRole('heading', { name: 'O painel não responde' }).waitFor();
  });
});
