/** How a column is sent. `number3` and `number5` are rounded to that many places. */
export type FieldKind = 'text' | 'date' | 'number' | 'number3' | 'number5';

/** The payload's fields, in order. Each list gives its query, its normalisation and its sandbox table. */
export type Fields = Readonly<Record<string, FieldKind>>;

// prettier-ignore
export const HEADER = {
  LQ_FILIAL: 'text', LQ_CLIENTE: 'text', LQ_LOJA: 'text', LQ_NOMCLI: 'text', LQ_TIPOCLI: 'text', LQ_VEND: 'text',
  LQ_EMISSAO: 'date', LQ_DOC: 'text', LQ_EMISNF: 'date', LQ_NUMCFIS: 'text', LQ_SERIE: 'text', LQ_ESPECIE: 'text',
  LQ_XNATOPE: 'text', LQ_XCANAL: 'text', LQ_HORA: 'text', LQ_KEYNFCE: 'text', LQ_FORMA: 'text', LQ_DINHEIR: 'number',
  LQ_CARTAO: 'number', LQ_VLRDEBI: 'number', LQ_OUTROS: 'number', LQ_FORMPG: 'text', LQ_CONDPG: 'text',
  LQ_OPERADO: 'text', LQ_PARCELA: 'number', LQ_PDV: 'text', LQ_VENDTEF: 'text', LQ_SITUA: 'text',
  LQ_VALMERC: 'number', LQ_VLRTOT: 'number', LQ_VLRLIQ: 'number', LQ_VALBRUT: 'number', LQ_VALICM: 'number',
  LQ_FRETE: 'number', LQ_DESPESA: 'number', LQ_SEGURO: 'number', LQ_SERSAT: 'text', LQ_TPFRET: 'text',
  LQ_XCBSIBS: 'text', CREPROCESSA: 'text',
} as const satisfies Fields;

// prettier-ignore
export const ITEM = {
  LR_FILIAL: 'text', LR_PRODUTO: 'text', LR_DESCRI: 'text', LR_POSIPI: 'text', LR_ORIGEM: 'text', LR_QUANT: 'number',
  LR_UM: 'text', LR_TABELA: 'text', LR_VRUNIT: 'number', LR_VLRITEM: 'number', LR_ENTREGA: 'text',
  LR_PRCTAB: 'number', LR_VEND: 'text', LR_TES: 'text', LR_CF: 'text', LR_CLASFIS: 'text', LR_DESC: 'number',
  LR_VALDESC: 'number', LR_DESCPRO: 'number', LR_LOCAL: 'text', LR_DOC: 'text', LR_SERIE: 'text', LR_CLIENTE: 'text',
  LR_LOJA: 'text', LR_BASEPS2: 'number', LR_ALIQPS2: 'number', LR_VALPS2: 'number', LR_BASECF2: 'number',
  LR_ALIQCF2: 'number', LR_VALCF2: 'number', LR_BASEICM: 'number', LR_PICM: 'number', LR_VALICM: 'number',
  LR_PREDIC: 'number', LR_XBASECMP: 'number', LR_XALIQCMP: 'number', LR_XVLRCMP: 'number', LR_CCUSTO: 'text',
  LR_ALQFECP: 'number', LR_VALFECP: 'number', LR_VALFRE: 'number', LR_SEGURO: 'number', LR_DESPESA: 'number',
  LR_XCBSBS: 'number', LR_XCBSAL: 'number', LR_XCBSVL: 'number', LR_XIBSBS: 'number', LR_XIBSAL: 'number',
  LR_XIBSVL: 'number',
} as const satisfies Fields;

// prettier-ignore
export const PARCELA = {
  L4_FILIAL: 'text', L4_DOC: 'text', L4_SERIE: 'text', L4_CLIENTE: 'text', L4_LOJA: 'text', L4_DATA: 'date',
  L4_VALOR: 'number', L4_ADMINIS: 'text', L4_XTOTPAR: 'number', L4_VENDTEF: 'text', L4_DATATEF: 'date',
  L4_DOCTEF: 'text', L4_AUTORIZ: 'text', L4_NSUTEF: 'text', L4_NUMCART: 'text', L4_FORMA: 'text', L4_FORMAID: 'text',
  L4_MOEDA: 'number', L4_XBANCO: 'text', L4_AGENCIA: 'text', L4_XDIGAG: 'text', L4_XCONTA: 'text',
  L4_XDIGCONT: 'text', L4_XNSU: 'text', L4_XAUTORI: 'text', L4_XTID: 'text', L4_XPEDIDO: 'text', L4_XIDERP: 'text',
} as const satisfies Fields;

// prettier-ignore
export const TROCA = {
  F1_FILIAL: 'text', F1_DOC: 'text', F1_FORNECE: 'text', F1_LOJA: 'text', F1_COND: 'text', F1_XNATUR: 'text',
  F1_DUPL: 'text', F1_EMISSAO: 'date', F1_DTDIGIT: 'date', F1_RECBMTO: 'date', F1_EST: 'text', F1_ESTPRES: 'text',
  F1_TIPO: 'text', F1_FORMUL: 'text', F1_ESPECIE: 'text', F1_VALMERC: 'number', F1_VALBRUT: 'number',
  F1_FRETE: 'number', F1_DESPESA: 'number', F1_SEGURO: 'number', F1_BASEICM: 'number', F1_VALICM: 'number',
  F1_BASEIPI: 'number', F1_VALIPI: 'number', F1_BRICMS: 'number', F1_ICMSRET: 'number', F1_BASIMP5: 'number',
  F1_VALIMP5: 'number', F1_BASIMP6: 'number', F1_VALIMP6: 'number', F1_MUORITR: 'text', F1_UFORITR: 'text',
  F1_MUDESTR: 'text', F1_UFDESTR: 'text', F1_II: 'number', F1_TIPO_NF: 'text', F1_CHVNFE: 'text', F1_DAUTNFE: 'date',
  F1_HAUTNFE: 'text', F1_NFELETR: 'text', F1_EMINFE: 'date', F1_HORNFE: 'text', F1_TPFRETE: 'text', F1_TPCTE: 'text',
  F1_ORIGLAN: 'text', F1_NFORIG: 'text', F1_SERORIG: 'text', F1_NUMTRIB: 'text', F1_MOEDA: 'number',
  F1_PREFIXO: 'text', F1_STATUS: 'text', F1_SDOC: 'text', F1_TRANSP: 'text', F1_XNATOPE: 'text', F1_XCANAL: 'text',
  F3_DTCANC: 'date', F3_CODRSEF: 'text', F1_XCBSIBS: 'text', F1_SERIE: 'text', F1_DESCONT: 'number',
  F1_BASEPS3: 'number', F1_VALPS3: 'number', F1_BASECF3: 'number', F1_VALCF3: 'number', F1_CIF: 'number',
  F3_PROTOC: 'text', F1_PLIQUI: 'number', F1_PBRUTO: 'number', F1_ESPECI1: 'text', F1_VOLUME1: 'number',
} as const satisfies Fields;

// prettier-ignore
export const TROCA_ITEM = {
  D1_FILIAL: 'text', D1_ITEM: 'text', D1_COD: 'text', D1_TEC: 'text', D1_QUANT: 'number3', D1_VUNIT: 'number5',
  D1_TOTAL: 'number', D1_DESC: 'number', D1_VALDESC: 'number', D1_SEGURO: 'number', D1_VALFRE: 'number',
  D1_DESPESA: 'number', D1_EMISSAO: 'date', D1_DTDIGIT: 'date', D1_DOC: 'text', D1_SERIE: 'text', D1_TIPO: 'text',
  D1_FORNECE: 'text', D1_LOJA: 'text', D1_CLASFIS: 'text', D1_OPER: 'text', D1_CF: 'text', D1_BASEIPI: 'number',
  D1_IPI: 'number', D1_VALIPI: 'number', D1_BASEICM: 'number', D1_PICM: 'number', D1_VALICM: 'number',
  D1_VRDICMS: 'number', D1_VALANTI: 'number', D1_ICMSDIF: 'number', D1_BASFECP: 'number', D1_ALQFECP: 'number',
  D1_VALFECP: 'number', D1_ALIQCMP: 'number', D1_DIFAL: 'number', D1_BSFCCMP: 'number', D1_ALFCCMP: 'number',
  D1_VFCPDIF: 'number', D1_AFCPANT: 'number', D1_VFCPANT: 'number', D1_BRICMS: 'number', D1_ALIQSOL: 'number',
  D1_MARGEM: 'number', D1_ICMSRET: 'number', D1_BSFCPST: 'number', D1_ALFCPST: 'number', D1_VFECPST: 'number',
  D1_BASIMP5: 'number', D1_ALQIMP5: 'number', D1_VALIMP5: 'number', D1_BASIMP6: 'number', D1_ALQIMP6: 'number',
  D1_VALIMP6: 'number', D1_ALIQII: 'number', D1_II: 'number', D1_CIF: 'number', D1_TIPO_NF: 'text', D1_OP: 'text',
  D1_CC: 'text', D1_CONTA: 'text', D1_PESO: 'number', D1_DATORI: 'date', D1_NFORI: 'text', D1_SERIORI: 'text',
  D1_ITEMORI: 'text', D1_ORIGLAN: 'text', DKD_XCBSBS: 'number', DKD_XCBSAL: 'number', DKD_XCBSVL: 'number',
  DKD_XIBSBS: 'number', DKD_XIBSAL: 'number', DKD_XIBSVL: 'number', D1_TP: 'text', D1_UM: 'text', D1_LOCAL: 'text',
  D1_GRUPO: 'text', D1_SDOC: 'text',
} as const satisfies Fields;

export const FLAG = 'CAPTURADO_ISNAPP';
export const HEADER_KEY = ['LQ_FILIAL', 'LQ_DOC', 'LQ_SERIE', 'LQ_CLIENTE', 'LQ_LOJA'] as const;
export const ITEM_KEY = ['LR_FILIAL', 'LR_DOC', 'LR_SERIE', 'LR_CLIENTE', 'LR_LOJA'] as const;
export const PARCELA_KEY = ['L4_FILIAL', 'L4_DOC', 'L4_SERIE', 'L4_CLIENTE', 'L4_LOJA'] as const;
export const TROCA_KEY = ['F1_FILIAL', 'F1_DOC', 'F1_SERIE', 'F1_FORNECE', 'F1_LOJA'] as const;
export const TROCA_ITEM_KEY = ['D1_FILIAL', 'D1_DOC', 'D1_SERIE', 'D1_FORNECE', 'D1_LOJA'] as const;

/** The columns read from each view, by the setting that names it. Some are read and never sent. */
export const VIEW_COLUMNS = {
  VIEW_CUPOM: [...Object.keys(HEADER), 'NUMERO_FISCAL_TROCA', 'SERIE_NF_ENTRADA', 'DATA_PARA_TRANSFERENCIA'],
  VIEW_CUPOM_ITEM: Object.keys(ITEM),
  VIEW_CUPOM_PGTO: Object.keys(PARCELA),
  VIEW_CUPOM_TROCA: Object.keys(TROCA),
  VIEW_CUPOM_TROCA_ITEM: [...Object.keys(TROCA_ITEM), 'D1_FILORI'],
  VIEW_CLIENTE_INTEGRADO: ['CLIENTE', 'LOJA'],
  VIEW_CUPOM_INTEGRADO: ['FILIAL', 'DOC', 'SERIE', 'CLIENTE', 'LOJA'],
} as const;
