import { sumBy } from 'es-toolkit';
import { saoPauloTime } from '../../activities/platform/time';
import { seeded, type Random } from '../random';
import { cupomParts, personName, withCheckDigit, type CupomParts, type SampleRow } from './sample-values';

export interface Origin {
  doc: string;
  /** The cupom's own série by default. */
  serie?: string;
  /** `D1_FILORI`: NULL by default. */
  filial?: string;
}

export interface CupomOptions extends CupomParts {
  items?: number;
  parcelas?: number;
  /** `YYYY-MM-DD`: today in São Paulo by default. */
  day?: string;
  header?: SampleRow;
  /** Takes a share off each item. Sites differ on whether `LQ_VALMERC` is then before or after the discounts. */
  discount?: { percent: number; header: 'gross' | 'net' };
  /** A return note with one item for each origin. It pays for half of the sale. */
  troca?: { origins: readonly Origin[]; doc?: string; serie?: string };
}

export interface SampleCupom {
  header: SampleRow;
  itens: SampleRow[];
  parcelas: SampleRow[];
  trocas: SampleRow[];
  trocaItens: SampleRow[];
}

/** What every row of one cupom shares. Amounts are in centavos until they are written to a row. */
type Sale = Record<'filial' | 'doc' | 'serie' | 'cliente' | 'loja' | 'datetime' | 'ymd', string> & { random: Random };

const PRODUCTS = [
  { code: '6104101', name: 'CAMISETA ALGODÃO ORGÂNICO', ncm: '61091000', price: 24_700 },
  { code: '6230442', name: 'BERMUDA LINHO', ncm: '62034900', price: 49_790 },
  { code: '6318870', name: 'VESTIDO LONGO MARÉ', ncm: '62044200', price: 89_700 },
  { code: '6402215', name: 'TÊNIS LONA CALÇADÃO', ncm: '64041900', price: 69_990 },
  { code: '6550019', name: 'BONÉ SARJA', ncm: '65050011', price: 19_750 },
] as const;
const ICMS = 20;

interface Line {
  product: (typeof PRODUCTS)[number];
  quantity: number;
  discount: number;
}

const reais = (centavos: number) => Math.round(centavos) / 100;
const icmsOf = (centavos: number) => reais((centavos * ICMS) / 100);

/** Equal shares, with the remainder in the first. */
function split(centavos: number, count: number): number[] {
  const share = Math.floor(centavos / count);
  return Array.from({ length: count }, (_, i) => (i ? share : centavos - share * (count - 1)));
}

/** The 44 digits of an access key. The customer has no part in it, so a corrected customer keeps the key. */
function accessKey({ filial, ymd }: Sale, model: string, serie: string, doc: string): string {
  const digits = (text: string, count: number) => text.replace(/\D/g, '').padStart(count, '0').slice(-count);
  const issuer = `99${seeded(filial).digits(6)}${digits(filial, 4)}00`;
  const code = seeded(`${filial}/${doc}/${serie}`).digits(8);
  return withCheckDigit(`33${ymd.slice(2, 6)}${issuer}${model}${digits(serie, 3)}${digits(doc, 9)}1${code}`, 9);
}

// prettier-ignore
function itemRow(sale: Sale, { product: { code, name, ncm, price }, quantity, discount }: Line): SampleRow {
  const total = price * quantity - discount;
  return {
    LR_FILIAL: sale.filial, LR_DOC: sale.doc, LR_SERIE: sale.serie, LR_CLIENTE: sale.cliente, LR_LOJA: sale.loja,
    LR_PRODUTO: code, LR_DESCRI: name, LR_POSIPI: ncm, LR_ORIGEM: '0', LR_UM: 'UN', LR_LOCAL: '01', LR_TES: '501',
    LR_CF: '5102', LR_CLASFIS: '000', LR_QUANT: quantity, LR_VRUNIT: reais(price), LR_PRCTAB: reais(price),
    LR_VLRITEM: reais(total), LR_VALDESC: reais(discount), LR_DESCPRO: 0, LR_BASEICM: reais(total), LR_PICM: ICMS,
    LR_VALICM: icmsOf(total),
  };
}

// prettier-ignore
function parcelaRow(sale: Sale, centavos: number, count: number): SampleRow {
  return {
    L4_FILIAL: sale.filial, L4_DOC: sale.doc, L4_SERIE: sale.serie, L4_CLIENTE: sale.cliente, L4_LOJA: sale.loja,
    L4_DATA: sale.datetime, L4_VALOR: reais(centavos), L4_XTOTPAR: count, L4_FORMA: 'CC', L4_ADMINIS: '001',
    L4_VENDTEF: 'S', L4_DATATEF: sale.ymd, L4_AUTORIZ: sale.random.digits(6), L4_NSUTEF: sale.random.digits(9),
    L4_MOEDA: 1,
  };
}

// prettier-ignore
function trocaRows(sale: Sale, troca: NonNullable<CupomOptions['troca']>, centavos: number) {
  const { origins, doc = sale.doc, serie = `9${sale.serie.slice(-2)}` } = troca;
  const shares = split(centavos, origins.length);
  const note: SampleRow = {
    F1_FILIAL: sale.filial, F1_DOC: doc, F1_SERIE: serie, F1_FORNECE: sale.cliente, F1_LOJA: sale.loja,
    F1_EMISSAO: sale.datetime, F1_DTDIGIT: sale.ymd, F1_EST: 'RJ', F1_TIPO: 'D', F1_FORMUL: 'S', F1_ESPECIE: 'SPED',
    F1_VALMERC: reais(centavos), F1_VALBRUT: reais(centavos), F1_BASEICM: reais(centavos),
    F1_VALICM: icmsOf(centavos), F1_CHVNFE: accessKey(sale, '55', serie, doc), F1_MOEDA: 1,
  };
  const items = origins.map((origin, i): SampleRow => ({
    D1_FILIAL: sale.filial, D1_DOC: doc, D1_SERIE: serie, D1_FORNECE: sale.cliente, D1_LOJA: sale.loja,
    D1_ITEM: String(i + 1).padStart(4, '0'), D1_COD: sale.random.pick(PRODUCTS).code, D1_UM: 'UN', D1_LOCAL: '01',
    D1_TIPO: 'D', D1_CF: '1202', D1_EMISSAO: sale.datetime, D1_DTDIGIT: sale.ymd, D1_QUANT: 1,
    D1_VUNIT: reais(shares[i] ?? 0), D1_TOTAL: reais(shares[i] ?? 0), D1_NFORI: origin.doc,
    D1_SERIORI: origin.serie ?? sale.serie, D1_ITEMORI: '01', D1_FILORI: origin.filial ?? null,
  }));
  return { note, items };
}

/** A complete cupom: its items, parcelas and troca add up to its header. */
export function sampleCupom(options: CupomOptions): SampleCupom {
  const { filial, doc, serie, cliente, loja } = cupomParts(options);
  const { items = 2, parcelas = 1 } = options;
  const day = options.day ?? saoPauloTime().slice(0, 10);
  const random = seeded(`cupom ${filial}/${doc}/${serie}`);
  const sale = {
    filial,
    doc,
    serie,
    cliente,
    loja,
    random,
    datetime: `${day} 00:00:00.000`,
    ymd: day.replaceAll('-', ''),
  };

  const lines = Array.from({ length: items }, (): Line => {
    const [product, quantity] = [random.pick(PRODUCTS), 1 + random.below(2)];
    return {
      product,
      quantity,
      discount: Math.floor((product.price * quantity * (options.discount?.percent ?? 0)) / 100),
    };
  });
  const gross = sumBy(lines, ({ product, quantity }) => product.price * quantity);
  const total = gross - sumBy(lines, ({ discount }) => discount);
  const credit = options.troca ? Math.floor(total / 2) : 0;
  const troca = options.troca && trocaRows(sale, options.troca, credit);

  // prettier-ignore
  const header: SampleRow = {
    LQ_FILIAL: filial, LQ_DOC: doc, LQ_SERIE: serie, LQ_CLIENTE: cliente, LQ_LOJA: loja,
    LQ_NOMCLI: cliente ? personName(seeded(cliente)) : 'CONSUMIDOR FINAL', LQ_TIPOCLI: 'F',
    LQ_VEND: `000${random.digits(3)}`, LQ_EMISSAO: sale.datetime, LQ_EMISNF: sale.ymd,
    LQ_HORA: `${10 + random.below(12)}:${10 + random.below(50)}`, LQ_NUMCFIS: doc, LQ_ESPECIE: 'NFCE',
    LQ_KEYNFCE: accessKey(sale, '65', serie, doc), LQ_PDV: '001', LQ_OPERADO: 'C01', LQ_SITUA: 'RX', LQ_FORMPG: 'CC',
    LQ_CONDPG: 'CN', LQ_VENDTEF: 'S', LQ_PARCELA: parcelas, LQ_DINHEIR: 0, LQ_CARTAO: reais(total - credit),
    LQ_VALMERC: reais(options.discount?.header === 'gross' ? gross : total), LQ_VLRTOT: reais(total),
    LQ_VLRLIQ: reais(total), LQ_VALBRUT: reais(total),
    LQ_VALICM: icmsOf(total), CREPROCESSA: 'N', NUMERO_FISCAL_TROCA: troca?.note.F1_DOC ?? null,
    SERIE_NF_ENTRADA: troca?.note.F1_SERIE ?? null, ...options.header,
  };
  return {
    header,
    itens: lines.map((line) => itemRow(sale, line)),
    parcelas: split(total - credit, parcelas).map((share) => parcelaRow(sale, share, parcelas)),
    trocas: troca ? [troca.note] : [],
    trocaItens: troca?.items ?? [],
  };
}
