import { z } from 'zod';

// Taken from the specifications, and not from the product's mappers: a mistake in those must fail here.

const text = z.string();
const time = text.regex(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/);
const line = text.refine((value) => [...value].length <= 250, 'mais de 250 caracteres');
const document = (length: number) => text.regex(new RegExp(`^([0-9A-Z]{${length}})?$`));

const pessoa = {
  key: text.optional(),
  id: z.literal(false),
  codigo: text.min(1),
  nome: text,
  endereco: z.strictObject({
    cep: text.regex(/^\d{8}$/),
    referencia: text,
    logradouro: line,
    numero: text.regex(/^\d*$/),
    complemento: line,
    bairro: text,
    cidade: text,
    uf: text.min(1).max(2),
    pais: text,
    codigo_ibge: text.min(1),
    codigo_bacen: text.min(1),
  }),
  tipo_cliente: z.tuple([z.literal('CLIENTE')]),
  filialCadastro: text,
  genero: text,
  grupo: text,
  complemento: text,
  contatos: z.array(z.strictObject({ tipo: z.enum(['TELEFONE', 'CELULAR', 'EMAIL']), contato: text.min(1) })),
  situacao: z.enum(['0', '1']),
  data_nascimento: time.nullable(),
  data_cadastro: time.nullable(),
  data: time.nullable(),
};

export const clienteSchema = z.discriminatedUnion('tipo', [
  z.strictObject({ ...pessoa, tipo: z.literal('FISICA'), cpf: document(11), identidade: text }),
  z.strictObject({ ...pessoa, tipo: z.literal('JURIDICA'), cnpj: document(14), ie: text }),
]);

export const cfopSchema = z.strictObject({
  key: text.optional(),
  CODIGO_FISCAL_EXTERIOR: text,
  CODIGO_FISCAL_INTERESTADUAL: text,
  CODIGO_FISCAL_OPERACAO: text,
  CTB_TIPO_OPERACAO: text,
  INDICADOR_CFOP: text,
  INDICADOR_FISCAL_TERCEIRO: text,
  INATIVO: text,
  DATA_PARA_TRANSFERENCIA: time.or(z.literal('')),
});

export type IlliCliente = z.infer<typeof clienteSchema>;
export type IlliCfop = z.infer<typeof cfopSchema>;
