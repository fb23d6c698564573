import fc from 'fast-check';
import { saysClienteIsMissing } from '../../activities/services/protheus-cupom-fiscal/rules/missing-cliente';

const says = (refusal, phrases = []) => saysClienteIsMissing(refusal, 'João D. Ávila (MEI)', phrases);

test.each([
  'Cliente não cadastrado',
  'CLIENTE NAO ENCONTRADO.',
  'Cliente nÃ£o cadastrado',
  'Cliente n\ufffdo cadastrado',
  'Erro: o cliente 529.982.247-25, loja 01, ainda não foi integrado',
  'Cliente/Loja 000777/01 inexistente',
  'Código do cliente informado não existe',
  'Cliente 000777 - JOAO D. AVILA (MEI) não localizado na SA1',
  'Não existe cliente com este código',
  'Cupom recusado. Não foi encontrado o cliente 777',
  'AJUDA:REGNOIS\nTabela SLQ\nVendedor - LQ_VEND := 000001\nCliente - LQ_CLIENTE := 000777 < -- Invalido',
])('%j is about a missing cliente', (refusal) => expect(says(refusal)).toBe(true));

test.each([
  'Cliente já cadastrado',
  'Cliente 777 bloqueado',
  'Produto 62 não cadastrado',
  'Vendedor do cliente 777 não cadastrado',
  'Cliente 777: produto 62 não cadastrado',
  'Tabela de preço para o cliente não encontrada',
  'Produto não cadastrado. Cliente 777',
  'Produto não cadastrado - cliente 777',
  'Cliente - LQ_CLIENTE := 000777\nVendedor - LQ_VEND := 000001 < -- Invalido',
  'Cliente - LQ_CLIENTE := 000777 Vendedor - LQ_VEND := 000001 < -- Invalido',
])('%j is not', (refusal) => expect(says(refusal)).toBe(false));

test("a site's own phrase counts, in any case and with or without accents", () => {
  expect(says('SA1: cadastro nao sincronizado')).toBe(false);
  expect(says('SA1: cadastro nao sincronizado', ['Cadastro não sincronizado'])).toBe(true);
});

test('whatever the cliente is called, a refusal of the product is not taken for its absence', () => {
  const names = fc.oneof(fc.string({ unit: 'grapheme', maxLength: 20 }), fc.constantFrom('Produto', 'PRODUTO 62'));
  fc.assert(
    fc.property(names, (name) => {
      expect(saysClienteIsMissing('Cliente 777 não cadastrado', name, [])).toBe(true);
      expect(saysClienteIsMissing('Produto 62 não cadastrado para o cliente 777', name, [])).toBe(false);
    }),
    { seed: 5 },
  );
});
