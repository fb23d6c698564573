import { toRow, type LinxDb, type Row } from '../../../linx/linx';
import { CPF_LENGTH, padded, spellingsOf } from '../document';

export const CLIENTES = 'CLIENTES_VAREJO';
const DEFAULT_TIPO = 'CLIENTE VAREJO';
/** `COD_FILIAL` is `char(6)` in LINX. This leaves room for a site that widened it. */
const WIDEST_FILIAL_CODE = 10;

async function rowsWith(tx: LinxDb, table: string, names: string[], column: string, values: string[]): Promise<Row[]> {
  return (await tx.selectFrom(table).select(names).where(column, 'in', values).execute()).map(toRow);
}

/** Each way to write a number with leading zeros: comparing these seeks the index, where a cast would scan it. */
function paddings(digits: string): string[] {
  const bare = digits.replace(/^0+(?=.)/, '');
  return Array.from({ length: WIDEST_FILIAL_CODE }, (_, i) => bare.padStart(i + 1, '0'));
}

/** The names of the branches that a code or a name may mean. A code that matches digit for digit means only one. */
export async function filiaisOf(tx: LinxDb, typed: string): Promise<string[]> {
  const [column, values] = /^\d+$/.test(typed)
    ? ['COD_FILIAL', paddings(typed)]
    : ['FILIAL', [typed, typed.toUpperCase()]];
  const rows = await rowsWith(tx, 'FILIAIS', ['COD_FILIAL', 'FILIAL'], column, values);
  const exact = rows.filter((row) => row[column] === typed);
  return [...new Set((exact.length ? exact : rows).flatMap((row) => row.FILIAL ?? []))];
}

export async function tipoOf(tx: LinxDb, typed: string | undefined): Promise<string> {
  if (!typed) return DEFAULT_TIPO;
  const [row] = await rowsWith(tx, 'CLIENTE_VAR_TIPOS', ['TIPO_VAREJO'], 'TIPO_VAREJO', [typed, typed.toUpperCase()]);
  return row?.TIPO_VAREJO ?? DEFAULT_TIPO;
}

/** The code of a customer that has this document, however it was written. */
export async function holderOf(tx: LinxDb, document: string, company: boolean): Promise<string | undefined> {
  const whole = padded(document, company);
  const rows = await rowsWith(tx, CLIENTES, ['CODIGO_CLIENTE', 'CPF_CGC', 'PF_PJ'], 'CPF_CGC', spellingsOf(whole));
  // A CNPJ less three zeros can be a person's whole CPF: 00.000.000/0001-91 and 000.000.001-91 are both valid.
  const isAnotherPersonsCpf = ({ CPF_CGC, PF_PJ }: Row) =>
    PF_PJ === '1' && CPF_CGC?.length === CPF_LENGTH && document.length > CPF_LENGTH;
  return rows.find((row) => !isAnotherPersonsCpf(row))?.CODIGO_CLIENTE ?? undefined;
}
