import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { lojaCfopCaracteristica } from '../../activities/services/loja-cfop-caracteristica';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { protheusCupomFiscal as cupons } from '../../activities/services/protheus-cupom-fiscal';
import { SERVICES } from '../../activities/services';
import { clienteCode } from '../../sandbox/linx/samples';
import { phpCupom, writePhpQueue } from '../../sandbox/php-queue';
import {
  phpQueueRows,
  phpSampleCliente,
  phpSampleCupom,
  samplePhpHistory,
  writePhpHistory,
} from '../../sandbox/php-queue-samples';
import { compare } from '../../workers/operations/cut-over/compare/compare';
import { MOST_GROUPS } from '../../workers/operations/cut-over/compare/findings';
import { comparisonPage } from '../../workers/operations/cut-over/compare/page';
import { openPhpQueue } from '../../workers/operations/cut-over/php-queue';
import { loadSettings } from '../../workers/setup/configuration';
import { freshContext } from '../support/context';
import { runWosk } from '../support/wosk';
import { freshPhpDatabase } from './php-site';

let site, planted;
const databases = [];
const phpDatabase = async () => databases[databases.push(await freshPhpDatabase()) - 1];

beforeAll(async () => {
  site = await freshContext();
  planted = await phpDatabase();
  await writePhpHistory(site.linx, planted.url, samplePhpHistory());
});
afterAll(() => Promise.all([site, ...databases].map(({ drop }) => drop())));

async function compared(service, url, { env = {}, since = undefined, ...names } = {}) {
  const settings = loadSettings({ ...site.env, ...env }, SERVICES);
  const queue = await openPhpQueue(url, names);
  return compare({ ...site, settings }, service, queue, { since }).finally(() => queue.close());
}

/** Compares a queue of these rows with the samples in LINX. */
async function comparedRows(service, rows, options = {}) {
  const { url } = await phpDatabase();
  await writePhpQueue(url, rows);
  return compared(service, url, options);
}

/** Every group but the departure that each cupom's dates show, with its count and its first key. */
const groupsOf = ({ questions }) =>
  Object.values(questions)
    .flatMap(({ groups }) => groups)
    .filter(({ subject }) => !subject.startsWith('P12'))
    .map(({ kind, subject, count, examples }) => `${count} ${kind} [${subject}] ${examples[0].key}`)
    .sort();

const key = (n, cliente = '') => `01SD0001-${String(n).padStart(6, '0')}-001-${cliente}-01`;
const cupomRow = (n, more = {}) => ({ ...phpQueueRows({ cupons: [{ captured: phpSampleCupom(n) }] })[0], ...more });

describe('finds each planted difference and nothing else', () => {
  test('in clientes', async () => {
    expect(groupsOf(await compared(lojaCliente, planted.url))).toEqual([
      `1 changed [] ${clienteCode(102)}`,
      `1 charset [nome] ${clienteCode(104)}`,
      `1 departure [L2 endereco.numero] ${clienteCode(103)}`,
      `1 different [endereco.bairro] ${clienteCode(101)}`,
      `1 invalid [CPF_CGC tem mais de # caracteres] ${clienteCode(107)}`,
      `1 not in LINX [] ${clienteCode(105)}`,
      `1 other verdict [PHP 2, wosk 4: CEP inválido] ${clienteCode(106)}`,
    ]);
  });

  test('in CFOP rules', async () => {
    expect(groupsOf(await compared(lojaCfopCaracteristica, planted.url))).toEqual([
      '1 different [INATIVO] 201-1-0',
      '1 unknown field [DESCRICAO] 202-1-0',
    ]);
  });

  test('in cupons', async () => {
    const comparison = await compared(cupons, planted.url);
    expect(groupsOf(comparison)).toEqual([
      `1 changed after delivery [LQ_PDV] ${key(102)}`,
      `1 dependency [cliente] ${key(110, clienteCode(110))}`,
      `1 dependency [cupom] ${key(111)}`,
      `1 different [ITENS.LR_TES] ${key(101)}`,
      `1 incomplete [parcelasCoverNet] ${key(109)}`,
      `1 no reply [] ${key(108)}`,
      `1 not in LINX [] ${key(103)}`,
      `1 not understood [PHP 2 {PROTOCOLO, RESULTADO}] ${key(105)}`,
      `1 other verdict [PHP 2, wosk 4: Produto # já cadastrado] ${key(106)}`,
      `1 reply charset [] ${key(107)}`,
      `1 unreadable [conteudo não é um objeto JSON] ${key(104)}`,
    ]);
    expect(comparison.questions).toMatchObject({
      bodies: { rows: 38, agreeing: 34, disagreeing: 4 },
      replies: { rows: 36, agreeing: 32, disagreeing: 3 },
      holds: { rows: 32, agreeing: 29, disagreeing: 3 },
    });
  });

  test.each(SERVICES)('and none in $name where none is planted', async (service) => {
    const comparison = await comparedRows(service, phpQueueRows(samplePhpHistory({ planted: false })));
    expect([comparison.agrees, groupsOf(comparison), comparison.suggestedContract]).toEqual([true, [], null]);
  });
});

describe('what real rows could hold', () => {
  const everyValue = (value, change) =>
    JSON.parse(JSON.stringify(value), (name, inner) => (typeof inner === 'string' ? change(inner, name) : inner));
  const sale = phpCupom(phpSampleCupom(1));
  const isAmount = (name) => /_(VLR|VAL|VRUNIT|QUANT)/.test(name);

  test.each([
    ['numbers as numbers', everyValue(sale, (text, name) => (isAmount(name) ? Number(text) : text))],
    ['numbers at their scale', everyValue(sale, (text, name) => (isAmount(name) ? Number(text).toFixed(4) : text))],
    ['a decimal comma', everyValue(sale, (text, name) => (isAmount(name) ? text.replace('.', ',') : text))],
    ['floats', everyValue(sale, (text, name) => (isAmount(name) ? (+text).toExponential(16).toUpperCase() : text))],
    ['padding', everyValue(sale, (text) => `${text}   `)],
    ['DateTime objects', { ...sale, LQ_EMISSAO: { date: '2026-03-02 00:00:00.000000', timezone_type: 3 } }],
    ['lists written as objects', { ...sale, ITENS: { 0: sale.ITENS[0], 2: sale.ITENS[1] }, CAB_DEV: [] }],
    ['JSON encoded twice', JSON.stringify(JSON.stringify(sale))],
  ])('%s are no difference', async (_, conteudo) => {
    const row = cupomRow(1, { conteudo, chave: '01SD0001-000001   -001-              -01  ' });
    expect(groupsOf(await comparedRows(cupons, [row]))).toEqual([]);
  });

  test('a difference in a row with no stamp is not excused as a later change', async () => {
    const conteudo = { ...sale, DATA_PARA_TRANSFERENCIA: undefined, LQ_VLRTOT: '1.01', LQ_XNOVO: 'x' };
    expect(groupsOf(await comparedRows(cupons, [cupomRow(1, { conteudo })]))).toEqual([
      `1 different [LQ_VLRTOT] ${key(1)}`,
      `1 unknown field [LQ_XNOVO] ${key(1)}`,
    ]);
  });

  test('a key with hyphens in a part, and repeated D1_ITEMs in another order, are no difference', async () => {
    const now = phpSampleCupom(201, { serie: 'A-1', troca: { origins: [{ doc: '0' }, { doc: '00' }] } });
    now.trocaItens = now.trocaItens.map((item) => ({ ...item, D1_ITEM: '0001' }));
    const captured = { ...now, trocaItens: now.trocaItens.toReversed() };
    const { url } = await phpDatabase();
    await writePhpHistory(site.linx, url, { cupons: [{ captured, now }] });
    expect(groupsOf(await compared(cupons, url))).toEqual([]);
  });

  test('a troca at a site with no troca views is not compared, and would wait', async () => {
    const env = { VIEW_CUPOM_TROCA: 'none', VIEW_CUPOM_TROCA_ITEM: 'none' };
    expect(groupsOf(await comparedRows(cupons, phpQueueRows(samplePhpHistory({ planted: false })), { env }))).toEqual([
      `1 dependency [registro] ${key(21, clienteCode(1))}`,
      `1 no view [CAB_DEV.length] ${key(21, clienteCode(1))}`,
    ]);
  });

  test('a departure in a field does not hide a real difference in it', async () => {
    const captured = phpSampleCliente(103, { NUMERO: '200 AP 32' });
    expect(groupsOf(await comparedRows(lojaCliente, phpQueueRows({ clientes: [{ captured }] })))).toEqual([
      `1 departure [L2 endereco.numero] ${clienteCode(103)}`,
      `1 different [endereco.numero] ${clienteCode(103)}`,
    ]);
  });

  test("PHP's own failures are no replies, and each row of a key is counted", async () => {
    const failures = [null, 'false', '<html>502</html>', { code: 28, message: 'cURL error 28' }];
    const rows = failures.map((retorno) => cupomRow(1, { situacao: 4, retorno }));
    const comparison = await comparedRows(cupons, [
      ...rows,
      cupomRow(1, { retorno: '' }),
      cupomRow(1, { situacao: 9 }),
    ]);
    expect(groupsOf(comparison)).toEqual([
      `1 reply not kept [] ${key(1)}`,
      `1 unknown situacao [9] ${key(1)}`,
      `4 no reply [] ${key(1)}`,
    ]);
    expect(comparison.questions.replies).toMatchObject({ rows: 6, agreeing: 0, disagreeing: 1 });
  });

  test('a key or a content that is not a cupom is counted as unreadable', async () => {
    const rows = [cupomRow(1, { chave: '77' }), cupomRow(2, { conteudo: null }), cupomRow(3, { conteudo: { a: 1 } })];
    expect(groupsOf(await comparedRows(cupons, rows))).toEqual([
      '1 unreadable [chave não é LQ_FILIAL-LQ_DOC-LQ_SERIE-LQ_CLIENTE-LQ_LOJA] 77',
      `1 unreadable [conteudo sem LQ_DOC] ${key(3)}`,
      `1 unreadable [conteudo vazio] ${key(2)}`,
    ]);
  });

  test('groups stop growing, and still count every row', async () => {
    const rows = Array.from({ length: MOST_GROUPS + 20 }, (_, i) => cupomRow(1, { retorno: { [`campo${i}`]: 1 } }));
    const { groups } = (await comparedRows(cupons, rows)).questions.replies;
    expect([groups.length, groups[0].count]).toEqual([MOST_GROUPS + 1, 20]);
  });
});

describe('the suggested contract', () => {
  const reply = (estado, n, motivo = '') => ({ lote: { estado, loja: '01SD0001', protocolo: `P${9000 + n}`, motivo } });
  const rows = [
    ...[1, 2, 3].map((n) => cupomRow(n, { retorno: reply('GRAVADO', n) })),
    cupomRow(4, { situacao: 2, retorno: reply('NA_FILA', 4) }),
    cupomRow(5, { situacao: 5, retorno: reply('NA_FILA', 5) }),
    cupomRow(6, { situacao: 4, retorno: reply('NEGADO', 6, 'TES 501 bloqueada') }),
  ];

  test('makes every reply of another shape understood', async () => {
    const { agrees, suggestedContract } = await comparedRows(cupons, rows);
    expect([agrees, suggestedContract.reply]).toEqual([
      false,
      {
        success: { 'LOTE.ESTADO': ['GRAVADO'] },
        refusal: { 'LOTE.ESTADO': ['NEGADO'] },
        finished: { 'LOTE.ESTADO': ['GRAVADO', 'NEGADO'] },
        filial: 'LOTE.LOJA',
        id: 'LOTE.PROTOCOLO',
        message: ['LOTE.MOTIVO'],
      },
    ]);
    const env = { PROTHEUS_CONTRACT: JSON.stringify(suggestedContract) };
    expect(await comparedRows(cupons, rows, { env })).toMatchObject({ agrees: true, suggestedContract: null });
  });

  test('keeps the usual replies understood, at a site that gives both', async () => {
    const { suggestedContract } = await compared(cupons, planted.url);
    expect(suggestedContract.reply).toEqual({ success: { Mensagem: ['*'], RESULTADO: ['GRAVADO'] } });
  });
});

describe("PHP's table", () => {
  test('is read whole with no index, under other names, and from a date', async () => {
    const { url, run } = await phpDatabase();
    const days = ['2026-02-28 23:59:59', '2026-03-01 00:00:00'];
    await writePhpQueue(
      url,
      Array.from({ length: 602 }, (_, i) => cupomRow(1, { data: days[i % 2] })),
    );
    await run('create view fila as select acao, chave, situacao, data, conteudo as dados, retorno from wosk_queue');
    const names = { table: 'fila', columns: { conteudo: 'DADOS' } };
    const since = `${days[1]}.000`;
    const counts = [{}, { since }, names, { ...names, since }].map((options) => compared(cupons, url, options));
    expect((await Promise.all(counts)).map(({ questions }) => questions.bodies.agreeing)).toEqual([602, 301, 602, 301]);
    await expect(compared(cupons, url, { table: 'fila' })).rejects.toThrow(/no column conteudo.*--column conteudo=/);
  });

  test('is refused, with the cause, where it is missing, has no such rows or is our own ledger', async () => {
    await expect(compared(cupons, (await phpDatabase()).url)).rejects.toThrow(/there is no (table|file)/);
    await expect(compared(cupons, site.env.LEDGER_URL)).rejects.toThrow("wosk's own ledger");
    await expect(compared(cupons, 'postgres://host/db')).rejects.toThrow('expected mysql://');
    await expect(comparedRows(lojaCliente, [cupomRow(1)])).rejects.toThrow(/no row of LojaCliente.*ProtheusCupom/);
  });
});

test('the page keeps what the queue holds as text', async () => {
  const rows = [cupomRow(1, { retorno: { '<img src=x>': '<script>' } })];
  const page = comparisonPage(await comparedRows(cupons, rows));
  expect(page).toContain('Resposta que o wosk não entende: PHP 2 {&lt;IMG SRC=X&gt;}');
  expect(page).not.toMatch(/<(script|img)/i);
});

test('the command needs no ledger and no Temporal, changes no file, and tells by its status', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'wosk-compare-'));
  const [linx, php, page] = ['linx.db', 'php.db', 'page.html'].map((name) => join(folder, name));
  const wosk = (...args) => runWosk(args, { LINX_URL: `sqlite:${linx}` });
  try {
    expect(await wosk('sandbox', 'php-queue', `sqlite:${php}`)).toMatchObject({ status: 0 });
    const before = [readFileSync(linx), readFileSync(php)];
    const { status, stdout } = await wosk('compare', 'ProtheusCupomFiscal', '--from', `sqlite:${php}`, '--html', page);
    expect([status, stdout]).toEqual([2, expect.stringMatching(/Different: ITENS.LR_TES[^]*What to do/)]);
    expect(readFileSync(page, 'utf8')).toContain('Há diferenças a conferir');
    expect([readFileSync(linx), readFileSync(php)].map((bytes, i) => bytes.equals(before[i]))).toEqual([true, true]);

    const { url } = await phpDatabase();
    await writePhpQueue(url, [cupomRow(1)]);
    const clean = await wosk('compare', 'ProtheusCupomFiscal', '--from', url, '--json');
    expect([clean.status, JSON.parse(clean.stdout).rows]).toEqual([0, 1]);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
