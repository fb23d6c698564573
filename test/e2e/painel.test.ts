import { chromium } from 'playwright-core';
import { sampleCupom } from '../../sandbox/linx/samples';
import { insertCupons } from '../../sandbox/linx/store';
import { chromiumPath } from '../painel/chromium';
import { startStack } from '../support/stack';

const MARKUP = '<img src=x onerror="document.title=1"><b>Produto</b> bloqueado';
const skipped = !chromiumPath && !process.env.CI;
if (skipped) console.warn('The browser test is skipped: install Chromium, or set CHROMIUM to its path.');

(skipped ? describe.skip : describe)('in a browser', () => {
  let stack, browser;
  beforeAll(async () => {
    if (!chromiumPath) throw new Error('CI needs Chromium on the PATH, or CHROMIUM.');
    stack = await startStack();
    browser = await chromium.launch({ executablePath: chromiumPath });
  }, 120_000);
  afterAll(() => Promise.all([browser?.close(), stack?.stop()]));

  test('an operator finds a rejected cupom, reads the reply as text, retries it and sees it delivered', async () => {
    stack.protheus.script(({ key }) => (key?.includes('000123') ? { kind: 'reject', message: MARKUP } : undefined));
    await insertCupons(stack.linx, [sampleCupom({ doc: '000123' })]);
    await stack.reaches('01SD0001-000123', 4);

    const page = await browser.newPage({ httpCredentials: { username: 'ana', password: stack.env.OPERATOR_TOKEN } });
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
    await page.getByRole('searchbox').fill('01SD0001 123');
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
});
