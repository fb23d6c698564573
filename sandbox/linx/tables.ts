import {
  FLAG,
  HEADER,
  HEADER_KEY,
  ITEM,
  ITEM_KEY,
  PARCELA,
  PARCELA_KEY,
  TROCA,
  TROCA_ITEM,
  TROCA_ITEM_KEY,
  TROCA_KEY,
  type Fields,
} from '../../activities/services/protheus-cupom-fiscal';

export const TABLE = {
  cliente: 'CLIENTES_VAREJO',
  cfop: 'CTB_LX_CARACTERISTICA_CFOP',
  municipio: 'W_LCF_LX_MUNICIPIO',
  pais: 'LCF_LX_PAIS',
  filial: 'FILIAIS',
  tipo: 'CLIENTE_VAR_TIPOS',
  header: 'WOSK_SERVICO_ENVIA_PROTHEUS_CUPOM',
  itens: 'WOSK_SERVICO_ENVIA_PROTHEUS_CUPOM_ITEM',
  parcelas: 'WOSK_SERVICO_ENVIA_PROTHEUS_CUPOM_PGTO',
  trocas: 'WOSK_SERVICO_ENVIA_PROTHEUS_CUPOM_TROCA',
  trocaItens: 'WOSK_SERVICO_ENVIA_PROTHEUS_CUPOM_TROCA_ITEM',
  clienteIntegrado: 'WOSK_PROTHEUS_CLIENTE_INTEGRADO',
  cupomIntegrado: 'WOSK_PROTHEUS_CUPOM_INTEGRADO',
} as const;

export const STAMP = 'DATA_PARA_TRANSFERENCIA';

export interface Table {
  /** T-SQL types, from which SQLite's are derived. */
  columns: Record<string, string>;
  key?: readonly string[];
  /** Parts of the key that may be NULL, as a sale may have no customer. */
  optional?: readonly string[];
  indexes?: readonly (readonly string[])[];
  /** Columns that SQLite compares without case. The others it compares without trailing blanks. */
  caseless?: readonly string[];
}

/** A mix of types, as a site's views have, so that each way of reading a column is exercised. */
const TYPE_BY_NAME: [RegExp, string][] = [
  [/(^|_)(FILIAL|FILORI)$/, 'char(8)'],
  [/(^|_)(DOC|NFORI)$|^NUMERO_FISCAL_TROCA$/, 'char(9)'],
  [/(^|_)(SERIE|SERIORI)$|^SERIE_NF_ENTRADA$/, 'char(3)'],
  [/(^|_)(CLIENTE|FORNECE)$/, 'char(14)'],
  [/(^|_)LOJA$|^D1_ITEM$/, 'char(4)'],
  [/^(LR_PRODUTO|D1_COD)$/, 'char(20)'],
  [/^(LQ_EMISNF|L4_DATATEF|F1_DTDIGIT|F3_DTCANC|D1_DTDIGIT|D1_DATORI)$/, 'char(8)'],
  [/^(LR_VRUNIT|D1_VUNIT)$/, 'numeric(38,20)'],
  [/^(LQ_VLRTOT|LR_PRCTAB|L4_VALOR|F1_VALBRUT)$/, 'money'],
  [/^(LQ_VALBRUT|LR_QUANT|LR_PICM|D1_QUANT)$/, 'float'],
];

function columnsOf(fields: Fields): Table['columns'] {
  const types = Object.entries(fields).map(([name, kind]): [string, string] => {
    const usual = kind === 'text' ? 'varchar(120)' : kind === 'date' ? 'datetime' : 'numeric(18,6)';
    return [name, TYPE_BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? usual];
  });
  return Object.fromEntries(types);
}

const CFOP_KEY = ['CTB_TIPO_OPERACAO', 'INDICADOR_CFOP', 'INDICADOR_FISCAL_TERCEIRO'];

export const TABLES: Record<string, Table> = {
  [TABLE.cliente]: {
    // prettier-ignore
    columns: {
      CODIGO_CLIENTE: 'varchar(14)', CLIENTE_VAREJO: 'varchar(40)', FILIAL: 'varchar(25)', PF_PJ: 'bit',
      CPF_CGC: 'varchar(19)', RG_IE: 'varchar(19)', ANIVERSARIO: 'datetime', SEXO: 'char(1)',
      TIPO_LOGRADOURO: 'char(10)', ENDERECO: 'varchar(90)', NUMERO: 'varchar(10)', COMPLEMENTO: 'varchar(20)',
      BAIRRO: 'varchar(35)', CIDADE: 'varchar(35)', UF: 'char(2)', CEP: 'varchar(9)', PAIS: 'varchar(40)',
      DDD: 'char(4)', TELEFONE: 'varchar(10)', DDD_CELULAR: 'char(4)', CELULAR: 'varchar(10)', EMAIL: 'varchar(100)',
      CODIGO_CONTATO: 'varchar(14)', ESTRANGEIRO: 'bit', TIPO_VAREJO: 'varchar(25)', TIPO_BLOQUEIO: 'varchar(25)',
      OBS: 'varchar(200)', STATUS: 'tinyint', CADASTRAMENTO: 'datetime', [STAMP]: 'datetime',
    },
    key: ['CODIGO_CLIENTE'],
    indexes: [[STAMP, 'CODIGO_CLIENTE'], ['CPF_CGC']],
  },
  [TABLE.cfop]: {
    columns: {
      CTB_TIPO_OPERACAO: 'int',
      INDICADOR_CFOP: 'tinyint',
      INDICADOR_FISCAL_TERCEIRO: 'bit',
      CODIGO_FISCAL_OPERACAO: 'char(5)',
      CODIGO_FISCAL_INTERESTADUAL: 'char(5)',
      CODIGO_FISCAL_EXTERIOR: 'char(5)',
      INATIVO: 'bit',
      [STAMP]: 'datetime',
    },
    key: CFOP_KEY,
    indexes: [[STAMP, ...CFOP_KEY]],
  },
  [TABLE.municipio]: {
    columns: { COD_MUNICIPIO_IBGE: 'varchar(10)', DESC_MUNICIPIO: 'varchar(60)', UF: 'char(2)' },
    indexes: [['DESC_MUNICIPIO', 'UF']],
    caseless: ['COD_MUNICIPIO_IBGE', 'DESC_MUNICIPIO', 'UF'],
  },
  [TABLE.pais]: {
    columns: { COD_PAIS_BC: 'varchar(5)', DESC_PAIS: 'varchar(60)' },
    indexes: [['DESC_PAIS']],
    caseless: ['DESC_PAIS'],
  },
  [TABLE.filial]: {
    columns: { COD_FILIAL: 'char(6)', FILIAL: 'varchar(25)' },
    key: ['COD_FILIAL'],
    indexes: [['FILIAL']],
  },
  [TABLE.tipo]: { columns: { TIPO_VAREJO: 'varchar(25)' }, key: ['TIPO_VAREJO'] },
  [TABLE.header]: {
    columns: {
      ...columnsOf({ ...HEADER, NUMERO_FISCAL_TROCA: 'text', SERIE_NF_ENTRADA: 'text', [STAMP]: 'date' }),
      [FLAG]: 'bit DEFAULT 0',
    },
    key: HEADER_KEY,
    optional: ['LQ_CLIENTE', 'LQ_LOJA'],
    indexes: [[FLAG, ...HEADER_KEY]],
  },
  [TABLE.itens]: { columns: columnsOf({ ...ITEM, [STAMP]: 'date' }), indexes: [ITEM_KEY] },
  [TABLE.parcelas]: { columns: columnsOf({ ...PARCELA, [STAMP]: 'date' }), indexes: [PARCELA_KEY] },
  [TABLE.trocas]: { columns: columnsOf(TROCA), key: TROCA_KEY, optional: ['F1_FORNECE', 'F1_LOJA'] },
  [TABLE.trocaItens]: { columns: columnsOf({ ...TROCA_ITEM, D1_FILORI: 'text' }), indexes: [TROCA_ITEM_KEY] },
  [TABLE.clienteIntegrado]: { columns: columnsOf({ CLIENTE: 'text', LOJA: 'text' }), indexes: [['CLIENTE', 'LOJA']] },
  [TABLE.cupomIntegrado]: {
    columns: columnsOf({ FILIAL: 'text', DOC: 'text', SERIE: 'text', CLIENTE: 'text', LOJA: 'text' }),
    indexes: [['FILIAL', 'DOC'], ['DOC']],
  },
};
