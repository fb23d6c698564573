import Big from 'big.js';
import type { Row } from '../../../linx/linx';
import { isNumbered, type Cupom } from '../cupom';
import { decimalText } from './numbers';

const TOLERANCE = '0.05';

function total(rows: readonly Row[], ...columns: string[]): Big {
  return rows.reduce(
    (sum, row) => columns.reduce((part, column) => part.plus(decimalText(row[column]) ?? 0), sum),
    new Big(0),
  );
}

function shortOf(what: string, have: Big, row: Row, column: string): string[] {
  const wanted = total([row], column);
  const money = (value: Big) => value.toFixed(2).replace('.', ',');
  return have.plus(TOLERANCE).lt(wanted) ? [`${what} somam ${money(have)} de ${money(wanted)} (${column})`] : [];
}

/** What a cupom still lacks. A header can be visible in LINX before its lines are. */
export function shortfalls({ header, itens, parcelas, trocas }: Cupom): string[] {
  const notes = trocas.map((troca) => troca.header);
  const returned = total(notes, 'F1_VALBRUT');
  return [
    ...(itens.length
      ? shortOf('os itens', total(itens, 'LR_VLRITEM', 'LR_VALDESC', 'LR_DESCPRO'), header, 'LQ_VALMERC')
      : ['não há itens']),
    ...shortOf('as parcelas e a troca', total(parcelas, 'L4_VALOR').plus(returned), header, 'LQ_VLRLIQ'),
    ...(isNumbered(header.NUMERO_FISCAL_TROCA) && !trocas.length
      ? [`falta a nota de troca ${header.NUMERO_FISCAL_TROCA}`]
      : []),
    ...trocas.flatMap((troca) =>
      troca.itens.length
        ? shortOf('os itens da troca', total(troca.itens, 'D1_TOTAL'), troca.header, 'F1_VALMERC')
        : ['a nota de troca não tem itens'],
    ),
  ];
}
