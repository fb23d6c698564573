import fc from 'fast-check';
import iconv from 'iconv-lite';
import { parseTypedDate, parseTypedEnd } from '../../activities/platform/typed-date';
import { ledgerTime } from '../../activities/platform/time';
import { lojaCfopCaracteristica as cfop } from '../../activities/services/loja-cfop-caracteristica';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { protheusCupomFiscal as cupons } from '../../activities/services/protheus-cupom-fiscal';
import { MOST_KEYS, parseKeys } from '../../workers/cli/key-file';
import { printable, progressBar } from '../../workers/cli/output';

const keysOf = (text, service = cupons, charset = 'utf-8') =>
  parseKeys(iconv.encode(text, charset, { addBOM: charset.startsWith('utf-16') }), service).keys;

describe('a file of keys', () => {
  const KEYS = ['01SD0001-000123-001', '01SD0002-000124-001'];

  test.each([
    ['one to a line', '01SD0001-000123-001\r\n\r\n 01SD0002-000124-001\u00a0\r\n01SD0001-000123-001'],
    ['pasted on one line', '01SD0001-000123-001, 01SD0002-000124-001'],
    ['parts apart by spaces', '01SD0001 000123 001\n01SD0002 000124 001'],
    ['parts in columns', '\ufeffsep=;\n01SD0001;="000123";\'001;;\n;01SD0002;"000124";001\n;;;'],
    ['under a title', 'Pendências de 02/01/2027\n\nCupons\n01SD0001-000123-001\n01SD0002-000124-001'],
    ['with a row of totals', 'Filial;Doc;Série\n01SD0001;000123;001\n01SD0002;000124;001\nTotal;2;'],
    ['beside remarks', '01SD0001-000123-001;falhou, de novo\n01SD0002-000124-001;"ok\nnão"'],
    [
      'headed in another order',
      'Relatório\nValor,Série,Cupom,Filial\n"1,50",001,000123,01SD0001\n2,001,000124,01SD0002',
    ],
    ['with an NFC-e column', 'Chave|LQ_FILIAL|LQ_DOC|LQ_SERIE\n33|01SD0001|000123|001\n34|01SD0002|000124|001'],
  ])('%s', (_, text) => {
    for (const charset of ['utf-8', 'utf-16le', 'utf-16be'])
      expect(keysOf(text.replace('\ufeff', ''), cupons, charset)).toEqual(KEYS);
    expect(keysOf(text)).toEqual(KEYS);
  });

  test("Excel's Windows-1252 CSV, whose headings have accents", () => {
    expect(keysOf('Número;Série;Filial\n000123;001;01SD0001', cupons, 'cp1252')).toEqual([KEYS[0]]);
  });

  test("the failure report's CSV gives the key, not the name or the document", () => {
    const csv =
      '\ufeff"Token";"Chave";"Cliente";"Documento";"ERRO"\r\n"a-1\t";"00123\t";"Ana; 2";"529\t";"\'=x\ny"\r\n';
    expect(keysOf(csv, lojaCliente)).toEqual(['00123']);
  });

  test('a line taken for a heading is named, as it might be a code', () => {
    expect(parseKeys(Buffer.from('CONSUMIDOR\n123'), lojaCliente)).toEqual({
      keys: ['123'],
      skipped: ['line 1, "CONSUMIDOR"'],
    });
  });

  test.each([
    ['52998224725\n5,29982E+10', lojaCliente, /Line 2: .*scientific notation/],
    ['Codigo;Nome\n5.29982E+10;Ana', lojaCliente, /Line 2: .*scientific notation/],
    ['100-1-0\n100-1', cfop, /Line 2: "100-1" is not a key/],
    ['Filial;Cupom;Valor\n01SD0001;000123;10', cupons, /lack a column for LQ_SERIE/],
    ['PK\x03\x04\0\0', cfop, /Save the sheet as CSV/],
    ['\n\n', cfop, /no keys/],
    ['Codigo\n', lojaCliente, /no keys/],
  ])('%j is refused with its cause', (text, service, message) => expect(() => keysOf(text, service)).toThrow(message));

  test('too many keys are refused', () => {
    const text = Array.from({ length: MOST_KEYS + 1 }, (_, n) => n).join('\n');
    expect(() => keysOf(text, lojaCliente)).toThrow('over 100,000 keys');
  });

  test('whatever the separator and quoting, no key is lost or changed', () => {
    const row = fc.tuple(fc.nat(999), fc.nat(99), fc.nat(9));
    const file = fc.tuple(fc.array(row, { minLength: 1 }), fc.constantFrom(...';,\t|-'), fc.boolean());
    const holds = ([rows, separator, quoted]) => {
      const quote = quoted && separator !== '-' ? '"' : '';
      const text = rows.map((parts) => parts.map((part) => quote + part + quote).join(separator)).join('\r\n');
      expect(keysOf(text, cfop)).toEqual([...new Set(rows.map((parts) => parts.join('-')))]);
    };
    fc.assert(fc.property(file, holds), { seed: 1 });
  });
});

describe('a typed date', () => {
  test.each([
    ['01/02/2026', '2026-02-01 00:00:00.000'],
    [' 1/2/2026, 9:05 ', '2026-02-01 09:05:00.000'],
    ['01.02.2026 14h30', '2026-02-01 14:30:00.000'],
    ['2026-02-01T14:30:15', '2026-02-01 14:30:15.000'],
    ['2026-02-01T01:00:00Z', '2026-01-31 22:00:00.000'],
    ['2026-02-01T01:00-04:00', '2026-02-01 02:00:00.000'],
  ])('%s', (typed, time) => expect(parseTypedDate(typed)).toBe(time));

  test.each(['02/31/2026', '30/02/2026', '01/02/26', 'ontem', ''])('%j is refused', (typed) =>
    expect(() => parseTypedDate(typed)).toThrow('is not a date'),
  );

  test("a range ends with its last day, by São Paulo's clock of that year", () => {
    expect(ledgerTime(parseTypedEnd('01/02/2026'))).toBe('2026-02-02 02:59:59.999');
    expect(ledgerTime(parseTypedEnd('01/01/2018 10:00'))).toBe('2018-01-01 12:00:00.000');
  });
});

describe('the terminal', () => {
  test('a reply cannot clear the screen, forge a line or reverse text', () => {
    expect(printable('não\x1b[2J\r\nOK\x9b\u202e')).toBe('não\\u001b[2J OK\\u009b\\u202e');
  });

  test('a progress bar is drawn only on a terminal', () => {
    const write = jest.fn();
    for (const isTTY of [false, true]) progressBar('Retrying', { isTTY, write }).update(1500, 3000);
    expect(write.mock.calls).toEqual([[expect.stringMatching(/\[#{15}\.{15}] 1,500\/3,000/)]]);
  });
});
