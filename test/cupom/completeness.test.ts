import fc from 'fast-check';
import { DEFAULT_CONTRACT, siteContractSetting } from '../../activities/platform/site-contract';
import { shortfalls } from '../../activities/services/protheus-cupom-fiscal/rules/completeness';
import { cases } from '../cases/completeness.json';

const holds = (...args) => fc.assert(fc.property(...args), { seed: 20270102, numRuns: 300 });
const asText = (row) => Object.fromEntries(Object.entries(row).map(([column, value]) => [column, String(value)]));
const times = (count, row) => Array(count).fill(row);

/** A whole sale of 100, with changes. */
function sale({ header = {}, itens = [{ LR_VLRITEM: 100 }], parcelas = [{ L4_VALOR: 100 }], trocas = [] } = {}) {
  return {
    header: asText({ LQ_VALMERC: 100, LQ_VLRLIQ: 100, ...header }),
    itens: itens.map(asText),
    parcelas: parcelas.map(asText),
    trocas: trocas.map(([note, ...lines]) => ({ header: asText(note), itens: lines.map(asText) })),
  };
}
const broken = (cupom, contract = DEFAULT_CONTRACT) => shortfalls(cupom, contract).map(({ rule }) => rule);
const contractWith = (completeness) => siteContractSetting.parse(JSON.stringify({ completeness }));

test.each(cases)('P2 $why', ({ header, itens, parcelas, complete }) => {
  const cupom = sale({
    header: { ...header, LQ_VLRTOT: header.LQ_VLRLIQ },
    itens: itens.flatMap(([count, LR_VLRITEM, LR_VALDESC]) => times(count, { LR_VLRITEM, LR_VALDESC })),
    parcelas: parcelas.flatMap(([count, L4_VALOR]) => times(count, { L4_VALOR })),
  });
  expect(broken(cupom).length === 0).toBe(complete);
});

test.each([
  ['five centavos short', { header: { LQ_VALMERC: '100,05' } }],
  [
    'both kinds of discount',
    { header: { LQ_VALMERC: 130 }, itens: [{ LR_VLRITEM: 100, LR_VALDESC: 20, LR_DESCPRO: 10 }] },
  ],
  ['gross items', { header: { LQ_VALMERC: 120 }, itens: [{ LR_VLRITEM: 120, LR_VALDESC: 20 }] }],
  ['a discount on the header alone', { header: { LQ_VALBRUT: 120 }, itens: [{ LR_VLRITEM: 120 }] }],
  ['freight on the items alone', { header: { LQ_VALMERC: 90 }, itens: [{ LR_VLRITEM: 90, LR_VALFRE: 10 }] }],
  ['insurance and expenses', { header: { LQ_VALMERC: 90, LQ_SEGURO: 4, LQ_DESPESA: 6 }, itens: [{ LR_VLRITEM: 90 }] }],
  ['thirty truncated items', { header: { LQ_VALMERC: 100.1 }, itens: times(30, { LR_VLRITEM: 3.33 }) }],
  ['change given in cash', { parcelas: [{ L4_VALOR: 150 }] }],
  ['a troca that pays for all', { parcelas: [], trocas: [[{ F1_VALBRUT: 150 }, {}]] }],
  ['net troca items', { trocas: [[{ F1_VALMERC: 50 }, { D1_TOTAL: 40, D1_VALDESC: 10 }]] }],
  ['gross troca items', { trocas: [[{ F1_VALMERC: 40 }, { D1_TOTAL: 50, D1_VALDESC: 10 }]] }],
])('P2 a sale with %s is whole', (_, changes) => {
  expect(broken(sale(changes))).toEqual([]);
});

const BREACHES = [
  ['itemsCoverGoods', { header: { LQ_VALMERC: 100.06 } }, 'os itens somam 100,00 de 100,06 (LQ_VALMERC)'],
  ['itemsCoverNet', { itens: [{ LR_VLRITEM: 50, LR_DESCPRO: 50 }] }, 'somam 50,00 de 100,00 (LQ_VLRLIQ)'],
  [
    'itemsCoverNet',
    { header: { LQ_VALMERC: 80, LQ_FRETE: 10 }, itens: [{ LR_VLRITEM: 80, LR_VALFRE: 10 }] },
    'somam 90,00 de 100,00',
  ],
  ['itemsWithinTotal', { itens: times(2, { LR_VLRITEM: 100 }) }, 'somam 200,00, acima de 100,00 (LQ_VALMERC)'],
  ['parcelasCoverNet', { parcelas: [{ L4_VALOR: 60 }], trocas: [[{ F1_VALBRUT: '39,94' }, {}]] }, '99,94 de 100,00'],
  ['parcelasCoverNet', { parcelas: times(2, { L4_VALOR: 0 }) }, 'somam 0,00 de 100,00'],
  ['trocaHasNote', { header: { NUMERO_FISCAL_TROCA: 7 } }, 'falta a nota de troca 7'],
  ['trocaItemsCoverNote', { trocas: [[{ F1_VALMERC: 10 }, { D1_TOTAL: 5 }]] }, '5,00 de 10,00 (F1_VALMERC)'],
  ['trocaItemsCoverNote', { trocas: [[{}]] }, 'a nota de troca não tem itens'],
];

test.each(BREACHES)('P2 %s holds %j, unless the contract turns it off', (rule, changes, text) => {
  expect(shortfalls(sale(changes), DEFAULT_CONTRACT)).toEqual([{ rule, text: expect.stringContaining(text) }]);
  expect(broken(sale(changes), contractWith({ [rule]: false }))).toEqual([]);
});

test('P2 no contract lets a cupom go with no item', () => {
  const allOff = contractWith(Object.fromEntries(BREACHES.map(([rule]) => [rule, false])));
  expect(broken(sale({ itens: [] }), allOff)).toEqual(['hasItems']);
});

test('P2 the contract sets the tolerance', () => {
  const cupom = sale({ parcelas: times(3, { L4_VALOR: 33 }) });
  expect(broken(cupom, contractWith({ tolerance: 0.99 }))).toEqual(['parcelasCoverNet']);
  expect(broken(cupom, contractWith({ tolerance: 1 }))).toEqual([]);
  expect(broken(cupom, contractWith({ tolerancePerLine: 0.34 }))).toEqual([]);
});

test('P2 a sale is whole with all of its lines, and never with one missing, whether its header is net or gross', () => {
  const line = fc.record({ net: fc.integer({ min: 100, max: 99_999 }), discount: fc.nat(99_999) });
  const lines = fc.array(line, { minLength: 1, maxLength: 30 });
  holds(
    lines,
    fc.boolean(),
    fc.nat(3000),
    fc.integer({ min: 1, max: 12 }),
    fc.nat(),
    (sold, gross, freight, count, n) => {
      const sum = (part) => sold.reduce((total, entry) => total + entry[part], 0);
      const due = sum('net') + freight;
      const goods = sum('net') + (gross ? sum('discount') : 0);
      const header = { LQ_VALMERC: goods / 100, LQ_VLRLIQ: due / 100, LQ_FRETE: freight / 100 };
      const itens = sold.map(({ net, discount }) => ({ LR_VLRITEM: net / 100, LR_VALDESC: discount / 100 }));
      const parcelas = times(count, { L4_VALOR: Math.floor(due / count) / 100 });
      expect(broken(sale({ header, itens, parcelas }))).toEqual([]);
      expect(broken(sale({ header, itens: itens.toSpliced(n % itens.length, 1), parcelas }))).not.toEqual([]);
    },
  );
});
