import type { Row } from '../../../linx/linx';
import type { Mapped } from '../../../capture/service';
import type { Cupom } from '../cupom';
import { HEADER, ITEM, PARCELA, TROCA, TROCA_ITEM, type FieldKind, type Fields } from '../fields';
import { toNumber } from './numbers';

const BY_NUMBER = new Intl.Collator('en', { numeric: true });

function normalise(kind: FieldKind, source: string | null | undefined): string | number | undefined {
  switch (kind) {
    case 'text':
      return source?.trimEnd() ?? '';
    case 'date':
      return source?.trimEnd().replace(/^(\d{4})-(\d\d)-(\d\d).*/, '$1$2$3') ?? '';
    case 'number':
      return toNumber(source);
    case 'number3':
      return toNumber(source, 3);
    case 'number5':
      return toNumber(source, 5);
  }
}

/** Numbers a note's items afresh if two share a `D1_ITEM`, keeping the width. */
export function renumbered(itens: readonly Row[]): Row[] {
  const number = (row: Row): string => row.D1_ITEM ?? '';
  const sorted = itens.toSorted((a, b) => BY_NUMBER.compare(number(a), number(b)));
  if (new Set(sorted.map(number)).size === sorted.length) return sorted;
  const width = sorted.reduce((most, row) => Math.max(most, number(row).length), 0);
  return sorted.map((row, i) => ({ ...row, D1_ITEM: String(i + 1).padStart(width, '0') }));
}

/** Exactly the specification's fields. No tax or total is recomputed. */
export function toPayload({ header, itens, parcelas, trocas }: Cupom): Mapped {
  const problems = new Set<string>();
  const block = (fields: Fields, row: Row) => {
    const sent: Record<string, unknown> = {};
    for (const name in fields) {
      sent[name] = normalise(fields[name] as FieldKind, row[name]);
      if (sent[name] === undefined) problems.add(`${name} não é um número ("${row[name]?.slice(0, 40)}")`);
    }
    return sent;
  };

  if (!header.LQ_FILIAL) problems.add('LQ_FILIAL vazia');
  if (!header.LQ_DOC) problems.add('LQ_DOC vazio');
  const body = block(HEADER, header);
  body.ITENS = itens.map((row) => block(ITEM, row));
  body.PARCELAS = parcelas.map((row) => block(PARCELA, row));
  if (trocas.length) {
    body.CAB_DEV = trocas.map((troca) => ({
      ...block(TROCA, troca.header),
      ITENS_DEV: renumbered(troca.itens).map((row) => block(TROCA_ITEM, row)),
    }));
  }
  return problems.size ? { problem: [...problems].join('; ') } : { body };
}
