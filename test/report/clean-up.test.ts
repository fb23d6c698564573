import fc from 'fast-check';
import { html } from '../../activities/platform/html';
import { cleanMessage } from '../../activities/jobs/report/clean-up';

const clean = (mensagem, cause = 'rejected', destination = 'protheus') =>
  cleanMessage({ mensagem, cause }, destination);

test.each([
  ['SQLSTATE[42000]: [Microsoft][ODBC Driver 17 for SQL Server][SQL Server]Filial bloqueada', 'Filial bloqueada'],
  ['Msg 547, Level 16, State 0, Line 1\r\nFilial bloqueada', 'Filial bloqueada'],
  ['Estoque negativo Error : THREAD 55 em MATA410', 'Estoque negativo'],
  ['AJUDA: Produto: bloqueado', 'Produto: bloqueado'],
  ['linha 1\\r\\nlinha 2\\nlinha 3\r\nlinha 4\rfim', 'linha 1\nlinha 2\nlinha 3\nlinha 4\nfim'],
  ['JSON: NÃO HOUVE RESPOSTA', 'NÃO HOUVE RESPOSTA'],
  ['JSON: NÃO FOI POSSÍVEL DECODIFICAR A RESPOSTA', 'NÃO FOI POSSÍVEL DECODIFICAR A RESPOSTA'],
  ['Falha às 10:30:15: caixa fechado', 'caixa fechado'],
  ['AJUDA: Produto 62: bloqueado', 'Produto 62: bloqueado'],
])('R1: %j is shown as %j', (raw, shown) => expect(clean(raw)).toBe(shown));

test.each([
  'Caixa fechado às 10:30 de hoje',
  'Veja https://example.com/erro',
  'TES inválida: 501',
  'Motivo:',
  '[Microsoft][SQL Server]',
  '{"code":400,"erro":{"campo":"TES"}}',
  'Recusado (campo: TES)',
  'Produto 62: bloqueado',
  'Produto CAMISA: bloqueado',
  'Forma "vale": não cadastrada',
  'CLIENTE 000123/01: BLOQUEADO',
])('R1: the clean-up does not take the meaning out of %j', (raw) => expect(clean(raw)).toBe(raw));

test("R1: our own messages, and ILLI's, are not cut", () => {
  expect(clean('Registro ilegível: falta o cabeçalho', 'invalid')).toBe('Registro ilegível: falta o cabeçalho');
  expect(clean('CPF: inválido\\nCEP: vazio', 'rejected', 'illi')).toBe('CPF: inválido\nCEP: vazio');
});

test('R1: a message with a word in it is never shown empty', () => {
  const piece = fc.constantFrom(':', ' ', 'Error :', '[SQL Server]', '\\n', '10:30', '(', ')', '"', 'TES');
  const property = fc.property(fc.array(piece), fc.array(piece), (before, after) =>
    /\p{L}{2}/u.test(clean([...before, ' erro ', ...after].join(''))),
  );
  fc.assert(property, { seed: 1 });
});

test('R3: text cannot open a tag or close an attribute, and nested markup is escaped once', () => {
  fc.assert(
    fc.property(fc.string(), (text) => !/[<>"']/.test(String(html`${text}${[text]}`))),
    { seed: 1 },
  );
  expect(String(html`${[html`<b>${'a&b'}</b>`, 0, null, false]}`)).toBe('<b>a&amp;b</b>0');
});
